"""What goes into reading a source, and what comes out."""

from collections import Counter
from dataclasses import dataclass
from typing import Literal, NamedTuple

from spamfilter.errors import SourceError


class ChangedError(SourceError):
    """A file was rewritten while it was read, so the rest of it cannot be trusted."""

    @classmethod
    def of(cls, source: str) -> "ChangedError":
        return cls(
            f"{source} was changed while it was being read, so only part of it was used. "
            "Run the command again when nothing is rewriting the file, or give a copy of it."
        )


class StoredMessage(NamedTuple):
    """One message and where it came from. If it could not be read, `error` says why."""

    source: str
    raw: bytes
    label: str | None = None
    error: str | None = None


@dataclass(frozen=True)
class ReadOptions:
    """How to read sources.

    `purpose` decides what is left out. "score" gives every live message. "labelled" gives those
    that the source itself labels. "one_class" gives `label` to all but the mail that the source
    files as something else, such as the Junk and Sent folders inside a Maildir given as ham. "sent"
    gives what is filed as sent or not filed at all. `with_sent` adds sent mail to the other
    purposes. Either way it is labelled `selection.SENT`.

    Set `stdin_is_one_message` where standard input comes from a sender, who could otherwise
    pass one message off as several, or as an archive. With `keep_columns`, only tables are read,
    and each piece is a `parts.KeptRow`.
    """

    text_column: str | None = None
    label_column: str | None = None
    purpose: Literal["score", "labelled", "one_class", "sent"] = "score"
    label: str | None = None
    stdin_is_one_message: bool = False
    with_sent: bool = False
    keep_columns: bool = False

    def __post_init__(self) -> None:
        if (self.purpose == "one_class") != (self.label is not None):
            raise ValueError('purpose="one_class" and label go together')


class Skipped:
    """What was left out and why, and warnings about what was read."""

    def __init__(self) -> None:
        self.counts: Counter[str] = Counter()
        self.warnings: list[str] = []

    def add(self, reason: str, number: int = 1) -> None:
        """Count under a reason that follows a number, with "(s)" where a plural would go."""
        self.counts[reason] += number

    def warn(self, warning: str) -> None:
        self.warnings.append(warning)

    def lines(self) -> list[str]:
        return [
            f"Skipped {number:,} {reason.replace('(s)', '' if number == 1 else 's')}."
            for reason, number in self.counts.items()
        ] + self.warnings


def shown_path(path: str) -> str:
    """Spell out the bytes of a file name that is not UTF-8, so that it can be written anywhere."""
    if path.isascii():
        return path
    return path.encode("utf-8", "surrogateescape").decode("utf-8", "backslashreplace")


def cause(error: Exception) -> str:
    """The reason in an exception, without the error number and path that OSError adds."""
    return getattr(error, "strerror", None) or str(error) or type(error).__name__
