"""What the workers do. All of it runs outside the server's own process."""

import time
from collections.abc import Callable
from itertools import islice
from typing import Any, NamedTuple

from spamfilter.delivery.judgement import Judgement, judgement_of, shared_by
from spamfilter.delivery.service.filters import Filters, Notice
from spamfilter.delivery.service.origin import Origin, origin_of
from spamfilter.mail.context import Context
from spamfilter.mail.sent import read_sent
from spamfilter.profile.lessons import Label, Outcome
from spamfilter.profile.profile import Profile

# After a new model each user's lessons are fitted again, and a whole batch of that would be late.
_READING_SECONDS = 0.1


class Question(NamedTuple):
    raw: bytes
    users: tuple[str | None, ...]
    """Whose verdict is wanted. None is the site."""
    explain: bool


Answer = tuple[Judgement, Origin, list[Notice]]


def judge_all(context: Context, filters: Filters, questions: list[Question]) -> list[Answer]:
    """Answer the first of them, and as many more as their profiles leave time for."""
    filters.follow_site()
    readers, started = [], time.monotonic()
    for _, users, _ in questions:
        readers.append([*map(filters.of, users), *[filters.site] * (len(users) > 1)])
        if time.monotonic() - started > _READING_SECONDS:
            break
    questions = questions[: len(readers)]
    cases = [(place, reader) for place, some in enumerate(readers) for reader in some]
    results = iter(filters.site.classify_for([one.raw for one in questions], cases, context))
    answers = []
    for (raw, _, explain), some in zip(questions, readers, strict=True):
        *theirs, judgement = map(judgement_of, islice(results, len(some)), some)
        if theirs:
            judgement = shared_by(theirs, judgement)
        if explain and judgement.reason != "unreadable":
            judgement = judgement._replace(explanation=some[-1].explain(raw, context=context))
        answers.append((judgement, origin_of(raw), filters.take_notices()))
    return answers


def write_each(filters: Filters, changes: list[Callable[[Filters], Any]]) -> list[Any]:
    return [change(filters) for change in changes]


def teach(
    raw: bytes, label: Label | None, user: str | None, teacher: str | None, filters: Filters
) -> tuple[Outcome, Origin]:
    (outcome,) = _profile(filters, user).teach(filters.site.model, [raw], label, teacher)
    return outcome, origin_of(raw)


def note_sent(headers: bytes, recipients: list[str], user: str | None, filters: Filters) -> Origin:
    """The envelope says whom it really went to, Bcc included."""
    _profile(filters, user).set_sent([read_sent(headers)._replace(recipients=recipients)])
    return origin_of(headers)


def refresh(user: str | None, filters: Filters) -> None:
    _profile(filters, user).refresh(filters.site.model)


def _profile(filters: Filters, user: str | None) -> Profile:
    assert filters.site.profile
    return filters.site.profile.of_user(user)
