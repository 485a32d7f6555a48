"""Read gzip, bzip2, xz, zstd, lz4, zip and tar within limits. Nothing is written to disk."""

import re
import stat
import tarfile
import zipfile
from collections.abc import Callable, Iterator
from functools import partial
from io import BufferedIOBase, BytesIO
from typing import IO, Self, cast

from spamfilter.sources.archives.compression import open_compressed
from spamfilter.sources.archives.limits import Allowance

MAX_STREAMED_ZIP_BYTES = 100_000_000
_ENCRYPTED = 0x1


class _Unpacked(BufferedIOBase):
    """Opens on first use, counts what is read, and reports damage in the user's terms."""

    def __init__(self, open_stream: Callable[[], object], allowance: Allowance) -> None:
        self._open = open_stream
        self._stream: IO[bytes] | None = None
        self._allowance = allowance

    def read(self, size: int | None = -1, /) -> bytes:
        with self._allowance.reporting_damage():
            self._stream = self._stream or cast(IO[bytes], self._open())
            data = self._stream.read(-1 if size is None else size)
        self._allowance.spend(len(data))
        return data


def decompressed(stream: BufferedIOBase, head: bytes, allowance: Allowance) -> BufferedIOBase:
    return _Unpacked(partial(open_compressed, stream, head), allowance)


def unpacked_name(name: str) -> str:
    return re.sub(r"(?i)\.(t?gz|t?bz2?|t?xz|t?zstd?|lz4)$", "", name)


def zip_members(
    origin: str | BufferedIOBase, allowance: Allowance
) -> Iterator[tuple[str, BufferedIOBase]]:
    if not isinstance(origin, str):  # a zip is read from its end, which a stream cannot do
        data = origin.read(MAX_STREAMED_ZIP_BYTES + 1)
        if len(data) > MAX_STREAMED_ZIP_BYTES:
            raise allowance.refuse("brings a zip of over 100 MB through a pipe or another archive")
        origin = BytesIO(data)
    with allowance.reporting_damage(), zipfile.ZipFile(cast(IO[bytes], origin)) as archive:
        allowance.check_room(sum(member.file_size for member in archive.infolist()))
        for member in archive.infolist():
            allowance.count_member()
            if member.flag_bits & _ENCRYPTED:
                raise allowance.refuse("needs a password")
            path = member.filename.replace("\\", "/")
            if not path.endswith("/") and not stat.S_ISLNK(member.external_attr >> 16):
                yield path, _Unpacked(partial(archive.open, member), allowance)


class _CheckedHeader(tarfile.TarInfo):
    """tarfile takes a broken or missing header for the end, and would lose the rest in silence."""

    @classmethod
    def frombuf(cls, buf: bytes | bytearray, encoding: str, errors: str) -> Self:
        try:
            return super().frombuf(buf, encoding, errors)
        except tarfile.HeaderError as error:
            if buf == bytes(tarfile.BLOCKSIZE):
                raise
            raise tarfile.ReadError(str(error)) from error


def tar_members(
    stream: BufferedIOBase, allowance: Allowance
) -> Iterator[tuple[str, BufferedIOBase]]:
    with (
        allowance.reporting_damage(),
        tarfile.open(fileobj=cast(IO[bytes], stream), mode="r|", tarinfo=_CheckedHeader) as archive,
    ):
        while member := archive.next():
            allowance.count_member()
            allowance.check_room(member.size)
            archive.members.clear()  # type: ignore[attr-defined]  # it would keep every header
            if member.isfile():
                yield member.name, _Unpacked(partial(archive.extractfile, member), allowance)
        while stream.read(1 << 20):  # gzip checks its checksum at the very end
            pass
