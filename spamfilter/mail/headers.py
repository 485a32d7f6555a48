"""Tell a message's headers from its body, and decode their values."""

import binascii
import re
from operator import itemgetter

from spamfilter.mail.charsets import decode
from spamfilter.mail.limits import MAX_HEADER_BYTES, LimitError

Fields = list[tuple[bytes, bytes]]

# The only headers that we read. Naming them keeps out verdicts, flags and labels, whatever
# the filter or mail client that wrote them.
_READ = frozenset(
    b"received return-path reply-to from sender subject to cc bcc date message-id organization "
    b"content-type content-transfer-encoding content-disposition mime-version user-agent "
    b"precedence x-mailer x-priority x-msmail-priority x-mimeole importance in-reply-to "
    b"list-id list-unsubscribe references authentication-results dkim-signature".split()
)
_NAME = re.compile(rb"[!-9;-~]+[ \t]*")
_BLANK_LINE = re.compile(rb"\n\n")  # Twice as fast as `bytes.find`, for so short a needle.
_FIELD_BREAK = re.compile(rb"\n(?![ \t])")
_WRITTEN_BY_PROGRAMS = frozenset(
    (b"received", b"return-path", b"message-id", b"mime-version", b"content-type")
)
_TYPED_FIELD = re.compile(
    rb"(?:subject[ \t]*:|(?:from|to|b?cc|reply-to|sender):[^\n]*@|date:[^\n]*\d:\d\d"
    rb"|status: [ro]+$|content-length: \d+$|x-(?!ray|mas)|(?:[a-z]+-)+(?:to|results|spf|signature"
    rb"|seal|encoding|date|id|unsubscribe):)",
    re.I,
)
_FIRST = itemgetter(0)
_LONGEST_NAME = 200
_LONGEST_ABRIDGED = 4_000
_ALPHABET = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/"
_NOT_BASE64 = bytes(set(range(256)).difference(_ALPHABET))
_ENCODED_WORD = re.compile(rb"=\?([^?\s*]{1,40})(?:\*[\w-]*)?\?([bq])\?([^?]*)\?=", re.I)
_MAX_DECODED_BYTES = 20_000


class _Names(dict[bytes, bytes | None]):
    """From the text before a colon to a name that we read, b"" for another, or None for prose."""

    def __missing__(self, written: bytes) -> bytes | None:
        if len(written) > _LONGEST_NAME or not _NAME.fullmatch(written):
            return None
        if len(self) > 10_000:
            self.clear()
        name = written.rstrip().lower()
        self[written] = name = name if name in _READ else b""
        return name


_NAMES = _Names()


def split_headers(data: bytes, start: int, end: int) -> tuple[Fields, int]:
    """Read the headers after the newline at `start`; return them and where the body begins.

    The body's position is that of the newline before it.
    """
    limit = min(end, start + MAX_HEADER_BYTES)
    blank = found.start() if (found := _BLANK_LINE.search(data, start, limit)) else -1
    if blank == start:
        return [], start + 1
    lines = _FIELD_BREAK.split(data[start + 1 : limit if blank < 0 else blank])
    fields: Fields = []
    first_stray = None
    for line in lines:
        written, colon, value = line.partition(b":")
        name = _NAMES[written] if colon else None
        if name:
            fields.append((name, value))
        elif name is None and first_stray is None:
            first_stray = lines.index(line), len(fields)
    if first_stray:  # It begins the body, unless real headers follow it.
        lines_before, fields_before = first_stray
        if blank < 0 or not _are_from_a_program(fields[fields_before:]):
            body_at = start + sum(map(len, lines[:lines_before])) + lines_before
            if limit == end or lines_before < len(lines) - 1 or not lines_before:
                return fields[:fields_before], body_at
    if blank < 0 and limit < end:
        raise LimitError(f"its headers are longer than {MAX_HEADER_BYTES:,} bytes")
    return fields, end if blank < 0 else blank + 1


def split_message(data: bytes) -> tuple[Fields, bytes]:
    """Split a whole message, which may be typed text. Both it and its body begin with a newline.

    In typed text a line with a colon is prose, unless it plainly is a header.
    """
    written, colon, _ = data[1 : _LONGEST_NAME + 2].partition(b":")
    if not colon or _NAMES[written] is None:
        return [], data
    fields, body_at = split_headers(data, 0, len(data))
    if _are_from_a_program(fields):
        return fields, data[body_at:]
    fields, prose = [], []
    for line in filter(None, _FIELD_BREAK.split(data[:body_at])):
        written, _, value = line.partition(b":")
        if not _TYPED_FIELD.match(line):
            prose.append(b"\n" + line)
        elif name := _NAMES[written]:
            fields.append((name, value))
    return fields, b"".join(prose) + data[body_at:]


def abridge(raw: bytes) -> bytes:
    """A message whose headers are past the limit, with the start of the first of each name."""
    head, _, body = (b"\n" + raw).partition(b"\n\n")
    names = head.lower()
    kept = []
    for at in sorted(at for name in _READ if (at := names.find(b"\n%b:" % name)) >= 0):
        kept.append(_FIELD_BREAK.split(head[at + 1 : at + _LONGEST_ABRIDGED], 1)[0].rstrip())
    return b"\n".join(kept) + b"\n\n" + body


def by_name(fields: Fields) -> dict[bytes, bytes]:
    """Where a header is repeated, the first one counts."""
    return dict(fields[::-1])


def _are_from_a_program(fields: Fields) -> bool:
    return not _WRITTEN_BY_PROGRAMS.isdisjoint(map(_FIRST, fields))


def decode_words(value: bytes, charset: str | None = None) -> str:
    """Unfold a header value and decode it: RFC 2047 words, and raw bytes beside them."""
    if not value:
        return ""
    value = b" ".join(value[:_MAX_DECODED_BYTES].split())
    if value.find(b"=?") < 0:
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
    if not value:
        return ""
    # The body's charset says nothing about plain ASCII here, and may be UTF-16.
    return decode(value, None if value.isascii() else charset)


def decode_base64_run(run: bytes) -> bytes:
    """Decode base64 that may lack its padding, or stop short."""
    digits = run.translate(None, _NOT_BASE64)
    if len(digits) % 4 == 1:  # One digit left over holds no whole byte.
        digits = digits[:-1]
    return binascii.a2b_base64(digits + b"==")
