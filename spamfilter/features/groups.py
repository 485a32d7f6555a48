"""The groups of features. Each hashes into its own range of buckets, which marks its origin."""

from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

BUCKET_BITS = 22
BUCKETS = 1 << BUCKET_BITS
NO_BUCKET = BUCKETS - 1
"""In no group's range, so no model knows it."""


class Group(NamedTuple):
    origin: str
    kind: Literal["word", "pair", "ngram"]
    start: int
    bits: int
    weight: float
    """Emphasis in training. Subjects and headers are short, and would be drowned by the body."""
    ngram_bytes: int = 0
    ngram_span: int = 0

    @property
    def name(self) -> str:
        kind = {"word": "", "pair": " pair", "ngram": f" {self.ngram_bytes}-gram"}[self.kind]
        return self.origin + kind

    @property
    def buckets(self) -> slice:
        return slice(self.start, self.start + (1 << self.bits))


_UNIT = 1 << 16
GROUPS = (
    Group("body", "pair", 0 * _UNIT, 20, 0.5),
    Group("body", "ngram", 16 * _UNIT, 19, 0.5, ngram_bytes=5, ngram_span=300),
    Group("body", "word", 24 * _UNIT, 19, 1.0),
    Group("body", "ngram", 32 * _UNIT, 18, 1.0, ngram_bytes=3, ngram_span=600),
    Group("subject", "ngram", 36 * _UNIT, 17, 1.0, ngram_bytes=4, ngram_span=120),
    Group("subject", "pair", 38 * _UNIT, 17, 1.0),
    Group("subject", "word", 40 * _UNIT, 17, 2.0),
    Group("delivery", "pair", 42 * _UNIT, 19, 2.0),
    Group("delivery", "word", 50 * _UNIT, 18, 2.0),
    Group("header", "pair", 54 * _UNIT, 18, 2.0),
    Group("header", "word", 58 * _UNIT, 17, 2.0),
    Group("link", "word", 60 * _UNIT, 17, 2.0),
    Group("attachment", "word", 62 * _UNIT, 16, 2.0),
    Group("sign", "word", 63 * _UNIT, 15, 2.0),
)
TEXT_BUCKETS = 42 * _UNIT
"""Those below this come from the subject and the body."""

SIGN_GROUP = next(group for group in GROUPS if group.origin == "sign")

_STARTS = np.array([group.start for group in GROUPS])


def group_numbers(buckets: NDArray[np.integer]) -> NDArray[np.intp]:
    """For each bucket, the index of its group in `GROUPS`."""
    return np.searchsorted(_STARTS, buckets, side="right") - 1


def from_origins(buckets: NDArray[np.integer], *origins: str) -> NDArray[np.bool_]:
    return np.array([group.origin in origins for group in GROUPS])[group_numbers(buckets)]


def of_kind(buckets: NDArray[np.integer], kind: str) -> NDArray[np.bool_]:
    return np.array([group.kind == kind for group in GROUPS])[group_numbers(buckets)]
