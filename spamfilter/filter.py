"""`SpamFilter`: a model with one user's profile on top. The only way from bytes to a verdict."""

import os
from collections.abc import Iterable, Iterator
from copy import copy
from pathlib import Path
from typing import TYPE_CHECKING, Literal

import numpy as np

from spamfilter import home
from spamfilter.errors import ModelError
from spamfilter.features.featurizer import in_batches
from spamfilter.mail.context import NO_CONTEXT, Context
from spamfilter.mail.message import Message
from spamfilter.model.explanation import Explanation, Reason, explain
from spamfilter.model.file import load_model
from spamfilter.model.model import Model
from spamfilter.model.verdicts import with_scores
from spamfilter.profile.classification import IN_WORDS as IN_WORDS
from spamfilter.profile.classification import Classification as Classification
from spamfilter.profile.classification import Decider as Decider
from spamfilter.profile.classification import conclude
from spamfilter.profile.layer import Layer, decide
from spamfilter.profile.lessons import Label, Outcome
from spamfilter.profile.profile import Profile

if TYPE_CHECKING:
    from spamfilter.profile.corrections import Corrections
    from spamfilter.sources import StoredMessage


_DECIDED_MARGIN = 3.0  # Past the threshold, so that clients with stricter ones agree.
_GTUBE = "xjs*c4jdbqadn1.nsbn3*2idnen*gtube-standard-anti-ube-test-email*c.34x"
_GTUBE_MARGIN = 100.0  # Past any level of rejection, which is what people test with it.


