"""What `train` and `diagnose` share: split the mail, run the loop, score every message unseen."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from spamfilter.evaluation.blending import Opinions, damped, fit_blend
from spamfilter.evaluation.calibration import (
    calibrate,
    thresholds_for_budget,
)
from spamfilter.evaluation.metrics import Performance, class_errors, spam_errors
from spamfilter.evaluation.splits import Fold, Split
from spamfilter.features.featurizer import Featurizer
from spamfilter.model.blend import Blend
from spamfilter.model.model import Model
from spamfilter.model.network import Floats, Network
from spamfilter.model.verdicts import Calibration, Doubles, Thresholds, spam_scores, with_scores
from spamfilter.training.data.checks import DataWarning, check_artefacts, check_budget, check_labels
from spamfilter.training.data.dataset import Dataset, is_mailbox
from spamfilter.training.data.matrix import Rows
from spamfilter.training.data.senders import known_out_of_fold
from spamfilter.training.data.splitting import split_dataset
from spamfilter.training.options import TrainingOptions
from spamfilter.training.results import Parts, Suspect
from spamfilter.training.selection.loop import Round, develop
from spamfilter.training.selection.trials import FoldResult, Trial, Trials

Progress = Callable[[str | Round], None]

_SURE_OF_ANOTHER_CLASS = 0.75, 0.97


class Decision(NamedTuple):
    """What turns a network's logits into a verdict."""

    calibration: Calibration
    blend: Blend
    thresholds: Thresholds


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
        """The rows that choices, advice and the list of suspects may draw on."""
        return self.split.validated

    @property
    def scored(self) -> Rows:
        return np.concatenate([self.seen, self.split.test])

    @cached_property
    def is_spam_class(self) -> NDArray[np.bool_]:
        return np.isin(self.dataset.classes, self.dataset.spam_classes)

    @cached_property
    def decision(self) -> Decision:
        """Made without the test part."""
        return self.decide(self.seen)

    @property
    def parts(self) -> Parts:
        train, cv = self.split.folds[0]
        return Parts(len(train), len(cv), len(self.split.test), len(self.split.choosing_folds))

    def describe_best(self) -> str:
        return self.best.recipe.describe(self.logits.shape[1])

    def decide(self, rows: Rows) -> Decision:
        """Fit the calibration, the blend and the thresholds to these rows' out-of-fold scores."""
        dataset, budget = self.dataset, self.options.max_false_positives
        decision = Decision(Calibration(), Blend(), Thresholds())
        if not dataset.starter or len(dataset.classes) > 2:  # Else the blend calibrates.
            calibration = calibrate(self.logits[rows], dataset.labels[rows])
            decision = decision._replace(calibration=calibration)
        if dataset.starter:
            opinions = self.opinions(rows, decision)
            blend = fit_blend(opinions, dataset.is_spam[rows], dataset.spam_odds)
            if len(dataset.strangers):  # It is a mailbox.
                blend = damped(blend, opinions.select(np.flatnonzero(dataset.is_spam[rows])))
            decision = decision._replace(blend=blend)
        if budget is None:
            return decision
        ham_scores = self.scores(rows[~self.is_spam(rows)], decision)
        return decision._replace(thresholds=thresholds_for_budget(ham_scores, budget))

    def is_spam(self, rows: Rows) -> NDArray[np.bool_]:
        return self.dataset.is_spam[rows]

    def opinions(self, rows: Rows, decision: Decision) -> Opinions:
        own = decision.calibration.log_probabilities(self.logits[rows])
        by_starter = np.nan_to_num(self.dataset.starter_scores[rows])
        return Opinions(spam_scores(own, self.is_spam_class), by_starter, self._is_known[rows])

    def scores(self, rows: Rows, decision: Decision | None = None) -> Doubles:
        decision = decision or self.decision
        return self.opinions(rows, decision).blended(decision.blend)

    def log_probabilities(self, rows: Rows) -> Doubles:
        own = self.decision.calibration.log_probabilities(self.logits[rows])
        return (
            with_scores(own, self.is_spam_class, self.scores(rows)) if self.dataset.starter else own
        )

    def performance(self, rows: Rows) -> Performance:
        dataset, spam = self.dataset, None
        if dataset.spam_classes:
            spam = spam_errors(self.is_spam(rows), self.scores(rows), self.decision.thresholds)
        predicted = self.log_probabilities(rows).argmax(axis=1)
        return Performance(
            len(rows), spam, class_errors(dataset.classes, dataset.labels[rows], predicted)
        )

    def mislabelled(self) -> list[Suspect]:
        dataset = self.dataset
        rows = self.seen
        probabilities = np.exp(self.log_probabilities(rows))
        of_label = probabilities[np.arange(len(rows)), dataset.labels[rows]]
        # Many wrong labels leave a model sure of nothing, just when the list is needed most. So
        # it is enough to look as much like another class as that class's usual member does.
        labels, likeliest = dataset.labels[rows], probabilities.argmax(axis=1)
        usual = {label: np.median(of_label[labels == label]) for label in np.unique(labels)}
        needed = np.clip([usual.get(label, 1) for label in likeliest], *_SURE_OF_ANOTHER_CLASS)
        is_suspect = (likeliest != labels) & (probabilities.max(axis=1) >= needed)
        suspects = []
        for row in sorted(np.flatnonzero(is_suspect).tolist(), key=of_label.__getitem__):
            example = dataset.examples[rows[row]]
            suspects.append(
                Suspect(
                    example.source,
                    example.subject,
                    example.label,
                    dataset.classes[likeliest[row]],
                    float(of_label[row]),
                    example.lesson_id,
                )
            )
        return suspects

    def model(self, network: Network, decision: Decision) -> Model:
        """The network with its decision, and none of what the saved model stands on."""
        dataset = self.dataset
        settings = self.options.feature_settings(self.best.recipe.counts)
        featurizer = Featurizer(settings, dataset.featurizer.stems)
        calibration, blend, thresholds = decision
        classes = dataset.classes, dataset.spam_classes
        return Model(featurizer, network, *classes, calibration, thresholds, {}, blend=blend)

    @cached_property
    def _is_known(self) -> NDArray[np.bool_]:
        return known_out_of_fold(
            self.dataset, [*self.split.folds, Fold(self.split.seen, self.split.test)]
        )


def run_study(
    dataset: Dataset, options: TrainingOptions, progress: Progress, jobs: int = 1
) -> Study:
    warnings = check_labels(dataset)
    split = split_dataset(dataset, options, warnings)
    artefacts, ignored = check_artefacts(dataset, split.seen)
    warnings += artefacts + check_budget(dataset, options.max_false_positives)
    trials = Trials(dataset, split, options.seed, jobs)
    first = options.first_recipe(ignored, is_mailbox(dataset.examples, dataset.classes))
    best, rounds = develop(trials, first, options, progress)
    progress("Scoring every message with a model that did not see it.")
    folds = trials.all_folds(best)
    on_test = dataset.matrix.logits(folds[0].network, split.test, best.recipe.counts)
    logits = np.zeros((len(dataset.labels), on_test.shape[1]), np.float32)
    logits[split.test] = on_test
    for fold in folds:
        logits[fold.held_out] = fold.logits
    return Study(dataset, options, trials, rounds, best, folds, logits, warnings)
