"""`Service`: what a protocol's server calls. It speaks of messages, and of nothing on the wire."""

from functools import partial
from pathlib import Path

from spamfilter.delivery.judgement import Judgement, judge
from spamfilter.delivery.service.current import CurrentFilter
from spamfilter.delivery.service.workers import Workers
from spamfilter.filter import SpamFilter
from spamfilter.mail.context import Context
from spamfilter.profile.lessons import Label, Outcome


class Service:
    """Its methods raise `WorkerError`. Teaching has its own process, so judging never waits."""

    def __init__(self, model: Path | None, workers: int, time_limit: float) -> None:
        current = CurrentFilter(model)
        self._judges = Workers(workers, current.promptly, time_limit)
        self._teacher = Workers(1, current.at_rest, None)

    async def judge(self, raw: bytes, context: Context, explain: bool = False) -> Judgement:
        return await self._judges.run(partial(_judge, raw, context, explain))

    async def teach(self, raw: bytes, label: Label | None, context: Context) -> Outcome:
        """Learn the message, or forget it if `label` is None."""
        return await self._teacher.run(partial(_teach, raw, label, context))

    def stop(self) -> None:
        self._judges.stop()
        self._teacher.stop()


def _judge(raw: bytes, context: Context, explain: bool, spam_filter: SpamFilter) -> Judgement:
    (judgement,) = judge(spam_filter, [raw], context)
    if explain and judgement.reason != "unreadable":
        return judgement._replace(explanation=spam_filter.explain(raw, context=context))
    return judgement


def _teach(raw: bytes, label: Label | None, context: Context, spam_filter: SpamFilter) -> Outcome:
    return (spam_filter.learn([raw], label, context) if label else spam_filter.forget([raw]))[0]
