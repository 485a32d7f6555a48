"""Sort what a message says by where it says it.

Saved weights depend on this output, and a stored model in the tests pins its scores.
"""

from functools import lru_cache
from typing import NamedTuple

from spamfilter.features.tokens import JOINER
from spamfilter.mail.message import Message

TEXT_LIMIT = 2400
"""Characters of text that count. More made no fewer errors: long mail only gained weight."""

_DELIVERY_HEADERS = frozenset((b"to", b"cc", b"return-path"))
# Punctuation tells something in prose. In headers and links it only doubles the work.
_TO_WORDS = bytes(
    byte if byte > 127 or chr(byte).isalnum() else ord(" ") for byte in bytes(range(256)).lower()
)


class Document(NamedTuple):
    """Lower-case UTF-8, one string for each origin of features."""

    subject: bytes
    body: bytes
    header: bytes
    delivery: bytes
    link: bytes
    attachment: bytes
    sign: bytes


def to_document(message: Message, headers: frozenset[bytes], signs: frozenset[str]) -> Document:
    """Of the message's headers and signs, only those named count."""
    header = (
        [b"from:" + message.from_text[:200].encode(errors="replace")] if message.from_text else []
    )
    recipients: list[bytes] = []
    hops: list[bytes] = []
    for name, value in message.fields:
        if name not in headers:
            continue
        if name == b"received":
            hops.append(value.rpartition(b";")[0] or value)
        elif name in _DELIVERY_HEADERS:
            recipients.append(name + b":" + value[:120])
        else:
            header.append(name + b":" + value[:160])
    # The last Received headers are the first hops, nearest to the sender.
    delivery = b" ".join(recipients)[:300] + b" " + b" ".join(hops)[-1500:]
    links = attachments = b""
    if message.links or message.images:
        targets = [link[:80] for link in message.links[:10] + message.images[:5]]
        links = " ".join(targets)[:800].encode(errors="replace")
    if message.attachments:
        files = [f"{name[-60:]} {kind}" for name, kind in message.attachments[:10]]
        attachments = " ".join(files).encode(errors="replace")
    sizes = len(message.text).bit_length(), len(message.links).bit_length()
    return Document(
        message.subject_text[:300].encode(errors="replace"),
        message.text[: 2 * TEXT_LIMIT].encode(errors="replace"),
        b" ".join(header)[:1000].translate(_TO_WORDS),
        delivery.translate(_TO_WORDS),
        links.translate(_TO_WORDS),
        attachments.translate(_TO_WORDS),
        _signs(*sizes, *sorted(message.signs & signs)),
    )


@lru_cache(maxsize=1024)
def _signs(text_bits: int, link_bits: int, *names: str) -> bytes:
    sizes = f"text-under-{1 << text_bits}", f"links-under-{1 << link_bits}"
    return " ".join((*names, *sizes)).replace("-", JOINER).encode()
