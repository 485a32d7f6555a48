"""`Service`: what a protocol's server calls. It speaks of messages, and of nothing on the wire."""

import asyncio
import os
import time
from collections.abc import Callable
from functools import lru_cache, partial
from pathlib import Path
from typing import Any, NamedTuple

from spamfilter.delivery.judgement import Judgement
from spamfilter.delivery.service import jobs
from spamfilter.delivery.service.current import CurrentFilter
from spamfilter.delivery.service.filters import Filters, Notice
from spamfilter.delivery.service.journal import Asked, Journal
from spamfilter.delivery.service.origin import origin_of
from spamfilter.delivery.service.process import WorkerError
from spamfilter.delivery.service.workers import Workers
from spamfilter.errors import SpamFilterError
from spamfilter.filter import SpamFilter
from spamfilter.mail.context import NO_CONTEXT, Context
from spamfilter.profile.lessons import Label, Outcome
from spamfilter.profile.users import user_name


class Settings(NamedTuple):
    model: Path | None
    workers: int = 4
    timeout: float = 30
    max_size: int = 25_000_000
    per_user: bool = False
    local_domains: tuple[str, ...] = ()
    """An address at one of these is the user whom its local part names."""
    reject_from: float | None = None
    context: Context = NO_CONTEXT
    """What holds for every message."""


Via = tuple[str, str]
"""For the log: the protocol, and its name for the request."""


class NoUserError(WorkerError):
    """The client's fault, and not the server's."""


class Service:
    """Its methods raise `WorkerError`. Teaching has its own process, so judging never waits."""

    def __init__(self, settings: Settings) -> None:
        self.settings, self.journal = settings, Journal()
        self._current = current = CurrentFilter(settings.model, self._take_up)
        judge_all = partial(jobs.judge_all, settings.context)
        self._judges = Workers(settings.workers, current, judge_all, settings.timeout)
        self._teacher = Workers(1, current, jobs.write_each, None)
        self._stale: dict[str | None, None] = {}
        self._refreshing: asyncio.Task[None] | None = None

    def start(self) -> None:
        self._take_up(self._current.filter, "Using the model")

    async def stop(self) -> None:
        self._stale.clear()
        await self._judges.stop()
        await self._teacher.stop()

    async def judge(
        self, raw: bytes, context: Context, via: Via, explain: bool = False
    ) -> Judgement:
        """For `context.user`, or else for all of its recipients."""
        names = self._names(context)
        asked = Asked(*via, len(raw), context.queue_id, names, time.monotonic())
        users = tuple(dict.fromkeys(map(_valid, names))) if self.settings.per_user else ()
        answer: jobs.Answer = await self._logging_failure(
            self._judges.run(jobs.Question(raw, users or (None,), explain), len(raw)), asked, raw
        )
        judgement, origin, notices = answer
        for notice in notices:
            self._heed(notice)
        reason = "recipients-differ" if judgement.recipients_differ else judgement.reason
        is_refused = via[0] != "spamd" and judgement.reaches(self.settings.reject_from)
        result = f"{judgement.verdict} {judgement.points:.1f}{' rejected' * is_refused}"
        self.journal.message(asked, result, origin, reason)
        self.journal.verdicts.labels(asked.protocol, judgement.verdict, reason).inc()
        self.journal.seconds.observe(time.monotonic() - asked.started)
        return judgement

    async def teach(self, raw: bytes, label: Label | None, context: Context, via: Via) -> Outcome:
        """Learn the message, or forget it if `label` is None. With no user, it is the site's."""
        asked, user = self._asked_to_write(raw, context, via)
        teach = partial(jobs.teach, raw, label, user, next(iter(asked.users), None))
        outcome, origin = await self._write(teach, asked, raw)
        self.journal.message(asked, f"{outcome} {label}" if label else outcome, origin)
        self.journal.lessons.labels(label or "forget", outcome).inc()
        return Outcome(outcome)

    async def note_sent(self, headers: bytes, context: Context, via: Via) -> None:
        """Take the recipients of this user's outgoing message for their correspondents."""
        asked, user = self._asked_to_write(headers, context, via)
        recipients = [address.lower() for address in context.recipients]
        note = partial(jobs.note_sent, headers, recipients, user)
        self.journal.message(asked, "outgoing", await self._write(note, asked, headers))

    def _names(self, context: Context) -> tuple[str, ...]:
        if context.user is not None:
            return (self._local(context.user),)
        return tuple(dict.fromkeys(self._local(_untagged(one)) for one in context.recipients))

    def _local(self, name: str) -> str:
        local_part, _, domain = name.rpartition("@")
        return local_part if local_part and domain.lower() in self.settings.local_domains else name

    def _asked_to_write(self, raw: bytes, context: Context, via: Via) -> tuple[Asked, str | None]:
        names = self._names(context)
        asked = Asked(*via, len(raw), context.queue_id, names, time.monotonic())
        if not (self.settings.per_user and names):
            return asked, None
        if len(names) > 1 or not (user := _valid(names[0])):  # It must not become the site's.
            error = NoUserError("A lesson needs the name of one user")
            self.journal.failure(asked, error.cause, origin_of(raw))
            raise error
        return asked, user

    async def _write(self, change: Callable[[Filters], Any], asked: Asked, raw: bytes) -> Any:
        return await self._logging_failure(self._teacher.run(change, len(raw)), asked, raw)

    async def _logging_failure(self, answer: asyncio.Future[Any], asked: Asked, raw: bytes) -> Any:
        try:
            return await answer
        except WorkerError as error:
            self.journal.failure(asked, error.cause, origin_of(raw))
            raise

    def _take_up(self, spam_filter: SpamFilter, what: str = "Loaded a new model from") -> None:
        self.journal.model(what, spam_filter)
        (site,) = spam_filter.layers
        self._heed(Notice(None, site.faults, site.is_stale))

    def _heed(self, notice: Notice) -> None:
        for fault in notice.faults:
            self.journal.fault("Judging with what is sound", fault)
        profile = self._current.filter.profile
        assert profile
        if notice.is_stale and os.access(profile.of_user(notice.user).record_path, os.W_OK):
            self._stale[notice.user] = None
            self._refreshing = self._refreshing or asyncio.create_task(self._refresh_stale())

    async def _refresh_stale(self) -> None:
        """One at a time, so that a lesson waits for one of them at most."""
        while self._stale:
            user = next(iter(self._stale))
            try:
                await self._teacher.run(partial(jobs.refresh, user), 0)
            except WorkerError as error:
                self.journal.fault("Cannot save what was derived", error.cause)
            self._stale.pop(user, None)
        self._refreshing = None


def _untagged(address: str) -> str:
    """Mail for ann+shop@example.org is Ann's."""
    local_part, at, domain = address.rpartition("@") if "@" in address else (address, "", "")
    return (local_part.partition("+")[0] or local_part) + at + domain


@lru_cache(4096)
def _valid(name: str) -> str | None:
    """Mail for a name that no profile can have is judged as the site would."""
    try:
        return user_name(name)
    except SpamFilterError:
        return None
