"""Present rows of the matrix to Keras as the forward pass in NumPy will see them."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from spamfilter.features.featurizer import SEQUENCE_WORDS, Vectors
from spamfilter.features.groups import from_origins, of_kind
from spamfilter.model.network import SHORTEST_LENGTH, Network, scaled
from spamfilter.training.fitting.backend import tf

Packed = tuple[NDArray[Any], ...]

_RUN_BYTES = 16_000_000  # The allocator reuses blocks up to this size, and maps larger ones anew.
_OUTSIDE_BODY, _BODY_WORDS = 1, 2  # The rest of a message's features are its piece 0.
_PIECES_IN_VIEW = np.array([[1, 1, 1], [1, 0, 1], [1, 1, 0]], np.float32)


class Inputs:
    """With `partial_views`, each message is seen twice more: its body alone, and all but its body's
    words. No one part can then carry the verdict, which lowered 1-AUC by 7%.

    The views overlap, so a message is cut into pieces that do not, and each view is a mix of those.
    """

    def __init__(self, network: Network, is_conv: bool, partial_views: bool = False) -> None:
        self._network, self._is_conv = network, is_conv
        self._in_view = _PIECES_IN_VIEW if partial_views else _PIECES_IN_VIEW[:1, :1]
        self._piece_of = np.zeros(len(network.scales), np.int32)
        if partial_views:
            buckets, piece_of = network.buckets, self._piece_of[1:]
            piece_of[from_origins(buckets, "subject", "header", "delivery")] = _OUTSIDE_BODY
            piece_of[from_origins(buckets, "body") & ~of_kind(buckets, "ngram")] = _BODY_WORDS

    def pack(self, vectors: Vectors) -> Packed:
        """The places and values of a sparse row for each piece, and each view's mix of them."""
        if self._is_conv and vectors.sequences is not None:
            return (self._network.columns(vectors.sequences).astype(np.int32),)
        messages, pieces = len(vectors.offsets) - 1, len(self._in_view)
        known = vectors.only(self._network.known)
        columns = self._network.columns(known.buckets)
        values = scaled(columns, known.counts, self._network.scales)
        rows = np.arange(0, messages * pieces, pieces).repeat(np.diff(known.offsets))
        rows += self._piece_of.take(columns)
        squares = np.bincount(rows, values * values, messages * pieces).reshape(-1, pieces)
        lengths = np.maximum(np.sqrt(squares @ self._in_view.T), SHORTEST_LENGTH)
        places = np.empty((len(values), 2), np.int32)
        places[:, 0], places[:, 1] = rows, columns
        return places, values, (self._in_view / lengths[:, :, None]).astype(np.float32)


def signature(network: str) -> tuple[Any, ...]:
    if network == "conv":
        return (tf.TensorSpec((None, SEQUENCE_WORDS), tf.int32),)
    return tf.TensorSpec((None, 2), tf.int32), tf.TensorSpec((None,)), tf.TensorSpec((None,) * 3)


class Batches(NamedTuple):
    """Many in a few tensors, so that a graph can go through them without calling Python."""

    joined: tuple[Any, ...]
    edges: Any
    """Where each batch begins in each tensor, and where the last ends."""

    @classmethod
    def of(cls, batches: Sequence[Packed]) -> "Batches":
        joined = tuple(tf.constant(np.concatenate(kind)) for kind in zip(*batches, strict=True))
        sizes = [[0] * len(joined), *([len(array) for array in batch] for batch in batches)]
        return cls(joined, tf.constant(np.cumsum(sizes, axis=0), tf.int32))

    def at(self, number: Any) -> list[Any]:
        starts, ends = (tf.unstack(self.edges[at], len(self.joined)) for at in (number, number + 1))
        return [
            tensor[start:end] for tensor, start, end in zip(self.joined, starts, ends, strict=True)
        ]


def in_runs(batches: Iterable[Packed]) -> Iterator[Batches]:
    run: list[Packed] = []
    for batch in batches:
        if run and sum(array.nbytes for one in (*run, batch) for array in one) > _RUN_BYTES:
            yield Batches.of(run)
            run = []
        run.append(batch)
    yield Batches.of(run)
