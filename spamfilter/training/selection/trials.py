"""Try recipes on one split of the mail, and measure J_train and J_cv."""

import math
from collections.abc import Callable
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

import numpy as np

from spamfilter.evaluation.splits import Fold, Split
from spamfilter.model.network import Floats, Network
from spamfilter.model.verdicts import Doubles
from spamfilter.training.data.dataset import Dataset
from spamfilter.training.data.matrix import Rows
from spamfilter.training.fitting.fit import Epoch, fit, losses
from spamfilter.training.recipe import Recipe

_MOST_FEATURES_AT_ONCE = 80_000_000  # Each fit holds its own copy, and this many take about 1 GB.
_MOST_FOR_J_TRAIN = 5_000
_T = TypeVar("_T")


@dataclass(frozen=True)
class FoldResult:
    network: Network
    history: list[Epoch]
    best_epoch: int
    j_train: float
    held_out: Rows
    logits: Floats


@dataclass(frozen=True)
class Trial:
    """J is the mean cross-entropy, without the penalty and before calibration."""

    recipe: Recipe
    folds: list[FoldResult]
    messages: int
    cv_losses: Doubles

    @property
    def j_train(self) -> float:
        return float(np.mean([fold.j_train for fold in self.folds]))

    @property
    def j_cv(self) -> float:
        return float(self.cv_losses.mean())

    def beats(self, other: "Trial") -> bool:
        """Whether J_cv is lower by more than one standard error. Anything less is a tie."""
        gains = other.cv_losses - self.cv_losses
        noise = gains.std() / np.sqrt(len(gains))
        return bool(gains.mean() > max(noise, 0.03 * other.j_cv))


class _ThisThread(Executor):
    """With one fit at a time, a second thread would only delay Ctrl-C until that fit ends."""

    def submit(self, work: Callable[..., _T], /, *given: Any, **named: Any) -> Future[_T]:
        done: Future[_T] = Future()
        done.set_result(work(*given, **named))
        return done


class Trials:
    """Runs each trial once, however often it is asked for, with its folds side by side.

    Threads serve, since TensorFlow and NumPy release the GIL.
    """

    def __init__(self, dataset: Dataset, split: Split, seed: int, jobs: int = 1) -> None:
        self.dataset, self.split, self.seed = dataset, split, seed
        self.threads = max(1, min(jobs, _MOST_FEATURES_AT_ONCE // dataset.matrix.counts.nnz))
        self._pool = ThreadPoolExecutor(self.threads) if self.threads > 1 else _ThisThread()
        self._begun: dict[tuple[Recipe, float], list[Future[FoldResult]]] = {}

    def begin(self, recipe: Recipe, share: float = 1.0) -> list[Future[FoldResult]]:
        """Start a trial that `run` will probably be asked for."""
        if (recipe, share) not in self._begun:
            folds = [Fold(self._sample(rows, share), cv) for rows, cv in self.split.choosing_folds]
            self._begun[recipe, share] = [
                self._pool.submit(self.fit_fold, recipe, f) for f in folds
            ]
        return self._begun[recipe, share]

    def run(self, recipe: Recipe, share: float = 1.0) -> Trial:
        """Train on `share` of the training part."""
        results = [fold.result() for fold in self.begin(recipe, share)]
        cv_losses = [losses(r.logits, self.dataset.labels[r.held_out]) for r in results]
        messages = len(self._sample(self.split.folds[0].train, share))
        return Trial(recipe, results, messages, np.concatenate(cv_losses))

    def run_all(self, recipes: list[Recipe]) -> list[Trial]:
        for recipe in recipes:
            self.begin(recipe)
        return list(map(self.run, recipes))

    def all_folds(self, trial: Trial) -> list[FoldResult]:
        remaining = self.split.folds[len(trial.folds) :]
        return [*trial.folds, *self._pool.map(partial(self.fit_fold, trial.recipe), remaining)]

    def refit(self, recipe: Recipe, epochs: int) -> Network:
        """On all the mail. In the pool, whose threads hold the memory that the folds freed."""
        matrix, labels = self.dataset.matrix, self.dataset.row_labels
        rows = np.arange(len(labels))
        fitting = self._pool.submit(fit, matrix, labels, recipe, rows, self.seed, epochs=epochs)
        return fitting.result().network

    def fit_fold(self, recipe: Recipe, fold: Fold) -> FoldResult:
        matrix, labels = self.dataset.matrix, self.dataset.row_labels
        rows = np.concatenate([fold.train, self.dataset.strangers])
        network, history, best_epoch, on_cv = fit(
            matrix, labels, recipe, rows, self.seed, fold.held_out
        )
        some = fold.train[:: math.ceil(len(fold.train) / _MOST_FOR_J_TRAIN)]
        j_train = float(losses(matrix.logits(network, some, recipe.counts), labels[some]).mean())
        return FoldResult(network, history, best_epoch, j_train, fold.held_out, on_cv)

    def _sample(self, rows: Rows, share: float) -> Rows:
        """A stratified sample, which holds every smaller one."""
        if share == 1:
            return rows
        shuffled = np.random.default_rng(self.seed).permutation(rows)
        labels = self.dataset.labels[shuffled]
        classes = [shuffled[labels == label] for label in np.unique(labels)]
        return np.concatenate([rows[: max(2, round(share * len(rows)))] for rows in classes])
