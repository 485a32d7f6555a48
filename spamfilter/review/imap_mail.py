"""An account's Inbox and junk folder under review, where a decision also moves the message."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain
from typing import cast

from spamfilter.delivery.imap.access import Access
from spamfilter.delivery.imap.account import Account
from spamfilter.delivery.imap.connection import ImapError, reporting_faults
from spamfilter.delivery.imap.folders import INBOX
from spamfilter.delivery.imap.state import Decider, Record
from spamfilter.delivery.imap.summary import Summary
from spamfilter.profile.lessons import Label
from spamfilter.review.mail import Found


@dataclass
class _Place:
    folder: str
    message: Summary


class ImapMail:
    """`read` has a connection of its own, so that a click never waits for a download."""

    moves = True

    def __init__(self, access: Access, account: Account, limit: int) -> None:
        self.title = f"{access.login.user} at {access.login.host}"
        self._access, self._account, self._limit = access, account, limit
        self._folders: dict[Label, str] = {"ham": INBOX, "spam": account.junk}
        self._at_start = {name: account.listing(name) for name in self._folders.values()}

    def read(self) -> Iterator[list[Found]]:
        with self._access.open() as account:
            for label, folder in self._folders.items():
                newest = sorted(account.listing(folder)[1])[-self._limit :]
                messages = list(chain.from_iterable(account.summaries(folder, newest)))
                for batch in account.readable_parts(folder, reversed(messages)):
                    yield [
                        Found(raw, folder, _filed_as(label, message), _Place(folder, message))
                        for message, raw in batch
                    ]

    def notes(self) -> list[str]:
        return [
            f"These are the newest {self._limit:,} of the {len(uids):,} messages in {folder}. "
            "For more, raise --review-limit."
            for folder, (_, uids) in self._at_start.items()
            if len(uids) > self._limit
        ]

    def whole(self, handle: object, raw: bytes) -> bytes:
        if len(raw) >= cast(_Place, handle).message.size:
            return raw
        with self._located(handle) as place:
            for _, whole in chain.from_iterable(
                self._account.bodies(place.folder, [place.message])
            ):
                return whole
        raise ImapError("The server would not send the whole message, so it cannot be taught.")

    def file(self, handle: object, label: Label) -> tuple[str, Label] | None:
        if not self._move(handle, label, "user"):
            return None
        return self._folders[label], "ham" if label == "spam" else "spam"

    def put_back(self, handle: object, earlier: Label) -> None:
        self._move(handle, earlier, "filter")  # Where it then lies is not the user's word.

    def _move(self, handle: object, label: Label, decider: Decider) -> bool:
        with self._located(handle) as place:
            if place.folder == self._folders[label]:
                return False
            record, notes = (
                Record("junk" if label == "spam" else "inbox", decider),
                self._access.notes,
            )
            notes.announce_move(place.message.key, record)
            try:
                self._account.move([place.message.uid], place.folder, self._folders[label])
            except Exception:
                notes.drop_move(place.message.key)
                raise
            return True

    @contextmanager
    def _located(self, handle: object) -> Iterator[_Place]:
        """A move gives a new UID, and the sorter or the user may have made one too."""
        place, account = cast(_Place, handle), self._account
        with reporting_faults(self._access.login):
            account.revive()
            for folder, uids in chain([(place.folder, {place.message.uid})], self._arrivals()):
                for message in chain.from_iterable(account.summaries(folder, uids)):
                    is_same = (message.key, message.size) == (place.message.key, place.message.size)
                    if is_same and rb"\deleted" not in message.flags:
                        place.folder, place.message = folder, message
                        yield place
                        return
        raise ImapError(f"That message is no longer in {INBOX} or {account.junk}.")

    def _arrivals(self) -> Iterator[tuple[str, set[int]]]:
        for folder, (earlier_validity, earlier) in self._at_start.items():
            validity, uids = self._account.listing(folder)
            yield folder, uids - earlier if validity == earlier_validity else uids


def _filed_as(label: Label, message: Summary) -> Label | None:
    return None if label == "ham" and message.is_untouched else label
