"""The Keras networks, and their weights as a NumPy `Network`."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from spamfilter.features.featurizer import SEQUENCE_WORDS
from spamfilter.model.network import Floats, Layer, Network
from spamfilter.training.fitting.backend import keras, tf
from spamfilter.training.recipe import Recipe

_EMBEDDING_SIZE = 16
_FILTERS = 48
_WINDOW_WORDS = 3
# The bias sees an input of 1, where a feature sees a few hundredths, and would swing with it.
_BIAS_PACE = 0.5


class _SparseDense(keras.layers.Dense):  # type: ignore[misc]
    """Keras multiplies sparse input by an embedding look-up, which takes seven times as long."""

    def call(self, inputs: Any) -> Any:
        return self.activation(
            tf.sparse.sparse_dense_matmul(inputs, self.kernel) + _BIAS_PACE * self.bias
        )


def build(recipe: Recipe, columns: int, outputs: int, messages: int, seed: int) -> Any:
    """Build a Keras model that gives logits."""
    random = np.random.default_rng(seed)
    penalty = keras.regularizers.L1L2(recipe.l1 / messages, recipe.l2 / (2 * messages))

    def start() -> Any:
        if recipe.network == "logistic":
            return "zeros"
        return keras.initializers.GlorotUniform(int(random.integers(2**31)))

    def kernel() -> dict[str, Any]:
        return {"kernel_initializer": start(), "kernel_regularizer": penalty}

    if recipe.network == "conv":
        return keras.Sequential(
            [
                keras.Input((SEQUENCE_WORDS,), dtype="int32"),
                keras.layers.Embedding(columns, _EMBEDDING_SIZE, start(), penalty),
                keras.layers.Conv1D(_FILTERS, _WINDOW_WORDS, **kernel()),
                keras.layers.GlobalMaxPooling1D(),
                keras.layers.Activation(recipe.activation),
                keras.layers.Dense(outputs, **kernel()),
            ]
        )
    first, *later = [(units, recipe.activation) for units in recipe.hidden] + [(outputs, "linear")]
    return keras.Sequential(
        [
            keras.Input((columns,), sparse=True),
            _SparseDense(*first, **kernel()),
            *(keras.layers.Dense(*layer, **kernel()) for layer in later),
        ]
    )


def export(model: Any, recipe: Recipe, buckets: NDArray[np.uint32], scales: Floats) -> Network:
    weights = model.get_weights()
    embedding = weights.pop(0) if recipe.network == "conv" else None
    layers = [Layer(*pair) for pair in zip(weights[::2], weights[1::2], strict=True)]
    if embedding is None:
        layers[0] = Layer(layers[0].kernel, _BIAS_PACE * layers[0].bias)
    return Network(buckets, scales, layers, recipe.activation, embedding)
