"""`evaluate`, as a program calls it."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

from spamfilter.errors import SourceError
from spamfilter.filter import SpamFilter
from spamfilter.labelled import Labelled, Source, Sources, name_sources
from spamfilter.sources import Skipped

if TYPE_CHECKING:
    from spamfilter.evaluation.saved import Evaluation


def evaluate(
    sources: Sources | Labelled = (),
    *,
    spam: Sources = (),
    ham: Sources = (),
    labels: Mapping[str, Sources] | None = None,
    model: Source | SpamFilter | None = None,
    bare: bool = False,
    jobs: int | None = 1,
) -> "Evaluation":
    """Measure the errors that delivery would make or, if `bare`, those of the model alone."""
    from spamfilter.evaluation import saved

    labelled, skipped = name_sources(sources, spam, ham, labels), Skipped()
    if not labelled.sources:
        raise SourceError("There is no mail to evaluate. Give spam= and ham= sources.")
    spam_filter = model if isinstance(model, SpamFilter) else SpamFilter.load(model)
    measured = SpamFilter(spam_filter.model) if bare else spam_filter
    return saved.evaluate(measured, labelled.parts(skipped), skipped, jobs)
