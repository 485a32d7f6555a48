"""`spamfilter score`"""

from collections import Counter
from functools import partial
from typing import Annotated

from typer import Option

from spamfilter.cli.options import (
    AuthservId,
    Jobs,
    LabelColumn,
    ModelPath,
    Scheduler,
    Sources,
    TextColumn,
    context,
)
from spamfilter.cli.output import STARTER_NOTE, note, show, write
from spamfilter.filter import SpamFilter
from spamfilter.mail.context import Context
from spamfilter.parallel import map_parts
from spamfilter.reports import rows
from spamfilter.sources import Part, ReadOptions, Skipped, plan


def score(
    sources: Sources,
    model: ModelPath = None,
    form: Annotated[rows.Format, Option("--format", help="How to print the rows.")] = "table",
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    text_column: TextColumn = None,
    label_column: LabelColumn = None,
    authserv_id: AuthservId = None,
) -> None:
    """Score whole mailboxes: a row for each message, in order."""
    spam_filter = SpamFilter.load(model)
    skipped = Skipped()
    parts = plan(sources, ReadOptions(text_column, label_column), skipped)
    totals: Counter[str] = Counter()
    work = partial(_score_part, spam_filter, context(authserv_id), form)
    for text, counts in map_parts(work, parts, jobs, scheduler):
        write(text if totals else rows.heading(form, spam_filter.model) + text)
        totals += counts
    if form == "table":
        counted = ", ".join(f"{count:,} {name}" for name, count in sorted(totals.items()))
        show(["", f"{totals.total():,} scored: {counted}."])
    note(*skipped.lines())
    if spam_filter.model.is_starter:
        note(STARTER_NOTE)


def _score_part(
    spam_filter: SpamFilter, given: Context, form: rows.Format, part: Part
) -> tuple[bytes, Counter[str]]:
    """A worker's whole job, so that the parent has only to write. Also counts the verdicts."""
    messages = part.read()
    results = spam_filter.classify_stored(messages, given)
    counts = Counter([result.verdict or result.label or "" for result in results])
    sources = [message.source for message in messages]
    return rows.render(form, zip(sources, results, strict=True), spam_filter.model), counts
