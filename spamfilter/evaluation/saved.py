"""Measure a model on labelled mail."""

from collections.abc import Iterable
from functools import partial

import numpy as np

from spamfilter.errors import SourceError
from spamfilter.evaluation.metrics import Performance, class_errors, spam_errors
from spamfilter.filter import SpamFilter
from spamfilter.model.model import Model
from spamfilter.parallel import map_parts
from spamfilter.sources import Part, Skipped


def evaluate(
    model: Model, parts: Iterable[Part], skipped: Skipped, jobs: int | None = 1
) -> Performance:
    """The model alone is measured: corrections would hand it the answers for taught messages."""
    rows = [row for part in map_parts(partial(_predict, model), parts, jobs) for row in part]
    readable = [row for row in rows if row is not None]
    if len(readable) < len(rows):
        skipped.add("message(s) that could not be read", len(rows) - len(readable))
    if not readable:
        raise SourceError("There is no readable labelled mail. Check the sources.")
    labels, predicted, scores = map(list, zip(*readable, strict=True))
    known = {*model.classes, *(("spam", "ham") if model.spam_classes else ())}
    unknown = sorted(set(labels) - known)
    # Whether an unknown class is spam cannot be guessed. Otherwise its mail is simply misfiled.
    if unknown and (model.spam_classes or known.isdisjoint(labels)):
        raise SourceError(
            f"The model has no class {unknown[0]!r}; it has {', '.join(model.classes)}. "
            "Give that mail one of those labels."
        )
    spam = by_class = None
    if model.spam_classes:
        is_spam = np.isin(labels, ["spam", *model.spam_classes])
        spam = spam_errors(is_spam, np.array(scores), model.thresholds)
    if unknown:
        skipped.warn(
            f"The model has no class {', '.join(unknown)}, so that mail counts as misfiled."
        )
    classes = model.classes + unknown
    if set(labels) <= set(classes):
        numbers = (np.array(list(map(classes.index, names))) for names in (labels, predicted))
        by_class = class_errors(classes, *numbers)
    return Performance(len(labels), spam, by_class)


def _predict(model: Model, part: Part) -> list[tuple[str | None, str | None, float | None] | None]:
    stored = part.read()
    results = SpamFilter(model).classify_stored(stored)
    return [
        None if result.error else (message.label, result.label, result.score)
        for message, result in zip(stored, results, strict=True)
    ]
