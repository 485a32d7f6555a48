"""`SpamFilter`: a model with one user's profile on top. The only way from bytes to a verdict."""

import os
from collections.abc import Iterable, Iterator, Set
from copy import copy
from pathlib import Path
from typing import TYPE_CHECKING, Literal, NamedTuple

import numpy as np

from spamfilter import home
from spamfilter.errors import ModelError
from spamfilter.features.featurizer import in_batches
from spamfilter.mail.context import NO_CONTEXT, Context
from spamfilter.mail.message import Message
from spamfilter.model.explanation import Explanation, Reason, explain
from spamfilter.model.file import load_model
from spamfilter.model.model import Model
from spamfilter.model.verdicts import Verdict, probability, with_scores
from spamfilter.profile.lessons import Label, Outcome
from spamfilter.profile.profile import Profile

if TYPE_CHECKING:
    from spamfilter.sources import StoredMessage


Decider = Literal["taught", "allowed", "blocked", "correspondent", "threshold", "unreadable"]

IN_WORDS = {
    "taught": "as taught",
    "allowed": "the sender is on your allow list",
    "blocked": "the sender is on your block list",
    "correspondent": "you wrote to the sender, or it answers your mail",
}
"""What decides a verdict ahead of the score, in this order."""

_DECIDED_MARGIN = 3.0  # Past the threshold, so that clients with stricter ones agree.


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


