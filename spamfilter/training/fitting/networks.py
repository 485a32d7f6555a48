"""The Keras networks, and their weights as a NumPy `Network`."""

import math
from functools import reduce
from typing import Any, NamedTuple

import numpy as np

from spamfilter.model.network import Floats, Layer, Network
from spamfilter.training.fitting.backend import keras, tf
from spamfilter.training.fitting.inputs import signature

_EMBEDDING_SIZE = 16
_FILTERS = 48
_WINDOW_WORDS = 3
# The bias sees an input of 1, where a feature sees a few hundredths, and would swing with it.
_BIAS_PACE = 0.5


class _SparseDense(keras.layers.Dense):  # type: ignore[misc]
    """A dense layer for the rows that `Inputs` packs.

    Keras multiplies sparse input by an embedding look-up, which takes seven times as long.
    """

    def __init__(self, width: int, *units_and_activation: Any, **named: Any) -> None:
        super().__init__(*units_and_activation, **named)
        self.build((None, width))
        self.input_spec = None

    def call(self, inputs: Any) -> Any:
        places, values, mixes = inputs
        messages, _, pieces = tf.unstack(tf.shape(mixes))
        shape = tf.cast([messages * pieces, self.kernel.shape[0]], tf.int64)
        sums = tf.raw_ops.SparseTensorDenseMatMul(
            a_indices=places, a_values=values, a_shape=shape, b=self.kernel
        )
        by_view = mixes @ tf.reshape(sums, [messages, pieces, self.units])
        return self.activation(by_view + _BIAS_PACE * self.bias)

    def compute_output_shape(self, shapes: Any) -> tuple[int | None, ...]:
        return None, None, self.units


class Shape(NamedTuple):
    """All of a recipe and its data that the Keras model is built from."""

    network: str
    hidden: tuple[int, ...]
    activation: str
    width: int
    outputs: int
    has_l1: bool


class Penalty(keras.regularizers.Regularizer):  # type: ignore[misc]
    """L1 and L2, with sizes that can be changed once the model is built."""

    def __init__(self, has_l1: bool) -> None:
        self.l1, self.l2, self._has_l1 = tf.Variable(0.0), tf.Variable(0.0), has_l1

    def __call__(self, weights: Any) -> Any:
        squared = tf.stop_gradient(self.l2) * tf.nn.l2_loss(weights)
        if not self._has_l1:
            return squared
        return squared + tf.stop_gradient(self.l1) * tf.reduce_sum(tf.abs(weights))


def build(shape: Shape, penalty: Penalty) -> Any:
    """Build a Keras model that gives logits for each view of each message."""
    kernel = {"kernel_initializer": "zeros", "kernel_regularizer": penalty}
    if shape.network == "conv":
        layers = [
            lambda given: given[0],
            keras.layers.Embedding(shape.width, _EMBEDDING_SIZE, "zeros", penalty),
            keras.layers.Conv1D(_FILTERS, _WINDOW_WORDS, **kernel),
            keras.layers.GlobalMaxPooling1D(keepdims=True),
            keras.layers.Activation(shape.activation),
            keras.layers.Dense(shape.outputs, **kernel),
        ]
    else:
        hidden = [(units, shape.activation) for units in shape.hidden]
        first, *later = [*hidden, (shape.outputs, "linear")]
        layers = [_SparseDense(shape.width, *first, **kernel)]
        layers += [keras.layers.Dense(*layer, **kernel) for layer in later]
    given = [keras.Input(spec.shape[1:], dtype=spec.dtype) for spec in signature(shape.network)]
    return keras.Model(given, reduce(lambda flowing, layer: layer(flowing), layers, given))


def first_weights(model: Any, shape: Shape, columns: int, seed: int) -> list[Floats]:
    """Glorot's, for the columns in use and not the padding. Logistic regression starts at zero."""
    random = np.random.default_rng(seed)
    weights = [np.zeros(variable.shape, np.float32) for variable in model.weights]
    for kernel in (weights[0][:columns], *weights[1:]):
        if kernel.ndim > 1 and shape.network != "logistic":
            limit = math.sqrt(6 / (math.prod(kernel.shape[:-2]) * sum(kernel.shape[-2:])))
            kernel[:] = limit * (2 * random.random(kernel.shape, np.float32) - 1)
    return weights


def export(model: Any, shape: Shape, columns: Network) -> Network:
    """`columns` is a network with the buckets and scales, and no weights."""
    weights = model.get_weights()
    weights[0] = weights[0][: len(columns.scales)]
    embedding = weights.pop(0) if shape.network == "conv" else None
    layers = [Layer(*pair) for pair in zip(weights[::2], weights[1::2], strict=True)]
    if embedding is None:
        layers[0] = Layer(layers[0].kernel, _BIAS_PACE * layers[0].bias)
    return columns.with_weights(layers, embedding)
