"""What a message's flags and a few of its headers say, without its body."""

import hashlib
import re
import time
from typing import Any, NamedTuple

from spamfilter.mail.identity import bears_our_spam_verdict
from spamfilter.mail.message import read_message

HEADER_FIELDS = "HEADER.FIELDS (RECEIVED MESSAGE-ID DATE FROM SUBJECT X-SPAM-STATUS)"

_IDENTIFYING_FIELD = re.compile(
    rb"\n((?:received|message-id|date|from|subject):.*(?:\n[ \t].*)*)", re.I
)
_WHITESPACE = b" \t\n\r\x0b\x0c"
_ACTED_ON = frozenset(rb"\answered \flagged $forwarded".split())
_JUNK_KEYWORDS = frozenset([b"junk", b"$junk"])


class Summary(NamedTuple):
    uid: int
    key: bytes
    """The same after a move, and different for a second delivery of the same text."""
    flags: frozenset[bytes]
    """In lower case."""
    size: int
    received_at: float
    header: bytes

    @classmethod
    def of(cls, uid: int, data: dict[bytes, Any], header: bytes) -> "Summary":
        date = data.get(b"INTERNALDATE")
        flags = frozenset(flag.lower() for flag in data[b"FLAGS"] if isinstance(flag, bytes))
        received_at = date.timestamp() if date else time.time()
        return cls(uid, message_key(header), flags, data[b"RFC822.SIZE"], received_at, header)

    @property
    def subject(self) -> str:
        return read_message(self.header).subject

    @property
    def is_read(self) -> bool:
        return rb"\seen" in self.flags

    @property
    def is_acted_on(self) -> bool:
        return not self.flags.isdisjoint(_ACTED_ON)

    @property
    def is_untouched(self) -> bool:
        """Thunderbird's `NonJunk` is no touch: its filter stores that on all that it passes."""
        return not (self.is_read or self.is_acted_on or b"$notjunk" in self.flags)

    @property
    def is_stamped_as_spam(self) -> bool:
        """By `spamfilter filter` or `serve`, on the way in."""
        return bears_our_spam_verdict(self.header)

    @property
    def is_junked_by_a_client(self) -> bool:
        """A client's filter stores the same keyword as its Junk button, but on unread mail."""
        return not self.is_read and not self.flags.isdisjoint(_JUNK_KEYWORDS)


def is_identifying(header: bytes) -> bool:
    return bool(_IDENTIFYING_FIELD.search(b"\n" + header))


def message_key(header: bytes) -> bytes:
    """Stored states are keyed by this, so a change to it needs a migration."""
    found = _IDENTIFYING_FIELD.findall(b"\n" + header)
    fields = sorted(field.translate(None, _WHITESPACE) for field in found)
    return hashlib.sha256(b"\n".join(fields) or header).digest()[:16]
