"""The effect of corrections on scores: certain for a taught message, gradual for similar ones."""

from typing import Literal

from spamfilter.features.featurizer import Vectors
from spamfilter.learning.adjustment import Adjustment
from spamfilter.mail.identity import fingerprint
from spamfilter.model.verdicts import Doubles, Thresholds

_TAUGHT_MARGIN = 3.0


class Corrections:
    def __init__(
        self,
        labels: dict[bytes, Literal["spam", "ham"]],
        adjustment: Adjustment,
        thresholds: Thresholds,
    ) -> None:
        self._labels, self._adjustment = labels, adjustment
        self._least_for_spam = max(thresholds.spam_from, 0) + _TAUGHT_MARGIN
        self._most_for_ham = min(thresholds.ham_below, 0) - _TAUGHT_MARGIN

    def apply(
        self, raws: list[bytes], vectors: Vectors, scores: Doubles
    ) -> tuple[Doubles, list[Literal["spam", "ham"] | None]]:
        """Return the corrected scores, and the label of each message that was itself taught."""
        scores = self._adjustment.apply(vectors, scores)
        taught = [self._labels.get(fingerprint(raw)) for raw in raws]
        for row, label in enumerate(taught):
            if label == "spam":
                scores[row] = max(scores[row], self._least_for_spam)
            elif label == "ham":
                scores[row] = min(scores[row], self._most_for_ham)
        return scores, taught
