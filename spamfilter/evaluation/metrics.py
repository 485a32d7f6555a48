"""How often a model is wrong, and how sure we are of that."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import stats
from sklearn.metrics import roc_auc_score, roc_curve

from spamfilter.model.verdicts import Doubles, Thresholds, Verdict

FALSE_POSITIVE_COST = 10.0
MISS_COST = 1.0
UNSURE_COST = 0.2


@dataclass(frozen=True)
class Rate:
    """`count` in `total`, with the 95% Wilson interval of that share."""

    count: int
    total: int
    rate: float | None
    low: float
    high: float

    @classmethod
    def of(cls, happened: NDArray[np.bool_]) -> "Rate":
        count, total = int(happened.sum()), len(happened)
        if not total:
            return cls(0, 0, None, 0.0, 1.0)
        low, high = stats.binomtest(count, total).proportion_ci(method="wilson")
        return cls(count, total, count / total, float(low), float(high))


@dataclass(frozen=True)
class SpamErrors:
    verdicts: dict[str, dict[str, int]]
    """For real ham and for real spam, how many got each verdict."""
    false_positives: Rate
    missed_spam: Rate
    unsure: Rate
    precision: Rate
    recall: Rate
    cost: float
    one_minus_auc: float | None
    missed_at_one_in_1000: float | None
    missed_at_one_in_100: float | None


@dataclass(frozen=True)
class ClassErrors:
    classes: list[str]
    confusion: list[list[int]]
    """Rows are the real classes, columns the likeliest ones."""
    accuracy: Rate
    precision: list[Rate]
    recall: list[Rate]


@dataclass(frozen=True)
class Performance:
    messages: int
    spam: SpamErrors | None
    """None for a model with no spam class."""
    by_class: ClassErrors | None


def spam_errors(is_spam: NDArray[np.bool_], scores: Doubles, thresholds: Thresholds) -> SpamErrors:
    verdicts = np.array([thresholds.verdict(score).value for score in scores.tolist()])
    called_spam = verdicts == Verdict.SPAM.value
    false_positives = Rate.of(called_spam[~is_spam])
    missed = Rate.of(verdicts[is_spam] == Verdict.HAM.value)
    unsure = Rate.of(verdicts == Verdict.UNSURE.value)
    has_both = 0 < is_spam.sum() < len(is_spam)
    return SpamErrors(
        verdicts={
            name: {v.value: int((verdicts[real] == v.value).sum()) for v in Verdict}
            for name, real in (("ham", ~is_spam), ("spam", is_spam))
        },
        false_positives=false_positives,
        missed_spam=missed,
        unsure=unsure,
        precision=Rate.of(is_spam[called_spam]),
        recall=Rate.of(called_spam[is_spam]),
        cost=FALSE_POSITIVE_COST * false_positives.count
        + MISS_COST * missed.count
        + UNSURE_COST * unsure.count,
        one_minus_auc=max(0.0, 1 - float(roc_auc_score(is_spam, scores))) if has_both else None,
        missed_at_one_in_1000=_missed_at(is_spam, scores, 1000) if has_both else None,
        missed_at_one_in_100=_missed_at(is_spam, scores, 100) if has_both else None,
    )


def _missed_at(is_spam: NDArray[np.bool_], scores: Doubles, one_in: int) -> float | None:
    """None with too little ham to tell that rate of false positives from none."""
    ham = np.sort(scores[~is_spam])
    if len(ham) < one_in:
        return None
    return float((scores[is_spam] <= ham[-1 - len(ham) // one_in]).mean())


def class_errors(
    classes: list[str], labels: NDArray[np.intp], predicted: NDArray[np.intp]
) -> ClassErrors:
    right = labels == predicted
    confusion = np.zeros((len(classes), len(classes)), int)
    np.add.at(confusion, (labels, predicted), 1)
    return ClassErrors(
        classes,
        confusion.tolist(),
        Rate.of(right),
        [Rate.of(right[predicted == label]) for label in range(len(classes))],
        [Rate.of(right[labels == label]) for label in range(len(classes))],
    )


def roc_points(is_spam: NDArray[np.bool_], scores: Doubles) -> list[tuple[float, float]]:
    """Pairs of the false-positive rate and the share of spam caught."""
    false_positives, caught, _ = roc_curve(is_spam, scores)
    return list(zip(false_positives.tolist(), caught.tolist(), strict=True))


def reliability(happened: NDArray[np.bool_], stated: Doubles) -> list[tuple[float, Rate]]:
    """For bands of stated probability: its mean, and how often the event really happened."""
    bands = np.digitize(stated, [0.02, 0.2, 0.5, 0.8, 0.98])
    return [
        (float(stated[bands == band].mean()), Rate.of(happened[bands == band]))
        for band in np.unique(bands)
    ]
