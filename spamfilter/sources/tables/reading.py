"""Turn the rows of a CSV, TSV or JSON Lines table into messages."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from spamfilter.errors import SourceError
from spamfilter.mail.charsets import decode
from spamfilter.sources.labels import CLASS_WORDS, plain
from spamfilter.sources.message_file import from_delivery
from spamfilter.sources.parts import Carried
from spamfilter.sources.selection import Selection
from spamfilter.sources.tables import delimited
from spamfilter.sources.tables.columns import Columns, choose_columns
from spamfilter.sources.tables.delimited import Row
from spamfilter.sources.tables.json_rows import json_table
from spamfilter.sources.tables.label_column import classes_by_value
from spamfilter.sources.tables.row_message import as_message
from spamfilter.sources.tables.shape import find_shape

_SAMPLE_ROWS = 200
_NOT_TEXT = ", \t\r\n\xa0"


class _Record(NamedTuple):
    line: int
    subject: str
    text: str
    label: str


def table_pieces(
    data: bytes, source: str, filing: str | None, selection: Selection
) -> Iterator[Carried]:
    options, skipped = selection.options, selection.skipped
    text = decode(data)
    is_json = re.match(r'\s*(\[\s*)?\{\s*"', text) or source.lower().endswith(("json", "jsonl"))
    names, rows, broken = (
        json_table(text, source) if is_json else (*_delimited(text, source, selection), [])
    )
    if not rows:
        return
    sample = [cells for _, cells in rows[:_SAMPLE_ROWS]]
    columns = choose_columns(names, sample, source, options)
    if columns.label is None and filing is None and options.purpose == "labelled":
        raise SourceError(
            f"{source} has no labels. Name their column with --label-column, "
            "or say what it holds with --spam or --ham."
        )
    records = [_record(line, cells, columns) for line, cells in rows]
    classes = classes_by_value(
        [(record.line, record.label) for record in records],
        source,
        columns.label_means_ham,
        must_be_clear=options.purpose == "labelled",
    )
    if overfull := [line for line, cells in rows if any(cells[columns.width :])]:
        skipped.warn(
            f"Rows with more cells than columns in {source}: {len(overfull):,}, the first at line "
            f"{overfull[0]}. The extra cells were read as part of the text."
        )

    if broken:
        skipped.add(
            f"line(s) of {source} with broken JSON, the first at line {broken[0]}", len(broken)
        )
    # A row with no label among labelled ones says nothing, whatever the file is called.
    fallback = filing if columns.label is None else None
    yield from _messages(
        records, [classes[r.label] or fallback for r in records], source, selection
    )


def _messages(
    records: list[_Record], filings: list[str | None], source: str, selection: Selection
) -> Iterator[Carried]:
    purpose = selection.options.purpose
    unusable: dict[str, list[int]] = {}
    for record, filing in zip(records, filings, strict=True):
        name, label = f"{source}#{record.line}", selection.label(filing)
        if not record.text.strip(_NOT_TEXT) and not record.subject.strip():
            unusable.setdefault("no text", []).append(record.line)
        elif filing is None and purpose == "labelled":
            unusable.setdefault("no usable label", []).append(record.line)
        elif selection.admits(filing):
            yield Carried(from_delivery(name, as_message(record.subject, record.text), label))
    for problem, lines in unusable.items():
        reason = f"row(s) of {source} with {problem}, the first at line {lines[0]}"
        selection.skipped.add(reason, len(lines))


def _delimited(text: str, source: str, selection: Selection) -> tuple[list[str], list[Row]]:
    """The column names and the rows of data, by the delimiter that makes most sense of them."""
    lines = delimited.split_lines(text)
    declared = delimited.declared_delimiter(lines)
    first = 1 if declared else 0
    shapes = {}
    for delimiter in declared or delimited.DELIMITERS:
        sample = islice(delimited.rows(lines, delimiter, first), _SAMPLE_ROWS)
        shapes[delimiter] = find_shape([cells for _, cells in sample], selection.options)
    delimiter = max(shapes, key=lambda delimiter: shapes[delimiter].evidence)
    names, first_row = shapes[delimiter].names, shapes[delimiter].first_row
    rows = list(delimited.rows(lines, delimiter, first))
    header = rows[first_row - 1][1] if first_row else None
    if above := first_row - any(names):
        selection.skipped.add(f"row(s) of {source} above the table, taken for headings", above)
    # Files that were joined together repeat their header.
    return names, [row for row in rows[first_row:] if row[1] != header]


def _record(line: int, cells: list[str], columns: Columns) -> _Record:
    width, text, label = columns.width, columns.text, columns.label
    if len(cells) > width:
        last = len(cells)
        while last > width and not cells[last - 1].strip():
            last -= 1
        extra = last - width
        if label is not None and label > text and plain(cells[label + extra]) not in CLASS_WORDS:
            extra = 0 if plain(cells[label]) in CLASS_WORDS else extra  # a note beside the row
        # A delimiter that was not quoted has cut the text into several cells.
        joined = ",".join(cells[text : text + extra + 1])
        cells = [*cells[:text], joined, *cells[text + extra + 1 :]]

    def cell(column: int | None) -> str:
        return cells[column] if column is not None and column < len(cells) else ""

    return _Record(line, cell(columns.subject), cell(text), cell(label))
