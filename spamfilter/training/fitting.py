"""Fit one recipe with Adam on mini-batches, stopping early on held-out messages."""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from spamfilter.features.featurizer import SEQUENCE_WORDS
from spamfilter.features.groups import BUCKETS
from spamfilter.model.network import Floats, Network, weigh
from spamfilter.training import networks
from spamfilter.training.backend import keras, tf
from spamfilter.training.matrix import Matrix, Rows, choose_columns
from spamfilter.training.recipe import Recipe


class _Schedule(NamedTuple):
    learning_rate: float
    epsilon: float
    epochs: int
    batches: int
    most_columns: int


# With its usual tiny epsilon, Adam gives every feature steps of one size, which undoes their
# scaling. Each step updates the whole first layer, so wide ones get fewer columns.
SCHEDULES = {
    "logistic": _Schedule(0.3, 1e-4, 10, 16, 10_000_000),
    "dense": _Schedule(0.02, 1e-4, 8, 16, 60_000),
    "conv": _Schedule(0.01, 1e-6, 8, 48, 40_000),
}
_PATIENCE = 3


class Epoch(NamedTuple):
    j_train: float
    j_cv: float


@dataclass(frozen=True)
class Fit:
    network: Network
    model: Any
    """The Keras model."""
    history: list[Epoch]
    best_epoch: int


class Inputs:
    """Presents rows of the matrix to Keras as the forward pass in NumPy will see them."""

    def __init__(self, matrix: Matrix, recipe: Recipe, buckets: NDArray[np.uint32], scales: Floats):
        self._matrix, self._recipe, self._scales = matrix, recipe, scales
        self._column_of = np.zeros(BUCKETS, np.int32)
        self._column_of[buckets] = np.arange(1, len(scales))

    def pack(self, rows: Rows) -> tuple[Any, ...]:
        """Tensors that take 12 bytes a feature, where a `SparseTensor` takes 20."""
        vectors = self._matrix.vectors(rows, self._recipe.counts)
        if self._recipe.network == "conv":
            return (tf.constant(self._column_of[vectors.sequences]),)
        columns = self._column_of.take(vectors.buckets)
        values, lengths = weigh(vectors.offsets, columns, vectors.counts, self._scales)
        known = np.flatnonzero(columns)
        sizes = np.diff(known.searchsorted(vectors.offsets))
        places = np.repeat(np.arange(len(rows), dtype=np.int32), sizes), columns.take(known)
        values = values.take(known) / np.repeat(lengths, sizes)
        shape = tf.constant([len(rows), len(self._scales)], tf.int64)
        return tf.constant(np.column_stack(places)), tf.constant(values), shape

    def signature(self) -> tuple[Any, ...]:
        if self._recipe.network == "conv":
            return (tf.TensorSpec((None, SEQUENCE_WORDS), tf.int32),)
        places = tf.TensorSpec((None, 2), tf.int32)
        return places, tf.TensorSpec((None,), tf.float32), tf.TensorSpec((2,), tf.int64)

    def unpack(self, packed: tuple[Any, ...]) -> Any:
        if self._recipe.network == "conv":
            return packed[0]
        places, values, shape = packed
        return tf.SparseTensor(tf.cast(places, tf.int64), values, [shape[0], len(self._scales)])


def fit(
    matrix: Matrix,
    labels: NDArray[np.intp],
    recipe: Recipe,
    rows: Rows,
    seed: int,
    held_out: Rows | None = None,
    epochs: int | None = None,
) -> Fit:
    """Train on `rows`, to the best epoch on `held_out` or else for `epochs`."""
    schedule = SCHEDULES[recipe.network]
    most_columns = min(recipe.most_columns, schedule.most_columns)
    buckets, scales = choose_columns(matrix, rows, labels, recipe, most_columns)
    classes = int(labels.max()) + 1
    model = networks.build(recipe, len(scales), 1 if classes == 2 else classes, len(rows), seed)
    inputs = Inputs(matrix, recipe, buckets, scales)
    random = np.random.default_rng(seed)

    def batches(rows: Rows) -> list[tuple[Any, Any]]:
        pieces = np.array_split(random.permutation(rows), min(schedule.batches, len(rows)))
        return [(inputs.pack(piece), tf.constant(labels[piece], tf.int32)) for piece in pieces]

    training = batches(rows)
    checking = [] if held_out is None else batches(held_out)
    rate = keras.optimizers.schedules.CosineDecay(
        schedule.learning_rate, schedule.epochs * len(training)
    )
    optimizer = keras.optimizers.Adam(rate, epsilon=schedule.epsilon)
    optimizer.build(model.trainable_variables)
    loss_of = (
        keras.losses.BinaryCrossentropy(from_logits=True)
        if classes == 2
        else keras.losses.SparseCategoricalCrossentropy(from_logits=True)
    )

    def measure(packed: tuple[Any, ...], truth: Any) -> Any:
        return loss_of(truth[:, None], model(inputs.unpack(packed)))

    def step(packed: tuple[Any, ...], truth: Any) -> Any:
        with tf.GradientTape() as tape:
            loss = measure(packed, truth)
            cost = loss + sum(model.losses)
        optimizer.apply(tape.gradient(cost, model.trainable_variables))
        return loss

    def compiled(function: Any) -> Any:
        signature = inputs.signature(), tf.TensorSpec((None,), tf.int32)
        return tf.function(function, signature, autograph=False)

    train_step, check_step = compiled(step), compiled(measure)
    history: list[Epoch] = []
    best_epoch, best_weights = 0, None
    for epoch in range(1, (epochs or schedule.epochs) + 1):
        shuffled = [training[at] for at in random.permutation(len(training))]
        history.append(Epoch(_mean(train_step, shuffled), _mean(check_step, checking)))
        # The learning rate falls, so an early epoch must be clearly better to beat a later one.
        if not checking or history[-1].j_cv <= 1.1 * min(past.j_cv for past in history):
            best_epoch, best_weights = epoch, model.get_weights()
        elif epoch - best_epoch >= _PATIENCE and epoch > schedule.epochs // 2:
            break
    if best_weights is not None:
        model.set_weights(best_weights)
    return Fit(networks.export(model, recipe, buckets, scales), model, history, best_epoch)


def _mean(step: Any, batches: list[tuple[Any, Any]]) -> float:
    if not batches:
        return math.nan
    losses = [float(step(*batch)) for batch in batches]
    return float(np.average(losses, weights=[len(truth) for _, truth in batches]))
