"""`spamfilter history` and `spamfilter rollback`"""

import time
from typing import Annotated, Any

from typer import Argument

from spamfilter import home
from spamfilter.cli.options import Json, ModelPath
from spamfilter.cli.output import note, show, write
from spamfilter.errors import SpamFilterError
from spamfilter.model.model import Model
from spamfilter.profile.kept_models import KeptModels
from spamfilter.profile.profile import Profile
from spamfilter.reports.rows import json_line
from spamfilter.reports.text import class_counts, table

_RATES = ("false_positives", "recall", "unsure")


def history(model: ModelPath = None, as_json: Json = False) -> None:
    """Compare the model in use with those that it replaced."""
    trained = KeptModels(Profile(home.folder(), model)).trained()
    rows = [["", "trained", "on", "ham junked", "spam caught", "unsure", "model"]]
    for number, (_, kept, is_in_use) in enumerate(trained, 1):
        card = kept.card
        if as_json:
            facts = {name: card[name] for name in ("chosen", "classes", "test")}
            write(
                json_line(
                    {"number": number, "in_use": is_in_use, "trained_at": _when(kept)} | facts
                )
            )
        rates = [_share((card["test"]["spam"] or {}).get(name)) for name in _RATES]
        name = f"{number}{' (in use)' if is_in_use else ''}"
        rows.append([name, _when(kept), class_counts(card["classes"]), *rates, card["chosen"]])
    if trained and not as_json:
        show([*table(rows), "", "Each figure is from that model's own test mail."])
    if not any(kept.is_in_use for kept in trained):
        note("No trained model is in use.")


def rollback(
    to: Annotated[
        str | None,
        Argument(metavar="[N|starter]", help="A number from `history`. [default: the one before]"),
    ] = None,
    model: ModelPath = None,
) -> None:
    """Go back to an earlier model, or to the starter. Lessons and lists stay as they are."""
    kept = KeptModels(Profile(home.folder(), model))
    if to == "starter":
        kept.roll_back_to_starter()
        show(["The starter is in use."])
    elif to is None or to.isdecimal():
        show([f"The model of {_when(kept.roll_back(int(to) if to else None))} is in use."])
    else:
        raise SpamFilterError(f"Give a number from `spamfilter history`, or starter, not {to!r}.")


def _when(model: Model) -> str:
    return time.strftime("%Y-%m-%d %H:%M", time.localtime(model.card["trained_at"]))


def _share(rate: dict[str, Any] | None) -> str:
    return f"{rate['count']:,} of {rate['total']:,}" if rate and rate["total"] else "-"
