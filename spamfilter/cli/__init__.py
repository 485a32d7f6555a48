"""The commands: parse options, call, print."""

import gc
import os
import sys
from importlib import import_module

from spamfilter.errors import SpamFilterError

# Each command is the function of its name in a module here. Only the one called is imported.
COMMANDS = {
    "classify": "classify",
    "score": "score",
    "train": "train",
    "evaluate": "evaluate",
    "diagnose": "train",
    "inspect": "inspect",
    "learn": "learn",
    "forget": "learn",
    "status": "status",
}


def main() -> int:
    # Our products are tiny, so BLAS threads only cost start-up time and spin.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    try:
        return run(sys.argv[1:])
    except (SpamFilterError, OSError) as error:
        from spamfilter.cli.output import note

        note(f"Error: {error}")
        return 2
    finally:
        gc.freeze()  # Spares the collector a pass over every module at exit.


def run(arguments: list[str]) -> int:
    """Run a command, and return its exit status."""
    gc.disable()  # Imports make many objects and no garbage.
    import typer

    app = typer.Typer(
        add_completion=False,
        no_args_is_help=True,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"]},
    )

    @app.callback(invoke_without_command=True)
    def spamfilter(version: bool = typer.Option(False, "--version", help="Print it.")) -> None:
        """A spam filter that learns from your mail and tells you how good it is."""
        if version:
            print("spamfilter", import_module("spamfilter").__version__)
            raise typer.Exit

    for name in [name for name in arguments[:1] if name in COMMANDS] or COMMANDS:
        app.command(name)(getattr(import_module(f"spamfilter.cli.{COMMANDS[name]}"), name))
    gc.freeze()
    gc.enable()
    try:
        app(arguments, prog_name="spamfilter")
    except SystemExit as stop:
        return int(stop.code or 0)
    return 0
