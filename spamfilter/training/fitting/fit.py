"""Fit one recipe with Adam on mini-batches, stopping early on held-out messages."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from spamfilter.features.featurizer import SEQUENCE_WORDS
from spamfilter.features.groups import BUCKETS, from_origins, of_kind
from spamfilter.model.network import Floats, Network, weigh
from spamfilter.model.verdicts import Calibration, Doubles
from spamfilter.training.data.matrix import Matrix, Rows, choose_columns
from spamfilter.training.fitting import networks
from spamfilter.training.fitting.backend import keras, tf
from spamfilter.training.recipe import Recipe


class _Schedule(NamedTuple):
    peak_rate: float
    epsilon: float
    """Adam's, for a batch of one. It shrinks with the gradients as batches grow."""
    momentum: float
    warm_up: float
    epochs: int
    largest_batch: int


# With its usual tiny epsilon, Adam gives every feature steps of one size, which undoes their
# scaling. With the settings for logistic regression, scores correlate above 0.99 with the exact
# optimum's, from 100 to 20,000 messages; at four times the step, noisy labels made them swing.
# Dense networks go by their activation.
_SCHEDULES = {
    "logistic": _Schedule(15.0, 0.3, 0.8, 0.5, 16, 512),
    "relu": _Schedule(0.015, 0.001, 0.7, 0.3, 10, 256),
    "sigmoid": _Schedule(0.05, 0.0001, 0.7, 0.3, 16, 256),
    "conv": _Schedule(0.01, 0.0001, 0.9, 0.2, 8, 48),
}
_FEWEST_BATCHES = 16
_MOST_WITH_PARTIAL_VIEWS = 12_000  # They double the memory, and matter least with much mail.
_PARTIAL_VIEW_WEIGHT = 0.3
_FEWEST_TO_STOP_ON = 20  # The loss of a few spams is noise, and stopped fits before they began.
_PATIENCE = 3
_TOLERANCE = 1.15


class Epoch(NamedTuple):
    j_train: float
    j_cv: float


class Fit(NamedTuple):
    network: Network
    keras_model: Any
    history: list[Epoch]
    best_epoch: int


class Inputs:
    """Presents rows of the matrix to Keras as the forward pass in NumPy will see them.

    With `partial_views`, each message follows twice more: its body alone, and all but its body's
    words. No one part can then carry the verdict, which lowered 1-AUC by 7%.
    """

    def __init__(
        self,
        matrix: Matrix,
        recipe: Recipe,
        buckets: NDArray[np.uint32],
        scales: Floats,
        partial_views: bool = False,
    ) -> None:
        self._matrix, self._recipe, self._scales = matrix, recipe, scales
        self._column_of = np.zeros(BUCKETS, np.int32)
        self._column_of[buckets] = np.arange(1, len(scales))
        self.views = [scales]
        if partial_views and recipe.network != "conv":
            outside_body = from_origins(buckets, "subject", "header", "delivery")
            body_words = from_origins(buckets, "body") & ~of_kind(buckets, "ngram")
            self.views += [scales * np.append(False, ~hide) for hide in (outside_body, body_words)]

    def pack(self, rows: Rows) -> tuple[Any, ...]:
        """Tensors that take 12 bytes a feature, where a `SparseTensor` takes 20."""
        vectors = self._matrix.vectors(rows, self._recipe.counts)
        if self._recipe.network == "conv":
            return (tf.constant(self._column_of[vectors.sequences]),)
        columns = self._column_of.take(vectors.buckets)
        row_of = np.repeat(np.arange(len(rows), dtype=np.int32), np.diff(vectors.offsets))
        places, entries = [], []
        for number, scales in enumerate(self.views):
            values, lengths = weigh(vectors.offsets, columns, vectors.counts, scales)
            used = np.flatnonzero(values)
            used_rows = row_of.take(used)
            places.append(np.column_stack([used_rows + number * len(rows), columns.take(used)]))
            entries.append(values.take(used) / lengths.take(used_rows))
        shape = tf.constant([len(self.views) * len(rows), len(self._scales)], tf.int64)
        return tf.constant(np.concatenate(places)), tf.constant(np.concatenate(entries)), shape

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
    schedule = _SCHEDULES[recipe.activation if recipe.network == "dense" else recipe.network]
    buckets, scales = choose_columns(matrix, rows, labels, recipe)
    classes = int(labels.max()) + 1
    model = networks.build(recipe, len(scales), 1 if classes == 2 else classes, len(rows), seed)
    inputs = Inputs(matrix, recipe, buckets, scales, len(rows) <= _MOST_WITH_PARTIAL_VIEWS)
    random = np.random.default_rng(seed)
    count = min(len(rows), max(_FEWEST_BATCHES, math.ceil(len(rows) / schedule.largest_batch)))
    batches = [
        (inputs.pack(piece), tf.constant(labels[piece], tf.int32))
        for piece in np.array_split(random.permutation(rows), count)
    ]
    epsilon = schedule.epsilon * count / len(rows)
    # A heavy penalty would make the weights swing at the usual rate.
    peak = min(schedule.peak_rate, epsilon * len(rows) / max(recipe.l2, recipe.l1, 1e-12))
    optimizer = keras.optimizers.Adam(
        _WarmUpThenCosine(peak, schedule.warm_up, schedule.epochs * count),
        beta_1=schedule.momentum,
        epsilon=epsilon,
    )
    step = _compile_step(model, optimizer, inputs, classes)

    is_too_few = held_out is not None and _scarcest(labels[held_out]) < _FEWEST_TO_STOP_ON
    history: list[Epoch] = []
    best_epoch, best_weights = 0, None
    for epoch in range(1, (epochs or schedule.epochs) + 1):
        j_train = float(np.mean([step(*batches[at]) for at in random.permutation(count)]))
        j_cv = math.nan
        if held_out is not None:
            network = networks.export(model, recipe, buckets, scales)
            logits = matrix.logits(network, held_out, recipe.counts)
            j_cv = float(losses(logits, labels[held_out]).mean())
        history.append(Epoch(j_train, j_cv))
        # Later epochs rank better at a slightly higher loss, which calibration then removes.
        if is_too_few or not j_cv > _TOLERANCE * min(past.j_cv for past in history):
            best_epoch, best_weights = epoch, model.get_weights()
        elif epoch - best_epoch >= _PATIENCE:
            break
    model.set_weights(best_weights)
    return Fit(networks.export(model, recipe, buckets, scales), model, history, best_epoch)


