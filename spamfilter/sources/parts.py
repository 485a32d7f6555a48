"""Units of work: a few hundred messages that any process can read."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple, Protocol

from spamfilter.sources.records import StoredMessage

PART_BYTES = 2_000_000
PART_MESSAGES = 512


class Piece(Protocol):
    """A few messages, or the place to find them. It can be pickled."""

    size: int
    count: int

    def read(self) -> list[StoredMessage]: ...


class Carried:
    """A message that travels with its part, because a worker could not fetch it."""

    __slots__ = ("message", "size")
    count = 1

    def __init__(self, message: StoredMessage) -> None:
        self.message = message
        self.size = len(message.raw)

    def read(self) -> list[StoredMessage]:
        return [self.message]


class Layout(NamedTuple):
    """A table's columns: `headings` as written, and `keys`, which are never blank or repeated."""

    source: str
    headings: list[str]
    keys: list[str]
    is_json: bool


class KeptRow(Carried):
    """A table's message, with the whole row that it came from."""

    __slots__ = ("cells", "layout")

    def __init__(self, message: StoredMessage, layout: Layout, cells: dict[str, object]) -> None:
        super().__init__(message)
        self.layout = layout
        self.cells = cells
        self.size = max(self.size, sum(len(str(cell)) for cell in cells.values()))


class Part:
    """Consecutive messages: `count` of them, in about `size` bytes."""

    def __init__(self) -> None:
        self.pieces: list[Piece] = []
        self.size = 0
        self.count = 0

    def read(self) -> list[StoredMessage]:
        return [message for piece in self.pieces for message in piece.read()]


def pack(pieces: Iterable[Piece]) -> Iterator[Part]:
    part = Part()
    for piece in pieces:
        full = part.size + piece.size > PART_BYTES or part.count + piece.count > PART_MESSAGES
        if full and part.count:
            yield part
            part = Part()
        part.pieces.append(piece)
        part.size += piece.size
        part.count += piece.count
    if part.count:
        yield part
