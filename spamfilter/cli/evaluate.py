"""`spamfilter evaluate`"""

from spamfilter import home
from spamfilter.cli import options
from spamfilter.cli.labelled import from_options
from spamfilter.cli.output import STARTER_NOTE, note, show, write
from spamfilter.errors import SourceError
from spamfilter.model.file import load_model
from spamfilter.reports.rows import json_line
from spamfilter.reports.text import performance_lines
from spamfilter.sources import Skipped


def evaluate(
    sources: options.SelfLabelled = None,
    spam: options.Spam = None,
    ham: options.Ham = None,
    labels: options.Labels = None,
    model: options.ModelPath = None,
    as_json: options.Json = False,
    jobs: options.Jobs = None,
    text_column: options.TextColumn = None,
    label_column: options.LabelColumn = None,
) -> None:
    """Measure a saved model's errors on labelled mail that it was not trained on."""
    from spamfilter.evaluation import saved

    labelled = from_options(sources, spam, ham, labels, text_column, label_column)
    if not labelled.sources:
        raise SourceError("There is no mail to evaluate. Give --spam and --ham sources.")
    loaded, skipped = load_model(model or home.model_in_use(home.folder())), Skipped()
    performance = saved.evaluate(loaded, labelled.parts(skipped), skipped, jobs)
    note(*skipped.lines())
    if loaded.is_starter:
        note(STARTER_NOTE)
    if as_json:
        write(json_line(performance))
    else:
        show([f"On {performance.messages:,} messages:", *performance_lines(performance)])