def _scarcest(labels: NDArray[np.intp]) -> int:
    """How many messages are not of the largest class."""
    return len(labels) - int(np.bincount(labels).max())


def losses(logits: Floats, labels: NDArray[np.intp]) -> Doubles:
    """Each message's cross-entropy."""
    return -Calibration().log_probabilities(logits)[np.arange(len(labels)), labels]


def _compile_step(model: Any, optimizer: Any, inputs: Inputs, classes: int) -> Any:
    """One step of Adam. `model.fit` would add a data pipeline's start-up to each of many fits."""
    optimizer.build(model.trainable_variables)
    loss_of = (
        keras.losses.BinaryCrossentropy(from_logits=True, reduction=None)
        if classes == 2
        else keras.losses.SparseCategoricalCrossentropy(from_logits=True, reduction=None)
    )

    def step(packed: tuple[Any, ...], truth: Any) -> Any:
        with tf.GradientTape() as tape:
            each = loss_of(
                tf.tile(truth, [len(inputs.views)])[:, None], model(inputs.unpack(packed))
            )
            whole, partial = tf.split(each, [tf.size(truth), -1])
            loss = tf.reduce_mean(whole)
            extra = (
                _PARTIAL_VIEW_WEIGHT * tf.reduce_sum(partial) / tf.cast(tf.size(truth), tf.float32)
            )
            cost = loss + extra + sum(model.losses)
        optimizer.apply(tape.gradient(cost, model.trainable_variables))
        return loss

    signature = inputs.signature(), tf.TensorSpec((None,), tf.int32)
    return tf.function(step, signature, autograph=False)


class _WarmUpThenCosine(keras.optimizers.schedules.LearningRateSchedule):  # type: ignore[misc]
    """Large early steps leave weights that a light penalty never removes, so start slowly."""

    def __init__(self, peak: float, warm_up: float, steps: int) -> None:
        self.peak, self.warm_up, self.steps = peak, warm_up, steps

    def __call__(self, step: Any) -> Any:
        done = tf.cast(step + 1, tf.float32) / self.steps
        falling = 0.5 + 0.5 * tf.cos(math.pi * (done - self.warm_up) / (1 - self.warm_up))
        return self.peak * tf.where(done < self.warm_up, (done / self.warm_up) ** 2, falling)
