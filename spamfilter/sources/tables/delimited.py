"""Cut delimited text into rows, where quotes may or may not mean what they do in CSV."""

import csv
import re
from collections import deque
from collections.abc import Iterable, Iterator
from copy import copy
from itertools import islice, tee

from spamfilter.mail.limits import MAX_MESSAGE_BYTES
from spamfilter.sources.labels import is_spam_or_ham

DELIMITERS = "\t,;|"
_MAX_PASSES = 20

# The number of the line on which a row starts, and its cells.
Row = tuple[int, list[str]]


def declared_delimiter(first_line: str) -> str | None:
    """From Excel's `sep=;` line."""
    match = re.fullmatch(r'(?i)"?sep=([^"\r\n])"?\W*', first_line)
    return match[1] if match else None


def rows(lines: Iterator[str], delimiter: str, first: int = 0) -> Iterator[Row]:
    """Give the rows, from the line of index `first`. A blank line is not one.

    Many tables are written without quoting, so that a message which starts with a quotation mark
    would swallow the rows after it. A line that is not valid CSV is therefore cut as it stands.
    """
    csv.field_size_limit(max(csv.field_size_limit(), 2 * MAX_MESSAGE_BYTES))
    (lines,) = tee(islice(lines, first, None), 1)
    position, furthest, lines_read = first, 0, 0

    def looking_ahead(line: str) -> Iterator[str]:
        nonlocal furthest, lines_read
        yield line
        # Quotes that never close send each row to the end of the file, which must not go on.
        if lines_read <= _MAX_PASSES * max(furthest, position):
            for number, following in enumerate(copy(lines), start=position + 1):
                lines_read += 1
                furthest = max(furthest, number)
                yield following

    for line in lines:
        cells, taken = line.rstrip("\r\n").split(delimiter), 1
        if '"' in line and (quoted := _quoted(line, looking_ahead(line), delimiter)):
            if quoted[1] == 1:
                cells = quoted[0]
            elif not _each_is_a_row([line, *islice(copy(lines), quoted[1] - 1)], delimiter):
                cells, taken = quoted
                deque(islice(lines, taken - 1), maxlen=0)
        if len(cells) > 1 or line.strip():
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
