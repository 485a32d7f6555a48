"""What `train` and `diagnose` share: split the mail, run the loop, score every message unseen."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from spamfilter.evaluation.calibration import (
    calibrate,
    thresholds_for_budget,
)
from spamfilter.evaluation.metrics import Performance, class_errors, spam_errors
from spamfilter.evaluation.splits import Split
from spamfilter.features.featurizer import Featurizer
from spamfilter.model.model import Common, Model
from spamfilter.model.network import Floats, Network
from spamfilter.model.verdicts import Calibration, Doubles, Thresholds, spam_scores
from spamfilter.training.data.checks import DataWarning, check_artefacts, check_budget, check_labels
from spamfilter.training.data.dataset import Dataset
from spamfilter.training.data.matrix import Rows
from spamfilter.training.data.splitting import split_dataset
from spamfilter.training.options import TrainingOptions
from spamfilter.training.selection.loop import Round, develop
from spamfilter.training.selection.trials import FoldResult, Trial, Trials

Progress = Callable[[str | Round], None]

_MISLABELLED_BELOW = 0.03


@dataclass(frozen=True)
class Parts:
    train: int
    cv: int
    test: int
    folds: int
    """More than one where small data made the loop use k-fold cross-validation."""


@dataclass(frozen=True)
class Suspect:
    """A message that a model which never saw it thinks is labelled wrongly."""

    source: str
    subject: str
    label: str
    likeliest: str
    probability_of_label: float


@dataclass(frozen=True)
class Study:
    dataset: Dataset
    options: TrainingOptions
    trials: Trials
    rounds: list[Round]
    best: Trial
    folds: list[FoldResult]
    logits: Floats
    """Of each message, from a model that did not train on it."""
    warnings: list[DataWarning]

    @property
    def split(self) -> Split:
        return self.trials.split

    @property
    def seen(self) -> Rows:
        return self.split.seen

    @cached_property
    def is_spam_class(self) -> NDArray[np.bool_]:
        return np.isin(self.dataset.classes, self.dataset.spam_classes)

    @cached_property
    def decision(self) -> tuple[Calibration, Thresholds]:
        """Made without the test part."""
        return self.decide(self.seen)

    @property
    def parts(self) -> Parts:
        train, cv = self.split.folds[0]
        return Parts(len(train), len(cv), len(self.split.test), len(self.split.choosing_folds))

    def class_counts(self) -> dict[str, int]:
        counts = np.bincount(self.dataset.labels).tolist()
        return dict(zip(self.dataset.classes, counts, strict=True))

    def describe_best(self) -> str:
        return self.best.recipe.describe(self.logits.shape[1])

    def decide(self, rows: Rows) -> tuple[Calibration, Thresholds]:
        """Fit the calibration and the thresholds to these rows' out-of-fold logits."""
        calibration = calibrate(self.logits[rows], self.dataset.labels[rows])
        if self.options.max_false_positives is None:
            return calibration, Thresholds()
        ham = calibration.log_probabilities(self.logits[rows[~self.is_spam(rows)]])
        scores = spam_scores(ham, self.is_spam_class)
        return calibration, thresholds_for_budget(scores, self.options.max_false_positives)

    def is_spam(self, rows: Rows) -> NDArray[np.bool_]:
        return self.is_spam_class[self.dataset.labels[rows]]

    def log_probabilities(self, rows: Rows) -> Doubles:
        return self.decision[0].log_probabilities(self.logits[rows])

    def scores(self, rows: Rows) -> Doubles:
        return spam_scores(self.log_probabilities(rows), self.is_spam_class)

    def performance(self, rows: Rows) -> Performance:
        dataset, spam = self.dataset, None
        if dataset.spam_classes:
            spam = spam_errors(self.is_spam(rows), self.scores(rows), self.decision[1])
        predicted = self.log_probabilities(rows).argmax(axis=1)
        return Performance(
            len(rows), spam, class_errors(dataset.classes, dataset.labels[rows], predicted)
        )

    def mislabelled(self) -> list[Suspect]:
        dataset = self.dataset
        rows = np.arange(len(dataset.labels))
        probabilities = np.exp(self.log_probabilities(rows))
        of_label = probabilities[rows, dataset.labels]
        is_suspect = (of_label < _MISLABELLED_BELOW) & (probabilities.max(axis=1) > 0.9)
        suspects = []
        for row in sorted(np.flatnonzero(is_suspect).tolist(), key=of_label.__getitem__):
            source, subject, label, *_ = dataset.examples[row]
            likeliest = dataset.classes[probabilities[row].argmax()]
            suspects.append(Suspect(source, subject, label, likeliest, float(of_label[row])))
        return suspects

    def model(
        self, network: Network, decision: tuple[Calibration, Thresholds], card: dict[str, Any]
    ) -> Model:
        dataset = self.dataset
        settings = self.options.feature_settings(self.best.recipe.counts)
        featurizer = Featurizer(settings, dataset.featurizer.stems)
        classes = dataset.classes, dataset.spam_classes
        return Model(featurizer, network, self._common, *classes, *decision, card)

    @cached_property
    def _common(self) -> Common:
        return self.dataset.matrix.common(np.arange(len(self.dataset.labels)))


def run_study(dataset: Dataset, options: TrainingOptions, progress: Progress) -> Study:
    warnings = check_labels(dataset)
    split = split_dataset(dataset, options, warnings)
    artefacts, ignored = check_artefacts(dataset, split.seen)
    warnings += artefacts + check_budget(dataset, options.max_false_positives)
    trials = Trials(dataset, split, options.seed)
    best, rounds = develop(trials, options.first_recipe(ignored), options, progress)
    progress("Scoring every message with a model that did not see it.")
    folds = trials.all_folds(best)
    on_test = dataset.matrix.logits(folds[0].network, split.test, best.recipe.counts)
    logits = np.empty((len(dataset.labels), on_test.shape[1]), np.float32)
    logits[split.test] = on_test
    for fold in folds:
        logits[fold.held_out] = fold.logits
    return Study(dataset, options, trials, rounds, best, folds, logits, warnings)
