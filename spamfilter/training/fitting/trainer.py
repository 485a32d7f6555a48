"""A Keras model with its optimiser and one compiled step, to be used for many fits.

Building and tracing them takes longer than a small fit does, so what differs from fit to fit is
held in variables, and the input is padded to one of a few widths.
"""

import math
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from spamfilter.training.fitting import networks
from spamfilter.training.fitting.backend import keras, tf
from spamfilter.training.fitting.inputs import Batches, signature
from spamfilter.training.fitting.networks import Shape
from spamfilter.training.recipe import Recipe

_PARTIAL_VIEW_WEIGHT = 0.3
_BETA_2 = 0.999
_ENOUGH_MESSAGES_SHOWN = 450_000  # On 24,000 messages, even half the epochs added only 3% to 1-AUC.
_WIDTH_STEP, _LOGISTIC_WIDTH_STEP = 10_000, 60_000
_BUILDING = threading.Lock()
_EXECUTOR = "SINGLE_THREADED_EXECUTOR"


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


def schedule_of(shape: Shape | Recipe, messages: int = 1) -> Schedule:
    schedule = _SCHEDULES[shape.activation if shape.network == "dense" else shape.network]
    if shape.network != "logistic":
        return schedule
    enough = max(_ENOUGH_MESSAGES_SHOWN // messages, schedule.epochs // 2)
    return schedule._replace(epochs=min(schedule.epochs, enough))


@contextmanager
def trainer_for(recipe: Recipe, columns: int, outputs: int) -> Iterator["Trainer"]:
    """One that no other thread is using."""
    step = _LOGISTIC_WIDTH_STEP if recipe.network == "logistic" else _WIDTH_STEP
    width = math.ceil((columns - 1) / step) * step + 1
    shape = Shape(recipe.network, recipe.hidden, recipe.activation, width, outputs, recipe.l1 > 0)
    with _BUILDING:  # Keras names its layers through global state.
        idle = _idle_trainers(shape)
        trainer = idle.pop() if idle else Trainer(shape)
    yield trainer
    idle.append(trainer)


@lru_cache(maxsize=4)
def _idle_trainers(_: Shape) -> list["Trainer"]:
    return []


class Trainer:
    def __init__(self, shape: Shape) -> None:
        self.shape, self._schedule = shape, schedule_of(shape)
        self._penalty = networks.Penalty(shape.has_l1)
        self.model = networks.build(shape, self._penalty)
        self._rate = _WarmUpThenCosine(self._schedule.warm_up)
        self._optimizer = _FusedAdam(self._rate, self._schedule.momentum)
        self._optimizer.build(self.model.trainable_variables)
        packed, numbers = signature(shape.network), tf.TensorSpec((None,), tf.int32)
        batches = Batches((*packed, numbers), tf.TensorSpec((None, None), tf.int32))
        self._train = _compiled(self._steps, batches, numbers)
        """`model.fit` would add a data pipeline's start-up to each of many fits."""
        self.logits = _compiled(lambda *packed: self.model(list(packed))[:, 0], *packed)

    def begin(
        self, recipe: Recipe, columns: int, messages: int, batches: int, epochs: int, seed: int
    ) -> None:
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
        self._rate.steps.assign(epochs * batches)

    def run_epoch(self, runs: list[Batches], random: np.random.Generator) -> float:
        """Return the sum of the batches' losses."""
        shuffled = [runs[at] for at in random.permutation(len(runs))]
        orders = [tf.constant(random.permutation(len(run.edges) - 1), tf.int32) for run in shuffled]
        return float(sum(map(self._train, shuffled, orders)))

    def _steps(self, batches: Batches, order: Any) -> Any:
        """Take a step on each batch, whose last tensor is its labels."""

        def step(done: Any, total: Any) -> tuple[Any, Any]:
            *packed, truth = batches.at(order[done])
            return done + 1, total + self._step(packed, truth)

        return tf.while_loop(lambda done, _: done < tf.size(order), step, (0, 0.0))[1]

    def _step(self, packed: list[Any], truth: Any) -> Any:
        model = self.model
        with tf.GradientTape() as tape:
            logits = model(packed)
            labels = tf.broadcast_to(truth[:, None], tf.shape(logits)[:2])
            if self.shape.outputs == 1:
                each = keras.ops.binary_crossentropy(
                    tf.cast(labels, tf.float32), tf.squeeze(logits, 2), from_logits=True
                )
            else:
                each = keras.ops.sparse_categorical_crossentropy(labels, logits, from_logits=True)
            whole, partial = tf.split(tf.reduce_mean(each, axis=0), [1, -1])
            loss = tf.reduce_sum(whole)
            cost = loss + _PARTIAL_VIEW_WEIGHT * tf.reduce_sum(partial) + sum(model.losses)
        self._optimizer.apply(tape.gradient(cost, model.trainable_variables))
        return loss


def _compiled(function: Callable[..., Any], *signature: Any) -> Callable[..., Any]:
    """It runs in the caller's thread: its operations are too small to share among cores."""
    traced = tf.function(function, autograph=False)
    with tf.experimental.function_executor_type(_EXECUTOR):
        concrete = traced.get_concrete_function(*signature)

    def call(*arguments: Any) -> Any:
        with tf.experimental.function_executor_type(_EXECUTOR):
            return concrete(*arguments).numpy()

    return call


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
