"""`spamfilter score`"""

from collections import Counter
from collections.abc import Callable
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
    User,
    context,
)
from spamfilter.cli.output import STARTER_NOTE, note, note_faults, show, write
from spamfilter.errors import SpamFilterError
from spamfilter.filter import Classification, SpamFilter
from spamfilter.mail.context import Context
from spamfilter.model.model import Model
from spamfilter.parallel import map_parts
from spamfilter.reports import rows
from spamfilter.reports.kept_columns import KeptColumns
from spamfilter.sources import Part, ReadOptions, Skipped, plan
from spamfilter.sources.tables.keeping import kept_rows, plan_kept

_Render = Callable[[Part, list[str], list[Classification]], bytes]


def score(
    sources: Sources,
    model: ModelPath = None,
    form: Annotated[
        rows.Format | None,
        Option("--format", help="How to print the rows. [default: table, or as the kept columns]"),
    ] = None,
    keep_columns: Annotated[
        bool, Option("--keep-columns", help="Print a table's own rows, with the results added.")
    ] = False,
    user: User = None,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    text_column: TextColumn = None,
    label_column: LabelColumn = None,
    authserv_id: AuthservId = None,
) -> None:
    """Score whole mailboxes: a row for each message, in order."""
    if keep_columns and form == "table":
        raise SpamFilterError(
            "--keep-columns prints CSV or JSON Lines. Give --format csv or jsonl."
        )
    spam_filter = SpamFilter.load(model, user=user, tolerant=True)
    note_faults(spam_filter.faults)
    skipped = Skipped()
    options = ReadOptions(text_column, label_column, keep_columns=keep_columns)
    render: _Render
    if keep_columns:
        layout, parts = plan_kept(sources, options, skipped)
        form = form or ("jsonl" if layout.is_json else "csv")
        kept = KeptColumns(form, layout.headings, layout.keys, spam_filter.model)
        heading, render = kept.heading(), partial(_with_own_columns, kept)
    else:
        form, parts = form or "table", plan(sources, options, skipped)
        heading = rows.heading(form, spam_filter.model)
        render = partial(_results_alone, form, spam_filter.model)
    totals: Counter[str] = Counter()
    work = partial(_score_part, spam_filter, context(authserv_id), render)
    for text, counts in map_parts(work, parts, jobs, scheduler):
        write(text if totals else heading + text)
        totals += counts
    if form == "table":
        counted = ", ".join(f"{count:,} {name}" for name, count in sorted(totals.items()))
        show(["", f"{totals.total():,} scored: {counted}."])
    note(*skipped.lines())
    if spam_filter.model.is_starter:
        note(STARTER_NOTE)


def _score_part(
    spam_filter: SpamFilter, given: Context, render: _Render, part: Part
) -> tuple[bytes, Counter[str]]:
    """A worker's whole job, so that the parent has only to write. Also counts the verdicts."""
    messages = part.read()
    results = spam_filter.classify_stored(messages, given)
    counts = Counter([result.verdict or result.label or "" for result in results])
    sources = [message.source for message in messages]
    return render(part, sources, results), counts


def _results_alone(
    form: rows.Format, model: Model, _: Part, sources: list[str], results: list[Classification]
) -> bytes:
    return rows.render(form, zip(sources, results, strict=True), model)


def _with_own_columns(
    kept: KeptColumns, part: Part, sources: list[str], results: list[Classification]
) -> bytes:
    return kept.render(zip([row.cells for row in kept_rows(part)], sources, results, strict=True))
