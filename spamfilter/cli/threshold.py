"""`spamfilter threshold`"""

from typing import Annotated

from typer import Argument, Option

from spamfilter.cli.options import Json, ModelPath, User, rate
from spamfilter.cli.output import note, show, write
from spamfilter.errors import SpamFilterError
from spamfilter.filter import SpamFilter
from spamfilter.model.verdicts import Thresholds, log_odds, probability
from spamfilter.reports.rows import json_line
from spamfilter.reports.thresholds import threshold_lines, threshold_rows


def threshold(
    spam_from: Annotated[
        str | None, Argument(metavar="[PROBABILITY]", help="Call it spam from here on, like 99%.")
    ] = None,
    ham_below: Annotated[
        str | None, Option(metavar="PROBABILITY", help="Call it ham below this, like 20%.")
    ] = None,
    reset: Annotated[
        bool, Option("--reset", help="Go back to the model's, or for a user the site's.")
    ] = False,
    model: ModelPath = None,
    user: User = None,
    as_json: Json = False,
) -> None:
    """Compare spam thresholds, or set one without training."""
    spam_filter = SpamFilter.load(model, user=user)
    spam_filter.model.check_has_spam_class()
    assert spam_filter.profile
    beneath = SpamFilter.load(model).thresholds if user and reset else spam_filter.model.thresholds
    chosen = beneath if reset else spam_filter.thresholds
    if spam_from or ham_below:
        chosen = Thresholds(
            _score(ham_below, chosen.ham_below), _score(spam_from, chosen.spam_from)
        )
        if chosen.spam_from < max(0, chosen.ham_below):
            raise SpamFilterError("The spam threshold must be 50% or more, and above --ham-below.")
        spam_filter.profile.set_thresholds(chosen)
    elif reset:
        spam_filter.profile.set_thresholds(None)
    rows = threshold_rows(spam_filter.model.held_out, chosen)
    if as_json:
        limits = {name: probability(score) for name, score in chosen._asdict().items()}
        write(json_line(limits | {"table": rows}))
        return
    show(threshold_lines(rows, chosen))
    if not rows:
        note("This model kept no scores to make a table from. `spamfilter train` will.")
    elif spam_filter.model.is_starter:
        note("These are the starter's figures on public mail. Your own wanted mail is harder.")


def _score(given: str | None, otherwise: float) -> float:
    if given is None:
        return otherwise
    if not 0 < (chance := rate("A threshold", given, "99% or 0.99")) < 1:
        raise SpamFilterError(f"A threshold is a probability such as 99% or 0.99, not {given!r}.")
    return log_odds(chance)
