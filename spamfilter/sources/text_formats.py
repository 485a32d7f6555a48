"""Tell a table or an index file from typed text, when the file's name does not say.

Typed text can hold commas, tabs and the word "spam", so it is the default, and the others need
evidence from most lines.
"""

import re
from pathlib import Path

from spamfilter.mail.charsets import decode
from spamfilter.sources.formats import HEAD_BYTES, TABLE_SUFFIXES
from spamfilter.sources.labels import CLASS_WORDS, plain
from spamfilter.sources.records import ReadOptions
from spamfilter.sources.tables.column_names import LABEL_NAMES, TEXT_NAMES

_DELIMITER = r"\t|[,;|](?! )"  # prose has a space after its punctuation
_TITLE_LINES = 5


def opening_text(head: bytes) -> str:
    """The whole lines in a file's first bytes, ending in LF and without NULs, which do not show."""
    if len(head) == HEAD_BYTES and (last_break := max(head.rfind(b"\n"), head.rfind(b"\r"))) > 0:
        head = head[:last_break]
    return re.sub(r"\r\n?", "\n", decode(head).replace("\0", ""))


def is_index(name: str, opening: str, folder: Path | None) -> bool:
    if name == "index" or name.endswith(".index"):
        return True
    from spamfilter.sources.folders.index_file import looks_like_index

    return looks_like_index(_lines(opening), folder)


def is_table(name: str, opening: str, options: ReadOptions) -> bool:
    if name.endswith(TABLE_SUFFIXES):
        return True
    lines = _lines(opening)
    text_names = {*TEXT_NAMES, plain(options.text_column or "text")}
    if lines and lines[0].startswith('{"'):
        return any(plain(key) in text_names for key in re.findall(r'"([^"]*)" *:', lines[0]))
    rows = [[plain(cell) for cell in re.split(_DELIMITER, line)] for line in lines]
    for row in rows[:_TITLE_LINES]:
        is_asked_for = options.text_column is not None or options.label_column is not None
        has_label = is_asked_for or not LABEL_NAMES.isdisjoint(row)
        if len(row) > 1 and has_label and not text_names.isdisjoint(row):
            return True
    for side in (0, -1):
        cells = [row[side] for row in rows if len(row) > 1]
        words = sum(cell in CLASS_WORDS for cell in cells)
        digits = cells.count("0") + cells.count("1") if {"0", "1"} <= set(cells) else 0
        if words >= 2 and words * 3 >= len(rows) * 2:
            return True
        if digits >= 3 and digits >= len(rows) - 1:
            return True
    return False


def _lines(opening: str) -> list[str]:
    return [line.strip() for line in opening.split("\n")[:50] if line.strip()]
