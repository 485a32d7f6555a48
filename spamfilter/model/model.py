"""A trained model: everything needed to score a message, and nothing that a lesson changes."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from spamfilter.errors import ModelError
from spamfilter.features.bucket_set import BucketSet
from spamfilter.features.featurizer import Batch, Featurizer, Vectors
from spamfilter.features.groups import SIGN_GROUP
from spamfilter.features.slots import Slots
from spamfilter.mail.context import Context
from spamfilter.mail.opening import openings_of
from spamfilter.model.blend import Blend
from spamfilter.model.history import History
from spamfilter.model.network import Floats, Network
from spamfilter.model.verdicts import Calibration, Doubles, Thresholds, spam_scores, with_scores


class Anchors(NamedTuple):
    """Messages whose scores lessons may not push the wrong way."""

    own_ham: list[Slots]
    other_ham: list[Slots]
    spam: list[Slots]


class HeldOut(NamedTuple):
    """The training mail, each message as scored by a model that had not seen it."""

    keys: NDArray[np.uint64]
    """The start of each one's fingerprint."""
    is_spam: NDArray[np.bool_]
    scores: Floats
    """NaN for the oldest mail of a split by time, which nothing older could score."""


class Assessment(NamedTuple):
    log_probabilities: Doubles
    scores: Doubles | None
    """The log-odds of spam, if the model has a spam class."""


@dataclass(eq=False)
class Model:
    featurizer: Featurizer
    network: Network | None
    """None if there was too little spam to train one."""
    classes: list[str]
    spam_classes: list[str]
    calibration: Calibration
    thresholds: Thresholds
    card: dict[str, Any]
    """When and on what it was trained, with which options, and its test results."""
    sign_weights: dict[str, float] = field(default_factory=dict)
    """The starter's: log-odds that each sign adds to the network's."""
    starter: "Model | None" = None
    history: History = field(default_factory=History)
    blend: Blend = field(default_factory=Blend)
    authserv_ids: tuple[str, ...] = ()
    """Those of the user's receiving servers, as their mail showed."""
    anchors: Anchors | None = None
    held_out: HeldOut | None = None
    checksum: str = ""

    @property
    def is_starter(self) -> bool:
        return bool(self.card.get("starter"))

    @cached_property
    def is_spam(self) -> NDArray[np.bool_]:
        return np.array([name in self.spam_classes for name in self.classes])

    def check_has_spam_class(self) -> None:
        if not self.spam_classes:
            raise ModelError(
                "This model has no spam class. Train it with --spam-label to name one."
            )

    def read(self, raws: Sequence[bytes], context: Context, every_feature: bool = False) -> Batch:
        if self.authserv_ids:
            context = context._replace(authserv_ids=context.authserv_ids + self.authserv_ids)
        return self.featurizer.read(raws, context, None if every_feature else self._known)

    def narrowed(self, batch: Batch) -> Batch:
        """A batch with every feature, as `read` would have given it without."""
        return batch._replace(vectors=batch.vectors.only(self._known))

    def assess(self, batch: Batch) -> Assessment:
        """A message is as spammy as its opening, whatever is buried or attached after that."""
        if not self.spam_classes:
            return Assessment(self.log_probabilities(batch.vectors), None)
        log_probabilities, scores = self.assess_whole(batch)
        if openings := openings_of(batch.messages):
            rows = np.array(list(openings))
            by_class, alone = self.assess_whole(self.featurizer.batch_of(list(openings.values())))
            is_worse = alone > scores[rows]
            log_probabilities[rows[is_worse]] = by_class[is_worse]
            scores[rows[is_worse]] = alone[is_worse]
        return Assessment(log_probabilities, scores)

    def assess_whole(self, batch: Batch) -> tuple[Doubles, Doubles]:
        log_probabilities = self.log_probabilities(batch.vectors)
        own = spam_scores(log_probabilities, self.is_spam)
        if weights := self.sign_weights:
            own += [math.fsum([weights.get(s, 0) for s in m.signs]) for m in batch.messages]
        by_starter, is_known = np.zeros(len(own)), np.zeros(len(own), np.bool_)
        if self.starter:
            standard = batch._replace(vectors=self.featurizer.standard_vectors(batch))
            by_starter = self.starter.assess_whole(standard)[1]
            is_known = self.history.knows(message.sender for message in batch.messages)
        scores = self.blend.of(own, by_starter, is_known)
        return with_scores(log_probabilities, self.is_spam, scores), scores

    def scores(self, batch: Batch) -> Doubles:
        scores = self.assess(batch).scores
        assert scores is not None
        return scores

    def log_probabilities(self, vectors: Vectors) -> Doubles:
        """The network's alone."""
        if self.network is None:
            return np.full((len(vectors.offsets) - 1, 2), math.log(0.5))
        return self.calibration.log_probabilities(self.network.logits(vectors))

    @cached_property
    def _known(self) -> BucketSet:
        """The features that any of its networks knows. Dropping the rest early saves time."""
        signs = SIGN_GROUP.buckets  # So that no row is empty.
        known = BucketSet.of(np.arange(signs.start, signs.stop))
        for model in (self, self.starter):
            if model and model.network:
                known |= model.network.known
        return known
