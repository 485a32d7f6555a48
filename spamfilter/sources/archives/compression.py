"""Open a compressed stream, by its first bytes."""

import bz2
import gzip
import lzma
import sys
from io import BufferedIOBase, BufferedReader, RawIOBase
from typing import IO, Any, cast

from spamfilter.sources import formats

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

_LARGEST_DOVECOT_CHUNK = 1 << 20  # Dovecot refuses a larger one too.


def open_compressed(stream: BufferedIOBase, head: bytes) -> object:
    if head.startswith(formats.DOVECOT_LZ4_MAGIC):
        return BufferedReader(_DovecotLz4(stream))
    if head.startswith(formats.LZ4_MAGIC):
        import lz4.frame

        return lz4.frame.open(stream)
    modules = {formats.GZIP_MAGIC: gzip, formats.XZ_MAGIC: lzma, formats.ZSTD_MAGIC: zstd}
    module = next((module for magic, module in modules.items() if head.startswith(magic)), bz2)
    return module.open(cast(IO[bytes], stream))


class _DovecotLz4(RawIOBase):
    """Not the LZ4 frame format: a header, then LZ4 blocks that each follow their length."""

    def __init__(self, stream: BufferedIOBase) -> None:
        self._stream, self._unread = stream, b""
        stream.read(len(formats.DOVECOT_LZ4_MAGIC) + 4)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any, /) -> int:
        while not self._unread and (prefix := self._stream.read(4)):
            self._unread = self._block(int.from_bytes(prefix))
        size = min(len(buffer), len(self._unread))
        buffer[:size], self._unread = self._unread[:size], self._unread[size:]
        return size

    def _block(self, length: int) -> bytes:
        import lz4.block

        packed = self._stream.read(min(length, _LARGEST_DOVECOT_CHUNK))
        if len(packed) != length:
            raise EOFError("a block is incomplete")
        try:
            return bytes(lz4.block.decompress(packed, _LARGEST_DOVECOT_CHUNK))
        except lz4.block.LZ4BlockError as error:
            raise ValueError("a block is not LZ4") from error
