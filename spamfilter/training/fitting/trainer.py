"""A Keras model with its optimiser and one compiled step, to be used for many fits.

Building and tracing them takes longer than a small fit does, so what differs from fit to fit is
held in variables, and the input is padded to one of a few widths.
"""

import math
import threading
from functools import lru_cache
from typing import Any, NamedTuple

from spamfilter.training.fitting import inputs, networks
from spamfilter.training.fitting.backend import keras, tf
from spamfilter.training.fitting.networks import Shape
from spamfilter.training.recipe import Recipe

_PARTIAL_VIEW_WEIGHT = 0.3
_BETA_2 = 0.999
_WIDTH_STEP = 10_000


class Schedule(NamedTuple):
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
    "logistic": Schedule(15.0, 0.3, 0.8, 0.5, 16, 512),
    "relu": Schedule(0.015, 0.001, 0.7, 0.3, 10, 256),
    "sigmoid": Schedule(0.05, 0.0001, 0.7, 0.3, 16, 256),
    "conv": Schedule(0.01, 0.0001, 0.9, 0.2, 8, 48),
}


def schedule_of(shape: Shape | Recipe) -> Schedule:
    return _SCHEDULES[shape.activation if shape.network == "dense" else shape.network]


def trainer_for(recipe: Recipe, columns: int, outputs: int) -> "Trainer":
    width = math.ceil((columns - 1) / _WIDTH_STEP) * _WIDTH_STEP + 1
    shape = Shape(recipe.network, recipe.hidden, recipe.activation, width, outputs, recipe.l1 > 0)
    return _trainer(shape, threading.get_ident())


@lru_cache(maxsize=6)
def _trainer(shape: Shape, _thread: int) -> "Trainer":
    return Trainer(shape)


class Trainer:
    def __init__(self, shape: Shape) -> None:
        self.shape, self._schedule = shape, schedule_of(shape)
        self._penalty = networks.Penalty(shape.has_l1)
        self.model = networks.build(shape, self._penalty)
        self._rate = _WarmUpThenCosine(self._schedule.warm_up)
        self._optimizer = _FusedAdam(self._rate, self._schedule.momentum)
        self._optimizer.build(self.model.trainable_variables)
        signature = inputs.signature(shape.network), tf.TensorSpec((None,), tf.int32)
        self.step = tf.function(self._step, autograph=False).get_concrete_function(*signature)
        """`model.fit` would add a data pipeline's start-up to each of many fits."""

    def begin(self, recipe: Recipe, columns: int, messages: int, batches: int, seed: int) -> None:
        """Forget the last fit."""
        self.model.set_weights(networks.first_weights(self.model, self.shape, columns, seed))
        for variable in self._optimizer.variables:
            variable.assign(tf.zeros_like(variable))
        self._penalty.l1.assign(recipe.l1 / messages)
        self._penalty.l2.assign(recipe.l2 / messages)
        epsilon = self._schedule.epsilon * batches / messages
        self._optimizer.epsilon.assign(epsilon)
        # A heavy penalty would make the weights swing at the usual rate.
        steadiest = epsilon * messages / max(recipe.l2, recipe.l1, 1e-12)
        self._rate.peak.assign(min(self._schedule.peak_rate, steadiest))
        self._rate.steps.assign(self._schedule.epochs * batches)

    def _step(self, packed: inputs.Packed, truth: Any) -> Any:
        loss_of = (
            keras.losses.BinaryCrossentropy(from_logits=True, reduction=None)
            if self.shape.outputs == 1
            else keras.losses.SparseCategoricalCrossentropy(from_logits=True, reduction=None)
        )
        model, size = self.model, tf.size(truth)
        with tf.GradientTape() as tape:
            logits = model(inputs.unpack(packed, self.shape.width))
            each = loss_of(tf.tile(truth, [tf.shape(logits)[0] // size])[:, None], logits)
            whole, partial = tf.split(each, [size, -1])
            loss = tf.reduce_mean(whole)
            extra = _PARTIAL_VIEW_WEIGHT * tf.reduce_sum(partial) / tf.cast(size, tf.float32)
            cost = loss + extra + sum(model.losses)
        self._optimizer.apply(tape.gradient(cost, model.trainable_variables))
        return loss


class _FusedAdam(keras.optimizers.Optimizer):  # type: ignore[misc]
    """Adam in one pass over the weights, where Keras's own makes a dozen."""

    def __init__(self, rate: Any, momentum: float) -> None:
        super().__init__(learning_rate=rate, name="adam")
        self.momentum, self.epsilon = momentum, tf.Variable(0.0)

    def build(self, variables: Any) -> None:
        super().build(variables)
        self.means = [self.add_variable_from_reference(v, "mean") for v in variables]
        self.squares = [self.add_variable_from_reference(v, "square") for v in variables]

    def update_step(self, gradient: Any, variable: Any, learning_rate: Any) -> None:
        at, steps = self._get_variable_index(variable), tf.cast(self.iterations + 1, tf.float32)
        tf.raw_ops.ResourceApplyAdam(
            var=variable.handle,
            m=self.means[at].value.handle,
            v=self.squares[at].value.handle,
            beta1_power=self.momentum**steps,
            beta2_power=_BETA_2**steps,
            lr=learning_rate,
            beta1=self.momentum,
            beta2=_BETA_2,
            epsilon=self.epsilon,
            grad=tf.convert_to_tensor(gradient),
        )


class _WarmUpThenCosine(keras.optimizers.schedules.LearningRateSchedule):  # type: ignore[misc]
    """Large early steps leave weights that a light penalty never removes, so start slowly."""

    def __init__(self, warm_up: float) -> None:
        self.warm_up, self.peak, self.steps = warm_up, tf.Variable(0.0), tf.Variable(1.0)

    def __call__(self, step: Any) -> Any:
        done = tf.cast(step + 1, tf.float32) / self.steps
        falling = 0.5 + 0.5 * tf.cos(math.pi * (done - self.warm_up) / (1 - self.warm_up))
        return self.peak * tf.where(done < self.warm_up, (done / self.warm_up) ** 2, falling)
