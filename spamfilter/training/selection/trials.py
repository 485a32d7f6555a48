"""Try recipes on one split of the mail, and measure J_train and J_cv."""

from dataclasses import dataclass

import numpy as np

from spamfilter.evaluation.splits import Fold, Split
from spamfilter.model.network import Floats, Network
from spamfilter.model.verdicts import Doubles
from spamfilter.training.data.dataset import Dataset
from spamfilter.training.data.matrix import Rows
from spamfilter.training.fitting.fit import Epoch, fit, losses
from spamfilter.training.recipe import Recipe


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


class Trials:
    """Runs each trial once, however often it is asked for."""

    def __init__(self, dataset: Dataset, split: Split, seed: int) -> None:
        self.dataset, self.split, self.seed = dataset, split, seed
        self._done: dict[tuple[Recipe, float], Trial] = {}

    def run(self, recipe: Recipe, share: float = 1.0) -> Trial:
        """Train on `share` of the training part."""
        if (recipe, share) not in self._done:
            folds = [Fold(self._sample(rows, share), cv) for rows, cv in self.split.choosing_folds]
            results = [self.fit_fold(recipe, fold) for fold in folds]
            cv_losses = [losses(r.logits, self.dataset.labels[r.held_out]) for r in results]
            trial = Trial(recipe, results, len(folds[0].train), np.concatenate(cv_losses))
            self._done[recipe, share] = trial
        return self._done[recipe, share]

    def all_folds(self, trial: Trial) -> list[FoldResult]:
        remaining = self.split.folds[len(trial.folds) :]
        return trial.folds + [self.fit_fold(trial.recipe, fold) for fold in remaining]

    def fit_fold(self, recipe: Recipe, fold: Fold) -> FoldResult:
        matrix, labels = self.dataset.matrix, self.dataset.row_labels
        rows = np.concatenate([fold.train, self.dataset.strangers])
        network, history, best_epoch = fit(matrix, labels, recipe, rows, self.seed, fold.held_out)
        on_train, on_cv = (matrix.logits(network, rows, recipe.counts) for rows in fold)
        j_train = float(losses(on_train, labels[fold.train]).mean())
        return FoldResult(network, history, best_epoch, j_train, fold.held_out, on_cv)

    def _sample(self, rows: Rows, share: float) -> Rows:
        """A stratified sample, which holds every smaller one."""
        if share == 1:
            return rows
        shuffled = np.random.default_rng(self.seed).permutation(rows)
        labels = self.dataset.labels[shuffled]
        classes = [shuffled[labels == label] for label in np.unique(labels)]
        return np.concatenate([rows[: max(2, round(share * len(rows)))] for rows in classes])
