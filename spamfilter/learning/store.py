"""The user's corrections, in SQLite.

The taught messages are the record. The adjustment beside them is derived: it is what replaying
them in order over one model gives, so it can always be made again, and forgetting is exact.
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
        scope TEXT PRIMARY KEY,
        made_for TEXT NOT NULL,
        state BLOB NOT NULL
    )""",
    f"PRAGMA user_version = {SCHEMA_VERSION}",
)
_WAIT_SECONDS = 120
_MESSAGES_PER_COMMIT = 500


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
            if database is None or not self._has_any(database):
                return None
            if adjustment := self._saved_adjustment(database, model):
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
                changes = [self._record(database, raw, label) for raw in batch]
                adjustment = self._update_adjustment(database, model, batch, changes, label)
                outcomes += changes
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

        key, where = (self.scope, fingerprint(raw)), "WHERE scope = ? AND fingerprint = ?"
        earlier = database.execute(f"SELECT label FROM corrections {where}", key).fetchone()
        if earlier == (label,):
            return Outcome.ALREADY_LEARNED
        database.execute(f"DELETE FROM corrections {where}", key)
        if label is None:
            return Outcome.FORGOTTEN if earlier else Outcome.NOT_LEARNED
        row = (*key, label, time.time(), zlib.compress(raw, 1))
        database.execute("INSERT INTO corrections VALUES (NULL, ?, ?, ?, ?, ?)", row)
        return Outcome.RELABELLED if earlier else Outcome.LEARNED

    def _update_adjustment(
        self,
        database: "Connection",
        model: Model,
        raws: list[bytes],
        changes: list[Outcome],
        label: Label | None,
    ) -> "Adjustment | None":
        from spamfilter.learning.adjustment import Adjustment

        if not self._has_any(database) or not model.spam_classes:
            database.execute("DELETE FROM adjustments WHERE scope = ?", (self.scope,))
            return None
        rewritten = Outcome.FORGOTTEN in changes or Outcome.RELABELLED in changes
        adjustment = None if rewritten else self._saved_adjustment(database, model)
        if adjustment is None:
            adjustment = Adjustment(model)
            adjustment.teach(self._taught(database))
        elif label and Outcome.LEARNED in changes:
            new = (raw for raw, did in zip(raws, changes, strict=True) if did is Outcome.LEARNED)
            adjustment.teach((raw, label) for raw in new)
        else:
            return adjustment
        row = (self.scope, Adjustment.made_for(model), adjustment.state)
        database.execute("REPLACE INTO adjustments VALUES (?, ?, ?)", row)
        return adjustment

    def _saved_adjustment(self, database: "Connection", model: Model) -> "Adjustment | None":
        from spamfilter.learning.adjustment import Adjustment

        query = "SELECT state FROM adjustments WHERE scope = ? AND made_for = ?"
        row = database.execute(query, (self.scope, Adjustment.made_for(model))).fetchone()
        return Adjustment(model, row[0]) if row else None

    def _with_labels(
        self, database: "Connection", model: Model, adjustment: "Adjustment"
    ) -> "Corrections":
        from spamfilter.learning.corrections import Corrections

        query = "SELECT fingerprint, label FROM corrections INDEXED BY labels WHERE scope = ?"
        labels = dict(database.execute(query, (self.scope,)))
        return Corrections(labels, adjustment, model.thresholds)

    def _taught(self, database: "Connection") -> Iterator[tuple[bytes, Label]]:
        query = "SELECT message, label FROM corrections NOT INDEXED WHERE scope = ? ORDER BY id"
        for message, label in database.execute(query, (self.scope,)):
            yield zlib.decompress(message), label

    def _has_any(self, database: "Connection") -> bool:
        query = "SELECT 1 FROM corrections WHERE scope = ? LIMIT 1"
        return database.execute(query, (self.scope,)).fetchone() is not None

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
