"""Bound what large messages take of the server's memory, and give it back after them."""

import ctypes
import platform
from functools import cache
from typing import Protocol

_MOST_BYTES = 50_000_000  # Two of the default largest. Each is copied twice on its way.
_SLOW_SECONDS = 5.0  # A mail server has the whole message before it asks, and sends it at once.
_M_MMAP_THRESHOLD = -3


class Holder(Protocol):
    def has_kept_us_waiting(self) -> float: ...
    def drop(self) -> None: ...


class LargeMessages:
    def __init__(self) -> None:
        self._held: dict[Holder, int] = {}

    def admit(self, holder: Holder, size: int) -> bool:
        """Whether it may read on. The first always may, so that some message gets finished."""
        self._held[holder] = size
        if sum(self._held.values()) <= _MOST_BYTES or next(iter(self._held)) is holder:
            return True
        for other in self._held:
            if other.has_kept_us_waiting() > _SLOW_SECONDS:
                other.drop()
        return False

    def release(self, holder: Holder) -> None:
        if self._held.pop(holder, 0) and not self._held and (glibc := _glibc()):
            glibc.malloc_trim(0)


def keep_large_blocks_off_the_heap() -> None:
    """Left to itself, glibc soon puts models and large messages there, and the heap fragments.

    Over 30 changes of model under load, the server then reached 142 MB, against 87 this way.
    """
    if glibc := _glibc():
        glibc.mallopt(_M_MMAP_THRESHOLD, 1_000_000)


@cache
def _glibc() -> ctypes.CDLL | None:
    return ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None
