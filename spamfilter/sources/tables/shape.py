"""Find a table's header, its width and its first row of data."""

import re
from collections.abc import Sequence
from enum import IntEnum, auto
from typing import NamedTuple

from spamfilter.sources.labels import CLASS_WORDS, is_spam_or_ham, plain
from spamfilter.sources.records import ReadOptions
from spamfilter.sources.tables.column_names import (
    HAM_FLAG_NAMES,
    LABEL_NAMES,
    SUBJECT_NAMES,
    TEXT_NAMES,
)

_TITLE_ROWS = 20
_UNNAMED = re.compile(r"(unnamed: \d+)?")  # as pandas writes a blank heading

Sample = Sequence[list[str]]


class Clue(IntEnum):
    """What speaks for a shape, from the weakest to the strongest."""

    NOTHING = auto()
    EVEN_GRID = auto()
    ONE_KNOWN_COLUMN = auto()
    COLUMN_OF_LABELS = auto()
    KNOWN_HEADER = auto()


class Evidence(NamedTuple):
    clue: Clue
    matches: int = 0  # the names or rows that show the clue, which settle a tie


class Shape(NamedTuple):
    """One way to read the first rows. Of several, that with the most `evidence` is right."""

    evidence: Evidence
    names: list[str]  # all blank where there is no header
    first_row: int


def find_shape(sample: Sample, options: ReadOptions) -> Shape:
    """Prefer a header with known names, then a column of labels, then any even grid."""
    known = TEXT_NAMES | SUBJECT_NAMES | LABEL_NAMES | HAM_FLAG_NAMES
    known |= {plain(name) for name in (options.text_column, options.label_column) if name}
    shapes = [_grid(sample, options)]
    for number, cells in enumerate(sample[:_TITLE_ROWS]):
        names = [plain(cell[:100]) for cell in cells]
        hits = {name for name in names if name in known and not name.isdigit()}
        if len(names) > 1 and len(hits) < 2 and not CLASS_WORDS.keys().isdisjoint(names):
            is_data = any(_has_class_word(row) for row in sample[number + 1 : number + 3])
            if is_data or not hits:
                break
        while names and _UNNAMED.fullmatch(names[-1]):
            names.pop()
        below = sample[number + 1 :]
        fits = sum(len(row) >= len(names) for row in below) * 2 >= len(below)
        if hits and fits and len(names) > 1:
            shapes.append(Shape(Evidence(Clue.KNOWN_HEADER, len(hits)), names, number + 1))
        elif hits and len(names) == 1:
            shapes.append(Shape(Evidence(Clue.ONE_KNOWN_COLUMN), names, number + 1))
    return max(shapes, key=lambda shape: shape.evidence)


def _has_class_word(row: list[str]) -> bool:
    return any(plain(cell[:100]) in CLASS_WORDS for cell in row)


def _grid(sample: Sample, options: ReadOptions) -> Shape:
    """The shape of a table with no header that we know."""
    labelled = [
        number
        for number, row in enumerate(sample)
        if len(row) > 1
        and (is_spam_or_ham(row[0]) or is_spam_or_ham(row[-1]) or _has_class_word(row))
    ]
    if len(labelled) * 2 >= len(sample) and labelled and labelled[0] <= _TITLE_ROWS:
        first = labelled[0]
        width = max(2, min(_filled_width(sample[number]) for number in _typical(labelled, sample)))
        # Short cells above the first label are a title or a header; a long one is a message.
        while first and len(sample[first - 1]) > 1 and _is_message_row(sample[first - 1]):
            first -= 1
        return Shape(Evidence(Clue.COLUMN_OF_LABELS, len(labelled)), [""] * width, first)
    widths = sorted(len(row) for row in sample) or [1]
    width = widths[len(widths) // 2]
    evidence = (
        Evidence(Clue.EVEN_GRID, widths.count(width)) if width > 1 else Evidence(Clue.NOTHING)
    )
    return Shape(evidence, [""] * width, 0)


def _is_message_row(row: list[str]) -> bool:
    return sum(bool(cell.strip()) for cell in row) > 1 and any(cell.count(" ") > 2 for cell in row)


def _typical(numbers: list[int], sample: Sample) -> list[int]:
    """Without the narrowest twentieth of the rows, in which a cell may simply be missing."""
    return sorted(numbers, key=lambda number: _filled_width(sample[number]))[len(numbers) // 20 :]


def _filled_width(row: list[str]) -> int:
    return max(number for number, cell in enumerate(row, start=1) if cell.strip())
