"""A sparse linear correction to a model's score, learned one message at a time.

It is online logistic regression on top of the model's log-odds. As in training, a feature
counts for more the rarer and the more one-sided it is, here among the taught messages.

Many people teach only spam. Every taught message then shares the marks of their own mailbox,
and nothing says that those are innocent: replaying such a user, a plain update called a
quarter of the ham spam. So while one class is scarce, features that the taught messages share
count for little, headers for less, and a faint likeness to spam for nothing.
"""

import math
from collections.abc import Iterable
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from spamfilter.features.featurizer import BATCH_SIZE, Vectors
from spamfilter.features.groups import GROUPS, group_numbers
from spamfilter.model.model import Model
from spamfilter.model.network import Floats
from spamfilter.model.verdicts import Doubles, Thresholds, spam_scores

_VERSION = 1
"""Raise it with any change to the arithmetic or to features, so that stored states are remade."""

_SLOTS = (1 << 19) - 1
_TOTALS = _SLOTS  # One more place in each row of counts holds the number of messages.
_MOST_COUNTED = np.iinfo(np.uint16).max
_RATE = 3000.0
_BACKGROUND_MESSAGES = 100
_GROUP_WEIGHTS = np.array([group.weight for group in GROUPS], np.float32)
_IS_HEADER = np.array([group.origin in ("header", "delivery") for group in GROUPS])


class Adjustment:
    def __init__(self, model: Model, state: bytes | None = None) -> None:
        self._model = model
        self._state = (
            np.zeros(8 << 19, np.uint8) if state is None else np.frombuffer(state, np.uint8)
        )
        self._background = np.zeros(_SLOTS, np.float32)
        self._background[model.common.buckets % _SLOTS] = _BACKGROUND_MESSAGES * model.common.shares

    @staticmethod
    def made_for(model: Model) -> str:
        return f"{_VERSION}:{model.checksum}"

    @property
    def state(self) -> memoryview:
        return self._state.data

    @property
    def _weights(self) -> Floats:
        return self._state[: 4 << 19].view("<f4")

    @property
    def _counts(self) -> NDArray[np.uint16]:
        """How many taught messages have each feature: a row for ham, and one for spam."""
        return self._state[4 << 19 :].view("<u2").reshape(2, -1)

    def apply(self, vectors: Vectors, scores: Doubles) -> Doubles:
        slots, values = self._values(vectors.buckets)
        starts = vectors.offsets[:-1]
        lengths = np.sqrt(np.add.reduceat(values * values, starts)) + 1e-6
        pulls = np.add.reduceat(values * self._weights.take(slots), starts) / lengths
        scores = scores + pulls - np.clip(pulls, 0, self._faint_likeness())
        if not self._model.is_starter:
            return np.asarray(scores)
        # The starter's spam threshold is low because it is timid alone. Taught, it is not.
        scarcer = int(self._counts[:, _TOTALS].min())
        timidity = min(1, self._model.thresholds.spam_from / Thresholds().spam_from)
        return np.where(scores > 0, scores * (50 + scarcer * timidity) / (50 + scarcer), scores)

    def teach(self, lessons: Iterable[tuple[bytes, str]]) -> None:
        self._state = self._state.copy()
        model, lessons = self._model, iter(lessons)
        while batch := list(islice(lessons, BATCH_SIZE)):
            messages, _, vectors = model.featurizer.read([raw for raw, _ in batch])
            scores = spam_scores(model.log_probabilities(vectors), model.is_spam).tolist()
            rows = np.split(vectors.buckets, vectors.offsets[1:-1])
            for (_, label), message, buckets, score in zip(
                batch, messages, rows, scores, strict=True
            ):
                if not message.error:
                    self._teach_one(buckets, score, label == "spam")

    def _teach_one(self, buckets: NDArray[np.uint32], score: float, is_spam: bool) -> None:
        slots, values = self._values(buckets)
        values /= np.sqrt((values * values).sum()) + 1e-6
        pull = float((values * self._weights.take(slots)).sum())
        counts = self._counts
        if counts[:, _TOTALS].max() == _MOST_COUNTED:
            counts >>= 1
        counts[int(is_spam), np.append(slots, _TOTALS)] += 1
        sign, faint = 1 if is_spam else -1, self._faint_likeness()
        # An implicit step: the one that equals the rate times the error left after taking it.
        low, high = 0.0, 60.0
        for _ in range(20):
            step = (low + high) / 2
            after = pull + sign * step
            margin = sign * (score + after - min(max(after, 0), faint))
            low, high = (
                (step, high) if step * (1 + math.exp(min(margin, 50))) < _RATE else (low, step)
            )
        self._weights[slots] += np.float32(sign * low) * values

    def _values(self, buckets: NDArray[np.uint32]) -> tuple[NDArray[np.intp], Floats]:
        slots = (buckets % _SLOTS).astype(np.intp)
        in_ham, in_spam = self._counts.take(slots, axis=1).astype(np.float32)
        ham, spam = self._counts[:, _TOTALS].tolist()
        taught, scarcer = ham + spam, min(ham, spam)
        trust = scarcer / (scarcer + 2)
        prior = 0.5 / (taught + 2)
        ratios = np.log((in_spam / (spam + 1) + prior) / (in_ham / (ham + 1) + prior))
        seen = in_ham + in_spam + 1
        rarity = np.log((taught + _BACKGROUND_MESSAGES + 2) / (seen + self._background.take(slots)))
        unshared = np.log((taught + 10) / np.maximum(seen - 1, 1)) / math.log(taught + 10)
        rarity *= trust + (1 - trust) * unshared**2
        emphasis = _GROUP_WEIGHTS * np.where(_IS_HEADER, (scarcer + 0.1) / (scarcer + 1), 1)
        values: Floats = (trust * np.abs(ratios) + 0.5) * rarity
        values *= emphasis.astype(np.float32).take(group_numbers(buckets))
        return slots, values

    def _faint_likeness(self) -> float:
        """How much pull toward spam to ignore. It builds up with the spam that ham has not met."""
        ham, spam = self._counts[:, _TOTALS].tolist()
        return float(3.5 / (ham + 3) * math.log1p(spam))