class SpamFilter:
    """Threads may share one to classify. Make one with `load`."""

    def __init__(
        self, model: Model, profile: Profile | None = None, tolerant: bool = False
    ) -> None:
        """Without a profile, the model alone."""
        self.model, self.profile, self._tolerant = model, profile, tolerant
        self.path: Path | None = None
        self._model_stamp: object = None
        self._choice_stamp: object = None
        self._site_profile = profile and profile.of_user(None)
        self._site = self._site_profile.layer(model) if self._site_profile else Layer()
        self._read_user()

    @classmethod
    def load(
        cls,
        path: str | os.PathLike[str] | None = None,
        folder: str | os.PathLike[str] | None = None,
        user: str | None = None,
        tolerant: bool = False,
    ) -> "SpamFilter":
        """Open a model file or, by default, the user's own model or else the starter.

        `folder` holds the profile, and defaults to SPAMFILTER_HOME. `user` puts that person's
        profile on top. A damaged profile is an error unless `tolerant`: then see `faults`.
        """
        named = None if path is None else Path(path)
        profile = Profile(home.folder() if folder is None else Path(folder), named, user)
        choice_stamp = home.stamp(home.starter_choice(profile.folder))
        stamp = home.stamp(in_use := profile.model_in_use())
        self = cls(load_model(in_use), profile, tolerant)
        self.path, self._model_stamp, self._choice_stamp = in_use, stamp, choice_stamp
        return self

    @property
    def faults(self) -> list[str]:
        """What could not be read of the profile. The filter judges with the rest."""
        return [fault for layer in self.layers for fault in layer.faults]

    def for_user(self, user: str) -> "SpamFilter":
        """The same model and site, with this person's profile on top."""
        theirs = copy(self)
        theirs.profile = self._own_profile().of_user(user)
        theirs._read_user()
        return theirs

    def model_on_disk(self) -> Literal["same", "replaced", "missing"]:
        """The user's own model is missing if it is gone other than by `rollback starter`."""
        if not (profile := self.profile):
            return "same"
        if self._model_stamp == home.stamp(in_use := profile.model_in_use()):
            return "same"
        was_given_up = self._choice_stamp != home.stamp(home.starter_choice(profile.folder))
        is_gone = self.path == profile.model_path != in_use
        return "missing" if is_gone and not was_given_up else "replaced"

    def refreshed(self) -> "SpamFilter":
        """This filter or, if its model or profile has changed on disk, a new one."""
        if (profile := self.profile) and self.model_on_disk() == "replaced":
            return self.load(profile.named_model, profile.folder, profile.user, self._tolerant)
        return self.with_current_profile()

    def with_current_profile(self) -> "SpamFilter":
        """Like `refreshed`, but with the same model whatever became of its file."""
        profiles = (self.profile, self._site_profile)[-len(self.layers) :]
        stamps = [profile and home.stamp(profile.record_path) for profile in profiles]
        if stamps == [layer.stamp for layer in self.layers]:
            return self
        newer = copy(self)
        newer._read_profile(with_site=stamps[-1] != self._site.stamp)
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

    def classify_for(
        self, raws: list[bytes], cases: list[tuple[int, "SpamFilter"]], context: Context
    ) -> list[Classification]:
        """Read each message once, and judge it for several users.

        A case is a place in `raws`, and this filter or one that its `for_user` gave.
        """
        model, places = self.model, [place for place, _ in cases]
        taught: dict[Corrections, list[int]] = {}
        for at, (_, reader) in enumerate(cases):
            for layer in reversed(reader.layers):
                if layer.corrections:
                    taught.setdefault(layer.corrections, []).append(at)
        batch = model.read(raws, context, every_feature=bool(taught))
        log_probabilities, scores = model.assess(model.narrowed(batch) if taught else batch)
        log_probabilities = log_probabilities[places]
        deciders: list[Decider] = ["threshold"] * len(cases)
        if scores is not None:
            scores = scores[places]
            if taught:
                from spamfilter.profile.corrections import rows_of

                rows = rows_of(model, batch)
                for corrections, some in taught.items():
                    scores[some] += corrections.of([rows[places[at]] for at in some])
            for at, (place, reader) in enumerate(cases):
                if decided := reader._decide(raws[place], batch.messages[place], scores[at]):
                    deciders[at], scores[at] = decided
            if taught or set(deciders) != {"threshold"}:
                log_probabilities = with_scores(log_probabilities, model.is_spam, scores)
        listed = [None] * len(cases) if scores is None else scores.tolist()
        found = zip(cases, listed, deciders, np.exp(log_probabilities).tolist(), strict=True)
        return [
            conclude(model, reader.thresholds, batch.messages[place], score, decider, chances)
            for (place, reader), score, decider, chances in found
        ]

    def explain(
        self, raw: bytes | str, limit: int = 10, context: Context = NO_CONTEXT
    ) -> Explanation:
        """The signs, words and fields that moved the score most."""
        batch = self.model.read([_as_bytes(raw)], context, every_feature=True)
        explanation = explain(self.model, batch, limit)
        if taught := [layer.corrections for layer in self.layers if layer.corrections]:
            pull = sum(float(corrections.adjustments(batch)[0]) for corrections in taught)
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

    def _read_profile(self, with_site: bool = False) -> None:
        if self._site_profile and (with_site or len(self.layers) == 1):
            self._site = self._site_profile.layer(self.model)
        self._read_user()

    def _read_user(self) -> None:
        profile = self.profile
        own = [profile.layer(self.model, self._site)] if profile and profile.user else []
        self.layers = (*own, self._site)
        if not self._tolerant and self.faults:
            raise ModelError(self.faults[0])
        chosen = (x.rules.thresholds.get(profile.scope) for x in self.layers if x.rules and profile)
        self.thresholds = next(filter(None, chosen), self.model.thresholds)
        self._has_rulings = any(layer.corrections or layer.rules for layer in self.layers)

    def _classify_batch(self, raws: list[bytes], context: Context) -> list[Classification]:
        return self.classify_for(raws, [(place, self) for place in range(len(raws))], context)

    def _decide(self, raw: bytes, message: Message, score: float) -> tuple[Decider, float] | None:
        spam_from = max(self.thresholds.spam_from, 0)
        if _GTUBE in message.text:
            return "gtube", spam_from + _GTUBE_MARGIN
        if not (self._has_rulings and (decision := decide(self.layers, raw, message))):
            return None
        if decision[1] == "spam":
            return decision[0], max(score, spam_from + _DECIDED_MARGIN)
        return decision[0], min(score, min(self.thresholds.ham_below, 0) - _DECIDED_MARGIN)


def _as_bytes(raw: bytes | str) -> bytes:
    return raw.encode(errors="replace") if isinstance(raw, str) else raw
