"""`spamfilter classify`"""

import sys
from typing import Annotated

from typer import Argument, Exit, Option

from spamfilter.cli.options import AuthservId, Json, ModelPath, User, context
from spamfilter.cli.output import STARTER_NOTE, note, note_faults, show, write
from spamfilter.features.featurizer import in_batches
from spamfilter.filter import SpamFilter
from spamfilter.model.verdicts import Verdict
from spamfilter.reports import rows
from spamfilter.sources import ReadOptions, Skipped, read


def classify(
    files: Annotated[
        list[str] | None, Argument(metavar="[FILE]...", help="Messages. [default: standard input]")
    ] = None,
    model: ModelPath = None,
    user: User = None,
    as_json: Json = False,
    explain: Annotated[
        bool, Option("--explain", help="List the signs and words that moved the score.")
    ] = False,
    exit_code: Annotated[bool, Option("--exit-code", help="Exit 1 if any is spam.")] = False,
    authserv_id: AuthservId = None,
) -> None:
    """Give a verdict on each message: ham, unsure or spam."""
    spam_filter = SpamFilter.load(model, user=user, tolerant=True)
    note_faults(spam_filter.faults)
    if not files and sys.stdin.isatty():
        note("Type or paste a message, then press Ctrl-D.")
    skipped, given = Skipped(), context(authserv_id)
    messages = read(files or ["-"], ReadOptions(stdin_is_one_message=True), skipped)
    found_spam = False
    for batch in in_batches(messages):
        for (source, raw, *_), result in zip(
            batch, spam_filter.classify_stored(batch, given), strict=True
        ):
            found_spam |= result.verdict is Verdict.SPAM
            why = spam_filter.explain(raw, context=given) if explain and not result.error else None
            if not as_json:
                show([rows.sentence(source, result), *(rows.explanation_lines(why) if why else ())])
                continue
            fields = rows.as_fields(source, result, spam_filter.model)
            if why:
                fields["explanation"] = why
            write(rows.json_line(fields))
    note(*skipped.lines())
    if spam_filter.model.is_starter:
        note(STARTER_NOTE)
    if exit_code and found_spam:
        raise Exit(1)
