"""Name the words and fields that moved a score."""

import re
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from spamfilter.features.document import Document
from spamfilter.features.featurizer import Featurizer
from spamfilter.features.groups import GROUPS, group_numbers, of_kind
from spamfilter.model.model import Model


class Clue(NamedTuple):
    origin: str
    text: str
    weight: float
    """Log-odds, toward spam. For a model with no spam class, toward the likeliest class."""


class Explanation(NamedTuple):
    words: list[Clue]
    fields: dict[str, float]
    """The sum over every feature of each origin, character n-grams included."""


def explain(model: Model, document: Document, limit: int = 10) -> Explanation:
    vectors = model.featurizer.transform([document])
    log_probabilities = model.log_probabilities(vectors)[0]
    favoured = model.is_spam if model.spam_classes else log_probabilities == log_probabilities.max()
    # The gradient of the log-odds in the logits: a softmax within each side.
    direction = np.zeros(len(favoured), np.float32)
    for side, sign in ((favoured, 1), (~favoured, -1)):
        within = log_probabilities[side]
        direction[side] = sign * np.exp(within - np.logaddexp.reduce(within))
    direction = model.calibration.slope * (direction[1:] if len(direction) == 2 else direction)
    buckets, weights = model.network.contributions(vectors, direction)

    fields: dict[str, float] = {}
    sums = np.bincount(group_numbers(buckets), weights, len(GROUPS)).tolist()
    for group, total in zip(GROUPS, sums, strict=True):
        if total:
            fields[group.origin] = fields.get(group.origin, 0.0) + total
    words = strongest_clues(model.featurizer, document, buckets, weights, limit)
    return Explanation(words, dict(sorted(fields.items(), key=lambda field: -abs(field[1]))))


def strongest_clues(
    featurizer: Featurizer,
    document: Document,
    buckets: NDArray[np.uint32],
    weights: NDArray[np.floating],
    limit: int,
) -> list[Clue]:
    """The heaviest words and pairs. Fragments and bare punctuation would tell a reader little."""
    readable = np.flatnonzero(~of_kind(buckets, "ngram") & (weights != 0))
    order = readable[np.argsort(-np.abs(weights[readable]), kind="stable")][: 6 * limit]
    names = featurizer.names(document, buckets[order])
    clues: list[Clue] = []
    told: set[tuple[str, str]] = set()
    for at, group in zip(order, group_numbers(buckets[order]), strict=True):
        clue = Clue(GROUPS[group].origin, names.get(int(buckets[at]), ""), float(weights[at]))
        words = {(clue.origin, word) for word in re.findall(r"\w+", clue.text)}
        if words and told.isdisjoint(words):  # A word and its pairs are one fact.
            clues.append(clue)
            told |= words
    return clues[:limit]
