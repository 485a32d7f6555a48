"""Find the messages in an mbox of any dialect, reading it once, a block at a time."""

import re
from codecs import BOM_UTF8
from collections.abc import Iterator
from io import BufferedIOBase

from spamfilter.mail.from_line import REACH, SEPARATOR_AFTER_FROM, separator_pattern
from spamfilter.mail.limits import MAX_MESSAGE_BYTES

BLOCK_BYTES = 256 * 1024  # small enough to stay in the processor's cache between searches

_SEPARATOR = separator_pattern()
# One pass finds both. A pattern that starts with a rare letter is searched for twice as fast as
# `bytes.find` looks for either.
_SEPARATOR_OR_ESCAPE = re.compile(rb"From (?:(?<=>From )(?P<escape>)|%s)" % SEPARATOR_AFTER_FROM)
_LENGTH_HEADER = b"\nContent-Length:"
_LENGTH = re.compile(rb"[ \t]*(\d{1,10})[ \t]*\r?\n")
_BLANK_LINE = re.compile(rb"\n\r?\n")
_HEADER_BYTES = 256 * 1024
_LOOK_BACK = len(b"\n\r\n")

# Where the separator begins, where the message begins and ends, and whether it has `>From `.
Span = tuple[int, int, int, bool]


class Splitter:
    """Iterating gives lists of spans, which index `data` until the next list is asked for.

    `data[0]` is at `offset` in the stream. Of a message past the size limit only the start is
    kept, apart, so its span may begin below zero.
    """

    def __init__(self, stream: BufferedIOBase) -> None:
        self._stream = stream
        self.at_end = False
        # The two line ends let the first separator be found like any other.
        self.data = bytearray(b"\n\n")
        self.offset = -2
        self._too_large = b""
        self._fill(2 * BLOCK_BYTES)
        if self.data.startswith(BOM_UTF8, 2):
            del self.data[2:5]
            self.offset += 3

    def start_of_too_large(self, start: int) -> bytes:
        """Enough to be judged, and to be seen to be past the limit."""
        if start < 0:
            return self._too_large
        with memoryview(self.data) as data:
            return bytes(data[start : start + MAX_MESSAGE_BYTES + 1])

    def __iter__(self) -> Iterator[list[Span]]:
        data = self.data
        separator = start = position = 2
        is_preamble, has_escapes = True, False
        while True:
            spans: list[Span] = []
            is_last_block = self.at_end
            sure = len(data) if is_last_block else len(data) - REACH
            length_at = -1
            while True:
                match = (_SEPARATOR if has_escapes else _SEPARATOR_OR_ESCAPE).search(data, position)
                if match is None or (at := match.start()) >= sure:
                    break
                position = match.end()
                if match.lastgroup:
                    has_escapes = True
                    continue
                # Most mailboxes lack this header, and then one search serves the whole block.
                if start > 0 and length_at < start - 1:
                    length_at = data.find(_LENGTH_HEADER, start - 1)
                    length_at = len(data) if length_at < 0 else length_at
                if 0 <= length_at < at and (end := self._declared_end(start, length_at)) > at:
                    has_escapes = has_escapes or data.find(b">From ", at, end) >= 0
                    position = end
                    continue
                if not is_preamble or start < 0 or data[start:at].strip():
                    spans.append((separator, start, at, has_escapes))
                separator, start = at, position
                is_preamble = has_escapes = False
            if is_last_block and (not is_preamble or start < 0 or data[start:].strip()):
                spans.append((separator, start, len(data), has_escapes))
            yield spans
            if is_last_block:
                return
            position = max(position, sure)
            is_too_large = position - start > MAX_MESSAGE_BYTES + REACH
            self._too_large = self.start_of_too_large(start) if is_too_large else b""
            done = max(0, (position if is_too_large else separator) - _LOOK_BACK)
            del data[:done]
            self.offset += done
            separator, start, position = separator - done, start - done, position - done
            self._fill(position + BLOCK_BYTES)

    def _fill(self, size: int) -> None:
        while len(self.data) < size and not self.at_end:
            block = self._stream.read(BLOCK_BYTES)
            self.data += block
            self.at_end = not block

    def _declared_end(self, start: int, length_at: int) -> int:
        """Where Content-Length ends the body, if a separator or the end follows; else 0."""
        length = _LENGTH.match(self.data, length_at + len(_LENGTH_HEADER))
        body = header_end(self.data, start, len(self.data))
        if length is None or body <= length_at or int(length[1]) > MAX_MESSAGE_BYTES:
            return 0
        end = body + int(length[1])
        self._fill(end + 2 * REACH)
        if end > len(self.data):
            return 0
        gap = self.data[end : end + 4]
        following = end + len(gap) - len(gap.lstrip(b"\r\n"))
        lands = following == len(self.data) or _SEPARATOR.match(self.data, following)
        return following if lands else 0


def header_end(data: bytearray, start: int, end: int) -> int:
    """Where the body begins in the message `data[start:end]`."""
    end = min(end, start + _HEADER_BYTES)
    blank = _BLANK_LINE.search(data, start - 1, end)
    return blank.end() if blank else end
