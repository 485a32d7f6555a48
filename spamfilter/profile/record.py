"""What the user told the filter, in SQLite. This is the record; all else can be made again.

Users keep this file, so every later release must open each schema version.
"""

import math
import os
import sqlite3
import time
import zlib
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from spamfilter.errors import ModelError
from spamfilter.mail.identity import fingerprint
from spamfilter.mail.sent import Sent
from spamfilter.profile.lessons import Choice, Label, Lesson, Outcome

_MIGRATIONS = (
    (
        """CREATE TABLE corrections (
            id INTEGER PRIMARY KEY AUTOINCREMENT,
            scope TEXT NOT NULL, -- the path of a named model, or '' for the user's own
            fingerprint BLOB NOT NULL,
            label TEXT NOT NULL CHECK (label IN ('spam', 'ham')),
            learned_at REAL NOT NULL,
            message BLOB NOT NULL, -- zlib
            UNIQUE (scope, fingerprint)
        )""",
        "CREATE INDEX labels ON corrections (scope, fingerprint, label, learned_at)",
    ),
    (
        "DROP TABLE IF EXISTS adjustments",
        "ALTER TABLE corrections ADD COLUMN taught_by TEXT",
        "CREATE TABLE revisions (topic TEXT PRIMARY KEY, token TEXT NOT NULL)",
        "CREATE TABLE listed (pattern TEXT PRIMARY KEY, label TEXT NOT NULL)",
        """CREATE TABLE correspondence (
            kind TEXT NOT NULL CHECK (kind IN ('author', 'recipient', 'message-id')),
            value TEXT NOT NULL,
            PRIMARY KEY (kind, value)
        ) WITHOUT ROWID""",
        "CREATE TABLE thresholds (scope TEXT PRIMARY KEY, ham_below REAL, spam_from REAL)",
    ),
)
SCHEMA_VERSION = len(_MIGRATIONS)
_SENT_KINDS = ("author", "recipient", "message-id")
_LABELS = ("spam", "ham")
_FINGERPRINT_BYTES = 16
_WAIT_SECONDS = 120
_WRITER_IN_THE_WAY = (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_READONLY)


class Record:
    """One transaction. Opened for reading, it may have any released schema."""

    def __init__(self, database: sqlite3.Connection) -> None:
        self._run, self._run_many = database.execute, database.executemany
        (self._version,) = self._run("PRAGMA user_version").fetchone()

    def revision(self, topic: str) -> str | None:
        """A token that is new after each change to the topic, and so tells what is out of date."""
        found = self._since_schema_2("SELECT token FROM revisions WHERE topic = ?", topic)
        return str(found[0][0]) if found else None

    def revise(self, topic: str) -> str:
        token = os.urandom(8).hex()
        self._run("REPLACE INTO revisions VALUES (?, ?)", (topic, token))
        return token

    def labels(self, scope: str) -> list[tuple[int, bytes, Label]]:
        """The id, fingerprint and label of each lesson, in order of fingerprint."""
        query = """SELECT id, fingerprint, label FROM corrections INDEXED BY labels
            WHERE scope = ? ORDER BY fingerprint"""
        rows = self._run(query, (scope,)).fetchall()
        for _, key, label in rows:
            _check(label in _LABELS and isinstance(key, bytes) and len(key) == _FINGERPRINT_BYTES)
        return rows

    def counts(self, scope: str, since: float) -> dict[str, int]:
        query = """SELECT label, count(*) FROM corrections
            WHERE scope = ? AND learned_at > ? GROUP BY label"""
        return dict(self._run(query, (scope, since)))

    def lessons(self, ids: Iterable[int]) -> Iterator[Lesson]:
        """Those that can be read: a damaged page costs only the lessons on it."""
        teacher = "taught_by" if self._version >= 2 else "NULL"
        query = f"SELECT label, learned_at, {teacher}, message FROM corrections WHERE id = ?"
        for number in ids:
            try:
                rows = self._run(query, (number,))
                found = [Lesson(number, x, at, by, zlib.decompress(z)) for x, at, by, z in rows]
            except (sqlite3.DatabaseError, zlib.error, TypeError):
                continue
            yield from found

    def check_pages(self) -> None:
        """Raise if SQLite finds its own structure damaged."""
        _check(self._run("PRAGMA quick_check(1)").fetchall() == [("ok",)])

    def teach(self, scope: str, raw: bytes, label: Label | None, teacher: str | None) -> Outcome:
        """Learn a message, or forget it if `label` is None."""
        key = scope, fingerprint(raw)
        query = "SELECT id, label FROM corrections WHERE scope = ? AND fingerprint = ?"
        if earlier := self._run(query, key).fetchone():
            if earlier[1] == label:
                return Outcome.ALREADY_LEARNED
            self._run("DELETE FROM corrections WHERE id = ?", earlier[:1])
        if label is None:
            return Outcome.FORGOTTEN if earlier else Outcome.NOT_LEARNED
        row = (*key, label, time.time(), zlib.compress(raw, 1), teacher)
        self._run("INSERT INTO corrections VALUES (NULL, ?, ?, ?, ?, ?, ?)", row)
        return Outcome.RELABELLED if earlier else Outcome.LEARNED

    def chosen(self, scope: str, choice: Choice) -> list[int]:
        """The ids of the lessons that meet every condition given, oldest first."""
        teacher = "taught_by" if self._version >= 2 else "NULL"
        by = f"AND {teacher} = :by" if choice.taught_by is not None else ""
        query = f"SELECT id FROM corrections WHERE scope = :scope AND learned_at >= :since {by}"
        values = {"scope": scope, "since": choice.since, "by": choice.taught_by}
        ids = {number for (number,) in self._run(query, values)}
        return sorted(ids.intersection(choice.ids) if choice.ids else ids)

    def remove(self, ids: list[int]) -> None:
        self._run_many("DELETE FROM corrections WHERE id = ?", [(number,) for number in ids])

    def listed(self) -> dict[str, Label]:
        return dict(self._since_schema_2("SELECT pattern, label FROM listed ORDER BY pattern"))

    def set_listed(self, pattern: str, label: Label | None) -> None:
        if label:
            self._run("REPLACE INTO listed VALUES (?, ?)", (pattern, label))
        else:
            self._run("DELETE FROM listed WHERE pattern = ?", (pattern,))

    def correspondence(self) -> dict[str, list[str]]:
        query = "SELECT value FROM correspondence WHERE kind = ?"
        return {kind: [v for (v,) in self._since_schema_2(query, kind)] for kind in _SENT_KINDS}

    def set_sent(self, sent: Sent, is_known: bool) -> None:
        rows = [(kind, v) for kind, values in zip(_SENT_KINDS, sent, strict=True) for v in values]
        if is_known:
            self._run_many("INSERT OR IGNORE INTO correspondence VALUES (?, ?)", rows)
        else:  # The user's own addresses stay theirs.
            query = "DELETE FROM correspondence WHERE kind = ? AND value = ? AND kind != 'author'"
            self._run_many(query, rows)

    def thresholds(self) -> dict[str, list[float]]:
        found = {scope: pair for scope, *pair in self._since_schema_2("SELECT * FROM thresholds")}
        _check(all(isinstance(x, float) and math.isfinite(x) for p in found.values() for x in p))
        return found

    def set_thresholds(self, scope: str, pair: tuple[float, float] | None) -> None:
        self._run("DELETE FROM thresholds WHERE scope = ?", (scope,))
        if pair:
            self._run("INSERT INTO thresholds VALUES (?, ?, ?)", (scope, *pair))

    def _since_schema_2(self, query: str, *values: str) -> list[Any]:
        return self._run(query, values).fetchall() if self._version >= 2 else []


