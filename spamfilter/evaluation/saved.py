"""Measure a filter on labelled mail."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from spamfilter.errors import SourceError
from spamfilter.evaluation.metrics import Performance, class_errors, spam_errors
from spamfilter.filter import SpamFilter
from spamfilter.mail.context import NO_CONTEXT, Context
from spamfilter.mail.identity import fingerprint, short_key
from spamfilter.parallel import map_parts
from spamfilter.sources import Part, Skipped


@dataclass(frozen=True)
class Evaluation(Performance):
    trained_on: int = 0
    """How many of the messages the model was trained on, as far as it can tell."""
    taught: int = 0


class _Row(NamedTuple):
    label: str
    predicted: str
    score: float
    key: int
    is_taught: bool


def evaluate(
    spam_filter: SpamFilter,
    parts: Iterable[Part],
    skipped: Skipped,
    jobs: int | None = 1,
    context: Context = NO_CONTEXT,
) -> Evaluation:
    model, work = spam_filter.model, partial(_predict, spam_filter, context)
    rows = [row for part in map_parts(work, parts, jobs) for row in part]
    readable = [row for row in rows if row is not None]
    if len(readable) < len(rows):
        skipped.add("message(s) that could not be read", len(rows) - len(readable))
    if not readable:
        raise SourceError("There is no readable labelled mail. Check the sources.")
    labels, predicted, scores, keys, taught = map(list, zip(*readable, strict=True))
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
        spam = spam_errors(is_spam, np.array(scores), spam_filter.thresholds)
    if unknown:
        skipped.warn(
            f"The model has no class {', '.join(unknown)}, so that mail counts as misfiled."
        )
    classes = model.classes + unknown
    if set(labels) <= set(classes):
        numbers = (np.array(list(map(classes.index, names))) for names in (labels, predicted))
        by_class = class_errors(classes, *numbers)
    trained_on = set(model.held_out.keys.tolist() if model.held_out else ())
    return Evaluation(
        len(labels), spam, by_class, sum(map(trained_on.__contains__, keys)), sum(taught)
    )


def _predict(spam_filter: SpamFilter, context: Context, part: Part) -> list[_Row | None]:
    stored = part.read()
    return [
        _Row(
            label,
            result.label,
            result.score or 0,
            short_key(fingerprint(raw)),
            result.reason == "taught",
        )
        if label and result.label
        else None
        for (_, raw, label, _), result in zip(
            stored, spam_filter.classify_stored(stored, context), strict=True
        )
    ]
