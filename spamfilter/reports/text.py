"""Training, evaluation and diagnosis results as lines of plain text."""

import shlex
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from spamfilter.evaluation.metrics import ClassErrors, Performance, Rate, SpamErrors
    from spamfilter.training.data.checks import DataWarning
    from spamfilter.training.diagnosis.analysis import Diagnosis
    from spamfilter.training.diagnosis.mistakes import Mistake
    from spamfilter.training.results import Contribution, Parts, Suspect, TrainingResult
    from spamfilter.training.selection.loop import Round

MEANINGS = {
    "good": "J_train is near the baseline or below it, and J_cv is near J_train.",
    "high_bias": "The model underfits: J_train is well above the baseline.",
    "high_variance": "The model overfits: J_cv is well above J_train.",
    "both": "J_train is well above the baseline, and J_cv is well above J_train.",
}
_PARTS = {
    "starter": "The starter alone",
    "network": "+ what your mail looks like",
    "history": "+ who has written before",
}
_SUSPECTS_SHOWN = 5


def in_words(code: str) -> str:
    return "high bias and high variance" if code == "both" else code.replace("_", " ")


def round_line(finished: "Round") -> str:
    outcome = "kept" if finished.kept else "no clear gain"
    return (
        f"Round {finished.number}: {finished.tried}. J_train {finished.j_train:.4f}, J_cv "
        f"{finished.j_cv:.4f}: {in_words(finished.finding)}, {outcome}. "
        f"Next: {in_words(finished.next_step)}."
    )


def rate_text(rate: "Rate") -> str:
    if rate.rate is None:
        return "none to measure"
    interval = f"95% interval {rate.low:.2%} to {rate.high:.2%}"
    return f"{rate.count:,} of {rate.total:,} ({rate.rate:.2%}; {interval})"


def error_figures(errors: "SpamErrors") -> list[tuple[str, str]]:
    figures = [
        ("False positives", rate_text(errors.false_positives)),
        ("Missed spam", rate_text(errors.missed_spam)),
        ("Unsure", rate_text(errors.unsure)),
        ("Precision", rate_text(errors.precision)),
        ("Recall", rate_text(errors.recall)),
    ]
    if errors.one_minus_auc is not None:
        figures.append(("1-AUC", f"{errors.one_minus_auc:.4%}"))
    limits = {"0.1%": errors.missed_at_one_in_1000, "1%": errors.missed_at_one_in_100}
    missed = [f"{x:.2%} at {limit} false positives" for limit, x in limits.items() if x is not None]
    if missed:
        figures.append(("Spam missed", ", ".join(missed)))
    return figures


def performance_lines(performance: "Performance") -> Iterator[str]:
    if errors := performance.spam:
        rows = [[f"real {name}", *got.values()] for name, got in errors.verdicts.items()]
        yield from table([["called", *errors.verdicts["ham"]], *rows])
        yield from (f"  {name + ':':<17}{figure}" for name, figure in error_figures(errors))
    if performance.by_class and (not errors or len(performance.by_class.classes) > 2):
        yield from _class_lines(performance.by_class)


def training_lines(result: "TrainingResult", is_saved: bool = True) -> Iterator[str]:
    yield f"Chose {result.chosen}."
    if result.parts and result.diagnosis:
        yield data_line(result.classes, result.parts)
        yield (
            f"J_train {result.j_train:.4f}, J_cv {result.j_cv:.4f}, J_test {result.j_test:.4f}: "
            f"{in_words(result.diagnosis)}."
        )
        yield from ("", f"On the {result.test.messages:,} test messages:")
        yield from performance_lines(result.test)
    else:
        yield f"Mail: {class_counts(result.classes)}. That is too little spam for a network."
    yield from _contribution_lines(result.contributions)
    yield from _suspect_lines(result.mislabelled)
    if is_saved:
        messages = sum(result.classes.values())
        refitted = f"After that test, the model was refitted on all {messages:,} messages and"
        yield from ("", f"{refitted if result.parts else 'The model was'} saved to {result.model}")


def class_counts(classes: dict[str, int]) -> str:
    return ", ".join(f"{count:,} {name}" for name, count in classes.items())


def _contribution_lines(contributions: "list[Contribution]") -> Iterator[str]:
    if not contributions:
        return
    yield from ("", "What each part adds, with each message judged as if it were new:")
    rows = [["", "wanted: junked", "unsure", "spam: caught", "unsure", "missed"]]
    for step in contributions:
        ham, spam = step.verdicts["ham"], step.verdicts["spam"]
        counts = ham["spam"], ham["unsure"], spam["spam"], spam["unsure"], spam["ham"]
        rows.append([_PARTS[step.part], *(f"{count:,}" for count in counts)])
    yield from table(rows)


