"""What the sorter remembers of one account, in SQLite: where each message lies, and who put it
there. It holds hashes and folder names, and no mail.

Users keep these files, so every later release must open each schema version.
"""

import hashlib
import sqlite3
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Literal, NamedTuple

from spamfilter import home
from spamfilter.delivery.imap.account import Mark
from spamfilter.delivery.imap.summary import Summary
from spamfilter.errors import SpamFilterError

Role = Literal["inbox", "junk"]
Place = Literal["inbox", "junk", "unknown"]
Decider = Literal["nobody", "filter", "user"]

LAST_PASS = "last pass"
"""The fact of when the last pass over the present junk folder began."""

SCHEMA_VERSION = 1
_SCHEMA = f"""
    BEGIN;
    CREATE TABLE facts (name TEXT PRIMARY KEY, value TEXT NOT NULL);
    -- The Inbox's and the junk folder's messages, as last listed.
    CREATE TABLE copies (
        role TEXT NOT NULL,
        uid INTEGER NOT NULL,
        key BLOB NOT NULL,
        status TEXT NOT NULL CHECK (status IN ('new', 'moving', 'settled')),
        listed_at REAL NOT NULL,
        PRIMARY KEY (role, uid)
    );
    CREATE INDEX copies_by_key ON copies (key);
    CREATE TABLE messages (
        key BLOB PRIMARY KEY,
        place TEXT NOT NULL CHECK (place IN ('inbox', 'junk', 'unknown')),
        decider TEXT NOT NULL CHECK (decider IN ('nobody', 'filter', 'user')),
        missing_since REAL
    );
    -- How far each of the other folders had got.
    CREATE TABLE marks (
        folder TEXT PRIMARY KEY, validity INTEGER NOT NULL, next_uid INTEGER NOT NULL
    );
    PRAGMA user_version = {SCHEMA_VERSION};
    COMMIT;
"""
_REMEMBER_MISSING_SECONDS = 365 * 86_400
_IS_MISSING = "missing_since IS NULL AND key NOT IN (SELECT key FROM copies)"


class BusyError(SpamFilterError):
    """Another run has the state."""


class Copy(NamedTuple):
    role: Role
    uid: int
    status: Literal["new", "moving", "settled"]
    listed_at: float


class Record(NamedTuple):
    place: Place
    decider: Decider


def state_path(host: str, user: str) -> Path:
    account = hashlib.sha256(f"{host.lower()}\n{user}".encode(errors="replace")).hexdigest()[:16]
    return home.folder() / f"imap-{account}.sqlite"


@contextmanager
def open_state(path: Path) -> Iterator["State"]:
    """Keep other runs out until the block ends."""
    home.create(path.parent)
    try:
        path.touch(0o600)
        with closing(sqlite3.connect(path, timeout=1)) as database:
            database.executescript("PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE; COMMIT")
            (version,) = database.execute("PRAGMA user_version").fetchone()
            if version > SCHEMA_VERSION:
                raise SpamFilterError(
                    f"{path} has schema {version}, and this release reads up to "
                    f"{SCHEMA_VERSION}. Upgrade spamfilter to use it."
                )
            if not version:
                database.executescript(_SCHEMA)
            yield State(database)
    except sqlite3.Error as error:
        if getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_BUSY:
            raise BusyError(
                "Another `spamfilter imap` is working on this account. Wait for it, or stop it."
            ) from error
        raise SpamFilterError(
            f"Cannot use {path}: {error}. Check the free space or, if it is damaged, move it away."
        ) from error


