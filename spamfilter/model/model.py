"""A trained model: everything needed to score a document."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from spamfilter.features.featurizer import Featurizer, Vectors
from spamfilter.model.network import Floats, Network
from spamfilter.model.verdicts import Calibration, Doubles, Thresholds


class Common(NamedTuple):
    """Features that much of the training mail had, and their shares of it.

    A correction leans on what is rare in a message, and this tells it what is not.
    """

    buckets: NDArray[np.uint32]
    shares: Floats


class Model:
    def __init__(
        self,
        featurizer: Featurizer,
        network: Network,
        common: Common,
        classes: list[str],
        spam_classes: list[str],
        calibration: Calibration,
        thresholds: Thresholds,
        card: dict[str, Any],
        checksum: str = "",
        sign_weights: dict[str, float] | None = None,
    ) -> None:
        self.featurizer = featurizer
        self.network = network
        self.common = common
        self.classes = classes
        self.spam_classes = spam_classes
        self.calibration = calibration
        self.thresholds = thresholds
        self.card = card
        """When and on what it was trained, with which options, and its test results."""
        self.checksum = checksum
        self.sign_weights = sign_weights or {}
        """Log-odds that each sign adds to the network's."""
        self.is_spam = np.array([name in spam_classes for name in classes])

    @property
    def is_starter(self) -> bool:
        return bool(self.card.get("starter"))

    def log_probabilities(self, vectors: Vectors) -> Doubles:
        return self.calibration.log_probabilities(self.network.logits(vectors))

    def sign_scores(self, signs: list[set[str]]) -> Doubles:
        weights = self.sign_weights
        return np.array([math.fsum([weights.get(name, 0) for name in names]) for names in signs])
