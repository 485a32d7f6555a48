"""The user's corrections, in SQLite.

The taught messages are the record. The adjustment beside them is derived: it is what replaying
them in order over one model gives, so it can always be made again, and forgetting is exact.
Two earlier adjustments are kept, so that taking back a recent lesson replays little.
"""

import os
import time
import zlib
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from enum import StrEnum
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from spamfilter import home
from spamfilter.errors import ModelError
from spamfilter.model.model import Model

# Most commands find no store, and should not wait for what reads one.
if TYPE_CHECKING:
    from sqlite3 import Connection

    from spamfilter.learning.adjustment import Adjustment
    from spamfilter.learning.corrections import Corrections
    from spamfilter.sources import StoredMessage

Label = Literal["spam", "ham"]

SCHEMA_VERSION = 1
_SCHEMA = (
    """CREATE TABLE corrections (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        scope TEXT NOT NULL,
        fingerprint BLOB NOT NULL,
        label TEXT NOT NULL CHECK (label IN ('spam', 'ham')),
        learned_at REAL NOT NULL,
        message BLOB NOT NULL, -- zlib
        UNIQUE (scope, fingerprint)
    )""",
    "CREATE INDEX labels ON corrections (scope, fingerprint, label, learned_at)",
    """CREATE TABLE adjustments (
        scope TEXT NOT NULL,
        made_for TEXT NOT NULL,
        through INTEGER NOT NULL, -- the id of the last correction in it
        state BLOB NOT NULL,
        UNIQUE (scope, through)
    )""",
    f"PRAGMA user_version = {SCHEMA_VERSION}",
)
_WAIT_SECONDS = 120
_MESSAGES_PER_COMMIT = 500
_CHECKPOINT_EVERY = 50


class Outcome(StrEnum):
    LEARNED = "learned"
    RELABELLED = "relabelled"
    ALREADY_LEARNED = "already_learned"
    FORGOTTEN = "forgotten"
    NOT_LEARNED = "not_learned"