class State:
    """Changes last from the next `commit`."""

    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database
        self.commit = database.commit
        self.rollback = database.rollback

    def in_memory(self) -> "State":
        """A copy whose changes are never saved."""
        copy = sqlite3.connect(":memory:")
        self._database.backup(copy)
        return State(copy)

    def fact(self, name: str) -> str | None:
        row = self._database.execute("SELECT value FROM facts WHERE name = ?", (name,)).fetchone()
        return str(row[0]) if row else None

    def set_fact(self, name: str, value: str) -> None:
        self._database.execute("REPLACE INTO facts VALUES (?, ?)", (name, value))

    def relist(self, role: Role, folder: str, validity: int, uids: set[int]) -> set[int]:
        """Drop the copies that have left a folder, and return the UIDs not yet known."""
        run, numbering = self._database.execute, f"{validity} {folder}"
        if self.fact(role) != numbering:
            # The folder is another, or was rebuilt, so what turns up in it was not moved.
            run("DELETE FROM copies WHERE role = ?", (role,))
            if role == "inbox":
                run("UPDATE messages SET place = 'unknown' WHERE place != 'inbox'")
            else:  # The Inbox is listed first, so what it holds is known to lie there.
                elsewhere = "place != 'junk' AND key NOT IN (SELECT key FROM copies)"
                run(f"UPDATE messages SET place = 'unknown' WHERE {elsewhere}")
                run("DELETE FROM facts WHERE name = ?", (LAST_PASS,))
            self.set_fact(role, numbering)
        known = {uid for (uid,) in run("SELECT uid FROM copies WHERE role = ?", (role,))}
        gone = [(role, uid) for uid in known - uids]
        self._database.executemany("DELETE FROM copies WHERE role = ? AND uid = ?", gone)
        return uids - known

    def listed_folder(self, role: Role) -> str | None:
        return (self.fact(role) or "").partition(" ")[2] or None

    def placed_by(self, role: Role, decider: Decider) -> list[int]:
        """The UIDs of settled messages that lie in this folder alone, by this decider's word."""
        query = """SELECT uid FROM copies JOIN messages USING (key)
            WHERE role = :role AND decider = :decider AND status = 'settled'
            AND key NOT IN (SELECT key FROM copies WHERE role != :role)"""
        return [uid for (uid,) in self._database.execute(query, {"role": role, "decider": decider})]

    def add_copies(self, role: Role, messages: list[Summary]) -> None:
        rows = [(role, message.uid, message.key, time.time()) for message in messages]
        self._database.executemany("INSERT INTO copies VALUES (?, ?, ?, 'new', ?)", rows)

    def unsettled(self) -> dict[bytes, list[Copy]]:
        """Every copy of each message that has a copy not yet dealt with."""
        query = """SELECT key, role, uid, status, listed_at FROM copies
            WHERE key IN (SELECT key FROM copies WHERE status != 'settled')"""
        copies = defaultdict(list)
        for key, *copy in self._database.execute(query):
            copies[key].append(Copy(*copy))
        return copies

    def record(self, key: bytes) -> Record | None:
        query = "SELECT place, decider FROM messages WHERE key = ?"
        row = self._database.execute(query, (key,)).fetchone()
        return Record(*row) if row else None

    def set_record(self, key: bytes, record: Record) -> None:
        self._database.execute("REPLACE INTO messages VALUES (?, ?, ?, NULL)", (key, *record))

    def settle(self, key: bytes, record: Record) -> None:
        self.set_record(key, record)
        self._database.execute("UPDATE copies SET status = 'settled' WHERE key = ?", (key,))

    def begin_moves(self, messages: list[Summary]) -> None:
        for message in messages:
            self.settle(message.key, Record("junk", "filter"))
        query = "UPDATE copies SET status = 'moving' WHERE role = 'inbox' AND uid = ?"
        self._database.executemany(query, [(message.uid,) for message in messages])

    def end_moves(self, uids: Iterable[int]) -> None:
        """Should the user undelete what a server could not expunge, it is then a new arrival."""
        query = "DELETE FROM copies WHERE role = 'inbox' AND uid = ?"
        self._database.executemany(query, [(uid,) for uid in uids])

    def newly_missing_from_junk(self) -> set[bytes]:
        query = f"SELECT key FROM messages WHERE place = 'junk' AND {_IS_MISSING}"
        return {key for (key,) in self._database.execute(query)}

    def note_missing(self) -> None:
        """Remember for a while what has left both folders: it may come back from the Trash."""
        run, now = self._database.execute, time.time()
        run(f"UPDATE messages SET missing_since = ? WHERE {_IS_MISSING}", (now,))
        run("DELETE FROM messages WHERE missing_since < ?", (now - _REMEMBER_MISSING_SECONDS,))

    def marks(self) -> dict[str, Mark]:
        return {name: Mark(*mark) for name, *mark in self._database.execute("SELECT * FROM marks")}

    def set_marks(self, marks: dict[str, Mark]) -> None:
        self._database.execute("DELETE FROM marks")
        rows = [(name, *mark) for name, mark in marks.items()]
        self._database.executemany("INSERT INTO marks VALUES (?, ?, ?)", rows)