def data_line(classes: dict[str, int], parts: "Parts") -> str:
    counts = class_counts(classes)
    folds = f" (in {parts.folds} folds, as the data is small)" if parts.folds > 1 else ""
    return (
        f"Mail: {counts}; split into {parts.train:,} training, {parts.cv:,} "
        f"cross-validation{folds} and {parts.test:,} test."
    )


def more_data_line(result: "Diagnosis") -> str:
    if result.more_data_helps:
        return "More labelled mail would help: J_cv is still falling as the training set grows."
    return "More labelled mail would do little for this model."


def diagnosis_lines(result: "Diagnosis") -> Iterator[str]:
    from spamfilter.reports.curves import curves
    from spamfilter.reports.terminal_plot import plot

    yield f"Model: {result.chosen}."
    yield data_line(result.classes, result.parts)
    for curve in curves(result):
        yield from ("", f"{curve.title}:", *plot(curve))
    yield from ("", "Features and networks:")
    compared = [[c.tried, f"{c.j_train:.4f}", f"{c.j_cv:.4f}"] for c in result.comparisons]
    yield from table([["", "J_train", "J_cv"], *compared])
    yield from ("", f"On {result.performance.messages:,} messages, each scored out of fold:")
    yield from performance_lines(result.performance)
    for title, mistakes in mistake_lists(result):
        yield from ("", f"{title}:")
        for mistake in mistakes[:_SUSPECTS_SHOWN]:
            yield f"  {mistake.source}: {mistake.subject[:60]} ({mistake_outcome(mistake)})"
            yield f"      {mistake_words(mistake)}"
    yield from _suspect_lines(result.mislabelled)
    yield from ("", f"Diagnosis: {in_words(result.diagnosis)}. {MEANINGS[result.diagnosis]}")
    yield (
        f"J_train {result.j_train:.4f}, J_cv {result.j_cv:.4f}; a baseline error of "
        f"{100 * result.baseline_error:g}% is a J of {result.baseline_loss:.4f}."
    )
    yield more_data_line(result)
    yield from (f"  {rank}. {advice.text}" for rank, advice in enumerate(result.advice, 1))


def mistake_lists(result: "Diagnosis") -> list[tuple[str, "list[Mistake]"]]:
    lists = [
        ("Ham that looked most like spam", result.false_positives),
        ("Spam that looked most like ham", result.misses),
        ("Worst misfiled messages", result.misfiled),
    ]
    return [(title, mistakes) for title, mistakes in lists if mistakes]


def mistake_outcome(mistake: "Mistake") -> str:
    score = "" if mistake.score is None else f", score {mistake.score:+.1f}"
    return f"{mistake.label} taken for {mistake.likeliest}{score}"


def mistake_words(mistake: "Mistake") -> str:
    return ", ".join(f'{clue.origin} "{clue.text}" {clue.weight:+.2f}' for clue in mistake.words)


def warning_lines(warnings: "list[DataWarning]") -> list[str]:
    return [f"Warning: {warning.text}" for warning in warnings]


def _suspect_lines(suspects: "list[Suspect]") -> Iterator[str]:
    if suspects:
        more = ", worst first; --json lists them all" if len(suspects) > _SUSPECTS_SHOWN else ""
        yield from ("", f"Probably mislabelled ({len(suspects):,}{more}):")
    for suspect in suspects[:_SUSPECTS_SHOWN]:
        outcome = f"labelled {suspect.label}, looks like {suspect.likeliest}"
        yield f"  {suspect.source}: {suspect.subject[:60]} ({outcome})"
    by_owner: dict[str, list[str]] = {}
    for source in (suspect.source for suspect in suspects if suspect.lesson_id):
        by_owner.setdefault(source.partition(" of ")[2], []).append(source)
    for lessons in by_owner.values():
        yield f"To take back the lessons among them: spamfilter forget {shlex.join(lessons)}"


def _class_lines(errors: "ClassErrors") -> Iterator[str]:
    numbers = range(1, len(errors.classes) + 1)
    rows = [
        [f"{number} {name}", *counts, *("-" if r.rate is None else f"{r.rate:.0%}" for r in rates)]
        for number, name, counts, *rates in zip(
            numbers, errors.classes, errors.confusion, errors.precision, errors.recall, strict=True
        )
    ]
    yield from table([["filed as", *numbers, "precision", "recall"], *rows])
    yield f"  Filed correctly: {rate_text(errors.accuracy)}"


def table(rows: Sequence[Sequence[object]]) -> Iterator[str]:
    cells = [list(map(str, row)) for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for first, *others in cells:
        aligned = (cell.rjust(width) for cell, width in zip(others, widths[1:], strict=True))
        yield "  " + "  ".join([first.ljust(widths[0]), *aligned])
