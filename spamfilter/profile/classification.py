"""What a model and a profile conclude of one message, and what decided it."""

from collections.abc import Set
from typing import Literal, NamedTuple

from spamfilter.mail.message import Message
from spamfilter.model.model import Model
from spamfilter.model.verdicts import Thresholds, Verdict, probability

Decider = Literal[
    "gtube", "taught", "allowed", "blocked", "correspondent", "threshold", "unreadable"
]

IN_WORDS = {
    "gtube": "it holds the GTUBE test string",
    "taught": "as taught",
    "allowed": "the sender is on your allow list",
    "blocked": "the sender is on your block list",
    "correspondent": "you wrote to the sender, or it answers your mail",
}
"""What decides a verdict ahead of the score, in this order."""


class Classification(NamedTuple):
    """What the model estimated, and what we concluded from it.

    A model with no spam class leaves `verdict`, `spam_probability` and `score` as None.
    """

    subject: str
    verdict: Verdict | None
    spam_probability: float | None
    score: float | None
    """The log-odds of spam."""
    label: str | None
    """The likeliest class."""
    probabilities: dict[str, float] | None = None
    """Of each class, unless they are just spam and ham."""
    reason: Decider = "threshold"
    error: str | None = None
    signs: Set[str] = frozenset()
    text_start: str = ""
    """Only where there is no subject."""

    @classmethod
    def unreadable(cls, error: str) -> "Classification":
        return cls("", Verdict.UNSURE, 0.5, 0.0, None, None, "unreadable", error)


def conclude(
    model: Model,
    thresholds: Thresholds,
    message: Message,
    score: float | None,
    decider: Decider,
    chances: list[float],
) -> Classification:
    if message.error and decider == "threshold":
        return Classification.unreadable(message.error)
    classes = model.classes
    label = classes[chances.index(max(chances))]
    by_class = None if classes == ["ham", "spam"] else dict(zip(classes, chances, strict=True))
    subject, start = message.subject, message.text_start
    if score is None:
        return Classification(subject, None, None, None, label, by_class, text_start=start)
    verdict, chance = thresholds.verdict(score), probability(score)
    return Classification(
        subject, verdict, chance, score, label, by_class, decider, None, message.signs, start
    )
