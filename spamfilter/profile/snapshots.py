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
from spamfilter.profile.record import BusyError, Record, glancing

_FORMAT = 1


class Snapshot(NamedTuple):
    record_path: Path
    topic: str
    made_for: str
    """All that it depends on besides the record, such as the model."""
    derive: Callable[[Record, Arrays | None], Arrays]
    """An earlier result may spare it work, but must not change what it gives."""

    @property
    def path(self) -> Path:
        name = hashlib.sha256(self.topic.encode()).hexdigest()[:16]
        return self.record_path.parent / "derived" / name

    def load(self) -> Arrays | None:
        """Never writes, and never waits for a writer."""
        saved = self._saved()
        try:
            with glancing(self.record_path) as record:
                return self._up_to_date(record, saved) if record else None
        except BusyError:
            if saved:
                return saved.arrays
        with glancing(self.record_path, past_locks=True) as record:
            return self._up_to_date(record, None) if record else None

    def publish(self, record: Record, has_changed: bool) -> Arrays:
        """Call it inside the transaction that changed the record."""
        saved = self._saved()
        if saved and not has_changed and self.is_current(record, saved):
            return saved.arrays
        settings = {"made_for": self.made_for, "revision": record.revise(self.topic)}
        arrays = self.derive(record, saved.arrays if saved else None)
        self.path.parent.mkdir(mode=0o700, exist_ok=True)
        write_arrays(
            self.path, settings, arrays, _FORMAT, durable=False
        )  # A torn one is made again.
        return arrays

    def is_current(self, record: Record, saved: ArrayFile) -> bool:
        return bool(saved.settings["revision"] == record.revision(self.topic))

    def _up_to_date(self, record: Record, saved: ArrayFile | None) -> Arrays:
        if saved and self.is_current(record, saved):
            return saved.arrays
        return self.derive(record, saved.arrays if saved else None)

    def _saved(self) -> ArrayFile | None:
        try:
            saved = read_arrays(self.path, _FORMAT)
        except (OSError, ValueError, NewerFormatError):
            return None
        return saved if saved.settings["made_for"] == self.made_for else None
