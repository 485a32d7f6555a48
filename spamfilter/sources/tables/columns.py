"""Choose the columns of a table that hold the text, the subject and the label."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from spamfilter.errors import SourceError
from spamfilter.sources.labels import CLASS_WORDS, SPAM, class_name, is_spam_or_ham, plain
from spamfilter.sources.records import ReadOptions
from spamfilter.sources.tables.column_names import (
    HAM_FLAG_NAMES,
    LABEL_NAMES,
    SUBJECT_NAMES,
    SURE_TEXT_NAMES,
    TEXT_NAMES,
)
from spamfilter.sources.tables.shape import Sample


class Columns(NamedTuple):
    width: int
    text: int
    subject: int | None
    label: int | None
    label_means_ham: bool


def choose_columns(names: list[str], sample: Sample, source: str, options: ReadOptions) -> Columns:
    """`sample` holds rows of data only."""
    chooser = _Chooser(names, sample, source)
    text = chooser.asked_for(options.text_column, "--text-column")
    label = chooser.asked_for(options.label_column, "--label-column")
    if label is None:
        label = chooser.label(text, is_needed=options.purpose == "labelled")
    subject = next((n for n in chooser.named(SUBJECT_NAMES) if n not in (text, label)), None)
    if text is None:
        text = chooser.text(label, subject)
    if text == label:
        raise SourceError(
            f"{source} cannot have its text and its labels both in column {chooser.list([text])}. "
            "Check --text-column and --label-column."
        )
    means_ham = label is not None and names[label] in HAM_FLAG_NAMES
    return Columns(len(names), text, None if subject == text else subject, label, means_ham)


class _Chooser:
    def __init__(self, names: list[str], sample: Sample, source: str) -> None:
        self._names = names
        self._source = source
        self._has_header = any(names)
        self._all = range(len(names))
        even = [row for row in sample if len(row) >= len(names) and not any(row[len(names) :])]
        rows = even or [row for row in sample if len(row) >= len(names)]
        self._values = [[row[column].strip() for row in rows] for column in self._all]
        if not even and self._values:
            self._values[-1] = [row[-1].strip() for row in rows]

    def list(self, columns: Sequence[int]) -> str:
        shown = (repr(self._names[n][:30]) if self._names[n] else str(n + 1) for n in columns[:12])
        return ", ".join(shown)

    def named(self, names: frozenset[str]) -> Sequence[int]:
        return [column for column in self._all if self._names[column] in names]

    def asked_for(self, wanted: str | None, option: str) -> int | None:
        if wanted is None:
            return None
        if plain(wanted) and plain(wanted) in self._names:
            return self._names.index(plain(wanted))
        if wanted.isdecimal() and int(wanted) - 1 in self._all:
            return int(wanted) - 1
        raise SourceError(
            f"{self._source} has no column {wanted!r}. Its columns are {self.list(self._all)}; "
            f"give {option} one of them, by name or by number."
        )

    def label(self, text: int | None, is_needed: bool) -> int | None:
        free = [column for column in self._all if column != text and len(self._all) > 1]
        named = [column for column in self.named(LABEL_NAMES | HAM_FLAG_NAMES) if column in free]
        binary = [column for column in free if self._is_mostly_spam_or_ham(column)]
        candidates = (
            [column for column in named if column in binary]
            or [column for column in binary if self._says_spam(column)]
            or named
            or ([] if self._has_header else binary)
        )
        if len({self._classes(column) for column in candidates}) <= 1:
            return candidates[0] if candidates else None
        if not is_needed:
            return None
        raise SourceError(
            f"{self._source} has columns {self.list(candidates)}, which disagree and could each "
            "be the label. Choose one with --label-column."
        )

    def text(self, label: int | None, subject: int | None) -> int:
        free = [column for column in self._all if column not in (label, subject)]
        wordy = [column for column in free if self._is_wordy(column)]
        unsure = [column for column in self.named(TEXT_NAMES) if column in free]
        candidates = (
            [column for column in self.named(SURE_TEXT_NAMES) if column in free]
            or [column for column in unsure if column in wordy or not wordy]
            or (wordy if label is not None or subject is not None else [])
            or (free if len(free) == 1 and self._has_letters(free[0]) else [])
        )
        if len(candidates) == 1 or len({tuple(self._values[n]) for n in candidates}) == 1:
            return candidates[0]
        if subject is not None and not candidates and not wordy:
            return subject
        problem = "several columns that could be" if candidates else "no column that is plainly"
        raise SourceError(
            f"{self._source} has {problem} the text. "
            f"Choose among {self.list(candidates or self._all)} with --text-column."
        )

    def _is_mostly_spam_or_ham(self, column: int) -> bool:
        values = [value for value in self._values[column] if value]
        return sum(map(is_spam_or_ham, values)) * 2 >= len(values) > 0

    def _says_spam(self, column: int) -> bool:
        return any(CLASS_WORDS.get(plain(value[:100])) == SPAM for value in self._values[column])

    def _has_letters(self, column: int) -> bool:
        return any(re.search(r"[^\W\d]", value) for value in self._values[column])

    def _is_wordy(self, column: int) -> bool:
        values = [value for value in self._values[column] if value]
        wordy = sum(bool(re.search(r"[^\W\d]\W* \W*[^\W\d]|[^\0-\u0dff]", v[:500])) for v in values)
        return wordy * 2 >= len(values) > 0

    def _classes(self, column: int) -> tuple[str, ...]:
        return tuple(class_name(value) for value in self._values[column])
