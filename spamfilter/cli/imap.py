"""`spamfilter imap`"""

import signal
import sys
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Option

from spamfilter.cli.options import AuthservId, ModelPath, context
from spamfilter.cli.output import STARTER_NOTE, note, show
from spamfilter.cli.review import Browser, open_page
from spamfilter.errors import SpamFilterError

if TYPE_CHECKING:
    from spamfilter.delivery.imap.access import Access
    from spamfilter.delivery.imap.sorter import Event
    from spamfilter.delivery.imap.state import State

_DONE = {
    "move": "moved",
    "leave": "left",
    "bring back": "brought back",
    "learn spam": "learned spam",
    "learn ham": "learned ham",
}
_MAX_AGE_DAYS = 14  # Microsoft purges Junk 30 days after delivery. This leaves half to look.


@dataclass(frozen=True)
class Imap:
    """Sort an IMAP account, and learn from what you move."""

    host: Annotated[str, Option(metavar="NAME", help="The IMAP server.")]
    user: Annotated[str, Option(metavar="NAME", help="The account's login name.")]
    account: Annotated[
        str | None, Option(metavar="NAME", help="One account of config.toml. [default: all]")
    ] = None
    move: Annotated[bool, Option(help="Move spam and learn. Without it, only report.")] = False
    watch: Annotated[bool, Option(help="Keep running, and sort new mail.")] = False
    max_age: Annotated[int, Option(min=1, metavar="DAYS", help="Leave older mail alone.")] = (
        _MAX_AGE_DAYS
    )
    rescan: Annotated[
        bool, Option("--rescan", help="Judge again what earlier runs left or moved.")
    ] = False
    train: Annotated[bool, Option(help="First train a model on the account.")] = False
    train_limit: Annotated[
        int, Option(min=1, metavar="N", help="Train on the newest N of each class.")
    ] = 5000
    replace_model: Annotated[
        bool, Option("--replace-model", help="Let --train overwrite a model trained otherwise.")
    ] = False
    force: Annotated[
        bool, Option("--force", help="Let --train save a model worse than the one in use.")
    ] = False
    review: Annotated[bool, Option("--review", help="Open the review page.")] = False
    review_limit: Annotated[
        int, Option(min=1, metavar="N", help="Review the newest N of the Inbox and of Junk.")
    ] = 1000
    review_port: Annotated[
        int, Option(min=0, max=65535, metavar="N", help="The page's port. 0 takes a free one.")
    ] = 0
    browser: Browser = True
    model: ModelPath = None
    authserv_id: AuthservId = None
    junk: Annotated[str | None, Option(metavar="FOLDER", help="Where spam goes, from now on.")] = (
        None
    )
    trash: Annotated[
        str | None, Option(metavar="FOLDER", help="Where deleted mail goes, if oddly named.")
    ] = None
    ham_folder: Annotated[
        list[str] | None, Option(metavar="FOLDER", help="It holds only wanted mail. Repeatable.")
    ] = None
    skip_folder: Annotated[
        list[str] | None, Option(metavar="FOLDER", help="Learn nothing from it. Repeatable.")
    ] = None
    interval: Annotated[
        int, Option(min=1, max=1700, metavar="SECONDS", help="With --watch, look this often too.")
    ] = 300
    port: Annotated[
        int | None, Option(min=1, max=65535, metavar="N", help="[default: 993 for tls, else 143]")
    ] = None
    security: Annotated[
        Literal["tls", "starttls", "none"], Option(help="none is for this machine only.")
    ] = "tls"
    allow_plaintext: Annotated[
        bool, Option("--allow-plaintext", help="Allow --security none to another machine.")
    ] = False
    ca_file: Annotated[
        Path | None, Option(metavar="FILE", help="Trust this certificate authority instead.")
    ] = None
    password_command: Annotated[
        str | None,
        Option(
            metavar="COMMAND",
            help="Prints the password. [default: SPAMFILTER_IMAP_PASSWORD, else a prompt]",
        ),
    ] = None
    oauth2: Annotated[bool, Option("--oauth2", help="The password is an OAuth access token.")] = (
        False
    )

    def run(self) -> None:
        from spamfilter.delivery.imap.state import BusyError, open_state

        access = self._access()
        if self.move or self.train or not self.review:
            try:
                with ExitStack() as lock:
                    state = lock.enter_context(open_state(access.state_path))
                    if self.train:
                        self._train(access, state)
                    if not self.move:
                        state = state.in_memory()
                        lock.close()
                    if self.move or not self.review:
                        self._sort(access, state)
            except BusyError:
                if self.train or not self.review:
                    raise
                note("Another run is sorting this account, so this one only reviews it.")
        if self.review:
            self._review(access)

    def _access(self) -> "Access":
        from spamfilter.delivery.imap import connection
        from spamfilter.delivery.imap.access import Access
        from spamfilter.delivery.imap.folders import INBOX, FolderChoices

        host, user, security = self.host, self.user, self.security
        if security == "none" and not (self.allow_plaintext or connection.is_loopback(host)):
            raise SpamFilterError(
                f"--security none would send the password to {host} in the clear. Use tls or "
                "starttls, or give --allow-plaintext."
            )
        secret = connection.secret_source(self.password_command, f"Password for {user} at {host}: ")
        port = self.port or (993 if security == "tls" else 143)
        login = connection.Login(host, port, user, security, self.ca_file, self.oauth2, secret)
        wanted, skipped = (
            tuple(INBOX if name.upper() == INBOX else name for name in names if name)
            for names in (self.ham_folder or [], [*(self.skip_folder or []), self.trash or ""])
        )
        choices = FolderChoices(self.junk, wanted, skipped)
        return Access(login, choices, _ask_for_junk, note, remembers=self.move or self.review)

    def _train(self, access: "Access", state: "State") -> None:
        from spamfilter.cli.train import progress
        from spamfilter.delivery.imap import training
        from spamfilter.delivery.imap.harvest import Harvest
        from spamfilter.reports import text
        from spamfilter.training.options import TrainingOptions

        given = context(self.authserv_id)
        options = TrainingOptions(authserv_ids=given.authserv_ids)
        with access.open(state.listed_folder("junk")) as account:
            harvest = Harvest(account, state, self.train_limit, given)
            result = training.train_on_account(
                harvest, state, self.model, options, progress, self.force, self.replace_model
            )
        note(*text.warning_lines(result.warnings))
        show(text.training_lines(result))

    def _sort(self, access: "Access", state: "State") -> None:
        from spamfilter.delivery.imap.job import Job
        from spamfilter.delivery.imap.sorter import Policy
        from spamfilter.delivery.judgement import load_filter

        spam_filter = load_filter(self.model)
        if not self.move:
            note("This is a dry run: nothing is moved or learned without --move.")
        elif spam_filter.profile:
            spam_filter.profile.refresh(spam_filter.model)
        if spam_filter.model.is_starter:
            note(STARTER_NOTE)
        policy = Policy(not self.move, self.max_age, self.rescan, context(self.authserv_id))
        job = Job(access, state, spam_filter, policy, self._report)
        if self.watch and not self.review:
            signal.signal(signal.SIGTERM, signal.default_int_handler)
            with suppress(KeyboardInterrupt):
                job.watch(self.interval)
        else:
            totals = [f"{self._in_words(action)} {n:,}" for action, n in job.run_once().items()]
            note(f"{', '.join(sorted(totals)) or 'nothing new'}.".capitalize())

    def _review(self, access: "Access") -> None:
        from spamfilter.review.imap_mail import ImapMail

        with access.open() as account:
            mail = ImapMail(access, account, self.review_limit)
            given = context(self.authserv_id, self.user)
            open_page(mail, self.model, given, self.review_port, self.browser)

    def _report(self, event: "Event") -> None:
        judgement = event.judgement
        if judgement and event.action == "leave" and judgement.verdict == "ham":
            return
        verdict = f" {judgement.verdict} ({judgement.points:.1f})" if judgement else ""
        show([f"{self._in_words(event.action)}{verdict}: {event.subject[:100]}"])

    def _in_words(self, action: str) -> str:
        return _DONE[action] if self.move else f"would {action}"


def _ask_for_junk(names: list[str]) -> str | None:
    if not sys.stdin.isatty():
        return None
    numbered = {str(number): name for number, name in enumerate(names, 1)}
    note("Which folder should spam go to?", *(f"{n:>3}  {name}" for n, name in numbered.items()))
    print("Its number or name: ", end="", file=sys.stderr, flush=True)
    answer = sys.stdin.readline().strip()
    return numbered.get(answer, answer if answer in names else None)
