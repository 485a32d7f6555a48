"""Cut delimited text into rows, where quotes may or may not mean what they do in CSV."""

import csv
import re
from collections.abc import Iterator

from spamfilter.mail.limits import MAX_MESSAGE_BYTES
from spamfilter.sources.labels import is_spam_or_ham

DELIMITERS = "\t,;|"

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
    position = first
    while position < len(lines):
        line = lines[position]
        cells, taken = line.rstrip("\r\n").split(delimiter), 1
        if '"' in line:
            cells, taken = _quoted(lines, position, delimiter) or (cells, taken)
        if any(map(str.strip, cells)):
            yield position + 1, cells
        position += taken


def _quoted(lines: list[str], position: int, delimiter: str) -> tuple[list[str], int] | None:
    following = map(lines.__getitem__, range(position, len(lines)))
    # A space before a quoted cell is padding; before any other cell it may be a word break.
    is_padded = f'{delimiter} "' in lines[position] and f'{delimiter}"' not in lines[position]
    reader = csv.reader(following, delimiter=delimiter, strict=True, skipinitialspace=is_padded)
    try:
        cells = next(reader)
    except csv.Error:
        return _padded_after_quotes(lines[position], delimiter)
    taken = reader.line_num
    if taken > 1 and _each_is_a_row(lines[position : position + taken], delimiter):
        return None
    return cells, taken


def _padded_after_quotes(line: str, delimiter: str) -> tuple[list[str], int] | None:
    tidied = re.sub(rf'" +(?=[{re.escape(delimiter)}\r\n]|$)', '"', line)
    return _quoted([tidied], 0, delimiter) if tidied != line else None


def _each_is_a_row(lines: list[str], delimiter: str) -> bool:
    filled = [line for line in lines if line.strip()]
    return all(delimiter in line for line in filled) and (
        all(is_spam_or_ham(line.partition(delimiter)[0]) for line in filled)
        or all(is_spam_or_ham(line.rpartition(delimiter)[2]) for line in filled)
    )
