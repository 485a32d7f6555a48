"""Turn the rows of a CSV, TSV or JSON table into messages, without holding the table."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from io import BufferedIOBase
from itertools import chain

from spamfilter.errors import SourceError
from spamfilter.sources.message_file import from_delivery
from spamfilter.sources.parts import Carried, KeptRow, Layout
from spamfilter.sources.records import StoredMessage
from spamfilter.sources.selection import Selection
from spamfilter.sources.tables.columns import Columns, choose_columns
from spamfilter.sources.tables.delimited_table import DelimitedTable
from spamfilter.sources.tables.json_table import JsonTable
from spamfilter.sources.tables.label_column import classes_by_value
from spamfilter.sources.tables.row_message import as_message
from spamfilter.sources.tables.table import Record, Table
from spamfilter.sources.tables.text import TableText

_NOT_TEXT = ", \t\r\n\xa0"
_STRETCH_ROWS = 10_000
_STRETCH_CHARACTERS = 2_000_000

_Filed = tuple[Record, str | None]


def table_pieces(
    stream: BufferedIOBase, source: str, filing: str | None, selection: Selection
) -> Iterator[Carried]:
    options = selection.options
    is_scored = options.purpose == "score"
    table = _open(TableText(stream, source, must_repeat=not is_scored), source, selection)
    if not table.sample:
        return
    columns = choose_columns(table.names, table.sample, source, options)
    if columns.label is None and filing is None and options.purpose == "labelled":
        raise SourceError(
            f"{source} has no labels. Name their column with --label-column, "
            "or say what it holds with --spam or --ham."
        )
    filed: Iterable[_Filed]
    if columns.label is None:
        filed = ((record, filing) for record in table.records(columns))
    elif is_scored:
        filed = _filed_by_stretch(table.records(columns), columns, source)
    else:
        # What a label means depends on all the others, so they get a pass of their own.
        must_be_clear = options.purpose == "labelled"
        classes = _classes(table.records(columns), columns, source, must_be_clear)
        filed = ((record, classes.get(record.label)) for record in table.records(columns))
    yield from _rows(filed, table.layout, selection)
    for note in table.notes():
        selection.skipped.warn(note)


def _open(text: TableText, source: str, selection: Selection) -> Table:
    blocks = text.blocks()
    first = next(blocks, "")
    blocks = chain([first], blocks)
    if re.match(r'\s*(\[\s*)?\{\s*"', first) or source.lower().endswith(("json", "jsonl")):
        return JsonTable(text, blocks, source, selection.options.keep_columns)
    return DelimitedTable(text, blocks, source, selection)


def _classes(
    records: Iterable[Record], columns: Columns, source: str, must_be_clear: bool
) -> dict[str, str | None]:
    cells = ((record.line, record.label) for record in records)
    return classes_by_value(cells, source, columns.label_means_ham, must_be_clear)


def _filed_by_stretch(records: Iterator[Record], columns: Columns, source: str) -> Iterator[_Filed]:
    """No score depends on a label, so its neighbours are enough to read it by."""
    for first in records:
        stretch, size = [first], 0
        for record in records:
            stretch.append(record)
            size += len(record.text) + len(str(record.cells or ""))
            if len(stretch) == _STRETCH_ROWS or size > _STRETCH_CHARACTERS:
                break
        classes = _classes(stretch, columns, source, must_be_clear=False)
        yield from ((record, classes[record.label]) for record in stretch)


def _rows(filed: Iterable[_Filed], layout: Layout, selection: Selection) -> Iterator[Carried]:
    purpose = selection.options.purpose
    counts: Counter[str] = Counter()
    first_lines: dict[str, int] = {}
    for record, filing in filed:
        lacks_label = filing is None and purpose == "labelled"
        if fault := _fault(record) or ("no usable label" if lacks_label else None):
            counts[fault] += 1
            first_lines.setdefault(fault, record.line)
        if purpose == "score" or (not fault and selection.admits(filing)):
            yield _row(record, filing, layout, selection)
    for fault, line in first_lines.items():
        where = f"of {layout.source} with {fault}"
        if purpose == "score":
            selection.skipped.warn(f"Rows {where}: {counts[fault]:,}, the first at line {line}.")
        else:
            selection.skipped.add(f"row(s) {where}, the first at line {line}", counts[fault])


def _row(record: Record, filing: str | None, layout: Layout, selection: Selection) -> Carried:
    name, label = f"{layout.source}#{record.line}", selection.label(filing)
    if fault := _fault(record):
        message = StoredMessage(name, b"", label, f"the row has {fault}")
    else:
        message = from_delivery(name, as_message(record.subject, record.text), label)
    if selection.options.keep_columns:
        return KeptRow(message, layout, record.cells or {})
    return Carried(message)


def _fault(record: Record) -> str | None:
    if record.is_broken:
        return "broken JSON"
    return None if record.text.strip(_NOT_TEXT) or record.subject.strip() else "no text"
