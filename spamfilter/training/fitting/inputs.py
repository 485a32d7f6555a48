"""Present rows of the matrix to Keras as the forward pass in NumPy will see them."""

from typing import Any

import numpy as np

from spamfilter.features.featurizer import SEQUENCE_WORDS
from spamfilter.features.groups import from_origins, of_kind
from spamfilter.model.network import Network, weigh
from spamfilter.training.data.matrix import Matrix
from spamfilter.training.fitting.backend import tf
from spamfilter.training.recipe import Recipe

Packed = tuple[Any, ...]


class Inputs:
    """With `partial_views`, each message follows twice more: its body alone, and all but its body's
    words. No one part can then carry the verdict, which lowered 1-AUC by 7%.
    """

    def __init__(self, recipe: Recipe, network: Network, partial_views: bool = False) -> None:
        self._recipe, self._network = recipe, network
        buckets, scales = network.buckets, network.scales
        self.views = [scales]
        if partial_views and recipe.network != "conv":
            outside_body = from_origins(buckets, "subject", "header", "delivery")
            body_words = from_origins(buckets, "body") & ~of_kind(buckets, "ngram")
            self.views += [scales * np.append(False, ~hide) for hide in (outside_body, body_words)]

    def pack(self, matrix: Matrix) -> Packed:
        """Tensors that take 12 bytes a feature, where a `SparseTensor` takes 20."""
        rows = np.arange(matrix.counts.shape[0])
        vectors = matrix.vectors(rows, self._recipe.counts)
        if self._recipe.network == "conv" and vectors.sequences is not None:
            return (tf.constant(self._network.columns(vectors.sequences).astype(np.int32)),)
        columns = self._network.columns(vectors.buckets)
        row_of = np.repeat(np.arange(len(rows), dtype=np.int32), np.diff(vectors.offsets))
        place_rows, place_columns, entries = [], [], []
        for number, scales in enumerate(self.views):
            values, lengths = weigh(vectors.offsets, columns, vectors.counts, scales)
            used = np.flatnonzero(values)
            used_rows = row_of.take(used)
            place_rows.append(used_rows + number * len(rows))
            place_columns.append(columns.take(used))
            entries.append(values.take(used) / lengths.take(used_rows))
        places = np.empty((sum(map(len, entries)), 2), np.int32)
        places[:, 0], places[:, 1] = np.concatenate(place_rows), np.concatenate(place_columns)
        height = tf.constant(len(self.views) * len(rows), tf.int64)
        return tf.constant(places), tf.constant(np.concatenate(entries)), height


def signature(network: str) -> Packed:
    if network == "conv":
        return (tf.TensorSpec((None, SEQUENCE_WORDS), tf.int32),)
    places = tf.TensorSpec((None, 2), tf.int32)
    return places, tf.TensorSpec((None,), tf.float32), tf.TensorSpec((), tf.int64)


def unpack(packed: Packed, width: int) -> Any:
    if len(packed) == 1:
        return packed[0]
    places, values, height = packed
    return tf.SparseTensor(tf.cast(places, tf.int64), values, [height, width])
