"""Fit probabilities and thresholds to the scores of messages that a model did not train on."""

import math

import numpy as np
from numpy.typing import NDArray
from scipy import optimize, stats

from spamfilter.model.verdicts import Calibration, Doubles, Thresholds

CONFIDENCE = 0.95


def calibrate(logits: NDArray[np.floating], labels: NDArray[np.intp]) -> Calibration:
    """Platt scaling for two classes, and temperature scaling for more.

    Half a message of each class is presumed mislabelled, so a small sample with no errors
    does not pass for certainty.
    """
    classes = max(2, logits.shape[1])
    doubt = 0.5 / (np.bincount(labels)[labels] + 1)
    targets = np.repeat(doubt[:, None] / (classes - 1), classes, axis=1)
    targets[np.arange(len(labels)), labels] = 1 - doubt
    centre = float(logits.mean()) if classes == 2 else 0.0
    spread = max(float(logits.std()), 1e-3)

    def calibration(values: Doubles) -> Calibration:
        slope = float(values[0]) / spread
        return Calibration(slope, float(values[1]) - slope * centre if classes == 2 else 0.0)

    def loss(values: Doubles) -> float:
        return float(-(targets * calibration(values).log_probabilities(logits)).sum())

    return calibration(optimize.minimize(loss, [1.0, 0.0], bounds=[(0.01, 50), (-50, 50)]).x)


def ham_needed_to_promise(budget: float) -> int:
    return math.ceil(math.log(1 - CONFIDENCE) / math.log(1 - budget))


def thresholds_for_budget(ham_scores: Doubles, budget: float) -> Thresholds:
    """The lowest spam threshold whose false-positive rate is within budget, with 95% confidence.

    With too little ham to promise that, it lies above all the ham and not below the default.
    """
    default = Thresholds()
    ranked = np.sort(ham_scores)[::-1]
    within = stats.binom.cdf(np.arange(len(ranked)), len(ranked), budget) <= 1 - CONFIDENCE
    allowed = int(within.sum()) - 1
    spam_from = float(ranked[max(allowed, 0)]) + 1e-6
    if allowed < 0:
        spam_from = max(spam_from, default.spam_from)
    return Thresholds(min(default.ham_below, spam_from), spam_from)
