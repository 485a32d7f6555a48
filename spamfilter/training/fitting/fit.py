"""Fit one recipe with Adam on mini-batches, stopping early on held-out messages."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from spamfilter.model.network import Floats, Network
from spamfilter.model.verdicts import Calibration, Doubles
from spamfilter.training.data.matrix import Matrix, Rows, choose_columns
from spamfilter.training.fitting import networks
from spamfilter.training.fitting.backend import tf
from spamfilter.training.fitting.inputs import Inputs, Packed, in_runs
from spamfilter.training.fitting.trainer import schedule_of, trainer_for
from spamfilter.training.recipe import Recipe

_FEWEST_BATCHES = 16
_MOST_WITH_PARTIAL_VIEWS = 12_000  # They matter least with much mail.
_FEWEST_TO_STOP_ON = 20  # The loss of a few spams is noise, and stopped fits before they began.
_PATIENCE = 3
_TOLERANCE = 1.15


class Epoch(NamedTuple):
    j_train: float
    j_cv: float


class Fit(NamedTuple):
    network: Network
    history: list[Epoch]
    best_epoch: int
    logits: Floats
    """Of the held-out messages."""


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
    buckets, scales = choose_columns(matrix, rows, labels, recipe)
    columns = Network(buckets, scales, [], recipe.activation)
    schedule, random = schedule_of(recipe, len(labels)), np.random.default_rng(seed)
    count = min(len(rows), max(_FEWEST_BATCHES, math.ceil(len(rows) / schedule.largest_batch)))
    runs = list(in_runs(_batches(matrix, labels, recipe, rows, columns, count, random)))
    blocks = [] if held_out is None else matrix.blocks(held_out, recipe.counts)
    whole_view = Inputs(columns, recipe.network == "conv")
    unseen = [list(map(tf.constant, whole_view.pack(block))) for block in blocks]

    classes = int(labels.max()) + 1
    is_too_few = held_out is not None and _scarcest(labels[held_out]) < _FEWEST_TO_STOP_ON
    history: list[Epoch] = []
    logits = np.empty(0, np.float32)
    best = Fit(columns, history, 0, logits)
    with trainer_for(recipe, len(scales), 1 if classes == 2 else classes) as trainer:
        trainer.begin(recipe, len(scales), len(rows), count, schedule.epochs, seed)
        for epoch in range(1, (epochs or schedule.epochs) + 1):
            j_train, j_cv = trainer.run_epoch(runs, random) / count, math.nan
            if held_out is not None:
                logits = np.concatenate([trainer.logits(*block) for block in unseen])
                j_cv = float(losses(logits, labels[held_out]).mean())
            history.append(Epoch(j_train, j_cv))
            # Later epochs rank better at a slightly higher loss, which calibration then removes.
            if is_too_few or not j_cv > _TOLERANCE * min(past.j_cv for past in history):
                network = networks.export(trainer.model, trainer.shape, columns)
                best = Fit(network, history, epoch, logits)
            elif epoch - best.best_epoch >= _PATIENCE:
                break
    return best


def _batches(
    matrix: Matrix,
    labels: NDArray[np.intp],
    recipe: Recipe,
    rows: Rows,
    columns: Network,
    count: int,
    random: np.random.Generator,
) -> Iterator[Packed]:
    """Each with its labels last."""
    is_conv = recipe.network == "conv"
    inputs = Inputs(columns, is_conv, len(rows) <= _MOST_WITH_PARTIAL_VIEWS and not is_conv)
    ham = rows[labels[rows] == 0]
    for piece in np.array_split(random.permutation(rows), count):
        batch = matrix.select(piece)
        if recipe.borrowed_headers and not is_conv:
            spam = piece[labels[piece] == 1]
            lenders = random.choice(ham, len(spam))
            batch = batch.followed_by(matrix.with_borrowed_headers(spam, lenders))
            piece = np.concatenate([piece, spam])
        yield *inputs.pack(batch.vectors(recipe.counts)), labels[piece].astype(np.int32)


def _scarcest(labels: NDArray[np.intp]) -> int:
    """How many messages are not of the largest class."""
    return len(labels) - int(np.bincount(labels).max())


def losses(logits: Floats, labels: NDArray[np.intp]) -> Doubles:
    """Each message's cross-entropy."""
    return -Calibration().log_probabilities(logits)[np.arange(len(labels)), labels]
