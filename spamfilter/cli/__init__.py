"""The commands: parse options, call, print."""

import gc
import os
import sys
from importlib import import_module
from typing import Any

from spamfilter import home
from spamfilter.errors import SpamFilterError

# Only the command that is called gets imported. It is a function or, where two commands share
# their options, a dataclass with a `run` method.
COMMANDS = {
    "classify": "classify.classify",
    "score": "score.score",
    "train": "train.Train",
    "evaluate": "evaluate.evaluate",
    "diagnose": "train.Diagnose",
    "inspect": "inspect.inspect",
    "export": "export.export",
    "learn": "learn.learn",
    "forget": "learn.forget",
    "lessons": "lessons.lessons",
    "allow": "lists.allow",
    "block": "lists.block",
    "threshold": "threshold.threshold",
    "history": "history.history",
    "rollback": "history.rollback",
    "status": "status.status",
    "filter": "filter.filter",
    "serve": "serve.serve",
    "imap": "imap.Imap",
    "review": "review.review",
}
_BAD_USAGE = 2
_NO_CONFIG = "--no-config"


def main() -> int:
    # Our products are tiny, so BLAS threads only cost start-up time and spin.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    if next((word for word in sys.argv[1:] if word in COMMANDS), None) == "filter":
        # Not a return: Python exits 120 if it cannot flush standard error, which bounces mail.
        os._exit(_run_in_mail_path(sys.argv[1:]))
    try:
        return run(sys.argv[1:])
    except (SpamFilterError, OSError) as error:
        from spamfilter.cli.output import note

        note(f"Error: {error}")
        return _BAD_USAGE
    finally:
        gc.freeze()  # Spares the collector a pass over every module at exit.


def _run_in_mail_path(arguments: list[str]) -> int:
    """Run `filter`. If it cannot even start, pass the message on for it."""
    import signal
    from contextlib import redirect_stdout

    from spamfilter.delivery import pipe

    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        if not {"-h", "--help", "--version"}.isdisjoint(arguments) and pipe.mail_is_waiting():
            with redirect_stdout(sys.stderr):  # Or the help would be delivered, not the mail.
                run(arguments)
        elif (status := run(arguments)) in (pipe.DELIVERED, pipe.TRY_AGAIN):
            return status
        elif status != _BAD_USAGE:
            return pipe.TRY_AGAIN
    except KeyboardInterrupt:
        return pipe.TRY_AGAIN
    except Exception as error:
        pipe.complain("the message goes on unjudged", error)
    return pipe.TRY_AGAIN if os.isatty(0) else pipe.deliver_unjudged()


def run(arguments: list[str]) -> int:
    """Run a command, and return its exit status."""
    gc.disable()  # Imports make many objects and no garbage.
    import typer

    uses_config = {_NO_CONFIG, "-h", "--help"}.isdisjoint(arguments)
    arguments = [word for word in arguments if word != _NO_CONFIG]
    app = typer.Typer(
        add_completion=False,
        no_args_is_help=True,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        result_callback=lambda command, **_: command and command.run(),
        context_settings={"help_option_names": ["-h", "--help"]},
    )

    @app.callback(invoke_without_command=True)
    def spamfilter(
        version: bool = typer.Option(False, "--version", help="Print it."),
        _: bool = typer.Option(False, _NO_CONFIG, help="Ignore config.toml."),
    ) -> None:
        """A spam filter that learns from your mail and tells you how good it is."""
        if version:
            print("spamfilter", import_module("spamfilter").__version__)
            raise typer.Exit

    for name in [name for name in arguments[:1] if name in COMMANDS] or COMMANDS:
        module, _, command = COMMANDS[name].partition(".")
        app.command(name)(getattr(import_module(f"spamfilter.cli.{module}"), command))
    gc.freeze()
    gc.set_threshold(50_000)  # A batch makes many small objects, and hardly any cycles.
    gc.enable()
    defaults: dict[str, Any] = {}
    try:
        name = "".join(arguments[:1])
        if uses_config and name in COMMANDS and os.access(home.folder() / "config.toml", os.F_OK):
            commands = typer.main.get_group(app).commands
            defaults[name] = _configured(name, commands[name], arguments[1:])
        elif name == "imap" and uses_config and "--account" in arguments:
            raise SpamFilterError(f"--account needs a config.toml in {home.folder()}.")
        app(arguments, prog_name="spamfilter", default_map=defaults)
    except SystemExit as stop:
        return int(stop.code or 0)
    return 0


def _configured(name: str, command: Any, arguments: list[str]) -> dict[str, Any]:
    """The command's defaults. Several IMAP accounts are run from here, which then exits."""
    from spamfilter.cli.config import Config

    try:
        config = Config(home.folder() / "config.toml", COMMANDS)
        if name != "imap":
            return config.defaults(name, command)
    except SpamFilterError as error:
        if name != "filter":
            raise
        from spamfilter.delivery.pipe import complain

        complain("judging without the settings", error)
        return {}
    from spamfilter.cli.accounts import chosen_accounts, run_each

    accounts = chosen_accounts(config, command, arguments)
    if len(accounts) > 1:
        sys.exit(run_each(config, command, arguments, accounts))
    return accounts.popitem()[1]
