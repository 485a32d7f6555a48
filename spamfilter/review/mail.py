"""Where the mail under review comes from. Files are only ever read."""

from collections.abc import Iterator
from itertools import chain
from typing import NamedTuple, Protocol

from spamfilter.profile.lessons import Label
from spamfilter.sources import ReadOptions, Skipped, plan
from spamfilter.sources.selection import SENT


class Found(NamedTuple):
    raw: bytes
    where: str
    filed_as: str | None
    """What its place says of it."""
    handle: object = None
    """Whatever its `Mail` needs to find it again."""


class Mail(Protocol):
    title: str
    moves: bool

    def read(self) -> Iterator[list[Found]]: ...

    def notes(self) -> list[str]:
        """What has been left out so far."""

    def whole(self, handle: object, raw: bytes) -> bytes:
        """`read` may give only the start of a large message, and a lesson needs all of it."""

    def file(self, handle: object, label: Label) -> tuple[str, Label] | None:
        """Put it where such mail belongs. Return that place's name, and the earlier one's label."""

    def put_back(self, handle: object, earlier: Label) -> None: ...


class FileMail:
    moves = False

    def __init__(
        self,
        sources: list[tuple[str | None, str]],
        text_column: str | None = None,
        label_column: str | None = None,
    ) -> None:
        self.title = ", ".join(path for _, path in sources)
        self._skipped, columns = Skipped(), (text_column, label_column)
        parts = chain.from_iterable(
            [
                plan(
                    [path],
                    ReadOptions(*columns, "one_class" if label else "score", label, with_sent=True),
                    self._skipped,
                )
                for label, path in sources
            ]
        )
        self._parts = chain([next(parts)], parts)  # So that a bad source opens no page.

    def read(self) -> Iterator[list[Found]]:
        for part in self._parts:
            found = []
            for message in part.read():
                if message.error:
                    self._skipped.add("message(s) that could not be read")
                elif message.label == SENT:
                    self._skipped.add("sent message(s)")
                else:
                    found.append(Found(message.raw, message.source, message.label))
            yield found

    def notes(self) -> list[str]:
        return self._skipped.lines()

    def whole(self, handle: object, raw: bytes) -> bytes:
        return raw

    def file(self, handle: object, label: Label) -> None:
        return None

    def put_back(self, handle: object, earlier: Label) -> None:
        pass
