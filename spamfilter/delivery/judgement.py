"""What the pipe, the server and the IMAP sorter share: a verdict in SpamAssassin's terms."""

import math
from pathlib import Path
from typing import NamedTuple

from spamfilter import __version__
from spamfilter.delivery.splice import with_headers
from spamfilter.filter import SpamFilter
from spamfilter.mail.context import NO_CONTEXT, Context
from spamfilter.model.explanation import Explanation
from spamfilter.model.verdicts import Verdict

REQUIRED_POINTS = 5.0
_MOST_BELOW_REQUIRED = 4.9
_MOST_POINTS = 99.9
_MOST_STARS = 50
_SAY_NOTHING_ALONE = {"hidden-text", "sender-at-own-domain", "sender-free-mail"}


class Judgement(NamedTuple):
    verdict: Verdict
    points: float
    """To one decimal, and at least `REQUIRED_POINTS` for spam and for nothing else."""
    reason: str
    subject: str
    signs: tuple[str, ...] = ()
    explanation: Explanation | None = None

    @property
    def is_spam(self) -> bool:
        return self.verdict is Verdict.SPAM

    @property
    def tests(self) -> str:
        """In place of the names of SpamAssassin's rules."""
        names = [self.verdict] if self.reason == "threshold" else [self.verdict, self.reason]
        ours = [f"SPAMFILTER_{name}" for name in names]
        return ",".join([*ours, *self.signs]).upper().replace("-", "_")

    def headers(self) -> list[tuple[str, str]]:
        status = (
            f"{'Yes' if self.is_spam else 'No'}, score={self.points:.1f} "
            f"required={REQUIRED_POINTS} tests={self.tests} autolearn=no version={__version__} "
            f"verdict={self.verdict}"
        )
        flag = [("X-Spam-Flag", "YES")] if self.is_spam else []
        level = "*" * min(int(self.points), _MOST_STARS)
        return [*flag, ("X-Spam-Level", level), ("X-Spam-Status", status)]

    def stamp(self, raw: bytes) -> bytes:
        """Add the verdict headers to a message that has none."""
        return with_headers(raw, [f"{name}: {value}" for name, value in self.headers()])


def load_filter(model: Path | None) -> SpamFilter:
    return _with_spam_class(SpamFilter.load(model))


def refresh_filter(spam_filter: SpamFilter) -> SpamFilter:
    return _with_spam_class(spam_filter.refreshed())


def judge(
    spam_filter: SpamFilter, raws: list[bytes], context: Context = NO_CONTEXT
) -> list[Judgement]:
    spam_from = spam_filter.thresholds.spam_from
    judgements = []
    for result in spam_filter.classify_many(raws, context):
        verdict = result.verdict or Verdict.UNSURE
        points = to_points((result.score or 0.0) - spam_from, verdict)
        signs = tuple(sorted(result.signs - _SAY_NOTHING_ALONE))
        judgements.append(Judgement(verdict, points, result.reason, result.subject, signs))
    return judgements


def to_points(above_threshold: float, verdict: Verdict) -> float:
    """A point is one unit of log-odds. Exim and Sieve compare the rounded figure themselves."""
    if verdict is Verdict.SPAM:
        least, most = REQUIRED_POINTS, _MOST_POINTS
    else:
        least, most = -_MOST_POINTS, _MOST_BELOW_REQUIRED
    return math.floor(10 * min(max(REQUIRED_POINTS + above_threshold, least), most)) / 10


def _with_spam_class(spam_filter: SpamFilter) -> SpamFilter:
    spam_filter.model.check_has_spam_class()
    return spam_filter