def _check(is_sound: bool) -> None:
    """SQLite has no checksums, and gives back whatever an overwritten page holds."""
    if not is_sound:
        raise sqlite3.DatabaseError("it holds what was never written")


class BusyError(Exception):
    """A writer is committing, or died while it was."""


@contextmanager
def writing(path: Path) -> Iterator[Record]:
    """Writers take turns. The first brings an older schema up to date."""
    with _connected(path, "mode=rwc", _WAIT_SECONDS) as database:
        database.execute("PRAGMA cache_spill = OFF")  # Spilling would lock readers out early.
        database.execute("BEGIN IMMEDIATE")
        version = _version(database, path)
        if not version:
            path.chmod(0o600)  # Still empty. SQLite gives its journal the same mode.
        for number, statements in enumerate(_MIGRATIONS[version:], version + 1):
            for statement in (*statements, f"PRAGMA user_version = {number}"):
                database.execute(statement)
        yield Record(database)
        database.execute("COMMIT")


@contextmanager
def reading(path: Path) -> Iterator[Record | None]:
    """Wait for a writer if need be, and roll back what a killed one left. None if it is empty."""
    with _connected(path, "mode=rw", _WAIT_SECONDS) as database:
        database.execute("BEGIN")
        yield Record(database) if _version(database, path) else None


@contextmanager
def glancing(path: Path, past_locks: bool = False) -> Iterator[Record | None]:
    """Read without waiting or writing. Raise `BusyError` where that would take either."""
    with _connected(path, "immutable=1" if past_locks else "mode=ro", 0) as database:
        try:
            database.execute("BEGIN")
            version = _version(database, path)
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode & 0xFF in _WRITER_IN_THE_WAY:
                raise BusyError from error
            raise
        yield Record(database) if version else None


def _version(database: sqlite3.Connection, path: Path) -> int:
    (version,) = database.execute("PRAGMA user_version").fetchone()
    if version > SCHEMA_VERSION:
        raise ModelError(
            f"{path} has schema {version}, and this release reads up to {SCHEMA_VERSION}. "
            "Upgrade spamfilter to use it."
        )
    return int(version)


@contextmanager
def _connected(path: Path, mode: str, wait: float) -> Iterator[sqlite3.Connection]:
    address = f"{path.absolute().as_uri()}?{mode}"
    try:
        with closing(sqlite3.connect(address, wait, isolation_level=None, uri=True)) as database:
            yield database
    except (sqlite3.Error, zlib.error, OSError) as error:
        raise ModelError(
            f"Cannot use the corrections in {path}: {error}. Check the file's owner and the free "
            "space or, if it is damaged, restore it or move it away."
        ) from error
