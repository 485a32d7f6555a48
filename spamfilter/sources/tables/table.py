"""What the readers of delimited text and of JSON both give."""

from collections.abc import Iterator
from typing import NamedTuple, Protocol

from spamfilter.sources.parts import Layout
from spamfilter.sources.tables.columns import Columns

SAMPLE_ROWS = 200


class Record(NamedTuple):
    line: int
    subject: str = ""
    text: str = ""
    label: str = ""
    cells: dict[str, object] | None = None  # the whole row, if it is to be kept
    is_broken: bool = False


class Table(Protocol):
    names: list[str]  # as `labels.plain` spells them, and all blank where there is no header
    sample: list[list[str]]
    layout: Layout

    def records(self, columns: Columns) -> Iterator[Record]:
        """Every row of data, from the first."""

    def notes(self) -> list[str]:
        """What the user should know of the rows that `records` last gave."""
