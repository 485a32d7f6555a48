"""`spamfilter evaluate`"""

from typing import Annotated

from typer import Option

from spamfilter.cli import options
from spamfilter.cli.labelled import from_options
from spamfilter.cli.output import STARTER_NOTE, note, show, write
from spamfilter.errors import SourceError
from spamfilter.filter import SpamFilter
from spamfilter.reports.rows import json_line
from spamfilter.reports.text import performance_lines
from spamfilter.sources import Skipped


def evaluate(
    sources: options.SelfLabelled = None,
    spam: options.Spam = None,
    ham: options.Ham = None,
    labels: options.Labels = None,
    model: options.ModelPath = None,
    user: options.User = None,
    bare: Annotated[
        bool, Option("--bare", help="The model alone, without lessons, lists or correspondents.")
    ] = False,
    as_json: options.Json = False,
    jobs: options.Jobs = None,
    text_column: options.TextColumn = None,
    label_column: options.LabelColumn = None,
    authserv_id: options.AuthservId = None,
) -> None:
    """Measure the errors that delivery would make on labelled mail."""
    with options.needing_training_libraries("evaluate"):
        from spamfilter.evaluation import saved

    labelled = from_options(sources, spam, ham, labels, text_column, label_column)
    if not labelled.sources:
        raise SourceError("There is no mail to evaluate. Give --spam and --ham sources.")
    spam_filter, skipped = SpamFilter.load(model, user=user), Skipped()
    if bare:
        spam_filter = SpamFilter(spam_filter.model)
    context = options.context(authserv_id)
    found = saved.evaluate(spam_filter, labelled.parts(skipped), skipped, jobs, context)
    note(*skipped.lines())
    for count, how in ((found.trained_on, "trained on"), (found.taught, "taught")):
        if count:
            note(f"Warning: {count:,} of these messages were {how}, which flatters the figures.")
    if spam_filter.model.is_starter:
        note(STARTER_NOTE)
    if as_json:
        write(json_line(found))
    else:
        show([f"On {found.messages:,} messages:", *performance_lines(found)])
