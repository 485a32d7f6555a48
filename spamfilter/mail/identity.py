"""What makes two copies the same message."""

import hashlib
import re
import zlib

from spamfilter.mail.headers import by_name
from spamfilter.mail.limits import LimitError
from spamfilter.mail.message import Message, split_raw, subject_of
from spamfilter.mail.mime.walk import Parts

_BLANK_LINE = re.compile(rb"\n\r?\n")
_OUR_SPAM_VERDICT = re.compile(rb"^X-Spam-Status: Yes,.{0,200}?SPAMFILTER_SPAM", re.M | re.S)


def fingerprint(raw: bytes) -> bytes:
    """Hash the sender, subject and body, which delivery and mailbox formats leave alone.

    Message-ID plays no part: senders reuse it, and servers add it. Stores of corrections are
    keyed by this, so a change to it needs a migration.
    """
    try:
        fields, body = split_raw(raw)
    except LimitError:
        fields, body = [], raw
    headers = by_name(fields)
    _, subject = subject_of(headers)
    sender = b"".join(headers.get(b"from", b"").split())
    for _ in range(3):  # Each pass through an mbox may have quoted such lines once more.
        quoted, body = body, body.replace(b">From ", b"From ")
        if len(body) == len(quoted):
            break
    identity = (sender, subject.encode(errors="replace"), body.strip())
    return hashlib.sha256(b"\0".join(identity)).digest()[:16]


def author_key(message: Message) -> int:
    """Copies with one fingerprint share this, which is far cheaper. It is 0 where unknown."""
    return zlib.crc32(b"".join(message.author.split()))


def short_key(fingerprint: bytes) -> int:
    return int.from_bytes(fingerprint[:8])


def attached_messages(raw: bytes) -> list[bytes]:
    """Return the messages forwarded as attachments of this one."""
    try:
        fields, body = split_raw(raw)
        return Parts(by_name(fields), body).enclosed
    except LimitError:
        return []


def bears_our_spam_verdict(raw: bytes) -> bool:
    """Whether `spamfilter filter` or `serve` called it spam on the way in."""
    blank = _BLANK_LINE.search(raw)
    return bool(_OUR_SPAM_VERDICT.search(raw, 0, blank.start() if blank else len(raw)))
