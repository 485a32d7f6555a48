"""`SpamFilter`: a model with one user's profile on top. Every interface scores through it."""

import os
from collections.abc import Iterable, Iterator
from copy import copy
from pathlib import Path
from typing import TYPE_CHECKING, Literal, NamedTuple

import numpy as np

from spamfilter import home
from spamfilter.errors import ModelError
from spamfilter.features.featurizer import in_batches
from spamfilter.mail.context import NO_CONTEXT, Context
from spamfilter.mail.message import Message
from spamfilter.model.explanation import Explanation, explain
from spamfilter.model.file import load_model
from spamfilter.model.model import Model
from spamfilter.model.verdicts import Verdict, probability, spam_scores
from spamfilter.profile.lessons import Label, Outcome
from spamfilter.profile.profile import Profile

if TYPE_CHECKING:
    from spamfilter.sources import StoredMessage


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
    reason: Literal["threshold", "taught", "unreadable"] = "threshold"
    error: str | None = None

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
        """The words and fields that moved the score most."""
        model, raws = self.model, [_as_bytes(raw)]
        _, (document,), vectors = model.featurizer.read(raws, context)
        explanation = explain(model, document, limit)
        if self._corrections:
            alone = spam_scores(model.log_probabilities(vectors), model.is_spam)
            corrected, _ = self._corrections.apply(raws, vectors, alone)
            explanation.fields["corrections"] = float(corrected[0] - alone[0])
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

    def _teach(
        self, messages: Iterable[bytes | str], label: Label | None, teacher: str | None
    ) -> list[Outcome]:
        if self.profile is None:
            raise ModelError("Only a filter opened with SpamFilter.load can keep corrections.")
        if not self.model.spam_classes:
            raise ModelError(
                "This model has no spam class to correct. Train it with --spam-label to name one."
            )
        outcomes = self.profile.teach(self.model, map(_as_bytes, messages), label, teacher)
        self._read_profile()
        return outcomes

    def _read_profile(self) -> None:
        profile = self.profile
        self._record_stamp = _stamp(profile.record_path) if profile else None
        self._corrections = profile.corrections(self.model) if profile else None

    def _classify_batch(self, raws: list[bytes], context: Context) -> list[Classification]:
        model, corrections = self.model, self._corrections
        wanted = None if corrections else model.network.known
        messages, _, vectors = model.featurizer.read(raws, context, wanted)
        log_probabilities = model.log_probabilities(vectors)
        scores: list[float | None] = [None] * len(raws)
        taught: list[Label | None] = [None] * len(raws)
        if model.spam_classes:
            base = spam_scores(log_probabilities, model.is_spam)
            final = base + model.sign_scores([message.signs for message in messages])
            if corrections:
                final, taught = corrections.apply(raws, vectors, final)
            log_probabilities[:, model.is_spam] += (final - base)[:, None]
            log_probabilities -= np.logaddexp.reduce(log_probabilities, axis=1, keepdims=True)
            scores = final.tolist()
        rows = zip(messages, scores, taught, np.exp(log_probabilities).tolist(), strict=True)
        return [self._conclude(*row) for row in rows]

    def _conclude(
        self, message: Message, score: float | None, taught: Label | None, chances: list[float]
    ) -> Classification:
        if message.error and not taught:
            return Classification.unreadable(message.error)
        classes = self.model.classes
        label = classes[chances.index(max(chances))]
        by_class = None if classes == ["ham", "spam"] else dict(zip(classes, chances, strict=True))
        if score is None:
            return Classification(message.subject, None, None, None, label, by_class)
        verdict = self.model.thresholds.verdict(score)
        reason: Literal["taught", "threshold"] = "taught" if taught else "threshold"
        return Classification(
            message.subject, verdict, probability(score), score, label, by_class, reason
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
