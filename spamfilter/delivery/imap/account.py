"""The folders and messages of an account. Only `move` and `remove` change anything there."""

import hashlib
import re
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

from imapclient import IMAPClient
from imapclient.exceptions import IMAPClientAbortError, IMAPClientError

from spamfilter.delivery.imap.connection import ImapError, Login, connect
from spamfilter.errors import SpamFilterError
from spamfilter.mail.identity import bears_our_spam_verdict
from spamfilter.mail.limits import MAX_MESSAGE_BYTES
from spamfilter.sources.folders.names import folder_filing
from spamfilter.sources.labels import HAM, SPAM
from spamfilter.sources.selection import TRASH

INBOX = "INBOX"

_NOT_FOR_FILING = frozenset(
    rb"\junk \trash \all \drafts \sent \flagged \important \noselect \nonexistent".split()
)
_IDENTIFYING_FIELD = re.compile(
    rb"^(?:received|message-id|date|from|subject):.*(?:\n[ \t].*)*", re.I | re.M
)
_UIDS_PER_SEARCH = 50_000  # imaplib refuses a line of over a million bytes.
_SUMMARIES_PER_FETCH = 500
_BODIES_PER_FETCH = 128
_BYTES_PER_FETCH = 20_000_000


class Summary(NamedTuple):
    uid: int
    key: bytes
    """The same after a move, and different for a second delivery of the same text."""
    flags: frozenset[bytes]
    """In lower case."""
    size: int
    received_at: float
    stamped_as_spam: bool
    """By `spamfilter filter` or `serve`, on the way in."""

    @property
    def is_read(self) -> bool:
        return rb"\seen" in self.flags


class Mark(NamedTuple):
    """How far a folder has got: later arrivals have a UID of at least `next_uid`."""

    validity: int
    next_uid: int


