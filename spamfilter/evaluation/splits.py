"""Divide messages into training, cross-validation and test parts, each family on one side."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from spamfilter.errors import TrainingError

Rows = NDArray[np.intp]

K_FOLD_BELOW = 500
"""With fewer messages, one cross-validation part is too small to choose on."""

_TRAINING_PIECES = 3


class Fold(NamedTuple):
    train: Rows
    held_out: Rows


@dataclass(frozen=True)
class Split:
    folds: list[Fold]
    """The first is the training and cross-validation parts. The others each hold out a piece of
    the training part, so that its messages too get a score from a model that did not see them."""
    test: Rows
    k_fold: bool

    @property
    def seen(self) -> Rows:
        """Every row but the test part's."""
        return np.concatenate(self.folds[0])

    @property
    def validated(self) -> Rows:
        """Those of `seen` that a fold holds out: all, but for the oldest in a split by time."""
        return np.concatenate([fold.held_out for fold in self.folds])

    @property
    def choosing_folds(self) -> list[Fold]:
        return self.folds if self.k_fold else self.folds[:1]


def split_at_random(
    labels: Rows, families: Rows, shares: tuple[float, float, float], seed: int
) -> Split:
    """Deal out families, largest first, each to the piece that most lacks its class."""
    targets = _piece_shares(shares)
    members = np.zeros((families.max() + 1, labels.max() + 1))
    np.add.at(members, (families, labels), 1)
    order = np.random.default_rng(seed).permutation(len(members))
    order = order[np.argsort(-members[order].sum(axis=1), kind="stable")]
    dealt = np.zeros((members.shape[1], len(targets)))
    piece_of = np.empty(len(members), np.intp)
    for family, label in zip(order.tolist(), members[order].argmax(axis=1).tolist(), strict=True):
        piece_of[family] = piece = (dealt[label] / targets).argmin()
        dealt[:, piece] += members[family]
    return _from_pieces(piece_of[families], k_fold=len(labels) < K_FOLD_BELOW)


def split_by_time(
    times: NDArray[np.float64], families: Rows, shares: tuple[float, float, float]
) -> Split:
    """Test on the newest mail, and train each fold on its past. A family goes with its oldest."""
    began = np.full(families.max() + 1, np.inf)
    np.minimum.at(began, families, times)
    order = np.lexsort((families, began[families]))
    first_position = np.full(len(began), len(order))
    np.minimum.at(first_position, families[order], np.arange(len(order)))
    edges = np.cumsum(_piece_shares(shares))[:-1] * len(order)
    pieces = edges.searchsorted(first_position[families], "right")
    split = _from_pieces(pieces, k_fold=False)
    past = [Fold(train[pieces[train] < pieces[held[0]]], held) for train, held in split.folds]
    return replace(split, folds=[fold for fold in past if len(fold.train)])


def _piece_shares(shares: tuple[float, float, float]) -> NDArray[np.float64]:
    train, cv, test = shares
    pieces = [train / _TRAINING_PIECES] * _TRAINING_PIECES + [cv, test]
    return np.array([piece / sum(shares) for piece in pieces])


def _from_pieces(pieces: Rows, k_fold: bool) -> Split:
    cv, test = _TRAINING_PIECES, _TRAINING_PIECES + 1
    if not all(part.any() for part in (pieces < cv, pieces == cv, pieces == test)):
        raise TrainingError(
            "The messages are too few or too alike to fill three parts. Add more varied mail."
        )
    folds = [
        Fold(np.flatnonzero((pieces != piece) & (pieces != test)), np.flatnonzero(pieces == piece))
        for piece in (cv, *range(_TRAINING_PIECES))
        if (pieces == piece).any()
    ]
    return Split(folds, np.flatnonzero(pieces == test), k_fold)
