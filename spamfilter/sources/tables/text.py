"""A table's bytes as text, a block at a time."""

import re
from collections.abc import Iterable, Iterator
from io import BufferedIOBase, BytesIO

from spamfilter.errors import SourceError
from spamfilter.mail.charsets import decode, stream_decoder
from spamfilter.sources.opened_file import OpenedFile, as_opened

BLOCK_BYTES = 1_000_000
_MOST_HELD_BYTES = 1_000_000_000
# `str.splitlines` would also cut at form feeds and the like.
_LINE = re.compile(r"[^\r\n]*+(?:\r*+\n|\r)|[^\r\n]++")


class TableText:
    """If `can_repeat`, each call of `blocks` starts afresh. Only one may be in use at a time."""

    def __init__(self, stream: BufferedIOBase, source: str, must_repeat: bool) -> None:
        self._stream, self._source = as_opened(stream, source), source
        if must_repeat and not isinstance(self._stream, OpenedFile):
            self._stream = self._held()
        self.can_repeat = isinstance(self._stream, OpenedFile | BytesIO)

    def blocks(self) -> Iterator[str]:
        if isinstance(self._stream, OpenedFile):
            self._stream.rewind()
        elif isinstance(self._stream, BytesIO):
            self._stream.seek(0)
        blocks = self._whole_characters()
        for number, block in enumerate(blocks):
            if block.isascii():  # which says nothing of the encoding
                yield decode(block)
                continue
            decoder = stream_decoder(block)
            yield decoder.decode(block).removeprefix("" if number else "\ufeff")
            yield from map(decoder.decode, blocks)
            yield decoder.decode(b"", final=True)

    def _whole_characters(self) -> Iterator[bytes]:
        """Half a character at the end of a block would mislead the detection."""
        rest = bytearray()
        while block := self._stream.read(BLOCK_BYTES):
            line_end = max(block.rfind(b"\n"), block.rfind(b"\r")) + 1
            if end := line_end or block.rfind(b",") + 1:  # A JSON array is often one line.
                yield bytes(rest) + block[:end]
                rest.clear()
            rest += block[end:]
        yield bytes(rest)

    def _held(self) -> BytesIO:
        held = BytesIO()
        while block := self._stream.read(BLOCK_BYTES):
            held.write(block)
            if held.tell() > _MOST_HELD_BYTES:
                raise SourceError(
                    f"{self._source} is larger than 1 GB. Save it as a plain file, and give that."
                )
        return held


def lines_of(blocks: Iterable[str]) -> Iterator[str]:
    """With their ends."""
    last = ""
    for block in blocks:
        *whole, last = _LINE.findall(last + block) or [""]
        yield from whole
    if last:
        yield last
