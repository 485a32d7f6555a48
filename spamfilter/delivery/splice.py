"""Take verdict headers out of a message's own bytes, and put ours in.

Nothing is parsed and written out again, which would alter mail and break its signatures. Only
the standard library is needed, so this still works when scoring cannot be imported.
"""

import re

from spamfilter.mail import from_line
from spamfilter.mail.from_line import FIELD_NAME

_REST_OF_FIELD = rb"[^\n]*+(?:\n[ \t][^\n]*+)*+(?:\n|\Z)"
# As in SpamAssassin, whose clients take any such header for the filter's own.
VERDICT_NAME = re.compile(rb"x-spam-(?!prev-)[!-9;-~]*+", re.I)
_VERDICT_FIELD = re.compile(
    rb"^(%b)[ \t]*+:%b" % (VERDICT_NAME.pattern, _REST_OF_FIELD), re.I | re.M
)
_BLANK_LINE = re.compile(rb"\A\r?\n|\n\r?\n")
_FIELD_AFTER_DEBRIS = re.compile(
    rb"(?:\xef\xbb\xbf|[ \t]++)(?:From [^\n]*+\n)?" + FIELD_NAME + _REST_OF_FIELD + rb"(?<=\n)"
)


def header_block(raw: bytes) -> bytes:
    """Everything up to and including the first blank line.

    A stray line does not end the block, because Sieve and procmail read on past one.
    """
    blank = _BLANK_LINE.search(raw)
    return raw[: blank.end()] if blank else raw


def without_verdicts(raw: bytes) -> bytes:
    """Remove all of the X-Spam-* headers, since a sender can write them too."""
    headers = header_block(raw)
    kept, removed = _VERDICT_FIELD.subn(b"", headers)
    return kept + raw[len(headers) :] if removed else raw


def verdict_names(raw: bytes) -> list[str]:
    """Those of the headers that `without_verdicts` would remove, as they are spelled."""
    return [name.decode() for name in _VERDICT_FIELD.findall(header_block(raw))]


def with_headers(raw: bytes, lines: list[str]) -> bytes:
    """Put header lines first, after any mbox `From ` line, with the message's line ending."""
    at = from_line.possible_length(raw)
    newline = _line_ending(raw, at)
    if debris := _FIELD_AFTER_DEBRIS.match(raw, at):
        at = debris.end()  # Readers forgive a byte order mark or an indent on the first line only.
    elif raw.startswith((b" ", b"\t"), at):
        lines = [*lines, ""]  # Indented text would otherwise continue our last header.
    return b"".join([raw[:at], *(line.encode() + newline for line in lines), memoryview(raw)[at:]])


def _line_ending(raw: bytes, start: int) -> bytes:
    end = raw.find(b"\n", start)
    if end < 0:
        return b"\r" if b"\r" in raw and not start else b"\n"
    return b"\r\n" if raw.endswith(b"\r", start, end) else b"\n"
