"""Defaults for the commands' options, from config.toml. Imported only if there is such a file."""

import re
import tomllib
from collections.abc import Collection
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from spamfilter.errors import SpamFilterError
from spamfilter.mail.charsets import decode

ACCOUNTS = "accounts"

Table = dict[str, Any]

# The rest mean different things to different commands: `host` is also where `serve` listens.
_SHARED = ("model", "authserv-id", "jobs")
_PATH_METAVARS = ("FILE", "PATH", "SOURCE")
_SECRET = re.compile(r"pass(word|wd)?|(access-)?token|secret")
_WRITABLE_BY_ALL = 0o002


class Config:
    def __init__(self, path: Path, commands: Collection[str]) -> None:
        self.path = path
        try:
            found = tomllib.loads(decode(path.read_bytes()))
        except OSError as error:
            raise self.fault(f"cannot be read: {error.strerror}.") from error
        except tomllib.TOMLDecodeError as error:
            raise self.fault(f'is not valid TOML: {error}. Write key = "text".') from error
        self._tables = {name: value for name, value in found.items() if isinstance(value, dict)}
        self._shared = self._spelled({k: v for k, v in found.items() if k not in self._tables})
        for name in self._tables.keys() - {*commands, ACCOUNTS}:
            hint = _hint(name, [*commands, ACCOUNTS])
            raise self.fault(f"has [{name}], which is no command.{hint}")
        for key in self._shared.keys() - _SHARED:
            raise self.fault(
                f"has `{key}` before any table, where only {', '.join(_SHARED)} may stand. Put it "
                "under its command, such as [imap]."
            )

    def defaults(self, name: str, command: Any) -> Table:
        """By the names of the command's parameters."""
        options = _options(command)
        shared = {key: value for key, value in self._shared.items() if key in options}
        return self._checked(shared | self._spelled(self._tables.get(name, {})), name, command)

    def accounts(self, command: Any) -> dict[str, Table]:
        found = {}
        for name, table in self._tables.get(ACCOUNTS, {}).items():
            if not isinstance(table, dict):
                raise self.fault(f"has `{name}` in [{ACCOUNTS}]. Put it under [{ACCOUNTS}.NAME].")
            found[name] = self._checked(self._spelled(table), f"{ACCOUNTS}.{name}", command)
        return found

    def fault(self, problem: str) -> SpamFilterError:
        return SpamFilterError(f"{self.path} {problem}")

    def _spelled(self, table: Table) -> Table:
        spelled = {key.lower().replace("_", "-").lstrip("-"): v for key, v in table.items()}
        for key in filter(_SECRET.fullmatch, spelled):
            raise self.fault(f"has `{key}`, and must hold no password. Use `password-command`.")
        return spelled

    def _checked(self, table: Table, title: str, command: Any) -> Table:
        options, checked = _options(command), {}
        for key, value in table.items():
            if not (option := options.get(key)):
                raise self.fault(
                    f"has `{key}` in [{title}], which is no option.{_hint(key, options)}"
                )
            try:
                checked[option.name] = self._value(option, value)
            except Exception as error:  # typer does not export the class of its own refusals.
                raise self.fault(f"has a bad `{key}` in [{title}]: {error}") from error
        if "password_command" in checked and self._anyone_can_write():
            raise self.fault("names a command, and anyone can change it. Run `chmod o-w` on it.")
        return checked

    def _value(self, option: Any, value: object) -> object:
        if option.is_flag:
            if not isinstance(value, bool):
                raise ValueError("it takes true or false, without quotes.")
            return value
        texts = []
        for one in value if option.multiple and isinstance(value, list) else [value]:
            if isinstance(one, bool | list | dict):
                raise ValueError("it takes a text or a number.")
            text = str(one)
            if (option.metavar or "").startswith(_PATH_METAVARS):
                text = str(self.path.parent / Path(text).expanduser())
            option.type.convert(text, option, None)
            texts.append(text)
        return texts if option.multiple else texts[0]

    def _anyone_can_write(self) -> bool:
        status = self.path.stat()  # Windows has no owners here, and sets this bit on every file.
        return not hasattr(status, "st_file_attributes") and bool(status.st_mode & _WRITABLE_BY_ALL)


def _options(command: Any) -> Table:
    return {name[2:]: one for one in command.params for name in one.opts if name.startswith("--")}


def _hint(name: str, names: Collection[str]) -> str:
    close = get_close_matches(name, names, 1)
    return f" Did you mean `{close[0]}`?" if close else ""