class SpamFilter:
    """Threads may share one to classify. Make one with `load`."""

    def __init__(self, model: Model, profile: Profile | None = None) -> None:
        """Without a profile, the model alone."""
        self.model, self.profile = model, profile
        self.path: Path | None = None
        self._model_stamp: object = None
        self._read_profile()

    @classmethod
    def load(
        cls,
        path: str | os.PathLike[str] | None = None,
        folder: str | os.PathLike[str] | None = None,
    ) -> "SpamFilter":
        """Open a model file or, by default, the user's own model or else the starter.

        `folder` holds the user's profile, and defaults to SPAMFILTER_HOME.
        """
        named = None if path is None else Path(path)
        profile = Profile(home.folder() if folder is None else Path(folder), named)
        in_use = profile.model_in_use()
        stamp = _stamp(in_use)
        self = cls(load_model(in_use), profile)
        self.path, self._model_stamp = in_use, stamp
        return self

    def refreshed(self) -> "SpamFilter":
        """This filter or, if its model or profile has changed on disk, a new one."""
        if not (profile := self.profile):
            return self
        if self._model_stamp != _stamp(profile.model_in_use()):
            return SpamFilter.load(profile.named_model, profile.folder)
        if self._record_stamp == _stamp(profile.record_path):
            return self
        newer = copy(self)
        newer._read_profile()
        return newer

    def classify(self, raw: bytes | str, context: Context = NO_CONTEXT) -> Classification:
        """Judge one message: RFC 822 bytes, or plain text."""
        return self._classify_batch([_as_bytes(raw)], context)[0]

    def classify_many(
        self, messages: Iterable[bytes | str], context: Context = NO_CONTEXT
    ) -> Iterator[Classification]:
        """Judge messages lazily and in order. Each gets the result that it would get alone."""
        for batch in in_batches(map(_as_bytes, messages)):
            yield from self._classify_batch(batch, context)

    def classify_stored(
        self, messages: list["StoredMessage"], context: Context = NO_CONTEXT
    ) -> list[Classification]:
        """Judge what a source gave, including the messages that it could not read."""
        results = self.classify_many([message.raw for message in messages], context)
        return [
            Classification.unreadable(message.error) if message.error else result
            for message, result in zip(messages, results, strict=True)
        ]

    def explain(
        self, raw: bytes | str, limit: int = 10, context: Context = NO_CONTEXT
    ) -> Explanation:
        """The signs, words and fields that moved the score most."""
        batch = self.model.read([_as_bytes(raw)], context, every_feature=True)
        explanation = explain(self.model, batch, limit)
        if self._corrections:
            pull = float(self._corrections.adjustments(batch)[0])
            explanation.fields["corrections"] = pull
            if abs(pull) >= 0.5:
                text = f"it is like mail that you taught as {'spam' if pull > 0 else 'ham'}"
                explanation.reasons.insert(0, Reason("like-a-lesson", text, pull))
        return explanation

    def learn(
        self, messages: Iterable[bytes | str], label: Label, context: Context = NO_CONTEXT
    ) -> list[Outcome]:
        """Teach messages as spam or ham. When this returns, the lesson is safely on disk."""
        if label not in ("spam", "ham"):
            raise ValueError(f"label must be 'spam' or 'ham', not {label!r}")
        return self._teach(messages, label, context.user)

    def forget(self, messages: Iterable[bytes | str]) -> list[Outcome]:
        """Leave the filter as if these messages had never been taught."""
        return self._teach(messages, None, None)

    def learn_sent(self, messages: Iterable[bytes | str]) -> None:
        """Take mail from the people whom these were sent to, and replies to them, for ham."""
        from spamfilter.mail.sent import read_sent

        self._own_profile().set_sent([read_sent(_as_bytes(raw)) for raw in messages])
        self._read_profile()

    def allow(self, *patterns: str) -> None:
        """Call mail from these addresses or domains ham, unless it is shown to be forged."""
        self._set_listed(patterns, "ham")

    def block(self, *patterns: str) -> None:
        self._set_listed(patterns, "spam")

    def unlist(self, *patterns: str) -> None:
        """Undo `allow` or `block`."""
        self._set_listed(patterns, None)

    def _set_listed(self, patterns: Iterable[str], label: Label | None) -> None:
        self._own_profile().set_listed(patterns, label)
        self._read_profile()

    def _teach(
        self, messages: Iterable[bytes | str], label: Label | None, teacher: str | None
    ) -> list[Outcome]:
        outcomes = self._own_profile().teach(self.model, map(_as_bytes, messages), label, teacher)
        self._read_profile()
        return outcomes

    def _own_profile(self) -> Profile:
        if self.profile is None:
            raise ModelError("Only a filter opened with SpamFilter.load can keep corrections.")
        self.model.check_has_spam_class()
        return self.profile

    def _read_profile(self) -> None:
        profile = self.profile
        self._record_stamp = _stamp(profile.record_path) if profile else None
        self._corrections = profile.corrections(self.model) if profile else None
        rules = profile.rules() if profile else None
        self._rules = rules if rules and rules.decide_any else None
        chosen = rules.thresholds.get(profile.scope) if profile and rules else None
        self.thresholds = chosen or self.model.thresholds

    def _classify_batch(self, raws: list[bytes], context: Context) -> list[Classification]:
        model, corrections = self.model, self._corrections
        batch = model.read(raws, context, every_feature=corrections is not None)
        log_probabilities, scores = model.assess(batch)
        deciders: list[Decider] = ["unreadable" if m.error else "threshold" for m in batch.messages]
        if scores is not None and (corrections or self._rules):
            if corrections:
                scores += corrections.adjustments(batch)
            for row, (raw, message) in enumerate(zip(raws, batch.messages, strict=True)):
                if decision := self._decide(raw, message):
                    deciders[row], scores[row] = decision[0], self._forced(scores[row], decision[1])
            log_probabilities = with_scores(log_probabilities, model.is_spam, scores)
        listed = [None] * len(raws) if scores is None else scores.tolist()
        chances = np.exp(log_probabilities).tolist()
        return list(map(self._conclude, batch.messages, listed, deciders, chances))

    def _decide(self, raw: bytes, message: Message) -> tuple[Decider, Label] | None:
        if self._corrections and (label := self._corrections.label_of(raw)):
            return "taught", label
        if self._rules and (ruling := self._rules.ruling(message)):
            return ruling, "spam" if ruling == "blocked" else "ham"
        return None

    def _forced(self, score: float, label: Label) -> float:
        if label == "spam":
            return max(score, max(self.thresholds.spam_from, 0) + _DECIDED_MARGIN)
        return min(score, min(self.thresholds.ham_below, 0) - _DECIDED_MARGIN)

    def _conclude(
        self, message: Message, score: float | None, decider: Decider, chances: list[float]
    ) -> Classification:
        if decider == "unreadable":
            return Classification.unreadable(message.error or "")
        classes = self.model.classes
        label = classes[chances.index(max(chances))]
        by_class = None if classes == ["ham", "spam"] else dict(zip(classes, chances, strict=True))
        subject, start = message.subject, message.text_start
        if score is None:
            return Classification(subject, None, None, None, label, by_class, text_start=start)
        verdict, chance = self.thresholds.verdict(score), probability(score)
        return Classification(
            subject, verdict, chance, score, label, by_class, decider, None, message.signs, start
        )


def _as_bytes(raw: bytes | str) -> bytes:
    return raw.encode(errors="replace") if isinstance(raw, str) else raw


def _stamp(path: Path) -> object:
    """Changes with the file. Opening SQLite's to read its counter would drop our locks on it."""
    try:
        file = path.stat()
    except OSError:
        return None
    return path, file.st_ino, file.st_mtime_ns, file.st_size
