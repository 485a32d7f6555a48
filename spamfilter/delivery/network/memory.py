"""Bound what large messages take of the server's memory, and give it back after them."""

from typing import Protocol

from spamfilter.heap import give_back_freed_memory

_MOST_BYTES = 50_000_000  # Two of the default largest. Each is copied twice on its way.
_SLOW_SECONDS = 5.0  # A mail server has the whole message before it asks, and sends it at once.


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
        if self._held.pop(holder, 0) and not self._held:
            give_back_freed_memory()
