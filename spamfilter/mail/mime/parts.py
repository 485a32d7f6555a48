"""What a walk over a message finds, and which of several alternatives a reader is shown."""

from enum import Enum
from typing import NamedTuple

BODY = 0


class Kind(Enum):
    LINKS = 0  # One on each line.
    OTHER = 1  # Text that is not `text/plain`.
    PLAIN = 2
    FLOWED = 3  # Plain, where a space before a line break only joins the lines.
    HTML = 4


class TextPart(NamedTuple):
    content: bytes
    charset: str | None
    kind: Kind
    is_alternative: bool
    """Whether clients show HTML in its place."""
    source: int
    """`BODY`, or a number for each attached file or message."""


class Attachment(NamedTuple):
    name: str
    media_type: str


def shown_of(alternatives: list[list[TextPart]], source: int) -> list[TextPart]:
    """The last HTML alternative, the last plain one, and whatever any of them has attached."""
    last: dict[Kind, list[TextPart]] = {}
    attached: list[TextPart] = []
    for parts in alternatives:
        attached += [part for part in parts if part.source != source]
        own = [part for part in parts if part.source == source]
        if kinds := {part.kind for part in own if part.content.strip()}:
            is_plain = Kind.PLAIN in kinds or Kind.FLOWED in kinds
            last[Kind.HTML if Kind.HTML in kinds else Kind.PLAIN if is_plain else Kind.OTHER] = own
    plain = last.get(Kind.PLAIN) or last.get(Kind.OTHER, [])
    if Kind.HTML in last:
        plain = [TextPart(part.content, part.charset, part.kind, True, source) for part in plain]
    return plain + last.get(Kind.HTML, []) + attached
