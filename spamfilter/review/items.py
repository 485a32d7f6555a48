"""One message under review, and why it is worth the user's time."""

import os
import tempfile
from dataclasses import dataclass
from email.utils import parsedate_to_datetime
from typing import Literal

from spamfilter.filter import Classification
from spamfilter.mail.headers import by_name, decode_words
from spamfilter.mail.limits import LimitError
from spamfilter.mail.message import split_raw
from spamfilter.mail.sender.addresses import addresses_in
from spamfilter.model.verdicts import Thresholds, Verdict

Group = Literal["unsure", "spam", "mislabelled", "done", "ham"]
GROUPS: tuple[Group, ...] = ("unsure", "spam", "mislabelled", "done", "ham")

_LONGEST_HEADING = 300


class Spool:
    """Keeps the messages out of memory, in a file that has no name and goes with the process."""

    def __init__(self) -> None:
        self._file = tempfile.TemporaryFile()  # noqa: SIM115
        self.close = self._file.close

    def put(self, raw: bytes) -> tuple[int, int]:
        start = self._file.seek(0, os.SEEK_END)
        return start, self._file.write(raw)

    def get(self, span: tuple[int, int]) -> bytes:
        self._file.seek(span[0])
        return self._file.read(span[1])


@dataclass(frozen=True, slots=True)
class Heading:
    sender: str
    address: str
    """Empty unless From has exactly one."""
    date: str

    @classmethod
    def of(cls, raw: bytes) -> "Heading":
        try:
            headers = by_name(split_raw(raw)[0])
        except LimitError:
            headers = {}
        written = headers.get(b"from", b"")
        addresses = set(addresses_in(written))
        sender = decode_words(written[: 4 * _LONGEST_HEADING])[:_LONGEST_HEADING]
        return cls(sender, addresses.pop() if len(addresses) == 1 else "", _date(headers))


@dataclass(slots=True, eq=False)
class Item:
    id: int
    span: tuple[int, int]
    where: str
    filed_as: str | None
    handle: object
    heading: Heading
    result: Classification
    held_out_score: float | None
    """If the model trained on it: the score from one that had not, and so cannot recall it."""
    scored_in: int
    """The session's generation: how many times the filter had changed."""
    reasons: list[tuple[str, float]] | None = None
    decisions: int = 0

    def group(self, limits: Thresholds) -> Group:
        verdict, reason = self.result.verdict, self.result.reason
        if self.decisions or reason == "taught":
            return "done"
        if self.is_mislabelled(limits):
            return "mislabelled"
        return (
            "unsure" if verdict is Verdict.UNSURE else "spam" if verdict is Verdict.SPAM else "ham"
        )

    def is_mislabelled(self, limits: Thresholds) -> bool:
        if self.filed_as not in ("spam", "ham"):
            return False
        opposite = Verdict.HAM if self.filed_as == "spam" else Verdict.SPAM
        if self.result.verdict is opposite:
            return True
        score = self.held_out_score if self.result.reason == "threshold" else None
        return score is not None and limits.verdict(score) is opposite

    def certainty(self, limits: Thresholds) -> float:
        """How far it is from the middle of the unsure band, where a label teaches most."""
        return abs((self.result.score or 0) - (limits.ham_below + limits.spam_from) / 2)

    def matches(self, words: list[str]) -> bool:
        heading = self.heading
        text = f"{heading.sender} {self.result.subject} {heading.date} {self.where}".casefold()
        return all(word in text for word in words)


def _date(headers: dict[bytes, bytes]) -> str:
    for stamp in (headers.get(b"date", b""), headers.get(b"received", b"").rpartition(b";")[2]):
        try:
            return parsedate_to_datetime(stamp[:100].decode("latin-1")).date().isoformat()
        except (ValueError, OverflowError):
            continue
    return ""
