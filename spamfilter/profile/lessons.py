"""A lesson is one message that the user said was spam, or was ham."""

from enum import StrEnum
from typing import Literal, NamedTuple

Label = Literal["spam", "ham"]


class Lesson(NamedTuple):
    id: int
    label: Label
    learned_at: float
    taught_by: str | None
    raw: bytes
    user: str | None = None
    """Whose profile holds it, unless the site's. Ids are counted within a profile."""

    @property
    def source(self) -> str:
        """Stands where a file's name would. `forget` takes it."""
        return f"lesson {self.id}" + (f" of {self.user}" if self.user else "")


class Choice(NamedTuple):
    """Which lessons are meant: those that meet every condition given."""

    ids: tuple[int, ...] = ()
    taught_by: str | None = None
    since: float = 0.0


EVERY_LESSON = Choice()


class Outcome(StrEnum):
    LEARNED = "learned"
    RELABELLED = "relabelled"
    ALREADY_LEARNED = "already_learned"
    FORGOTTEN = "forgotten"
    NOT_LEARNED = "not_learned"
