"""The forward pass of a trained network, in NumPy.

A row's result must not depend on its batch. BLAS sums in an order that depends on the shape of
the whole matrix, so every product here is either per row or goes through `einsum`.
"""

from itertools import pairwise
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from spamfilter.features.bucket_set import BucketSet
from spamfilter.features.featurizer import Vectors

Floats = NDArray[np.float32]
Activation = Literal["relu", "sigmoid"]

SHORTEST_LENGTH = np.float32(1e-6)  # A message may have no known feature.
_COUNT_VALUES = (1 + np.log(np.maximum(np.arange(256), 1))).astype(np.float32)


class Layer(NamedTuple):
    kernel: Floats
    bias: Floats


def scaled(
    columns: NDArray[np.integer], counts: NDArray[np.uint8] | None, scales: Floats
) -> Floats:
    values = scales.take(columns)
    if counts is not None:
        values *= _COUNT_VALUES.take(counts)
    return values


def weigh(
    offsets: NDArray[np.integer],
    columns: NDArray[np.integer],
    counts: NDArray[np.uint8] | None,
    scales: Floats,
) -> tuple[Floats, Floats]:
    """Return the scaled values of sparse rows, and the lengths that normalise each row.

    No row is empty: every document has a sign for its size.
    """
    values = scaled(columns, counts, scales)
    lengths = np.sqrt(np.add.reduceat(values * values, offsets[:-1]))
    return values, np.maximum(lengths, SHORTEST_LENGTH)


class Network:
    """Logistic regression, a dense network, or a convolution over embedded words.

    Column `i + 1` of the input is `buckets[i]`, which ascend. Column 0 is every unknown bucket.
    """

    def __init__(
        self,
        buckets: NDArray[np.uint32],
        scales: Floats,
        layers: list[Layer],
        activation: Activation,
        embedding: Floats | None = None,
    ) -> None:
        self.buckets = buckets
        self.scales = scales
        self.layers = layers
        self.activation = activation
        self.embedding = embedding
        self.known = BucketSet.of(buckets)

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        return Network, (self.buckets, self.scales, self.layers, self.activation, self.embedding)

    def with_weights(self, layers: list[Layer], embedding: Floats | None) -> "Network":
        """Quicker than making a new one, which indexes its columns."""
        other = object.__new__(Network)
        vars(other).update(vars(self), layers=layers, embedding=embedding)
        return other

    def inputs(self, vectors: Vectors) -> tuple[NDArray[np.intp], Floats]:
        """The column and the value that each of the rows' buckets gives a dense first layer."""
        columns = self.columns(vectors.buckets)
        values, lengths = weigh(vectors.offsets, columns, vectors.counts, self.scales)
        return columns, np.asarray(values / lengths.repeat(np.diff(vectors.offsets)), np.float32)

    def columns(self, buckets: NDArray[np.uint32]) -> NDArray[np.intp]:
        return self.known.ranks(buckets)

    def logits(self, vectors: Vectors) -> Floats:
        if self.embedding is not None:
            assert vectors.sequences is not None
            first = np.array([self._convolve(row).max(axis=0) for row in vectors.sequences])
        else:
            columns = self.columns(vectors.buckets)
            values, lengths = weigh(vectors.offsets, columns, vectors.counts, self.scales)
            kernel, bias = self.layers[0]
            first = np.empty((len(lengths), len(bias)), np.float32)
            for row, (start, end) in zip(first, pairwise(vectors.offsets.tolist()), strict=True):
                values[start:end].dot(kernel.take(columns[start:end], 0), row)
            first /= lengths[:, None]
            first += bias
        return self._later_layers(first)

    def contributions(
        self, vectors: Vectors, direction: Floats
    ) -> tuple[NDArray[np.uint32], Floats]:
        """Share `logits @ direction` among the buckets of one message.

        These are integrated gradients from the empty message, exact for logistic regression.
        """
        if self.embedding is not None:
            return self._word_contributions(vectors, direction)
        columns, values = self.inputs(vectors)
        kernel, bias = self.layers[0]
        inputs = values[:, None] * kernel[columns]
        return vectors.buckets, inputs @ self._mean_slope(bias, inputs.sum(axis=0), direction)

    def _word_contributions(
        self, vectors: Vectors, direction: Floats
    ) -> tuple[NDArray[np.uint32], Floats]:
        """Credit each filter's output to the words of the window that won its pooling."""
        assert vectors.sequences is not None and self.embedding is not None
        sequence = vectors.sequences[0]
        kernel, bias = self.layers[0]
        responses = self._convolve(sequence)
        slope = self._mean_slope(bias, responses.max(axis=0) - bias, direction)
        windows = responses.argmax(axis=0) + np.arange(len(kernel))[:, None]
        embedded = self.embedding[self.columns(sequence[windows])]
        shares = np.einsum("wfe,wef,f->wf", embedded, kernel, slope)
        buckets, at = np.unique(sequence[windows].ravel(), return_inverse=True)
        return buckets, np.bincount(at, shares.ravel()).astype(np.float32)

    def _mean_slope(self, start: Floats, change: Floats, direction: Floats) -> Floats:
        """The output's gradient in the first layer's sums, averaged from `start` to the message."""
        sums: Floats = start + np.linspace(0.01, 0.99, 50, dtype=np.float32)[:, None] * change
        slopes = np.broadcast_to(np.eye(len(start)), (len(sums), len(start), len(start)))
        for kernel, bias in self.layers[1:]:
            active = self._activate(sums)
            derivative = sums > 0 if self.activation == "relu" else active * (1 - active)
            slopes = (slopes * derivative[:, None, :]) @ kernel
            sums = active @ kernel + bias
        return np.asarray(slopes.mean(axis=0) @ direction, np.float32)

    def _convolve(self, sequence: NDArray[np.uint32]) -> Floats:
        assert self.embedding is not None
        kernel, bias = self.layers[0]
        embedded = self.embedding.take(self.columns(sequence), axis=0)
        windows = len(sequence) - len(kernel) + 1
        responses: Floats = bias + embedded[:windows] @ kernel[0]
        for offset in range(1, len(kernel)):
            responses += embedded[offset : offset + windows] @ kernel[offset]
        return responses

    def _later_layers(self, sums: Floats) -> Floats:
        for kernel, bias in self.layers[1:]:
            sums = np.einsum("ij,jk->ik", self._activate(sums), kernel) + bias
        return sums

    def _activate(self, sums: Floats) -> Floats:
        if self.activation == "relu":
            return np.maximum(sums, 0)
        return np.asarray(0.5 + 0.5 * np.tanh(0.5 * sums), np.float32)
