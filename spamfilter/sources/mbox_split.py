"""Find the messages in an mbox of any dialect, reading it once, a block at a time."""

import re
from codecs import BOM_UTF8
from collections.abc import Iterator
from io import BufferedIOBase

from spamfilter.mail.limits import MAX_MESSAGE_BYTES
from spamfilter.sources.envelope import REACH, SEPARATOR

BLOCK_BYTES = 256 * 1024  # small enough to stay in the processor's cache between searches

_LENGTH_HEADER = b"\nContent-Length:"
_LENGTH = re.compile(rb"[ \t]*(\d{1,10})[ \t]*\r?\n")
_BLANK_LINE = re.compile(rb"\n\r?\n")
_HEADER_BYTES = 256 * 1024

# Where the separator begins, where the message begins, and where it ends.
Span = tuple[int, int, int]


class Splitter:
    """Iterating gives lists of spans, which index `data` until the next list is asked for.

    `data[0]` is at `offset` in the stream. A message past the size limit is not kept, so its
    span may begin below zero.
    """

    def __init__(self, stream: BufferedIOBase) -> None:
        self._stream = stream
        self.at_end = False
        # The two line ends let the first separator be found like any other.
        self.data = bytearray(b"\n\n")
        self.offset = -2
        self._fill(REACH)
        if self.data.startswith(BOM_UTF8, 2):
            del self.data[2:5]
            self.offset += 3

    def __iter__(self) -> Iterator[list[Span]]:
        data = self.data
        separator = start = 2
        position = 1
        is_preamble = True
        length_at = -1
        while True:
            spans: list[Span] = []
            sure = len(data) if self.at_end else len(data) - REACH
            # Few mailboxes have this header, so one search of the block replaces one a message.
            if length_at < start - 1:
                length_at = data.find(_LENGTH_HEADER, max(position, start - 1))
            while (at := data.find(b"\nFrom ", position)) != -1 and at < sure:
                position = at + 1
                match = SEPARATOR.match(data, at)
                if match is None:
                    continue
                if start - 1 <= length_at < at and start > 0:
                    declared_end = self._declared_end(start, length_at)
                    length_at = data.find(_LENGTH_HEADER, max(at, declared_end))
                    if declared_end > position:
                        position = declared_end - 1
                        continue
                if not is_preamble or data[start:position].strip():
                    spans.append((separator, start, position))
                is_preamble = False
                separator, start = position, match.end()
            if self.at_end and sure == len(data):
                if not is_preamble or data[start:].strip():
                    spans.append((separator, start, len(data)))
                yield spans
                return
            if spans:
                yield spans
            position = max(position, sure)
            too_large = position - start > MAX_MESSAGE_BYTES + REACH
            done = max(0, (position if too_large else separator) - 3)
            is_preamble = is_preamble and not too_large
            del data[:done]
            self.offset += done
            separator, start, position = separator - done, start - done, position - done
            length_at = length_at - done if length_at >= max(start + done - 1, 0) else start - 2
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
        lands = following == len(self.data) or SEPARATOR.match(self.data, following - 1)
        return following if lands else 0


def header_end(data: bytearray, start: int, end: int) -> int:
    """Where the body begins in the message `data[start:end]`."""
    end = min(end, start + _HEADER_BYTES)
    blank = _BLANK_LINE.search(data, start - 1, end)
    return blank.end() if blank else end
