"""The effect of corrections on scores: certain for a taught message, gradual for similar ones."""

import numpy as np

from spamfilter.array_file import Arrays
from spamfilter.features.featurizer import Vectors
from spamfilter.mail.identity import fingerprint
from spamfilter.model.model import Model
from spamfilter.model.verdicts import Doubles, Thresholds
from spamfilter.profile.adjustment import Adjustment
from spamfilter.profile.lessons import Label
from spamfilter.profile.record import Record

_TAUGHT_MARGIN = 3.0


class Corrections:
    def __init__(
        self,
        labels: dict[bytes, Label],
        adjustment: Adjustment,
        thresholds: Thresholds,
    ) -> None:
        self._labels, self._adjustment = labels, adjustment
        self._least_for_spam = max(thresholds.spam_from, 0) + _TAUGHT_MARGIN
        self._most_for_ham = min(thresholds.ham_below, 0) - _TAUGHT_MARGIN

    @classmethod
    def of(cls, model: Model, derived: Arrays | None) -> "Corrections | None":
        if derived is None or not len(derived["ids"]):
            return None
        labels: dict[bytes, Label] = {
            key.tobytes(): "spam" if is_spam else "ham"
            for key, is_spam in zip(derived["fingerprints"], derived["is_spam"], strict=True)
        }
        return cls(labels, Adjustment(model, derived["state"].tobytes()), model.thresholds)

    def apply(
        self, raws: list[bytes], vectors: Vectors, scores: Doubles
    ) -> tuple[Doubles, list[Label | None]]:
        """Return the corrected scores, and the label of each message that was itself taught."""
        scores = self._adjustment.apply(vectors, scores)
        taught = [self._labels.get(fingerprint(raw)) for raw in raws]
        for row, label in enumerate(taught):
            if label == "spam":
                scores[row] = max(scores[row], self._least_for_spam)
            elif label == "ham":
                scores[row] = min(scores[row], self._most_for_ham)
        return scores, taught


def made_for(model: Model) -> str:
    return Adjustment.made_for(model)


def derive(model: Model, scope: str, record: Record, earlier: Arrays | None) -> Arrays:
    """Replay the lessons in order, from where `earlier` stopped if none of those is gone."""
    rows = sorted(record.labels(scope))
    ids = np.array([number for number, _, _ in rows], np.int64)
    fingerprints = np.frombuffer(b"".join([key for _, key, _ in rows]), np.uint8).reshape(-1, 16)
    done = len(earlier["ids"]) if earlier else 0
    if earlier and np.array_equal(earlier["ids"], ids[:done]):
        adjustment = Adjustment(model, earlier["state"].tobytes())
    else:
        adjustment, done = Adjustment(model), 0
    adjustment.teach((lesson.raw, lesson.label) for lesson in record.lessons(ids[done:].tolist()))
    return {
        "ids": ids,
        "fingerprints": fingerprints,
        "is_spam": np.array([label == "spam" for _, _, label in rows], np.bool_),
        "state": np.frombuffer(adjustment.state, np.uint8),
    }
