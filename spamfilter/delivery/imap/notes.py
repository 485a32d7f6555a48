"""Small files beside an account's state, for the runs that do not hold the state's lock.

A dry run and the review page must work while `--watch` is running. None of this is mail.
"""

import time
from contextlib import suppress
from pathlib import Path
from typing import Any

import orjson

from spamfilter import home
from spamfilter.array_file import replace_file
from spamfilter.delivery.imap.state import Record

_MOVE = "move-"


class Notes:
    def __init__(self, state_path: Path) -> None:
        self._folder = state_path.with_suffix(".notes")

    def junk_folder(self) -> str | None:
        name = self._read("junk-folder")
        return name if isinstance(name, str) else None

    def set_junk_folder(self, name: str) -> None:
        if name != self.junk_folder():
            self._write("junk-folder", name)

    def verdicts(self, judged_by: str) -> dict[int, list[Any]]:
        """What dry runs made of Inbox messages, by UID, if the filter is still the same."""
        stamp, rows = self._read("verdicts") or ("", [])
        return dict(rows) if stamp == judged_by else {}

    def set_verdicts(self, judged_by: str, verdicts: dict[int, list[Any]]) -> None:
        self._write("verdicts", [judged_by, list(verdicts.items())])

    def announce_move(self, key: bytes, record: Record) -> None:
        """The review page teaches for itself, so its move must be no second lesson."""
        self._write(_MOVE + key.hex(), [*record, time.time()])

    def announced_moves(self) -> dict[bytes, tuple[Record, float]]:
        """Each with when it was announced."""
        names = [path.name for path in self._folder.glob(_MOVE + "[0-9a-f]" * 32)]
        found = {bytes.fromhex(name.removeprefix(_MOVE)): self._read(name) for name in names}
        return {key: (Record(*note[:2]), note[2]) for key, note in found.items() if note}

    def drop_move(self, key: bytes) -> None:
        (self._folder / (_MOVE + key.hex())).unlink(missing_ok=True)

    def _read(self, name: str) -> Any:
        with suppress(FileNotFoundError, orjson.JSONDecodeError):
            return orjson.loads((self._folder / name).read_bytes())

    def _write(self, name: str, value: object) -> None:
        home.create(self._folder.parent)
        home.create(self._folder)
        replace_file(self._folder / name, orjson.dumps(value))
