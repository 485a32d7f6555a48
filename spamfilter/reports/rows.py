"""One row for each message: a table, JSON Lines or CSV."""

import io
from collections.abc import Callable, Iterable
from operator import methodcaller
from typing import Any, Literal

import orjson

from spamfilter.filter import IN_WORDS, Classification
from spamfilter.model.explanation import Explanation
from spamfilter.model.model import Model
from spamfilter.reports.safety import printable, spreadsheet_text

Format = Literal["table", "jsonl", "csv"]
Row = tuple[str, Classification]

_SUBJECT_WIDTH = 60
_AS_DICT = methodcaller("_asdict")  # orjson knows dataclasses, but not named tuples.


def json_line(fields: object) -> bytes:
    line = orjson.dumps(fields, _AS_DICT, orjson.OPT_APPEND_NEWLINE)
    return line if line.isascii() else escaped_line(line[:-1].decode())


def escaped_line(text: str) -> bytes:
    if text.isprintable():
        return text.encode() + b"\n"
    import json

    # JSON allows raw C1 controls and line separators, which terminals and line readers act on.
    return "".join(c if c.isprintable() else json.dumps(c)[1:-1] for c in text).encode() + b"\n"


def as_fields(source: str, result: Classification, model: Model) -> dict[str, Any]:
    fields: dict[str, Any] = {"source": source, "subject": result.subject}
    if result.text_start:
        fields["text_start"] = result.text_start
    if result.verdict is not None:
        fields["verdict"] = result.verdict
        fields["spam_probability"] = result.spam_probability
        fields["score"] = result.score
    fields["label"] = result.label
    if result.probabilities:
        fields["probabilities"] = result.probabilities
    if result.reason == "taught":
        fields["taught"] = True
    if result.reason in IN_WORDS:
        fields["decided_by"] = result.reason
    if result.error:
        fields["error"] = result.error
    if model.is_starter:
        fields["model"] = "starter"
    return fields


def heading(form: Format, model: Model) -> bytes:
    if form == "csv":
        return csv_lines([columns(model)])
    if form == "table":
        first, second = ("VERDICT", "SPAM") if model.spam_classes else ("LABEL", "CHANCE")
        width = _label_width(model)
        return f"{first:<{width}}  {second:>6}  {'SUBJECT':<{_SUBJECT_WIDTH}}  SOURCE\n".encode()
    return b""


def render(form: Format, rows: Iterable[Row], model: Model) -> bytes:
    if form == "jsonl":
        return b"".join([json_line(as_fields(source, result, model)) for source, result in rows])
    if form == "csv":
        names = columns(model)
        return csv_lines(cells(as_fields(*row, model), names) for row in rows)
    width = _label_width(model)
    return "".join([_table_line(*row, width) for row in rows]).encode()


def sentence(source: str, result: Classification) -> str:
    if result.error:
        return printable(f"{source}: unsure ({result.error})")
    if result.spam_probability is None:
        return printable(f"{source}: {result.label} ({_chance(result):.1%})")
    details = IN_WORDS.get(result.reason) or f"{_chance(result):.1%} likely spam"
    if result.probabilities:
        details += f"; likeliest class {result.label}"
    return printable(f"{source}: {result.verdict} ({details})")


def explanation_lines(explanation: Explanation) -> list[str]:
    fields = ", ".join(f"{name} {weight:+.2f}" for name, weight in explanation.fields.items())
    words = [f"  {w.weight:+6.2f}  {w.origin:<10}  {printable(w.text)}" for w in explanation.words]
    reasons = [f"  {reason.weight:+6.2f}  {reason.text}" for reason in explanation.reasons]
    return [*reasons, *words, f"  By field: {fields}"]


def _chance(result: Classification) -> float:
    if result.spam_probability is not None:
        return result.spam_probability
    return max((result.probabilities or {}).values())


def _label_width(model: Model) -> int:
    if model.classes == ["ham", "spam"]:
        return len("VERDICT")
    return max(map(len, model.classes)) + len("unsure ()" if model.spam_classes else "")


def _table_line(source: str, result: Classification, width: int) -> str:
    first = result.verdict or result.label or ""
    if result.verdict and result.probabilities:
        first += f" ({result.label})"
    subject = (
        f"({result.error})"
        if result.error
        else (result.text_start or result.subject)[:_SUBJECT_WIDTH]
    )
    line = f"{first:<{width}}  {_chance(result):6.1%}  {subject:<{_SUBJECT_WIDTH}}  {source}"
    return printable(line) + "\n"


def columns(model: Model) -> list[str]:
    spam = ["verdict", "spam_probability", "score"] if model.spam_classes else []
    by_class = [] if model.classes == ["ham", "spam"] else [f"p_{name}" for name in model.classes]
    return ["source", "subject", *spam, "label", *by_class, "error", "text_start"]


def cells(fields: dict[str, Any], names: list[str]) -> list[Any]:
    fields |= {f"p_{name}": chance for name, chance in fields.get("probabilities", {}).items()}
    return [fields.get(name) for name in names]


def csv_lines(rows: Iterable[list[Any]], as_text: Callable[[str], str] = spreadsheet_text) -> bytes:
    import csv

    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(
        [as_text(cell) if isinstance(cell, str) else cell for cell in row] for row in rows
    )
    return text.getvalue().encode()
