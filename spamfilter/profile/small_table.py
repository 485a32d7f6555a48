"""An adjustment's 4 MB table, kept without loss in a fraction of that, for one user among many.

Most slots have no weight, and a scale that depends only on how many of the model's anchors hold
them. Those counts are the same for every user, so a user keeps one scale for each count, and
whole rows only for the slots that differ.
"""

from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from spamfilter.array_file import Arrays
from spamfilter.features.slots import SLOTS, Slots, join_rows
from spamfilter.model.model import Anchors, Model
from spamfilter.model.network import Floats

_COUNTS = 32  # Slots in more anchors than this are few, and mostly have a weight anyway.


def shrink(table: Floats, model: Model, taught: Slots) -> Arrays:
    kinds, is_plain = _kinds(model), np.ones(SLOTS, np.bool_)
    is_plain[taught] = False
    usual = np.zeros((_COUNTS * _COUNTS, 2), np.float32)
    usual[kinds[is_plain], 0] = table[:, 0][is_plain]
    differs = (table[:, 0] != usual[:, 0].take(kinds)) | (table[:, 1] != 0)
    differs[-1] = True  # So that every search ends inside the array.
    slots = np.flatnonzero(differs).astype(np.uint32)
    return {"usual": usual, "unusual_slots": slots, "unusual": table[slots]}


class SmallTable:
    def __init__(self, model: Model, arrays: Arrays) -> None:
        self._model, self._usual = model, arrays["usual"]
        self._slots, self._unusual = arrays["unusual_slots"], arrays["unusual"]
        self.nbytes = self._usual.nbytes + self._slots.nbytes + self._unusual.nbytes

    def rows(self, slots: Slots) -> Floats:
        """What the whole table holds for these slots."""
        at = self._slots.searchsorted(slots)
        usual = self._usual.take(_kinds(self._model).take(slots), 0)
        is_unusual = self._slots.take(at) == slots
        return np.where(is_unusual[:, None], self._unusual.take(at, 0), usual)


def anchors_of(model: Model) -> Anchors:
    if model.anchors:
        return model.anchors
    return _starters_anchors()  # Format 1 has none.


@lru_cache(1)
def _starters_anchors() -> Anchors:
    from spamfilter import home
    from spamfilter.model.file import load_model

    anchors = load_model(home.starter_model()).anchors
    assert anchors
    return anchors


@lru_cache(1)
def _kinds(model: Model) -> NDArray[np.uint16]:
    anchors = anchors_of(model)
    own, others = (
        np.bincount(join_rows(rows)["slots"], minlength=SLOTS).clip(0, _COUNTS - 1)
        for rows in (anchors.own_ham, anchors.other_ham + anchors.spam)
    )
    return np.asarray(own * _COUNTS + others, np.uint16)
