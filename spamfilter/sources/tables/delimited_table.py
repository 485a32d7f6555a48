"""Read CSV or TSV as a table, by the delimiter that makes most sense of its first rows."""

from collections.abc import Iterator
from copy import copy
from itertools import islice, tee

from spamfilter.sources.labels import CLASS_WORDS, plain
from spamfilter.sources.parts import Layout
from spamfilter.sources.selection import Selection
from spamfilter.sources.tables import delimited
from spamfilter.sources.tables.columns import Columns
from spamfilter.sources.tables.delimited import Row
from spamfilter.sources.tables.shape import find_shape
from spamfilter.sources.tables.table import SAMPLE_ROWS, Record
from spamfilter.sources.tables.text import TableText, lines_of

_MARKDOWN_FENCE = "```"


class DelimitedTable:
    def __init__(
        self, text: TableText, blocks: Iterator[str], source: str, selection: Selection
    ) -> None:
        self._text, self._source = text, source
        self._keeps_cells = selection.options.keep_columns
        (lines,) = tee(lines_of(blocks), 1)
        declared = delimited.declared_delimiter(next(copy(lines), ""))
        self._first_line = 1 if declared else 0

        def filled_rows(delimiter: str, count: int) -> list[Row]:
            rows = delimited.rows(copy(lines), delimiter, self._first_line)
            return list(islice((row for row in rows if _is_filled(row[1])), count))

        shapes = {
            delimiter: find_shape(
                [cells for _, cells in filled_rows(delimiter, SAMPLE_ROWS)], selection.options
            )
            for delimiter in declared or delimited.DELIMITERS
        }
        self._delimiter = max(shapes, key=lambda delimiter: shapes[delimiter].evidence)
        _, self.names, first_row = shapes[self._delimiter]
        opening = filled_rows(self._delimiter, first_row + SAMPLE_ROWS)
        self._header_line, self._header = opening[first_row - 1] if first_row else (0, [])
        self.sample = [cells for _, cells in opening[first_row:] if cells != self._header]
        self.layout = self._layout()
        self._unread: Iterator[str] | None = lines
        self._overfull = self._first_overfull = self._passed_over = 0
        if above := first_row - any(self.names):
            selection.skipped.add(f"row(s) of {source} above the table, taken for headings", above)

    def records(self, columns: Columns) -> Iterator[Record]:
        self._overfull = self._first_overfull = self._passed_over = 0
        for line, cells in self._data_rows():
            extra = 0
            if any(cells[columns.width :]):
                self._overfull += 1
                self._first_overfull = self._first_overfull or line
                extra = _cells_cut_from_text(cells, columns)
            mended = _joined(cells, columns.text, extra, ",") if extra else cells
            yield Record(
                line,
                _cell(mended, columns.subject),
                _cell(mended, columns.text),
                _cell(mended, columns.label),
                self._kept(cells, columns.text, extra) if self._keeps_cells else None,
            )

    def notes(self) -> list[str]:
        notes = []
        if self._overfull:
            notes.append(
                f"Rows with more cells than columns in {self._source}: {self._overfull:,}, the "
                f"first at line {self._first_overfull}. The extra cells were read as part of "
                "the text."
            )
        if self._passed_over:
            notes.append(
                f"Repeated headers and empty last rows passed over in {self._source}: "
                f"{self._passed_over:,}."
            )
        return notes

    def _data_rows(self) -> Iterator[Row]:
        lines, self._unread = self._unread or lines_of(self._text.blocks()), None
        empty_lines: list[int] = []  # A spreadsheet pads the end of a table with these.
        for line, cells in delimited.rows(lines, self._delimiter, self._first_line):
            if line <= self._header_line or cells == [_MARKDOWN_FENCE]:
                continue
            if cells == self._header:  # Files that were joined together repeat it.
                self._passed_over += 1
            elif len(cells) > 1 and not _is_filled(cells):
                empty_lines.append(line)
            else:
                if empty_lines:
                    yield from ((empty_line, []) for empty_line in empty_lines)
                    empty_lines.clear()
                yield line, cells
        self._passed_over += len(empty_lines)

    def _layout(self) -> Layout:
        width = len(self.names)
        is_header = any(self.names) or (
            len(self._header) >= width and sum(map(bool, self._header)) > 1
        )
        headings = self._header if is_header else [f"column_{n + 1}" for n in range(width)]
        keys: dict[str, None] = {}
        for number, heading in enumerate(headings, start=1):
            key = heading or f"column_{number}"
            while key in keys or (key != heading and key in headings):
                key += f"_{number}"
            keys[key] = None
        return Layout(self._source, headings, list(keys), is_json=False)

    def _kept(self, cells: list[str], text: int, extra: int) -> dict[str, object]:
        """One cell for each heading, with nothing lost."""
        keys = self.layout.keys
        if _filled_length(cells, len(keys)) > len(keys):
            cells = _joined(cells, text, extra, self._delimiter)
            surplus = _filled_length(cells, len(keys)) - len(keys)
            cells = _joined(cells, len(keys) - 1, surplus, self._delimiter)
        return {key: _cell(cells, column) for column, key in enumerate(keys)}


def _cells_cut_from_text(cells: list[str], columns: Columns) -> int:
    """A delimiter that was not quoted cuts the text into several cells."""
    extra, label = _filled_length(cells, columns.width) - columns.width, columns.label
    is_note_beside_row = (
        label is not None
        and label > columns.text
        and plain(cells[label + extra]) not in CLASS_WORDS
        and plain(cells[label]) in CLASS_WORDS
    )
    return 0 if is_note_beside_row else extra


def _filled_length(cells: list[str], least: int) -> int:
    length = max(len(cells), least)
    while length > least and not cells[length - 1].strip():
        length -= 1
    return length


def _joined(cells: list[str], column: int, extra: int, delimiter: str) -> list[str]:
    end = column + extra + 1
    return [*cells[:column], delimiter.join(cells[column:end]), *cells[end:]]


def _cell(cells: list[str], column: int | None) -> str:
    return cells[column] if column is not None and column < len(cells) else ""


def _is_filled(cells: list[str]) -> bool:
    return any(map(str.strip, cells))
