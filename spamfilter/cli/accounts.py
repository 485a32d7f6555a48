"""Choose among the IMAP accounts of config.toml, and run several."""

import signal
import subprocess
import sys
from contextlib import suppress
from typing import Any

from spamfilter.cli.config import ACCOUNTS, Config, Table
from spamfilter.errors import SpamFilterError

_RESTART_SECONDS = 300  # Providers lock an account after many quick logins that fail.
_OF_ONE_ACCOUNT = frozenset(
    "host user port security allow_plaintext ca_file password_command oauth2 junk trash "
    "ham_folder skip_folder".split()
)


def chosen_accounts(config: Config, command: Any, arguments: list[str]) -> dict[str, Table]:
    """The defaults of each account that the command line means, by its name."""
    common = config.defaults("imap", command)
    accounts = {name: common | own for name, own in config.accounts(command).items()}
    given = _parsed(command, arguments, {})
    typed = {key: given[key] for key in ("host", "user") if given.get(key)}
    if name := given.get("account") or (not typed and common.get("account")):
        if name not in accounts:
            raise config.fault(
                f"has no [{ACCOUNTS}.{name}]. It has: {', '.join(accounts) or 'none'}."
            )
        return {name: accounts[name]}
    meant = {
        name: table
        for name, table in (accounts or {"": common}).items()
        if all(table.get(key, value) == value for key, value in typed.items())
    }
    # One account's password must never go to another's server.
    return meant or {"": {key: v for key, v in common.items() if key not in _OF_ONE_ACCOUNT}}


def run_each(config: Config, command: Any, arguments: list[str], accounts: dict[str, Table]) -> int:
    """Each has its own process, so that one's fault stops no other. Return the worst status."""
    options = {name: _parsed(command, arguments, table) for name, table in accounts.items()}
    choose = f"Give --account one of these: {', '.join(accounts)}."
    if any(one["train"] or one["review"] for one in options.values()):
        raise SpamFilterError(f"--train and --review take one account. {choose}")
    if _parsed(command, arguments, {})["password_command"]:
        raise SpamFilterError(f"--password-command is for one account. {choose}")
    for name in (name for name, one in options.items() if not one["password_command"]):
        raise config.fault(
            f"has no `password-command` in [{ACCOUNTS}.{name}], which it takes to run several "
            f"accounts at once. {choose}"
        )
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    runs: list[subprocess.Popen[bytes]] = []
    try:
        for name, one in options.items():
            line = [sys.executable, "-P", "-m", "spamfilter", "imap", "--account", name, *arguments]
            runs.append(subprocess.Popen(line, stdin=subprocess.DEVNULL if one["watch"] else None))
            if not one["watch"]:
                runs[-1].wait()
        watchers = [at for at, one in enumerate(options.values()) if one["watch"]]
        while not all(_ends_soon(runs[at]) for at in watchers):
            for at in watchers:
                if runs[at].poll():  # While another runs, no service manager sees this one's end.
                    runs[at] = subprocess.Popen(runs[at].args, stdin=subprocess.DEVNULL)
        return max(abs(run.wait()) for run in runs)
    except KeyboardInterrupt:
        for run in runs:
            run.terminate()
            run.wait()
        return 0


def _ends_soon(run: "subprocess.Popen[bytes]") -> bool:
    with suppress(subprocess.TimeoutExpired):
        run.wait(_RESTART_SECONDS)
    return run.returncode is not None


def _parsed(command: Any, arguments: list[str], defaults: Table) -> Table:
    context = command.make_context(
        "imap", [*arguments], resilient_parsing=True, default_map=defaults
    )
    return dict(context.params)
