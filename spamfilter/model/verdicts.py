"""From a network's logits to calibrated probabilities, and from those to a verdict."""

import math
from enum import StrEnum
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Doubles = NDArray[np.float64]


class Verdict(StrEnum):
    HAM = "ham"
    UNSURE = "unsure"
    SPAM = "spam"


class Thresholds(NamedTuple):
    """Scores, in log-odds.

    The defaults, probabilities of 0.2 and 0.98, give the least expected cost when a false
    positive costs 10, a missed spam 1 and an unsure 0.2.
    """

    ham_below: float = math.log(0.2 / 0.8)
    spam_from: float = math.log(0.98 / 0.02)

    def verdict(self, score: float) -> Verdict:
        if score >= self.spam_from:
            return Verdict.SPAM
        return Verdict.HAM if score < self.ham_below else Verdict.UNSURE


class Calibration(NamedTuple):
    slope: float = 1.0
    offset: float = 0.0

    def log_probabilities(self, logits: NDArray[np.floating]) -> Doubles:
        """One column per class. A single logit is the second class's against the first."""
        scaled = self.slope * logits.astype(np.float64) + self.offset
        if scaled.shape[1] == 1:
            scaled = np.hstack([np.zeros_like(scaled), scaled])
        return np.asarray(scaled - np.logaddexp.reduce(scaled, axis=1, keepdims=True))


def spam_scores(log_probabilities: Doubles, is_spam: NDArray[np.bool_]) -> Doubles:
    """The log-odds of the classes that count as spam, against all the others."""
    spam = np.logaddexp.reduce(log_probabilities[:, is_spam], axis=1)
    return np.asarray(spam - np.logaddexp.reduce(log_probabilities[:, ~is_spam], axis=1))


def with_scores(log_probabilities: Doubles, is_spam: NDArray[np.bool_], scores: Doubles) -> Doubles:
    """Move probability between spam and the rest, so that the log-odds of spam are `scores`."""
    shifts = scores - spam_scores(log_probabilities, is_spam)
    moved = log_probabilities + shifts[:, None] * is_spam
    return np.asarray(moved - np.logaddexp.reduce(moved, axis=1, keepdims=True))


def log_odds(probability: float) -> float:
    return math.log(probability / (1 - probability))


def probability(score: float) -> float:
    return 1 / (1 + math.exp(-max(score, -700)))
