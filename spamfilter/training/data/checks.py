"""Look for faults in labelled mail that would mislead training."""

from dataclasses import dataclass

import numpy as np

from spamfilter.evaluation.calibration import ham_needed_to_promise
from spamfilter.features.groups import GROUPS, from_origins, group_numbers, of_kind
from spamfilter.training.data.dataset import Dataset
from spamfilter.training.data.matrix import Rows

_LOPSIDED = 10
_FEWEST_FOR_AN_ARTEFACT = 20
_HEADER_SEPARATION = 0.9
_TEXT_SEPARATION = 0.97


@dataclass(frozen=True)
class DataWarning:
    code: str
    text: str


def check_labels(dataset: Dataset) -> list[DataWarning]:
    warnings = []
    counts = np.bincount(dataset.labels)
    if not dataset.lacks_spam and counts.max() > _LOPSIDED * counts.min():
        many, few = dataset.classes[counts.argmax()], dataset.classes[counts.argmin()]
        text = (
            f"The classes are imbalanced: {counts.max():,} {many!r} to {counts.min():,} {few!r}. "
            f"More {few!r} mail would help most."
        )
        warnings.append(DataWarning("class_imbalance", text))
    if dataset.conflicts:
        first, second = dataset.conflicts[0]
        text = (
            f"Left out {len(dataset.conflicts):,} found under two labels, such as {first} and "
            f"{second}. Remove the wrong copy of each message."
        )
        warnings.append(DataWarning("conflicting_labels", text))
    return warnings


def check_budget(dataset: Dataset, budget: float | None) -> list[DataWarning]:
    ham = int((~dataset.is_spam).sum())
    if not budget or ham >= ham_needed_to_promise(budget):
        return []
    text = (
        f"There is too little ham to promise {100 * budget:g}% false positives: that takes "
        f"{ham_needed_to_promise(budget):,} messages, and there are {ham:,}. The spam "
        "threshold is set above all of them."
    )
    return [DataWarning("too_little_ham", text)]


def check_artefacts(dataset: Dataset, rows: Rows) -> tuple[list[DataWarning], tuple[str, ...]]:
    """Find one feature that alone tells ham from spam, and return the origins to ignore.

    No honest feature does that. It means that the classes came from different mailboxes or
    exports, and a model that learned it would call all of a mailbox's future mail one class.
    """
    is_spam = dataset.is_spam[rows]
    if min(is_spam.sum(), (~is_spam).sum()) < _FEWEST_FOR_AN_ARTEFACT:
        return [], ()
    sides = rows[is_spam], rows[~is_spam]
    counts = list(map(dataset.matrix.frequencies, sides))
    common = np.flatnonzero(counts[0] + counts[1] >= int(_HEADER_SEPARATION * min(map(len, sides))))
    spam, ham = (count[common] / len(side) for count, side in zip(counts, sides, strict=True))
    separation = np.abs(spam - ham)
    suspects = np.flatnonzero((separation >= _HEADER_SEPARATION) & ~of_kind(common, "ngram"))
    suspects = suspects[np.argsort(-separation[suspects], kind="stable")]
    warnings: list[DataWarning] = []
    ignored: list[str] = []
    for origins in (("delivery",), ("header",), ("subject", "body", "link")):
        found = suspects[from_origins(common[suspects], *origins)]
        is_text = len(origins) > 1
        if not len(found) or (is_text and separation[found[0]] < _TEXT_SEPARATION):
            continue
        bucket, name = _most_telling(dataset, common[found[:20]])
        at = common.searchsorted(bucket)
        origin = GROUPS[group_numbers(np.array([bucket]))[0]].origin
        remedy = (
            "If it is a tag or footer that new mail will not have, remove it."
            if is_text
            else f"So that the model does not learn the mailbox, it ignores {origin} features."
        )
        text = (
            f"The {origin} feature {name!r} alone separates the classes: it is in "
            f"{ham[at]:.0%} of the ham and {spam[at]:.0%} of the spam. That is probably "
            f"an artefact of where each came from. {remedy}"
        )
        warnings.append(DataWarning("mailbox_artefact", text))
        ignored += () if is_text else origins
    return warnings, tuple(ignored)


def _most_telling(dataset: Dataset, buckets: Rows) -> tuple[int, str]:
    """Of features that go together, the one with the longest name."""
    holder = dataset.matrix.counts[:, [buckets[0]]].nonzero()[0][0]
    names = dataset.featurizer.names(dataset.examples[holder].document, buckets)
    return max(names.items(), key=lambda named: len(named[1]))
