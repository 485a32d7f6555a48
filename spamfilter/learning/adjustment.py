"""A sparse linear correction to a model's score, learned one message at a time."""

from collections.abc import Iterable

import numpy as np

from spamfilter.features.document import TEXT_LIMIT, to_document
from spamfilter.features.featurizer import Vectors
from spamfilter.mail.message import read_message
from spamfilter.model.model import Model
from spamfilter.model.verdicts import Doubles, spam_scores

_VERSION = 0
_SLOTS = (1 << 19) - 1
_TARGET = 6.0


class Adjustment:
    def __init__(self, model: Model, state: bytes | None = None) -> None:
        self._model = model
        self._weights = np.frombuffer(state or bytes(4 * _SLOTS), np.float32).copy()

    @staticmethod
    def made_for(model: Model) -> str:
        return f"{_VERSION}:{model.checksum}"

    @property
    def state(self) -> bytes:
        return self._weights.tobytes()

    def apply(self, vectors: Vectors, scores: Doubles) -> Doubles:
        sums = np.add.reduceat(self._weights[vectors.buckets % _SLOTS], vectors.offsets[:-1])
        return np.asarray(scores + sums / np.sqrt(np.diff(vectors.offsets)))

    def teach(self, lessons: Iterable[tuple[bytes, str]]) -> None:
        model = self._model
        for raw, label in lessons:
            vectors = model.featurizer.transform([to_document(read_message(raw, TEXT_LIMIT))])
            score = self.apply(
                vectors, spam_scores(model.log_probabilities(vectors), model.is_spam)
            )
            sign = 1 if label == "spam" else -1
            step = sign * max(0, _TARGET - sign * score[0]) / np.sqrt(len(vectors.buckets))
            self._weights[vectors.buckets % _SLOTS] += step
