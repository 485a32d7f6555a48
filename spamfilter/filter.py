"""`SpamFilter`: a model with the user's corrections on top. Every interface scores through it."""

import os
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Literal, NamedTuple

import numpy as np

from spamfilter import home
from spamfilter.errors import ModelError
from spamfilter.features.document import TEXT_LIMIT, to_document
from spamfilter.features.featurizer import BATCH_SIZE
from spamfilter.learning.store import Label, Outcome, Store
from spamfilter.mail.message import Message, read_message, read_messages
from spamfilter.model.explanation import Explanation, explain
from spamfilter.model.file import load_model
from spamfilter.model.model import Model
from spamfilter.model.verdicts import Verdict, probability, spam_scores

if TYPE_CHECKING:
    from spamfilter.learning.corrections import Corrections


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

    def __init__(self, model: Model) -> None:
        """The model alone, with no corrections."""
        self.model = model
        self.path: Path | None = None
        self._named: Path | None = None
        self._store: Store | None = None
        self._corrections: Corrections | None = None
        self._loaded_from: object = None

    @classmethod
    def load(cls, path: str | os.PathLike[str] | None = None) -> "SpamFilter":
        """Open a model file or, by default, the user's own model or else the starter."""
        named = None if path is None else Path(path)
        store = Store(home.own_model() if named is None else named)
        in_use = home.model_in_use(named)
        loaded_from = _state(in_use, store)
        self = cls(load_model(in_use))
        self.path, self._named, self._store, self._loaded_from = in_use, named, store, loaded_from
        self._corrections = store.corrections(self.model)
        return self

    def refreshed(self) -> "SpamFilter":
        """This filter or, if its model or corrections have changed on disk, a new one."""
        if not self._store or self._loaded_from == _state(
            home.model_in_use(self._named), self._store
        ):
            return self
        return SpamFilter.load(self._named)

    def classify(self, raw: bytes | str) -> Classification:
        """Judge one message: RFC 822 bytes, or plain text."""
        return self._classify_batch([_as_bytes(raw)])[0]

    def classify_many(self, messages: Iterable[bytes | str]) -> Iterator[Classification]:
        """Judge messages lazily and in order. Each gets the result that it would get alone."""
        raws = map(_as_bytes, messages)
        while batch := list(islice(raws, BATCH_SIZE)):
            yield from self._classify_batch(batch)

    def explain(self, raw: bytes | str, limit: int = 10) -> Explanation:
        """The words and fields that moved the score most."""
        document = to_document(read_message(_as_bytes(raw), TEXT_LIMIT))
        explanation = explain(self.model, document, limit)
        if self._corrections:
            alone = SpamFilter(self.model).classify(raw)
            explanation.fields["corrections"] = (self.classify(raw).score or 0) - (alone.score or 0)
        return explanation

    def learn(self, messages: Iterable[bytes | str], label: Label) -> list[Outcome]:
        """Teach messages as spam or ham. When this returns, the lesson is safely on disk."""
        if label not in ("spam", "ham"):
            raise ValueError(f"label must be 'spam' or 'ham', not {label!r}")
        return self._change(messages, label)

    def forget(self, messages: Iterable[bytes | str]) -> list[Outcome]:
        """Leave the filter as if these messages had never been taught."""
        return self._change(messages, None)

    def _change(self, messages: Iterable[bytes | str], label: Label | None) -> list[Outcome]:
        if self._store is None:
            raise ModelError("Only a filter opened with SpamFilter.load can keep corrections.")
        if not self.model.spam_classes:
            raise ModelError(
                "This model has no spam class to correct. Train it with --spam-label to name one."
            )
        outcomes, self._corrections = self._store.change(
            self.model, map(_as_bytes, messages), label
        )
        return outcomes

    def _classify_batch(self, raws: list[bytes]) -> list[Classification]:
        model, corrections = self.model, self._corrections
        messages = read_messages(raws, TEXT_LIMIT)
        wanted = None if corrections else model.network.known
        vectors = model.featurizer.transform(list(map(to_document, messages)), wanted)
        log_probabilities = model.log_probabilities(vectors)
        scores: list[float | None] = [None] * len(raws)
        taught: list[Label | None] = [None] * len(raws)
        if model.spam_classes:
            base = final = spam_scores(log_probabilities, model.is_spam)
            if corrections:
                final, taught = corrections.apply(raws, vectors, base)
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


def _state(path: Path, store: Store) -> object:
    try:
        file = path.stat()
    except OSError:
        return None
    return path, file.st_ino, file.st_mtime_ns, file.st_size, store.revision()
