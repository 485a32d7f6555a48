"""Judge messages on the server, downloading no more than that takes."""

from collections.abc import Iterator
from contextlib import suppress
from functools import partial

from spamfilter import __version__
from spamfilter.delivery.imap.account import START_BYTES, Account
from spamfilter.delivery.imap.folders import INBOX
from spamfilter.delivery.imap.notes import Notes
from spamfilter.delivery.imap.summary import Summary
from spamfilter.delivery.judgement import Judgement, judge
from spamfilter.filter import SpamFilter
from spamfilter.mail.context import Context
from spamfilter.model.verdicts import Verdict
from spamfilter.parallel import available_cores, map_parts
from spamfilter.sources import Part, StoredMessage
from spamfilter.sources.parts import Carried, pack

Judged = list[tuple[Summary, Judgement]]

_MOST_WORKERS = 4  # One connection cannot feed more.


class Judge:
    def __init__(self, account: Account, spam_filter: SpamFilter, context: Context) -> None:
        self._account, self._filter, self._context = account, spam_filter, context

    def in_folder(self, folder: str, messages: list[Summary]) -> Iterator[Judged]:
        """Other cores judge while this one downloads."""
        by_uid = {message.uid: message for message in messages}
        batches = self._account.readable_parts(folder, messages)
        pieces = (Carried(StoredMessage(str(m.uid), raw)) for some in batches for m, raw in some)
        work = partial(_judge_part, self._filter, self._context)
        for found in map_parts(work, pack(pieces), min(available_cores(), _MOST_WORKERS)):
            judged = {uid: judgement for uid, judgement in found.items() if judgement}
            doubted = [by_uid[uid] for uid in found if uid not in judged]
            for batch in self._account.bodies(folder, doubted):
                again = judge(self._filter, [raw for _, raw in batch], self._context)
                judged |= {m.uid: one for (m, _), one in zip(batch, again, strict=True)}
            yield [(by_uid[uid], judgement) for uid, judgement in judged.items()]

    def in_inbox(self, messages: list[Summary], notes: Notes, keeps: bool) -> Iterator[Judged]:
        """What a dry run has judged is not downloaded again, unless the filter has changed."""
        if not messages:
            return
        stamp = self._stamp()
        known = notes.verdicts(stamp)
        yield [
            (m, Judgement(Verdict(known[m.uid][0]), known[m.uid][1], known[m.uid][2], m.subject))
            for m in messages
            if m.uid in known
        ]
        for judged in self.in_folder(INBOX, [m for m in messages if m.uid not in known]):
            known |= {m.uid: [one.verdict, one.points, one.reason] for m, one in judged}
            yield judged
        if keeps:
            notes.set_verdicts(stamp, known)

    def _stamp(self) -> str:
        """All that a verdict depends on, apart from the message."""
        facts: list[object] = [__version__, self._filter.model.checksum, self._context]
        if profile := self._filter.profile:
            facts.append(profile.scope)
            with suppress(FileNotFoundError):
                facts.append(profile.record_path.stat().st_mtime_ns)
        return repr([*facts, self._account.validity(INBOX)])


def _judge_part(
    spam_filter: SpamFilter, context: Context, part: Part
) -> dict[int, Judgement | None]:
    """By UID. The start of a message can only show it to be ham: a lesson knows it whole."""
    stored = part.read()
    judgements = judge(spam_filter, [message.raw for message in stored], context)
    return {
        int(message.source): (
            None if len(message.raw) == START_BYTES and found.verdict is not Verdict.HAM else found
        )
        for message, found in zip(stored, judgements, strict=True)
    }
