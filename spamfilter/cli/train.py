"""`spamfilter train` and `spamfilter diagnose`, which take the same choices."""

import os
import re
from collections.abc import Callable
from dataclasses import dataclass, fields
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Context, Option

from spamfilter.cli import options as shared
from spamfilter.cli.labelled import from_options
from spamfilter.cli.output import note, show, write
from spamfilter.errors import SpamFilterError, TrainingError
from spamfilter.labelled import Labelled
from spamfilter.reports import text
from spamfilter.reports.rows import json_line
from spamfilter.training.options import TrainingOptions
from spamfilter.training.results import TrainingResult, WorseModelError

if TYPE_CHECKING:
    from spamfilter.training.selection.loop import Round

_LOOP = " [default: chosen by the loop]"


@dataclass(frozen=True)
class _Choices:
    """typer reads the fields as it would a function's parameters."""

    command_line: Context
    sources: shared.SelfLabelled = None
    spam: shared.Spam = None
    ham: shared.Ham = None
    labels: shared.Labels = None
    spam_label: Annotated[
        list[str] | None, Option(metavar="NAME", help="A class that counts as spam. Repeatable.")
    ] = None
    network: Annotated[
        Literal["auto", "logistic", "dense", "conv"], Option(help="auto starts with logistic.")
    ] = "auto"
    features: Annotated[
        Literal["presence", "count"] | None, Option(help="The kind of vector." + _LOOP)
    ] = None
    hidden: Annotated[
        str | None, Option(metavar="N,N", help="A dense network's layers. [default: 25,15]")
    ] = None
    activation: Annotated[Literal["relu", "sigmoid"], Option(help="Of hidden layers.")] = "relu"
    l2: Annotated[float | None, Option("--l2", metavar="X", help="Lambda." + _LOOP)] = None
    l1: Annotated[float, Option("--l1", metavar="X", help="The L1 penalty.")] = 0.0
    min_messages: Annotated[
        int | None, Option(metavar="N", help="Learn features found in N messages." + _LOOP)
    ] = None
    pairs: Annotated[bool, Option(help="Use word pairs.")] = True
    ngrams: Annotated[bool, Option(help="Use character n-grams.")] = True
    stem: Annotated[str | None, Option(metavar="LANGUAGE", help="Stem words.")] = None
    seed: Annotated[int, Option(metavar="N", help="The same seed gives the same model.")] = 0
    split: Annotated[
        str, Option(metavar="A/B/C", help="Shares to train, cross-validate and test on.")
    ] = "60/20/20"
    split_by: Annotated[
        Literal["random", "time"], Option(help="time tests on the newest mail.")
    ] = "random"
    time_budget: Annotated[
        float | None, Option(metavar="SECONDS", help="Start no round that would end after this.")
    ] = None
    baseline_error: Annotated[
        str, Option(metavar="RATE", help="The error rate that counts as good enough.")
    ] = f"{TrainingOptions.baseline_error:.0%}"
    max_false_positives: Annotated[
        str | None, Option(metavar="RATE", help="Set the spam threshold by a budget, like 0.1%.")
    ] = None
    starter: Annotated[
        bool, Option(help="Stand on the starter, or learn from the given mail alone.")
    ] = True
    authserv_id: shared.AuthservId = None
    text_column: shared.TextColumn = None
    label_column: shared.LabelColumn = None
    as_json: shared.Json = False
    jobs: shared.Jobs = None

    def run(self) -> None:
        with shared.needing_training_libraries(type(self).__name__.lower()):
            self._run()

    def _run(self) -> None:
        raise NotImplementedError

    def labelled(self) -> Labelled:
        named = self.sources, self.spam, self.ham, self.labels
        return from_options(*named, self.text_column, self.label_column)

    def options(self) -> TrainingOptions:
        """Only those that were given, so that a repeated training keeps its others."""
        readers: dict[str, Callable[[Any], Any]] = {
            "hidden": lambda given: _numbers("--hidden", given, int, "25,15"),
            "split": lambda given: _numbers("--split", given, float, "60/20/20"),
            "baseline_error": partial(shared.rate, "--baseline-error"),
            "max_false_positives": partial(shared.rate, "--max-false-positives"),
            "spam_labels": lambda given: tuple(",".join(given).split(",")),
            "authserv_ids": lambda given: shared.context(given).authserv_ids,
        }
        given = {}
        for name in (field.name for field in fields(TrainingOptions)):
            option = name if hasattr(self, name) else name.removesuffix("s")  # Repeatable ones.
            source = self.command_line.get_parameter_source(option)
            if source and source.name != "DEFAULT":
                value = getattr(self, option)
                given[name] = readers[name](value) if name in readers else value
        return TrainingOptions(**given)


@dataclass(frozen=True)
class Train(_Choices):
    """Train a model on labelled mail. With no mail, repeat the last training."""

    model: Annotated[
        Path | None, Option(metavar="FILE", help="Where to save it. [default: your own model]")
    ] = None
    force: Annotated[
        bool, Option("--force", help="Save it even if it is worse than the model in use.")
    ] = False
    scheduler: shared.Scheduler = None

    def _run(self) -> None:
        from spamfilter.training import api

        try:
            result = api.train(
                self.labelled(),
                model=self.model,
                options=self.options(),
                force=self.force,
                jobs=self.jobs,
                scheduler=self.scheduler,
                progress=progress,
            )
        except WorseModelError as error:
            self._report(error.result, is_saved=False)
            raise
        self._report(result, is_saved=True)

    def _report(self, result: TrainingResult, is_saved: bool) -> None:
        note(*text.warning_lines(result.warnings))
        if self.as_json:
            write(json_line(result))
        else:
            show(text.training_lines(result, is_saved))


@dataclass(frozen=True)
class Diagnose(_Choices):
    """Draw the curves, name the problem, and say what would help."""

    report: Annotated[
        Path | None, Option(metavar="FILE.html", help="Also write a page with the curves.")
    ] = None

    def _run(self) -> None:
        from spamfilter.training import api

        report = self.report
        if report and (report.is_dir() or not os.access(report.parent, os.W_OK)):
            raise SpamFilterError(
                f"Cannot write {report}. Give --report a file in a writable folder."
            )
        if report and report.is_file() and report.suffix.lower() not in (".html", ".htm"):
            raise SpamFilterError(
                f"{report} exists and is not a page. Give --report a name in .html."
            )
        result = api.diagnose(
            self.labelled(), options=self.options(), jobs=self.jobs, progress=progress
        )
        note(*text.warning_lines(result.warnings))
        if report:
            from spamfilter.reports.page import render_page

            report.write_text(render_page(result), encoding="utf-8")
            note(f"Wrote the report to {report}")
        if self.as_json:
            write(json_line(result))
        else:
            show(text.diagnosis_lines(result))


def progress(event: "str | Round") -> None:
    note(event if isinstance(event, str) else text.round_line(event))


def _numbers(option: str, given: str, kind: Callable[[str], Any], example: str) -> tuple[Any, ...]:
    try:
        return tuple(kind(piece.rstrip("%")) for piece in re.split("[,/:-]", given))
    except ValueError:
        raise TrainingError(f"{option} takes numbers such as {example}, not {given!r}.") from None