class Store:
    """The corrections made to one model. The user's own model and the starter share theirs."""

    def __init__(self, model_path: Path) -> None:
        self.path = home.folder() / "corrections.sqlite"
        resolved = model_path.resolve()
        self.scope = "" if resolved == home.own_model().resolve() else ascii(str(resolved))

    def revision(self) -> object:
        """Changes with each commit.

        Opening the file to read SQLite's own counter would drop this process's locks on it.
        """
        try:
            file = self.path.stat()
        except OSError:
            return None
        return file.st_ino, file.st_mtime_ns, file.st_size

    def corrections(self, model: Model) -> "Corrections | None":
        with self._reading() as database:
            if database is None or not (last := self._last_id(database)):
                return None
            through, adjustment = self._latest_adjustment(database, model)
            if through == last:
                return self._with_labels(database, model, adjustment)
        return self.refresh(model)

    def refresh(self, model: Model) -> "Corrections | None":
        """Bring the adjustment up to date with a new model."""
        return self.change(model, [], None)[1]

    def change(
        self, model: Model, raws: Iterable[bytes], label: Label | None
    ) -> tuple[list[Outcome], "Corrections | None"]:
        """Learn the messages under `label`, or forget them if it is None."""
        raws = iter(raws)
        outcomes: list[Outcome] = []
        if label is None and not self.path.exists():
            return [Outcome.NOT_LEARNED for _ in raws], None
        while True:
            batch = list(islice(raws, _MESSAGES_PER_COMMIT))
            with self._writing() as database:
                outcomes += [self._record(database, raw, label) for raw in batch]
                adjustment = self._catch_up(database, model)
                if len(batch) < _MESSAGES_PER_COMMIT:
                    if adjustment is None:
                        return outcomes, None
                    return outcomes, self._with_labels(database, model, adjustment)

    def messages(self) -> "list[StoredMessage]":
        from spamfilter.sources import StoredMessage

        with self._reading() as database:
            taught = self._taught(database) if database else ()
            return [
                StoredMessage(f"correction {number}", raw, label)
                for number, (raw, label) in enumerate(taught, 1)
            ]

    def counts(self, since: float = 0) -> dict[str, int]:
        query = (
            "SELECT label, count(*) FROM corrections WHERE scope = ? AND learned_at > ? GROUP BY 1"
        )
        with self._reading() as database:
            found = dict(database.execute(query, (self.scope, since))) if database else {}
        return {"spam": 0, "ham": 0} | found

    def _record(self, database: "Connection", raw: bytes, label: Label | None) -> Outcome:
        from spamfilter.mail.identity import fingerprint

        key = self.scope, fingerprint(raw)
        query = "SELECT id, label FROM corrections WHERE scope = ? AND fingerprint = ?"
        if earlier := database.execute(query, key).fetchone():
            if earlier[1] == label:
                return Outcome.ALREADY_LEARNED
            database.execute("DELETE FROM corrections WHERE id = ?", earlier[:1])
            outdated = "DELETE FROM adjustments WHERE scope = ? AND through >= ?"
            database.execute(outdated, (self.scope, earlier[0]))
        if label is None:
            return Outcome.FORGOTTEN if earlier else Outcome.NOT_LEARNED
        row = (*key, label, time.time(), zlib.compress(raw, 1))
        database.execute("INSERT INTO corrections VALUES (NULL, ?, ?, ?, ?, ?)", row)
        return Outcome.RELABELLED if earlier else Outcome.LEARNED

    def _catch_up(self, database: "Connection", model: Model) -> "Adjustment | None":
        """Replay the corrections that the latest adjustment lacks, and save the result."""
        last = self._last_id(database)
        if not last or not model.spam_classes:
            return None
        through, adjustment = self._latest_adjustment(database, model)
        if through == last:
            return adjustment
        adjustment.teach(self._taught(database, after=through))
        made_for = adjustment.made_for(model)
        query = "SELECT through FROM adjustments WHERE scope = ? AND made_for = ? ORDER BY 1"
        kept = [0]
        for (saved,) in database.execute(query, (self.scope, made_for)).fetchall():
            if saved >= kept[-1] + _CHECKPOINT_EVERY:
                kept.append(saved)
        database.execute(
            "DELETE FROM adjustments WHERE scope = ? AND through NOT IN (?, ?)",
            (self.scope, *[0, *kept][-2:]),
        )
        row = self.scope, made_for, last, adjustment.state
        database.execute("INSERT INTO adjustments VALUES (?, ?, ?, ?)", row)
        return adjustment

    def _latest_adjustment(self, database: "Connection", model: Model) -> "tuple[int, Adjustment]":
        from spamfilter.learning.adjustment import Adjustment

        query = (
            "SELECT through, state FROM adjustments WHERE scope = ? AND made_for = ? "
            "ORDER BY through DESC LIMIT 1"
        )
        found = database.execute(query, (self.scope, Adjustment.made_for(model))).fetchone()
        through, state = found or (0, None)
        return through, Adjustment(model, state)

    def _with_labels(
        self, database: "Connection", model: Model, adjustment: "Adjustment"
    ) -> "Corrections":
        from spamfilter.learning.corrections import Corrections

        query = "SELECT fingerprint, label FROM corrections INDEXED BY labels WHERE scope = ?"
        labels = dict(database.execute(query, (self.scope,)))
        return Corrections(labels, adjustment, model.thresholds)

    def _taught(self, database: "Connection", after: int = 0) -> Iterator[tuple[bytes, Label]]:
        query = "SELECT message, label FROM corrections WHERE id > ? AND +scope = ? ORDER BY id"
        for message, label in database.execute(query, (after, self.scope)):
            yield zlib.decompress(message), label

    def _last_id(self, database: "Connection") -> int:
        query = "SELECT max(id) FROM corrections WHERE scope = ?"
        return int(database.execute(query, (self.scope,)).fetchone()[0] or 0)

    @contextmanager
    def _reading(self) -> Iterator["Connection | None"]:
        if not os.access(self.path, os.F_OK):
            yield None
            return
        with self._transaction("DEFERRED") as (database, version):
            yield database if version else None

    @contextmanager
    def _writing(self) -> Iterator["Connection"]:
        home.create()
        with self._transaction("IMMEDIATE") as (database, version):
            if not version:
                self.path.chmod(0o600)  # Still empty. SQLite gives its journal the same mode.
                for statement in _SCHEMA:
                    database.execute(statement)
            yield database

    @contextmanager
    def _transaction(self, kind: str) -> Iterator[tuple["Connection", int]]:
        import sqlite3

        try:
            with closing(
                sqlite3.connect(self.path, _WAIT_SECONDS, isolation_level=None)
            ) as database:
                database.execute(f"BEGIN {kind}")
                (version,) = database.execute("PRAGMA user_version").fetchone()
                if version > SCHEMA_VERSION:
                    raise ModelError(
                        f"{self.path} has schema {version}, and this release reads up to "
                        f"{SCHEMA_VERSION}. Upgrade spamfilter to use it."
                    )
                yield database, version
                database.execute("COMMIT")
        except (sqlite3.Error, zlib.error, OSError) as error:
            raise ModelError(
                f"Cannot use the corrections in {self.path}: {error}. Check the file's owner and "
                "the free space or, if it is damaged, move it away."
            ) from error