class Account:
    def __init__(self, client: IMAPClient, user: str, junk: str | None, trash: str | None) -> None:
        self._client, self.user, self._named_trash = client, user, trash
        self._validities: dict[str, int] = {}
        folders = list(self._folders())
        flagged = [name for name, flags, _ in folders if rb"\junk" in flags]
        named = [name for name, _, levels in folders if folder_filing(levels[-1]) == SPAM]
        self.junk = junk or next(iter(flagged + sorted(named, key=len)), "")
        names = [name for name, _, _ in folders if name.upper() != INBOX]
        for option, name in (("junk", self.junk), ("trash", trash)):
            if name is not None and name not in names:
                raise SpamFilterError(
                    f"Found no {option} folder{f' named {name}' if name else ''}. Create one, or "
                    f"give --{option} one of these: {', '.join(names[:30]) or '(none)'}."
                )

    def filing_folders(self) -> list[str]:
        """Where wanted mail is kept, apart from the Inbox.

        There are none if the Trash cannot be told from them, since deleting spam is no correction.
        """
        filing, knows_trash = [], False
        special = {self.junk, self._named_trash}
        for name, flags, levels in sorted(self._folders(), key=lambda folder: len(folder[2])):
            filings = set(map(folder_filing, levels))
            is_trash = rb"\trash" in flags or TRASH in filings or name == self._named_trash
            knows_trash |= is_trash
            if is_trash or rb"\junk" in flags:
                special.add(name)
            elif not (
                flags & _NOT_FOR_FILING
                or filings - {None, HAM}
                or name.upper() == INBOX
                or any(parent and name.startswith(parent) for parent in special)
            ):
                filing.append(name)
        return filing if knows_trash else []

    def mark(self, folder: str) -> Mark | None:
        """None for a folder that is listed but closed to us, as a shared one may be."""
        try:
            status = self._client.folder_status(folder, ["UIDVALIDITY", "UIDNEXT"])
        except IMAPClientAbortError:
            raise
        except IMAPClientError:
            return None
        return Mark(status[b"UIDVALIDITY"], status[b"UIDNEXT"])

    def listing(self, folder: str) -> tuple[int, set[int]]:
        """The folder's UIDVALIDITY, and the UIDs of the messages that are not marked deleted."""
        self._validities.pop(folder, None)
        count = self._open(folder)[b"EXISTS"]
        uids: set[int] = set()
        for first in range(1, count + 1, _UIDS_PER_SEARCH):
            last = first + _UIDS_PER_SEARCH - 1
            uids.update(self._client.search(f"{first}:{last if last < count else '*'} UNDELETED"))
        return self._validities[folder], uids

    def summaries(self, folder: str, uids: Iterable[int]) -> Iterator[list[Summary]]:
        """In batches, without the messages that have gone since they were listed."""
        wanted = sorted(uids)
        for start in range(0, len(wanted), _SUMMARIES_PER_FETCH):
            self._open(folder)
            found = self._client.fetch(
                wanted[start : start + _SUMMARIES_PER_FETCH],
                ["FLAGS", "RFC822.SIZE", "INTERNALDATE", "BODY.PEEK[HEADER]"],
            )
            yield [_summary(uid, data) for uid, data in found.items() if data.get(b"BODY[HEADER]")]

    def bodies(
        self, folder: str, messages: Iterable[Summary]
    ) -> Iterator[list[tuple[Summary, bytes]]]:
        """In batches, without the messages that have gone or are too large to read."""
        for batch in _by_size(message for message in messages if message.size <= MAX_MESSAGE_BYTES):
            self._open(folder)
            found = self._client.fetch([message.uid for message in batch], ["BODY.PEEK[]"])
            yield [(one, raw) for one in batch if (raw := found.get(one.uid, {}).get(b"BODY[]"))]

    def move(self, uids: list[int]) -> None:
        """From the Inbox to the junk folder."""
        self._open(INBOX, writable=True)
        if self._client.has_capability("MOVE"):
            self._client.move(uids, self.junk)
        else:
            self._client.copy(uids, self.junk)
            self.remove(uids)

    def remove(self, uids: list[int]) -> None:
        """Finish the move of Inbox messages that have been copied to the junk folder."""
        self._open(INBOX, writable=True)
        self._client.delete_messages(uids, silent=True)
        # Plain EXPUNGE would also destroy whatever the user has marked deleted.
        if self._client.has_capability("UIDPLUS"):
            self._client.uid_expunge(uids)

    def inbox_state(self) -> object:
        selected = self._open(INBOX)
        return [selected.get(name) for name in (b"EXISTS", b"UIDNEXT")]

    def wait(self, earlier_state: object, seconds: float) -> None:
        """Return when the Inbox is no longer in its earlier state, or the time is up."""
        if self.inbox_state() != earlier_state:
            return
        if not self._client.has_capability("IDLE"):
            time.sleep(seconds)
            return
        self._client.idle()
        self._client.idle_check(seconds)
        self._client.idle_done()

    def _open(self, folder: str, writable: bool = False) -> dict[bytes, Any]:
        selected: dict[bytes, Any] = self._client.select_folder(folder, readonly=not writable)
        validity = selected[b"UIDVALIDITY"]
        if self._validities.setdefault(folder, validity) != validity:
            raise ImapError(f"The server renumbered {folder} during the run. Run it again.")
        return selected

    def _folders(self) -> Iterator[tuple[str, set[bytes], list[str]]]:
        for flags, separator, name in self._client.list_folders():
            levels = name.split(separator.decode()) if separator else [name]
            yield name, {flag.lower() for flag in flags}, levels


@contextmanager
def open_account(login: Login, junk: str | None, trash: str | None) -> Iterator[Account]:
    with connect(login) as client:
        yield Account(client, login.user, junk, trash)


def message_key(header: bytes) -> bytes:
    """Stored states are keyed by this, so a change to it needs a migration."""
    fields = sorted(b"".join(field.split()) for field in _IDENTIFYING_FIELD.findall(header))
    return hashlib.sha256(b"\n".join(fields) or header).digest()[:16]


def _summary(uid: int, data: dict[bytes, Any]) -> Summary:
    header, date = data[b"BODY[HEADER]"], data[b"INTERNALDATE"]
    return Summary(
        uid,
        message_key(header),
        frozenset(flag.lower() for flag in data[b"FLAGS"] if isinstance(flag, bytes)),
        data[b"RFC822.SIZE"],
        date.timestamp() if date else time.time(),
        bears_our_spam_verdict(header),
    )


def _by_size(messages: Iterable[Summary]) -> Iterator[list[Summary]]:
    batch: list[Summary] = []
    size = 0
    for message in messages:
        if batch and (len(batch) == _BODIES_PER_FETCH or size + message.size > _BYTES_PER_FETCH):
            yield batch
            batch, size = [], 0
        batch.append(message)
        size += message.size
    if batch:
        yield batch
