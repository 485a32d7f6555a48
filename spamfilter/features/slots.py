"""The features that lessons read: a message's text, links, signs and sender, in one small table.

Other headers are left out. Every taught message shares the marks of the user's own mailbox, and
someone who teaches only spam would teach that those are spam.
"""

import zlib
from collections.abc import Iterable
from itertools import chain, pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from spamfilter.features.featurizer import Vectors
from spamfilter.features.groups import BUCKETS, GROUPS
from spamfilter.mail.sender.sender import Sender

SLOTS = (1 << 19) - 1
Slots = NDArray[np.uint32]

_BLOCK_BITS = 15
_IS_READ = np.zeros(BUCKETS >> _BLOCK_BITS, np.bool_)
for _group in GROUPS:  # 5-grams gained nothing here.
    if _group.origin not in ("header", "delivery") and _group.ngram_bytes != 5:
        _IS_READ[_group.buckets.start >> _BLOCK_BITS : _group.buckets.stop >> _BLOCK_BITS] = True
_SENDER_COPIES = np.arange(10, dtype=np.uint32) * np.uint32(40_503)  # It weighs as ten rare words.


def slots_of(vectors: Vectors, senders: list[Sender]) -> list[Slots]:
    """One array for each message, and never an empty one: each has a sign for its size."""
    kept = np.flatnonzero(_IS_READ.take(vectors.buckets >> _BLOCK_BITS))
    slots = vectors.buckets.take(kept) % np.uint32(SLOTS)
    edges = kept.searchsorted(vectors.offsets)
    names = [sender.credited_names for sender in senders]
    added = np.array([0, *map(len, names)]) * len(_SENDER_COPIES)
    of_senders = _sender_slots(chain.from_iterable(names))
    bounds = zip(pairwise(edges.tolist()), pairwise(added.cumsum().tolist()), strict=True)
    return [
        np.concatenate([slots[start:end], of_senders[first:last]])
        for (start, end), (first, last) in bounds
    ]


def join_rows(rows: list[Slots]) -> dict[str, NDArray[Any]]:
    edges = np.cumsum([0, *map(len, rows)])
    return {"edges": edges, "slots": np.concatenate([np.empty(0, np.uint32), *rows])}


def split_rows(joined: dict[str, NDArray[Any]]) -> list[Slots]:
    return [joined["slots"][start:end] for start, end in pairwise(joined["edges"].tolist())]


def _sender_slots(names: Iterable[str]) -> Slots:
    hashes = np.array([zlib.crc32(name.encode()) for name in names], np.uint32)
    return (hashes[:, None] + _SENDER_COPIES).ravel() % np.uint32(SLOTS)
