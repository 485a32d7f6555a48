"""The folders and messages of an account. Only `move` and `remove` change anything there."""

import time
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

from imapclient.exceptions import IMAPClientAbortError, IMAPClientError

from spamfilter.delivery.imap.connection import Connection, ImapError
from spamfilter.delivery.imap.folders import INBOX, Folder, FolderChoices, Use, uses_of
from spamfilter.delivery.imap.summary import HEADER_FIELDS, Summary, is_identifying
from spamfilter.mail.limits import MAX_MESSAGE_BYTES
from spamfilter.mail.message import read_message

START_BYTES = 256_000
"""Of a larger message. It holds the text of nearly all mail, and little of an attachment."""

_UIDS_PER_SEARCH = 50_000  # imaplib refuses a line of over a million bytes.
_SUMMARIES_PER_FETCH = 500
_BODIES_PER_FETCH = 128
_BYTES_PER_FETCH = 20_000_000
_MOST_REFUSALS_IN_A_ROW = 50  # More is a fault of the server, such as a daily limit.

Batch = list[tuple[Summary, bytes]]


class Mark(NamedTuple):
    """How far a folder has got: later arrivals have a UID of at least `next_uid`."""

    validity: int
    next_uid: int


class Account:
    def __init__(
        self, connection: Connection, junk: str, choices: FolderChoices, warn: Callable[[str], None]
    ) -> None:
        self._connection, self.user, self.warn = connection, connection.login.user, warn
        self.junk, self.choices = junk, choices
        self._validities: dict[str, int] = {}
        self._selected: tuple[str, bool] | None = None
        self._refused: set[tuple[str, int, int]] = set()
        self._refusals_in_a_row = 0

    @property
    def _client(self) -> Any:
        return self._connection.client

    def uses(self) -> dict[str, Use]:
        shared: tuple[str, ...] = ()
        if self._client.has_capability("NAMESPACE"):
            _, others, public = self._client.namespace()
            shared = tuple(root for root, _ in (*(others or ()), *(public or ())) if root)
        return uses_of(list_folders(self._connection), self.junk, self.choices, shared)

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
        count = self._select(folder)[b"EXISTS"]
        uids: set[int] = set()
        for first in range(1, count + 1, _UIDS_PER_SEARCH):
            last = first + _UIDS_PER_SEARCH - 1
            uids.update(self._client.search(f"{first}:{last if last < count else '*'} UNDELETED"))
        return self._validities[folder], uids

    def validity(self, folder: str) -> int:
        """Of a folder that has been listed."""
        return self._validities[folder]

    def summaries(
        self, folder: str, uids: Iterable[int], section: str = HEADER_FIELDS
    ) -> Iterator[list[Summary]]:
        """In batches, without the messages that have gone since they were listed."""
        wanted, facts = sorted(uids), ["FLAGS", "RFC822.SIZE", "INTERNALDATE"]
        for start in range(0, len(wanted), _SUMMARIES_PER_FETCH):
            some = wanted[start : start + _SUMMARIES_PER_FETCH]
            found = self._fetch(folder, some, [*facts, f"BODY.PEEK[{section}]"])
            headers = {uid: _content(data) for uid, data in found.items()}
            bare = [uid for uid, header in headers.items() if not is_identifying(header)]
            for uid, data in self._fetch(folder, bare, ["BODY.PEEK[HEADER]"]).items():
                headers[uid] = _content(data)
            yield [Summary.of(uid, found[uid], header) for uid, header in headers.items() if header]

    def bodies(self, folder: str, messages: Iterable[Summary]) -> Iterator[Batch]:
        """In batches, without those that have gone. One too large is cut just past the limit."""
        for batch in _by_size(messages):  # So large a message is alone in its batch.
            cut = f"<0.{MAX_MESSAGE_BYTES + 1}>" if batch[0].size > MAX_MESSAGE_BYTES else ""
            yield self._download(folder, batch, f"BODY.PEEK[]{cut}")

    def readable_parts(self, folder: str, messages: Iterable[Summary]) -> Iterator[Batch]:
        """Like `bodies`, but a large message whose start has text is cut in its attachments."""
        for batch in _by_size(messages):
            large = [message for message in batch if message.size > START_BYTES]
            starts = self._download(folder, large, f"BODY.PEEK[]<0.{START_BYTES}>")
            cut = {message.uid: (message, raw) for message, raw in starts if _says_enough(raw)}
            wholes = self.bodies(folder, [message for message in batch if message.uid not in cut])
            yield [*cut.values(), *(pair for some in wholes for pair in some)]

    def move(self, uids: list[int], source: str, destination: str) -> None:
        self._open(source, writable=True)
        if self._client.has_capability("MOVE"):
            self._client.move(uids, destination)
        else:
            self._client.copy(uids, destination)
            self.remove(uids, source)

    def remove(self, uids: list[int], folder: str) -> None:
        """Finish the move of messages that have been copied."""
        self._open(folder, writable=True)
        self._client.delete_messages(uids, silent=True)
        # Plain EXPUNGE would also destroy whatever the user has marked deleted.
        if self._client.has_capability("UIDPLUS"):
            self._client.uid_expunge(uids)

    def revive(self) -> None:
        """Servers drop a connection that has been quiet for some minutes."""
        try:
            self._client.noop()
        except (IMAPClientError, OSError):
            self._connection.reopen()
        self._selected = None

    def inbox_state(self) -> object:
        selected = self._select(INBOX)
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

    def _download(self, folder: str, messages: list[Summary], item: str) -> Batch:
        found = self._fetch(folder, [message.uid for message in messages], [item])
        return [(one, _content(found[one.uid])) for one in messages if one.uid in found]

    def _fetch(self, folder: str, uids: list[int], items: list[str]) -> dict[int, dict[bytes, Any]]:
        """One bad message fails a whole FETCH, and Dovecot then hangs up. Halving finds it."""
        validity = self._validities.get(folder, 0)
        if not (uids := [uid for uid in uids if (folder, validity, uid) not in self._refused]):
            return {}
        self._open(folder)
        try:
            found = self._client.fetch(uids, items)
        except IMAPClientError as error:
            self.revive()
            if half := len(uids) // 2:
                first = self._fetch(folder, uids[:half], items)
                return first | self._fetch(folder, uids[half:], items)
            self._skip(folder, uids[0], str(error))
            self._refusals_in_a_row += 1
            if self._refusals_in_a_row > _MOST_REFUSALS_IN_A_ROW:
                raise
            return {}
        self._refusals_in_a_row = 0
        for uid in [uid for uid, data in found.items() if not _content(data)]:
            self._skip(folder, uid, "it came back empty")
            del found[uid]
        return dict(found)

    def _skip(self, folder: str, uid: int, why: str) -> None:
        self._refused.add((folder, self._validities[folder], uid))
        self.warn(f"Skipped UID {uid} in {folder}, which the server would not send: {why}")

    def _open(self, folder: str, writable: bool = False) -> None:
        if self._selected not in ((folder, writable), (folder, True)):
            self._select(folder, writable)

    def _select(self, folder: str, writable: bool = False) -> dict[bytes, Any]:
        self._selected = None
        selected: dict[bytes, Any] = self._client.select_folder(folder, readonly=not writable)
        validity = selected[b"UIDVALIDITY"]
        if self._validities.setdefault(folder, validity) != validity:
            raise ImapError(f"The server renumbered {folder} during the run. Run it again.")
        self._selected = folder, writable
        return selected


def list_folders(connection: Connection) -> list[Folder]:
    return [
        Folder(
            INBOX if name.upper() == INBOX else name,
            frozenset(flag.lower() for flag in flags),
            (separator or b"").decode(),
        )
        for flags, separator, name in connection.client.list_folders()
    ]


def _content(data: dict[bytes, Any]) -> bytes:
    """Servers spell the name of the section in their own ways."""
    for name, value in data.items():
        if name.startswith(b"BODY[") and isinstance(value, bytes):
            return value
    return b""


def _says_enough(start: bytes) -> bool:
    message = read_message(start)
    return bool(message.attachments and message.text.strip())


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
