"""`spamfilter imap`"""

import signal
from contextlib import ExitStack, suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Option

from spamfilter.cli.options import ModelPath
from spamfilter.cli.output import STARTER_NOTE, note, show
from spamfilter.errors import SpamFilterError

if TYPE_CHECKING:
    from spamfilter.delivery.imap.sorter import Event

_DONE = {"move": "moved", "leave": "left", "learn spam": "learned spam", "learn ham": "learned ham"}


def imap(
    host: Annotated[str, Option(metavar="NAME", help="The IMAP server.")],
    user: Annotated[str, Option(metavar="NAME", help="The account's login name.")],
    move: Annotated[
        bool, Option("--move", help="Move spam and learn. Without it, only report.")
    ] = False,
    watch: Annotated[bool, Option("--watch", help="Keep running, and sort new mail.")] = False,
    train: Annotated[
        bool, Option("--train", help="First train a model on the Inbox and Junk.")
    ] = False,
    train_limit: Annotated[
        int, Option(min=1, metavar="N", help="Train on the newest N of each folder.")
    ] = 5000,
    replace_model: Annotated[
        bool, Option("--replace-model", help="Let --train overwrite a model trained otherwise.")
    ] = False,
    model: ModelPath = None,
    junk: Annotated[
        str | None, Option(metavar="FOLDER", help="Where spam goes. [default: the server's]")
    ] = None,
    trash: Annotated[
        str | None, Option(metavar="FOLDER", help="Where deleted mail goes, if oddly named.")
    ] = None,
    interval: Annotated[
        int, Option(min=1, max=1700, metavar="SECONDS", help="With --watch, look this often too.")
    ] = 300,
    port: Annotated[
        int | None, Option(min=1, max=65535, metavar="N", help="[default: 993 for tls, else 143]")
    ] = None,
    security: Annotated[
        Literal["tls", "starttls", "none"], Option(help="none is for this machine only.")
    ] = "tls",
    allow_plaintext: Annotated[
        bool, Option("--allow-plaintext", help="Allow --security none to another machine.")
    ] = False,
    ca_file: Annotated[
        Path | None, Option(metavar="FILE", help="Trust this certificate authority instead.")
    ] = None,
    password_command: Annotated[
        str | None,
        Option(
            metavar="COMMAND",
            help="Prints the password. [default: SPAMFILTER_IMAP_PASSWORD, else a prompt]",
        ),
    ] = None,
    oauth2: Annotated[
        bool, Option("--oauth2", help="The password is an OAuth access token.")
    ] = False,
) -> None:
    """Move new spam in an IMAP account to Junk, and learn from what you move."""
    from spamfilter.delivery.imap import connection
    from spamfilter.delivery.imap.account import open_account
    from spamfilter.delivery.imap.job import Job
    from spamfilter.delivery.imap.state import open_state, state_path
    from spamfilter.delivery.judgement import load_filter

    if security == "none" and not (allow_plaintext or connection.is_loopback(host)):
        raise SpamFilterError(
            f"--security none would send the password to {host} in the clear. Use tls or "
            "starttls, or give --allow-plaintext."
        )
    secret = connection.secret_source(password_command, f"Password for {user} at {host}: ")
    port = port or (993 if security == "tls" else 143)
    login = connection.Login(host, port, user, security, ca_file, oauth2, secret)
    account = partial(open_account, login, junk, trash)
    with ExitStack() as lock:
        state = lock.enter_context(open_state(state_path(host, user)))
        if train:
            from spamfilter.cli.train import progress
            from spamfilter.delivery.imap import training
            from spamfilter.reports import text

            if not replace_model:
                training.check_is_ours_to_replace(model, state)
            with account() as opened:
                result = training.train_on_account(opened, state, model, train_limit, progress)
            note(*text.warning_lines(result.warnings))
            show(text.training_lines(result))
        if not move:
            state = state.in_memory()
            lock.close()
            note("This is a dry run: nothing is moved or learned without --move.")
        job = Job(account, state, load_filter(model), not move, partial(_report, move), note)
        if job.spam_filter.model.is_starter:
            note(STARTER_NOTE)
        if watch:
            signal.signal(signal.SIGTERM, signal.default_int_handler)
            with suppress(KeyboardInterrupt):
                job.watch(interval)
        else:
            counts = job.run_once()
            totals = [f"{_in_words(action, move)} {count:,}" for action, count in counts.items()]
            note(f"{', '.join(sorted(totals)) or 'nothing new'}.".capitalize())


def _report(is_real: bool, event: "Event") -> None:
    judgement = event.judgement
    if judgement and judgement.verdict == "ham":
        return
    verdict = f" {judgement.verdict} ({judgement.points:.1f})" if judgement else ""
    show([f"{_in_words(event.action, is_real)}{verdict}: {event.subject[:100]}"])


def _in_words(action: str, is_real: bool) -> str:
    return _DONE[action] if is_real else f"would {action}"
