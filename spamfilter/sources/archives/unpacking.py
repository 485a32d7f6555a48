"""Read gzip, bzip2, xz, zip and tar in place, within limits. Nothing is written to disk."""

import bz2
import gzip
import lzma
import re
import stat
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from io import BufferedIOBase, BytesIO
from typing import IO, Self, cast

from spamfilter.errors import SourceError
from spamfilter.sources.folders.file_roles import (
    NOT_MAIL,
    UNDELIVERED,
    Placed,
    holds_no_mail,
    place,
)
from spamfilter.sources.folders.names import folder_filing
from spamfilter.sources.formats import GZIP_MAGIC, XZ_MAGIC
from spamfilter.sources.labels import HAM
from spamfilter.sources.records import cause
from spamfilter.sources.selection import nested

# Mail shrinks to between a half and a twentieth of its size.
MAX_EXPANSION = 200
ALWAYS_ALLOWED_BYTES = 1_000_000_000
MAX_MEMBERS = 1_000_000
MAX_DEPTH = 4
MAX_STREAMED_ZIP_BYTES = 100_000_000

_DAMAGE = (OSError, EOFError, ValueError, zlib.error, lzma.LZMAError)
_DAMAGE_IN_ARCHIVES = (zipfile.BadZipFile, tarfile.TarError, NotImplementedError, RecursionError)
_ENCRYPTED = 0x1


class ArchiveError(SourceError):
    """The whole archive is lost, not just one file in it."""


class Allowance:
    """What one archive on disk may still unpack to, with all the archives inside it."""

    def __init__(self, source: str, packed_size: int) -> None:
        self.source = source
        self._limit = max(ALWAYS_ALLOWED_BYTES, MAX_EXPANSION * packed_size)
        self._bytes = 0
        self._members = 0

    def check_room(self, size: int) -> None:
        if self._bytes + size > self._limit:
            raise self.refuse(f"unpacks to more than its limit of {self._limit // 10**6:,} MB")

    def spend(self, size: int) -> None:
        self.check_room(size)
        self._bytes += size

    def count_member(self) -> None:
        self._members += 1
        if self._members > MAX_MEMBERS:
            raise self.refuse(f"holds more than {MAX_MEMBERS:,} files")

    def check_depth(self, depth: int) -> None:
        if depth >= MAX_DEPTH:
            raise self.refuse(f"is packed more than {MAX_DEPTH} layers deep")

    def refuse(self, problem: str) -> ArchiveError:
        return ArchiveError(f"{self.source} {problem}. If you trust it, unpack it and give that.")

    @contextmanager
    def reporting_damage(self) -> Iterator[None]:
        try:
            yield
        except (*_DAMAGE, *_DAMAGE_IN_ARCHIVES) as error:
            raise ArchiveError(
                f"{self.source} is damaged or cut short ({cause(error)}). "
                "Download or export it again."
            ) from error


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
    module = gzip if head.startswith(GZIP_MAGIC) else lzma if head.startswith(XZ_MAGIC) else bz2
    return _Unpacked(partial(module.open, stream), allowance)


def unpacked_name(name: str) -> str:
    return re.sub(r"(?i)\.(t?gz|t?bz2?|t?xz)$", "", name)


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


def place_member(path: str, filing: str | None) -> Placed:
    """As for a file in a folder, but from its path alone: a tar cannot be looked around in."""
    *folders, name = (level for level in f"./{path}".split("/") if level)
    if any(map(holds_no_mail, folders)) or (
        "Attachments" in folders and any(folder.endswith(".mbox") for folder in folders)
    ):
        return Placed(filing, skip_reason=NOT_MAIL)
    for folder in folders:
        filing = nested(filing, folder_filing(folder))
    in_maildir = folders[-1] == "cur" or (
        folders[-1] in ("new", "tmp") and re.match(r"\d+\.(?!eml$|txt$|mbox$)", name) is not None
    )
    if in_maildir and folders[-1] == "tmp":
        return Placed(filing, skip_reason=UNDELIVERED)
    if in_maildir and folders[-2].lower() in (".", "maildir", ".maildir"):
        filing = filing or HAM
    return place(name, filing, in_maildir)
