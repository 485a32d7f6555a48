"""What a model has besides its network: the starter, the senders' history, and anchors."""

import numpy as np
from numpy.typing import NDArray

from spamfilter.evaluation.blending import WITHOUT_NETWORK, Opinions
from spamfilter.evaluation.calibration import thresholds_for_budget
from spamfilter.evaluation.metrics import Performance, spam_errors
from spamfilter.evaluation.splits import Fold
from spamfilter.features.featurizer import Featurizer, in_batches
from spamfilter.features.settings import FeatureSettings
from spamfilter.features.slots import slots_of
from spamfilter.mail.identity import short_key
from spamfilter.mail.sender.sender import NOBODY
from spamfilter.model.model import Anchors, HeldOut, Model
from spamfilter.model.verdicts import Calibration, Doubles, Thresholds
from spamfilter.training.data.checks import DataWarning, check_budget, check_labels
from spamfilter.training.data.dataset import FEWEST_PER_CLASS, Dataset
from spamfilter.training.data.senders import history_of, known_out_of_fold
from spamfilter.training.options import TrainingOptions
from spamfilter.training.results import Contribution, TrainingResult

STARTER, NETWORK, HISTORY = "starter", "network", "history"

# Each anchor slows a lesson. The user's own ham protects best, so it displaces the starter's.
_OWN_ANCHORS, _OTHER_ANCHORS, _SPAM_ANCHORS = 200, 100, 50
_FOLDS = 5


def complete(model: Model, dataset: Dataset, scores: Doubles | None, shipped: Model) -> None:
    """`scores` are out of fold. Lessons need the `shipped` starter's anchors in any case."""
    model.authserv_ids = dataset.authserv_ids
    if scores is None:
        return
    everything = np.arange(len(scores))
    keys = np.array([short_key(example.fingerprint) for example in dataset.examples], np.uint64)
    model.held_out = HeldOut(keys, dataset.is_spam, scores.astype(np.float32))
    if dataset.starter:
        model.starter, model.history = dataset.starter, history_of(dataset, everything)
    assert shipped.anchors
    ham = np.random.default_rng(0).permutation(everything[~dataset.is_spam])[:_OWN_ANCHORS]
    own = []
    for documents in in_batches(dataset.examples[row].document for row in ham):
        vectors = Featurizer(FeatureSettings()).transform(documents)
        own += slots_of(vectors, [NOBODY] * len(documents))
    others = shipped.anchors.other_ham[: _OTHER_ANCHORS + _OWN_ANCHORS - len(own)]
    model.anchors = Anchors(own, others, shipped.anchors.spam[:_SPAM_ANCHORS])


def without_network(
    dataset: Dataset, options: TrainingOptions, path: str
) -> tuple[Model, TrainingResult, Doubles]:
    """With hardly any spam, the user's mail can still say who has written before."""
    rows = np.arange(len(dataset.labels))
    folds = [Fold(rows[rows % _FOLDS != at], rows[at::_FOLDS]) for at in range(_FOLDS)]
    opinions = Opinions(
        np.zeros(len(rows)), dataset.starter_scores, known_out_of_fold(dataset, folds)
    )
    scores, thresholds = opinions.blended(WITHOUT_NETWORK), Thresholds()
    if budget := options.max_false_positives:
        # Ham alone cannot show that a lower threshold is safe: strangers' mail is not in it.
        thresholds = max(thresholds, thresholds_for_budget(scores[~dataset.is_spam], budget))
    warnings = check_labels(dataset) + check_budget(dataset, budget)
    if spam := int(dataset.is_spam.sum()):
        text = (
            f"A network needs {FEWEST_PER_CLASS} spams, and there are {spam}. To have so few take "
            "effect, teach them with `spamfilter learn --spam`."
        )
        warnings.append(DataWarning("too_little_spam", text))
    result = TrainingResult(
        model=path,
        chosen="the starter, with who has written before",
        classes=dataset.class_counts(),
        test=Performance(len(rows), spam_errors(dataset.is_spam, scores, thresholds), None),
        thresholds=thresholds._asdict(),
        warnings=warnings,
        contributions=contributions(
            dataset.is_spam, {STARTER: opinions.starter, HISTORY: scores}, thresholds
        ),
    )
    classes = dataset.classes, dataset.spam_classes
    featurizer = Featurizer(FeatureSettings())
    model = Model(featurizer, None, *classes, Calibration(), thresholds, {}, blend=WITHOUT_NETWORK)
    return model, result, scores


def contributions(
    is_spam: NDArray[np.bool_], steps: dict[str, Doubles], thresholds: Thresholds
) -> list[Contribution]:
    return [
        Contribution(part, spam_errors(is_spam, scores, thresholds).verdicts)
        for part, scores in steps.items()
    ]
