"""What is derived from the record, kept in files that a reader can open without a lock.

A snapshot names the revision of the record that it was made from. Writers publish one before
they commit. A reader that finds it missing or out of date derives the same in memory, so judging
never writes, and the folder can be deleted at any time.
"""

import hashlib
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from spamfilter.array_file import (
    ArrayFile,
    Arrays,
    NewerFormatError,
    read_arrays,
    write_arrays,
)
from spamfilter.errors import ModelError
from spamfilter.profile.record import BusyError, Record, glancing

_FORMAT = 1


class Loaded(NamedTuple):
    arrays: Arrays
    is_stale: bool = False
    fault: str | None = None


class Snapshot(NamedTuple):
    record_path: Path
    topic: str
    made_for: str
    """All that it depends on besides the record, such as the model."""
    derive: Callable[[Record, Arrays | None], Arrays]
    """An earlier result may spare it work, but must not change what it gives."""
    stands_on: str | None = None
    """Something else that it depends on, after a change to which an earlier result still helps."""

    @property
    def path(self) -> Path:
        name = hashlib.sha256(self.topic.encode()).hexdigest()[:16]
        return self.record_path.parent / "derived" / name

    def load(self) -> Loaded:
        """Never writes, and never waits. If the record is damaged, give what was saved."""
        saved = self._saved()
        try:
            return self._load(saved)
        except ModelError as error:
            return Loaded(saved.arrays if saved else {}, fault=str(error))

    def is_stale(self, record: Record) -> bool:
        return not ((saved := self._saved()) and self.is_current(record, saved))

    def publish(self, record: Record, has_changed: bool) -> Arrays:
        """Call it inside the transaction that changed the record."""
        saved = self._saved()
        if saved and not has_changed and self.is_current(record, saved):
            return saved.arrays
        revision = record.revise(self.topic)
        settings = {"made_for": self.made_for, "revision": revision, "stands_on": self.stands_on}
        arrays = self.derive(record, saved.arrays if saved else None)
        self.path.parent.mkdir(mode=0o700, exist_ok=True)
        # A torn one is made again.
        write_arrays(self.path, settings, arrays, _FORMAT, durable=False)
        return arrays

    def is_current(self, record: Record, saved: ArrayFile) -> bool:
        made_from = saved.settings["revision"], saved.settings.get("stands_on")
        return made_from == (record.revision(self.topic), self.stands_on)

    def _load(self, saved: ArrayFile | None) -> Loaded:
        try:
            with glancing(self.record_path) as record:
                return self._up_to_date(record, saved)
        except BusyError:
            if saved:
                return Loaded(saved.arrays)
        with glancing(self.record_path, past_locks=True) as record:
            return self._up_to_date(record, None)

    def _up_to_date(self, record: Record | None, saved: ArrayFile | None) -> Loaded:
        if not record:
            return Loaded({})
        if saved and self.is_current(record, saved):
            return Loaded(saved.arrays)
        arrays = self.derive(record, saved.arrays if saved else None)
        return Loaded(arrays, is_stale=bool(arrays))

    def _saved(self) -> ArrayFile | None:
        try:
            saved = read_arrays(self.path, _FORMAT)
        except (OSError, ValueError, NewerFormatError):
            return None
        return saved if saved.settings["made_for"] == self.made_for else None
