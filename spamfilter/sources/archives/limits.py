"""Stop at an archive that unpacks to too much or is damaged, and say why."""

import lzma
import sys
import tarfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager

from spamfilter.errors import SourceError
from spamfilter.sources.records import cause

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

# Mail shrinks to between a half and a twentieth of its size.
MAX_EXPANSION = 200
ALWAYS_ALLOWED_BYTES = 1_000_000_000
MAX_MEMBERS = 1_000_000
MAX_DEPTH = 4

# lz4 raises RuntimeError.
_DAMAGE = (OSError, EOFError, ValueError, RuntimeError, zlib.error, lzma.LZMAError, zstd.ZstdError)
_DAMAGE_IN_ARCHIVES = (zipfile.BadZipFile, tarfile.TarError)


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
