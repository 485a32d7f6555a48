"""Read a file as it was when it was opened, or stop. What is appended later is left out.

No lock is taken, since that would hold up delivery for as long as the reading lasts.
"""

import os
import stat
import time
from io import BufferedIOBase

from spamfilter.sources.records import ChangedError

_ENDING_BYTES = 4096
_APPEND_SECONDS = 0.2


class OpenedFile(BufferedIOBase):
    def __init__(self, descriptor: int, start: int, source: str) -> None:
        self._descriptor, self._start, self._source = descriptor, start, source
        self._opened = os.fstat(descriptor)
        self._ending_at = max(0, self._opened.st_size - _ENDING_BYTES)
        self._ending = self._bytes_at(self._ending_at, self._opened.st_size - self._ending_at)
        self.rewind()

    def rewind(self) -> None:
        self._position = self._start
        self._last_block = b""

    def read(self, size: int | None = -1, /) -> bytes:
        left = self._opened.st_size - self._position
        wanted = left if size is None or size < 0 else min(size, left)
        block = self._bytes_at(self._position, wanted)
        if len(block) < wanted or self._is_rewritten():
            raise ChangedError.of(self._source)
        self._position += len(block)
        self._last_block = block
        return block

    def appended(self, size: int) -> bytes:
        """The start of what has been added since the file was opened."""
        return self._bytes_at(self._opened.st_size, size)

    def _is_rewritten(self) -> bool:
        now, opened = os.fstat(self._descriptor), self._opened
        if now.st_size == opened.st_size:
            if now.st_mtime_ns == opened.st_mtime_ns:
                return False
            time.sleep(_APPEND_SECONDS)  # An append sets the time before it sets the size.
            now = os.fstat(self._descriptor)
        last = self._last_block
        return (
            now.st_size <= opened.st_size
            or self._bytes_at(self._ending_at, len(self._ending)) != self._ending
            or self._bytes_at(self._position - len(last), len(last)) != last
        )

    def _bytes_at(self, offset: int, size: int) -> bytes:
        os.lseek(self._descriptor, offset, os.SEEK_SET)
        return os.read(self._descriptor, size)


def as_opened(stream: BufferedIOBase, source: str) -> BufferedIOBase:
    """An `OpenedFile` in place of a plain file. A pipe or an archive's member stays as it is."""
    try:
        status = os.fstat(stream.fileno())
    except OSError:
        return stream
    is_plain = stat.S_ISREG(status.st_mode) and status.st_size
    return OpenedFile(stream.fileno(), stream.tell(), source) if is_plain else stream
