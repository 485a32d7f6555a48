"""Who has sent the user wanted mail before. The model file holds only hashes of their names."""

import zlib
from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from spamfilter.mail.sender.addresses import host_of
from spamfilter.mail.sender.domains import registered_domain
from spamfilter.mail.sender.sender import Sender

_HAM_PER_SPAM = 10  # One message in Junk by mistake does not undo years of wanted mail.
_OWN_SHARE = 0.05  # An address that this much of the ham was sent to is the user's, or a list's.


class History:
    def __init__(self, hashes: Iterable[int] = ()) -> None:
        self._hashes = frozenset(hashes)

    @classmethod
    def of(cls, ham: Sequence[Sender], spam: Sequence[Sender]) -> "History":
        received = Counter(address for sender in ham for address in set(sender.recipients))
        own = {address for address, n in received.items() if n > max(1, _OWN_SHARE * len(ham))}
        # Forgers know the user's address and domain, so those earn nothing. A colleague's does.
        own |= {registered_domain(host_of(address)) for address in own}
        wanted, unwanted = (
            Counter(n for s in side for n in s.credited_names) for side in (ham, spam)
        )
        trusted = (name for name, n in wanted.items() if n > _HAM_PER_SPAM * unwanted[name])
        return cls(_hash(name) for name in trusted if name not in own)

    def as_array(self) -> NDArray[np.uint64]:
        return np.array(sorted(self._hashes), np.uint64)

    def knows(self, senders: Iterable[Sender]) -> NDArray[np.bool_]:
        known = self._hashes
        return np.array(
            [not known.isdisjoint(map(_hash, s.credited_names)) for s in senders], np.bool_
        )


def _hash(name: str) -> int:
    encoded = name.encode()
    return zlib.crc32(encoded) << 32 | zlib.crc32(encoded[::-1])
