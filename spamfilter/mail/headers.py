"""Tell a message's headers from its body, and decode their values."""

import binascii
import re

from spamfilter.mail.charsets import decode
from spamfilter.mail.limits import MAX_HEADER_BYTES, LimitError

Fields = list[tuple[bytes, bytes]]

# A value runs to the end of its line, and on through indented lines.
_VALUE = rb"[^\n]*+(?:\n[ \t][^\n]*+)*+"

# The only headers that we read. Naming them keeps out verdicts, flags and labels, whatever
# the filter or mail client that wrote them.
_READ = re.compile(
    rb"\n(received|return-path|reply-to|from|sender|subject|to|cc|date|message-id|organization"
    rb"|content-(?:type|transfer-encoding|disposition)|mime-version|user-agent|precedence"
    rb"|x-(?:mailer|priority|msmail-priority|mimeole)|importance|in-reply-to"
    rb"|list-(?:id|unsubscribe))[ \t]*:(" + _VALUE + rb")",
    re.I,
)
_BEFORE_OTHER_LINE = re.compile(rb"\n(?![ \t]|[!-9;-~]++[ \t]*:)")
_ANY_FIELD = re.compile(rb"\n[!-9;-~]++[ \t]*:" + _VALUE)
_WRITTEN_BY_PROGRAMS = frozenset(
    (b"received", b"return-path", b"message-id", b"mime-version", b"content-type")
)
_TYPED_FIELD = re.compile(
    rb"\n(?:subject[ \t]*:|(?:from|to|b?cc|reply-to|sender):[^\n]*@|date:[^\n]*\d:\d\d"
    rb"|status: [ro]+$|content-length: \d+$|x-(?!ray|mas)|(?:[a-z]+-)+(?:to|results|spf|signature"
    rb"|seal|encoding|date|id|unsubscribe):)",
    re.I,
)
_ALPHABET = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/"
_NOT_BASE64 = bytes(set(range(256)).difference(_ALPHABET))
_ENCODED_WORD = re.compile(rb"=\?([^?\s*]{1,40})(?:\*[\w-]*)?\?([bq])\?([^?]*)\?=", re.I)
_MAX_DECODED_BYTES = 20_000


def split_headers(data: bytes, start: int, end: int) -> tuple[Fields, int]:
    """Read the headers after the newline at `start`; return them and where the body begins.

    The body's position is that of the newline before it.
    """
    limit = min(end, start + MAX_HEADER_BYTES)
    other_line = _BEFORE_OTHER_LINE.search(data, start, limit)
    stop = other_line.start() if other_line else limit
    if stop > start and data[stop + 1 : stop + 2] != b"\n":
        # A stray line. It begins the body, unless more headers follow it.
        blank = data.find(b"\n\n", stop, limit)
        later = _READ.findall(data, stop, blank) if blank > 0 else []
        if any(name.lower() in _WRITTEN_BY_PROGRAMS for name, _ in later):
            stop = blank
    if limit < end and stop >= limit - 1000:
        raise LimitError(f"its headers are longer than {MAX_HEADER_BYTES:,} bytes")
    fields = [(name.lower(), value) for name, value in _READ.findall(data, start, stop)]
    return fields, stop + 1 if data.startswith(b"\n\n", stop, end) else stop


def split_message(data: bytes) -> tuple[Fields, bytes]:
    """Split a whole message, which may be typed text. Both it and its body begin with a newline.

    In typed text a line with a colon is prose, unless it plainly is a header.
    """
    if not _ANY_FIELD.match(data):
        return [], data
    fields, body_at = split_headers(data, 0, len(data))
    if any(name in _WRITTEN_BY_PROGRAMS for name, _ in fields):
        return fields, data[body_at:]
    typed: list[bytes] = []
    prose: list[bytes] = []
    for line in _ANY_FIELD.findall(data, 0, body_at):
        (typed if _TYPED_FIELD.match(line) else prose).append(line)
    fields = [(name.lower(), value) for name, value in _READ.findall(b"".join(typed))]
    return fields, b"".join(prose) + data[body_at:]


def decode_words(value: bytes, charset: str | None = None) -> str:
    """Unfold a header value and decode it: RFC 2047 words, and raw bytes beside them."""
    value = b" ".join(value[:_MAX_DECODED_BYTES].split())
    if b"=?" not in value:
        return _decode_raw(value, charset)
    first, *rest = _ENCODED_WORD.split(value)
    pieces = [_decode_raw(first, charset)]
    pending = b""
    for at in range(0, len(rest), 4):
        label, encoding, payload, following = rest[at : at + 4]
        if encoding in b"bB":
            pending += decode_base64_run(payload.replace(b" ", b""))
        else:
            pending += binascii.a2b_qp(payload, header=True)
        # Neighbouring words join without a space, and may split a character between them.
        joined = at + 4 < len(rest) and not following.strip()
        if not joined or rest[at + 4].lower() != label.lower():
            pieces.append(decode(pending, label.decode("latin-1")))
            pending = b""
        if not joined:
            pieces.append(_decode_raw(following, charset))
    return "".join(pieces)


def _decode_raw(value: bytes, charset: str | None) -> str:
    # The body's charset says nothing about plain ASCII here, and may be UTF-16.
    return decode(value, None if value.isascii() else charset)


def decode_base64_run(run: bytes) -> bytes:
    """Decode base64 that may lack its padding, or stop short."""
    digits = run.translate(None, _NOT_BASE64)
    if len(digits) % 4 == 1:  # One digit left over holds no whole byte.
        digits = digits[:-1]
    return binascii.a2b_base64(digits + b"==")
