"""Name the signs, words and fields that moved a score."""

import re
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from spamfilter.features.document import Document
from spamfilter.features.featurizer import Batch, Featurizer
from spamfilter.features.groups import GROUPS, from_origins, group_numbers, of_kind
from spamfilter.mail.opening import openings_of
from spamfilter.mail.signs import IN_WORDS
from spamfilter.model.model import Model


class Clue(NamedTuple):
    origin: str
    text: str
    weight: float
    """Log-odds, toward spam. For a model with no spam class, toward the likeliest class."""


class Reason(NamedTuple):
    """A sign of the message, or a rule that it met."""

    name: str
    text: str
    weight: float


class Explanation(NamedTuple):
    words: list[Clue]
    fields: dict[str, float]
    """The sum over every feature of each origin, character n-grams included."""
    reasons: list[Reason]


KNOWN_SENDER = "sender-known", "this address or its domain has sent you wanted mail before"
_WORTH_SAYING = 0.05
_READABLE_ORIGINS = ("subject", "body", "link", "attachment")


def explain(model: Model, batch: Batch, limit: int = 10) -> Explanation:
    """Explain the first message of a batch of one."""
    if model.spam_classes and (openings := openings_of(batch.messages)):
        alone = model.featurizer.batch_of([openings[0]])
        batch = max(batch, alone, key=lambda view: float(model.assess_whole(view)[1][0]))
    (message,), (document,) = batch.messages, batch.documents
    words, fields, by_sign = _explain_network(model, document, limit)
    if starter := model.starter:
        more = _explain_network(starter, document, limit, model.blend.starter)
        words = _merged(words, more[0], limit)
        fields, by_sign = _added(fields, more[1]), _added(by_sign, more[2])
    weights = {
        name: weight * (model.blend.starter if starter else 1)
        for name, weight in (starter or model).sign_weights.items()
        if name in message.signs
    }
    fields, by_sign = _added(fields, {"sign": sum(weights.values())}), _added(by_sign, weights)
    reasons = [
        Reason(name, IN_WORDS[name].format(brand=message.sender.claimed_brand), weight)
        for name, weight in by_sign.items()
        if name in message.signs and abs(weight) >= _WORTH_SAYING
    ]
    if model.blend.known_sender and model.history.knows([message.sender])[0]:
        reasons.append(Reason(*KNOWN_SENDER, model.blend.known_sender))
        fields["history"] = model.blend.known_sender
    return Explanation(
        words,
        dict(sorted(fields.items(), key=lambda field: -abs(field[1]))),
        sorted(reasons, key=lambda reason: -abs(reason.weight)),
    )


def strongest_in(model: Model, document: Document, limit: int) -> list[Clue]:
    """The words that moved the model's own network most."""
    return _explain_network(model, document, limit)[0]


def contributions(
    model: Model, document: Document, share: float = 1.0
) -> tuple[NDArray[np.uint32], NDArray[np.float32]]:
    """What each of the document's buckets adds through the model's own network."""
    assert model.network
    vectors = model.featurizer.transform([document])
    log_probabilities = model.log_probabilities(vectors)[0]
    favoured = model.is_spam if model.spam_classes else log_probabilities == log_probabilities.max()
    # The gradient of the log-odds in the logits: a softmax within each side.
    direction = np.zeros(len(favoured), np.float32)
    for side, sign in ((favoured, 1), (~favoured, -1)):
        within = log_probabilities[side]
        direction[side] = sign * np.exp(within - np.logaddexp.reduce(within))
    scale = share * model.blend.own * model.calibration.slope
    direction = scale * (direction[1:] if len(direction) == 2 else direction)
    return model.network.contributions(vectors, direction)


def _explain_network(
    model: Model, document: Document, limit: int, share: float = 1.0
) -> tuple[list[Clue], dict[str, float], dict[str, float]]:
    """Return the strongest words, the sum for each origin, and the weight of each sign."""
    if model.network is None:
        return [], {}, {}
    buckets, weights = contributions(model, document, share)

    fields: dict[str, float] = {}
    sums = np.bincount(group_numbers(buckets), weights, len(GROUPS)).tolist()
    for group, total in zip(GROUPS, sums, strict=True):
        fields = _added(fields, {group.origin: total})
    signs = np.flatnonzero(from_origins(buckets, "sign"))
    names = model.featurizer.names(document, buckets[signs])
    by_sign = {names[int(buckets[at])]: float(weights[at]) for at in signs}
    return _strongest_clues(model.featurizer, document, buckets, weights, limit), fields, by_sign


def _added(first: dict[str, float], second: dict[str, float]) -> dict[str, float]:
    sums = {name: first.get(name, 0.0) + second.get(name, 0.0) for name in first | second}
    return {name: total for name, total in sums.items() if total}


def _merged(first: list[Clue], second: list[Clue], limit: int) -> list[Clue]:
    sums: dict[tuple[str, str], float] = {}
    for origin, text, weight in first + second:
        sums[origin, text] = sums.get((origin, text), 0.0) + weight
    clues = (Clue(origin, text, weight) for (origin, text), weight in sums.items())
    return sorted(clues, key=lambda clue: -abs(clue.weight))[:limit]


def _strongest_clues(
    featurizer: Featurizer,
    document: Document,
    buckets: NDArray[np.uint32],
    weights: NDArray[np.floating],
    limit: int,
) -> list[Clue]:
    """The heaviest words and pairs. Fragments, punctuation and bits of headers help nobody."""
    is_readable = ~of_kind(buckets, "ngram") & from_origins(buckets, *_READABLE_ORIGINS)
    readable = np.flatnonzero(is_readable & (weights != 0))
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
