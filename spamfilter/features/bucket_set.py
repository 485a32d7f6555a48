"""A set of buckets as a bit for each.

An array with an entry for each bucket takes 16 MB for each network, and is no quicker to look in,
as it does not stay in the cache.
"""

from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from spamfilter.features.groups import BUCKETS

Words = NDArray[np.uint32]


class BucketSet:
    def __init__(self, words: Words) -> None:
        self._words = words
        """Of 32 buckets each, from the lowest bit up."""

    @classmethod
    def of(cls, buckets: NDArray[np.integer]) -> "BucketSet":
        """The buckets must be distinct, so that adding their bits sets them."""
        words = np.zeros(BUCKETS // 32, np.uint32)
        np.add.at(words, buckets >> 5, np.uint32(1) << (buckets & 31).astype(np.uint32))
        return cls(words)

    def __or__(self, other: "BucketSet") -> "BucketSet":
        return BucketSet(self._words | other._words)

    def has(self, keys: Words) -> NDArray[np.bool_]:
        """Bits above a key's bucket are ignored."""
        words = self._words.take((keys & np.uint32(BUCKETS - 1)) >> 5)
        words >>= keys & 31
        words &= 1
        return words.astype(np.bool_)

    def ranks(self, buckets: Words) -> NDArray[np.intp]:
        """Each one's place in the set, from 1 up, or 0 if it is not there."""
        at = (buckets >> 5).astype(np.intp)
        up_to_it = self._words.take(at)
        up_to_it <<= ~buckets & 31
        ranks = self._ranks_before.take(at)
        ranks += np.bitwise_count(up_to_it)
        up_to_it >>= 31
        ranks *= up_to_it
        return ranks.astype(np.intp)

    @cached_property
    def _ranks_before(self) -> Words:
        counts = np.bitwise_count(self._words)
        return np.asarray(counts.cumsum(dtype=np.uint32) - counts)
