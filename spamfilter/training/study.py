"""What `train` and `diagnose` share: split the mail, run the loop, score every message unseen."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from spamfilter.errors import TrainingError
from spamfilter.evaluation.calibration import (
    calibrate,
    ham_needed_to_promise,
    thresholds_for_budget,
)
from spamfilter.evaluation.families import find_families
from spamfilter.evaluation.metrics import Performance, class_errors, spam_errors
from spamfilter.evaluation.splits import Split, split_at_random, split_by_time
from spamfilter.features.featurizer import Featurizer
from spamfilter.model.model import Common, Model
from spamfilter.model.network import Network
from spamfilter.model.verdicts import Calibration, Doubles, Thresholds, spam_scores
from spamfilter.training.checks import DataWarning, check_artefacts, check_labels
from spamfilter.training.dataset import FEWEST_PER_CLASS, Dataset
from spamfilter.training.loop import Round, develop
from spamfilter.training.matrix import Rows
from spamfilter.training.options import TrainingOptions
from spamfilter.training.trials import Trials

Progress = Callable[[str | Round], None]

_MISLABELLED_BELOW = 0.03
_LARGEST_FAMILY = 0.3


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


class Study:
    def __init__(self, dataset: Dataset, options: TrainingOptions, progress: Progress) -> None:
        self.dataset, self.options = dataset, options
        self.warnings = check_labels(dataset)
        self.is_spam_class = np.isin(dataset.classes, dataset.spam_classes)
        self.split = self._split()
        self.seen = np.concatenate(self.split.folds[0])
        """Every row but the test part's."""
        artefacts, ignored = check_artefacts(dataset, self.seen)
        self.warnings += artefacts

        self.trials = Trials(dataset, self.split, options.seed)
        self.rounds: list[Round] = []

        def on_round(finished: Round) -> None:
            self.rounds.append(finished)
            progress(finished)

        self.best = develop(self.trials, options.first_recipe(ignored), options, on_round)
        progress("Scoring every message with a model that did not see it.")
        self.folds = self.trials.all_folds(self.best)
        test = self.split.test
        on_test = dataset.matrix.logits(self.folds[0].network, test, self.best.recipe.counts)
        self.logits = np.empty((len(dataset.labels), on_test.shape[1]), np.float32)
        self.logits[test] = on_test
        for fold in self.folds:
            self.logits[fold.held_out] = fold.logits
        self.calibration, self.thresholds = self.decide(self.seen)
        self._check_budget()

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
        return self.calibration.log_probabilities(self.logits[rows])

    def scores(self, rows: Rows) -> Doubles:
        return spam_scores(self.log_probabilities(rows), self.is_spam_class)

    def performance(self, rows: Rows) -> Performance:
        dataset, spam = self.dataset, None
        if dataset.spam_classes:
            spam = spam_errors(self.is_spam(rows), self.scores(rows), self.thresholds)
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

    def _split(self) -> Split:
        families, labels, options = self._families(), self.dataset.labels, self.options
        if options.split_by == "random":
            return split_at_random(labels, families, options.split, options.seed)
        split = split_by_time(self._times(), families, options.split)
        for name, rows in (("oldest", split.folds[0].train), ("newest", split.test)):
            if len(np.unique(labels[rows])) < 2:
                raise TrainingError(
                    f"The {name} mail is all {self.dataset.classes[labels[rows[0]]]}, so it "
                    "cannot be split by time. Give classes from the same period, or leave out "
                    "--split-by time."
                )
        return split

    def _families(self) -> Rows:
        """Near-duplicates stay together, unless that would leave a class too little to split."""
        labels = self.dataset.labels
        families = find_families([example.document for example in self.dataset.examples])
        for label, name in enumerate(self.dataset.classes):
            rows = np.flatnonzero(labels == label)
            sizes = np.bincount(families[rows])
            is_large = sizes[families[rows]] > max(1, _LARGEST_FAMILY * len(rows))
            loose = rows if np.count_nonzero(sizes) < FEWEST_PER_CLASS else rows[is_large]
            if len(loose):
                families[loose] = families.max() + 1 + np.arange(len(loose))
                text = (
                    f"{len(loose):,} of the {len(rows):,} {name} messages are nearly the same, "
                    "too many to keep on one side of the split, so the test results flatter the "
                    "model. Add more varied mail."
                )
                self.warnings.append(DataWarning("near_duplicates", text))
        return np.unique(families, return_inverse=True)[1]

    def _times(self) -> Doubles:
        times = np.array([example.time for example in self.dataset.examples])
        dated = np.flatnonzero(~np.isnan(times))
        if len(dated) < len(times) / 2:
            text = "Most messages have no date, so their order is taken as their order in time."
            self.warnings.append(DataWarning("no_dates", text))
            return np.arange(len(times), dtype=np.float64)
        return np.asarray(np.interp(np.arange(len(times)), dated, times[dated]))

    def _check_budget(self) -> None:
        budget = self.options.max_false_positives
        ham = int((~self.is_spam_class[self.dataset.labels]).sum())
        if budget and ham < ham_needed_to_promise(budget):
            text = (
                f"There is too little ham to promise {100 * budget:g}% false positives: that takes "
                f"{ham_needed_to_promise(budget):,} messages, and there are {ham:,}. The spam "
                "threshold is set above all of them."
            )
            self.warnings.append(DataWarning("too_little_ham", text))
