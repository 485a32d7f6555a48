"""Cut delimited text into rows, where quotes may or may not mean what they do in CSV."""

import csv
import re
from collections.abc import Iterable, Iterator

from spamfilter.mail.limits import MAX_MESSAGE_BYTES
from spamfilter.sources.labels import is_spam_or_ham

DELIMITERS = "\t,;|"
_MAX_PASSES = 20

# The number of the line on which a row starts, and its cells.
Row = tuple[int, list[str]]


def split_lines(text: str) -> list[str]:
    """With their ends. `str.splitlines` would also cut at form feeds and the like."""
    return re.findall(r"[^\r\n]*+(?:\r*+\n|\r)|[^\r\n]++", text) if text else []


def declared_delimiter(lines: list[str]) -> str | None:
    """From Excel's `sep=;` line."""
    match = re.fullmatch(r'(?i)"?sep=([^"\r\n])"?\W*', lines[0]) if lines else None
    return match[1] if match else None


def rows(lines: list[str], delimiter: str, first: int = 0) -> Iterator[Row]:
    """Give the rows that are not empty.

    Many tables are written without quoting, so that a message which starts with a quotation mark
    would swallow the rows after it. A line that is not valid CSV is therefore cut as it stands.
    """
    csv.field_size_limit(max(csv.field_size_limit(), 2 * MAX_MESSAGE_BYTES))
    lines_read = 0

    def lines_from(start: int) -> Iterator[str]:
        # Quotes that never close send each row to the end of the file, which must not go on.
        nonlocal lines_read
        stop = len(lines) if lines_read < _MAX_PASSES * len(lines) else start + 1
        for number in range(start, stop):
            lines_read += 1
            yield lines[number]

    position = first
    while position < len(lines):
        line = lines[position]
        cells, taken = line.rstrip("\r\n").split(delimiter), 1
        if '"' in line and (quoted := _quoted(line, lines_from(position), delimiter)):
            spanned = lines[position : position + quoted[1]]
            if len(spanned) == 1 or not _each_is_a_row(spanned, delimiter):
                cells, taken = quoted
        if any(map(str.strip, cells)):
            yield position + 1, cells
        position += taken


def _quoted(first_line: str, lines: Iterable[str], delimiter: str) -> tuple[list[str], int] | None:
    """The cells of one CSV row and the number of its lines, if it is valid."""
    # A space before a quoted cell is padding; before any other cell it may be a word break.
    is_padded = f'{delimiter} "' in first_line and f'{delimiter}"' not in first_line
    reader = csv.reader(lines, delimiter=delimiter, strict=True, skipinitialspace=is_padded)
    try:
        return next(reader), reader.line_num
    except csv.Error:
        tidied = re.sub(rf'" +(?=[{re.escape(delimiter)}\r\n]|$)', '"', first_line)
        return _quoted(tidied, [tidied], delimiter) if tidied != first_line else None


def _each_is_a_row(lines: list[str], delimiter: str) -> bool:
    filled = [line for line in lines if line.strip()]
    return all(delimiter in line for line in filled) and (
        all(is_spam_or_ham(line.partition(delimiter)[0]) for line in filled)
        or all(is_spam_or_ham(line.rpartition(delimiter)[2]) for line in filled)
    )
