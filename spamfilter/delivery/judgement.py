"""What the pipe, the server and the IMAP sorter share: a verdict in SpamAssassin's terms."""

import math
from pathlib import Path
from typing import NamedTuple

from spamfilter import __version__
from spamfilter.delivery.splice import with_headers
from spamfilter.filter import IN_WORDS, Classification, SpamFilter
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
    recipients_differ: bool = False
    """Then this is the site's verdict, and each recipient's own needs a request of its own."""

    @property
    def is_spam(self) -> bool:
        return self.verdict is Verdict.SPAM

    @property
    def tests(self) -> str:
        """In place of the names of SpamAssassin's rules."""
        names = [self.verdict] if self.reason == "threshold" else [self.verdict, self.reason]
        names += ["recipients-differ"] * self.recipients_differ
        ours = [f"SPAMFILTER_{name}" for name in names]
        return ",".join([*ours, *self.signs]).upper().replace("-", "_")

    @property
    def grounds(self) -> str:
        return IN_WORDS.get(self.reason, "by its score")

    def reaches(self, level: float | None) -> bool:
        """Whether to reject it. Mail that any recipient may want never is."""
        is_spam_to_all = self.is_spam and not self.recipients_differ
        return level is not None and is_spam_to_all and self.points >= level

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


def load_filter(model: Path | None, user: str | None = None, tolerant: bool = False) -> SpamFilter:
    return _with_spam_class(SpamFilter.load(model, user=user, tolerant=tolerant))


def refresh_filter(spam_filter: SpamFilter) -> SpamFilter:
    return _with_spam_class(spam_filter.refreshed())


def judge(
    spam_filter: SpamFilter, raws: list[bytes], context: Context = NO_CONTEXT
) -> list[Judgement]:
    results = spam_filter.classify_many(raws, context)
    return [judgement_of(result, spam_filter) for result in results]


def judgement_of(result: Classification, spam_filter: SpamFilter) -> Judgement:
    verdict = result.verdict or Verdict.UNSURE
    points = to_points((result.score or 0.0) - spam_filter.thresholds.spam_from, verdict)
    signs = tuple(sorted(result.signs - _SAY_NOTHING_ALONE))
    return Judgement(verdict, points, result.reason, result.subject, signs)


def shared_by(recipients: list[Judgement], site: Judgement) -> Judgement:
    """One stamp for several people: their own verdict or the site's, and never each other's."""
    if len({judgement.verdict for judgement in recipients}) > 1:
        return site._replace(recipients_differ=True)
    mildest = min(recipients, key=lambda judgement: judgement.points)
    if len({judgement.reason for judgement in recipients}) > 1:
        return mildest._replace(reason="threshold")  # Nobody is shown another's lists.
    return mildest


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
