"""Finish a study: read the test part once, then refit on all the mail."""

import time
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from spamfilter.evaluation.diagnosis import Finding, find
from spamfilter.evaluation.metrics import Performance
from spamfilter.model.model import Model
from spamfilter.training.data.checks import DataWarning
from spamfilter.training.fitting.fit import fit, losses
from spamfilter.training.selection.loop import Round
from spamfilter.training.selection.study import Parts, Study, Suspect


@dataclass(frozen=True)
class TrainingResult:
    """J and `test` are those of the chosen model before it was refitted on all the mail."""

    model: str
    """The path of the saved model."""
    chosen: str
    recipe: dict[str, Any]
    classes: dict[str, int]
    parts: Parts
    rounds: list[Round]
    j_train: float
    j_cv: float
    j_test: float
    diagnosis: Finding
    test: Performance
    thresholds: dict[str, float]
    warnings: list[DataWarning]
    mislabelled: list[Suspect]


def finish(study: Study, path: str, card: dict[str, Any]) -> tuple[Model, TrainingResult]:
    dataset, best, test = study.dataset, study.best, study.split.test
    everything = np.arange(len(dataset.labels))
    calibration, thresholds = study.decide(everything)
    result = TrainingResult(
        model=path,
        chosen=study.describe_best(),
        recipe=asdict(best.recipe),
        classes=study.class_counts(),
        parts=study.parts,
        rounds=study.rounds,
        j_train=best.j_train,
        j_cv=best.j_cv,
        j_test=float(losses(study.logits[test], dataset.labels[test]).mean()),
        diagnosis=find(best.j_train, best.j_cv, study.options.baseline_error),
        test=study.performance(test),
        thresholds=thresholds._asdict(),
        warnings=study.warnings,
        mislabelled=study.mislabelled(),
    )
    epochs = round(float(np.median([fold.best_epoch for fold in study.folds])))
    refitted = fit(
        dataset.matrix, dataset.labels, best.recipe, everything, study.options.seed, epochs=epochs
    )
    # Warnings and suspects quote mail, which has no place in a file that may be shared.
    recorded = ("chosen", "recipe", "classes", "j_train", "j_cv", "j_test", "diagnosis", "test")
    facts = {name: value for name, value in asdict(result).items() if name in recorded}
    card = {"trained_at": time.time(), "options": study.options.chosen()} | facts | card
    return study.model(refitted.network, (calibration, thresholds), card), result
