"""A profile as it stood at one moment, read for judging. A user's lies on top of the site's."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Literal, NamedTuple

from spamfilter.mail.message import Message
from spamfilter.profile.lessons import Label

if TYPE_CHECKING:
    from spamfilter.profile.corrections import Corrections
    from spamfilter.profile.rules import Rules

Decision = tuple[Literal["taught", "allowed", "blocked", "correspondent"], Label]


class Layer(NamedTuple):
    stamp: object = None
    """The record's, from before it was read."""
    corrections: "Corrections | None" = None
    rules: "Rules | None" = None
    faults: tuple[str, ...] = ()
    """What could not be read. All that the layer holds is sound."""
    is_stale: bool = False
    """It had to be derived again, which `Profile.refresh` would spare the next reader."""

    @property
    def nbytes(self) -> int:
        return sum(part.nbytes for part in (self.corrections, self.rules) if part)


def decide(layers: Sequence[Layer], raw: bytes, message: Message) -> Decision | None:
    """A lesson, else a list, else a correspondent. Of each kind, the first layer's counts."""
    for layer in layers:
        if layer.corrections and (label := layer.corrections.label_of(raw, message)):
            return "taught", label
    rulings = [x.rules.ruling(message) for x in layers if x.rules and x.rules.decide_any]
    for ruling in rulings:
        if ruling in ("allowed", "blocked"):
            return ruling, "spam" if ruling == "blocked" else "ham"
    return ("correspondent", "ham") if any(rulings) else None
