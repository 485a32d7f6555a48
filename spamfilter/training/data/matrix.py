"""The vectors of all the training mail, and the choice and scaling of their columns."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from spamfilter.features.featurizer import Vectors
from spamfilter.features.groups import BUCKETS, GROUPS, from_origins, group_numbers, of_kind
from spamfilter.model.network import Floats, Network
from spamfilter.training.recipe import Recipe

Rows = NDArray[np.intp]

_SMOOTHING = 0.3
_RARITY_POWER = 1.6
_BLOCK_ROWS = 256


@dataclass(frozen=True)
class Matrix:
    counts: sparse.csr_array
    sequences: NDArray[np.uint32] | None

    @classmethod
    def stack(cls, batches: list[Vectors]) -> "Matrix":
        lengths = np.concatenate([[0], *(np.diff(batch.offsets) for batch in batches)])
        buckets = np.concatenate([batch.buckets for batch in batches]).view(np.int32)
        counts = np.concatenate([batch.counts for batch in batches])
        offsets = lengths.cumsum().astype(np.int32 if len(buckets) < 2**31 else np.int64)
        sequences = [batch.sequences for batch in batches if batch.sequences is not None]
        return cls(
            sparse.csr_array((counts, buckets, offsets), shape=(len(offsets) - 1, BUCKETS)),
            np.concatenate(sequences) if sequences else None,
        )

    def select(self, rows: Rows) -> "Matrix":
        return Matrix(self.counts[rows], None if self.sequences is None else self.sequences[rows])

    def followed_by(self, other: "Matrix") -> "Matrix":
        return Matrix(sparse.vstack([self.counts, other.counts], "csr"), None)

    def with_borrowed_headers(self, rows: Rows, lenders: Rows) -> "Matrix":
        """These rows, each with the header and delivery features of its lender added."""
        borrowed = self.counts[lenders]
        borrowed.data *= from_origins(borrowed.indices, "header", "delivery")
        borrowed.eliminate_zeros()
        own = self.select(rows)
        return Matrix(own.counts.maximum(borrowed), own.sequences)

    def vectors(self, counts: bool = False) -> Vectors:
        offsets, buckets = self.counts.indptr, self.counts.indices.astype(np.uint32)
        return Vectors(offsets, buckets, self.counts.data if counts else None, self.sequences)

    def blocks(self, rows: Rows, counts: bool = False) -> Iterator[Vectors]:
        """The rows a few at a time, so that a pass stays in the processor's cache."""
        for start in range(0, len(rows), _BLOCK_ROWS):
            yield self.select(rows[start : start + _BLOCK_ROWS]).vectors(counts)

    def logits(self, network: Network, rows: Rows, counts: bool) -> Floats:
        return np.concatenate([network.logits(block) for block in self.blocks(rows, counts)])

    def frequencies(self, rows: Rows) -> NDArray[np.int32]:
        """For each bucket, how many of these messages have it."""
        total = np.zeros(BUCKETS, np.int32)
        for block in self.blocks(rows):
            np.add.at(total, block.buckets, np.int32(1))
        return total


def choose_columns(
    matrix: Matrix, rows: Rows, labels: NDArray[np.intp], recipe: Recipe
) -> tuple[NDArray[np.uint32], Floats]:
    """Return the buckets to learn from, and their scales after a zero for the unknown column.

    A scale is the product of how one-sided a feature is (the naive Bayes log ratio), how rare it
    is, and its group's weight. Without the rarity, the common words of a long newsletter add up
    to spam wherever most of the ham is short.
    """
    overall = matrix.frequencies(rows)
    buckets = np.flatnonzero(overall >= recipe.fewest_messages)
    buckets = buckets[~from_origins(buckets, *recipe.ignored_origins)]
    if recipe.network == "conv":
        buckets = buckets[of_kind(buckets, "word") & from_origins(buckets, "subject", "body")]
    messages = overall[buckets]
    one_sidedness = np.zeros(len(buckets))
    classes = np.unique(labels[rows])
    for label in classes[1:] if len(classes) == 2 else classes:
        members = rows[labels[rows] == label]
        inside = matrix.frequencies(members)[buckets]
        prior = 2 * _SMOOTHING / len(rows)
        elsewhere = (messages - inside) / max(len(rows) - len(members), 1)
        ratio = np.log((inside / len(members) + prior) / (elsewhere + prior))
        one_sidedness = np.maximum(one_sidedness, np.abs(ratio) if len(classes) == 2 else ratio)
    rarity = (1 + np.log(len(rows) / messages)) ** _RARITY_POWER
    weights = np.array([group.weight for group in GROUPS])[group_numbers(buckets)]
    scales = one_sidedness * rarity * weights
    most_columns = recipe.most_columns(len(rows))
    if len(buckets) > most_columns:
        kept = np.sort(np.argsort(-scales * np.sqrt(messages), kind="stable")[:most_columns])
        buckets, scales = buckets[kept], scales[kept]
    return buckets.astype(np.uint32), np.concatenate([[0], scales]).astype(np.float32)
