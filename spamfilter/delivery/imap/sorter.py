"""One pass over an account: learn from what the user moved, then move new spam.

A pass may be cut at any point and run again. A lesson is taught before it is noted, since
teaching twice changes nothing. A move is noted before it is made, so that it is never taken for
the user's.
"""

import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import chain
from typing import Literal, NamedTuple

from spamfilter.delivery.imap.account import INBOX, Account, Mark, Summary
from spamfilter.delivery.imap.state import Copy, Record, Role, State
from spamfilter.delivery.judgement import Judgement, judge
from spamfilter.filter import SpamFilter
from spamfilter.mail.context import Context
from spamfilter.mail.message import read_message
from spamfilter.profile.lessons import Label

Action = Literal["move", "leave", "learn spam", "learn ham"]

_SIGNS_OF_INTEREST = frozenset(rb"\seen \answered \flagged $notjunk nonjunk notjunk".split())
_CLOCK_MARGIN_SECONDS = 3600
_LONGEST_MOVE_SECONDS = 3600


class Event(NamedTuple):
    action: Action
    subject: str
    judgement: Judgement | None = None


@dataclass
class _Plan:
    """UIDs, by what is to become of them."""

    to_judge: list[int] = field(default_factory=list)
    rescued: list[int] = field(default_factory=list)
    junked: list[int] = field(default_factory=list)
    first_seen_in_junk: list[int] = field(default_factory=list)
    half_moved: dict[int, int] = field(default_factory=dict)
    """From a UID in the Inbox to that of its copy in the junk folder."""


@dataclass
class Sorter:
    """In a dry run nothing is moved or taught, and `state` should be a copy."""

    account: Account
    state: State
    spam_filter: SpamFilter
    dry_run: bool
    report: Callable[[Event], None]
    _counts: Counter[Action] = field(default_factory=Counter, init=False)
    _just_listed: dict[tuple[str, int], Summary] = field(default_factory=dict, init=False)

    def run(self) -> Counter[Action]:
        started = time.time()
        self._list("inbox", INBOX)
        # Between the two listings, so that mail which leaves Junk later lands past its mark.
        folders = self.account.filing_folders()
        marks = {folder: mark for folder in folders if (mark := self.account.mark(folder))}
        self._list("junk", self.account.junk)
        plan = _Plan()
        for key, copies in self.state.unsettled().items():
            self._decide(key, copies, plan)
        junk = self.account.junk
        self._teach(INBOX, self._summaries(INBOX, plan.rescued), "ham")
        self._teach(junk, self._summaries(junk, plan.junked), "spam")
        self._teach(junk, self._junked_from_elsewhere(plan.first_seen_in_junk), "spam")
        self._teach_filed_from_junk(marks)
        self.state.note_missing()
        self.state.set_marks(marks)
        self.state.set_fact("last pass", str(started))
        self.state.commit()
        self._finish_moves(plan.half_moved)
        self._judge(plan.to_judge)
        self.state.commit()
        return self._counts

    def _list(self, role: Role, folder: str) -> None:
        arrived = self.state.relist(role, folder, *self.account.listing(folder))
        for batch in self.account.summaries(folder, arrived):
            self._just_listed |= {(folder, message.uid): message for message in batch}
            self.state.add_copies(role, batch)
            self.state.commit()

    def _decide(self, key: bytes, copies: list[Copy], plan: _Plan) -> None:
        record = self.state.record(key)
        inbox = [copy.uid for copy in copies if copy.role == "inbox"]
        junk = [copy.uid for copy in copies if copy.role == "junk"]
        moving = [copy.uid for copy in copies if copy.status == "moving"]
        if moving and junk:
            plan.half_moved |= dict.fromkeys(moving, junk[0])
        elif moving:
            plan.to_judge += moving
        elif inbox and junk:
            # Some clients copy first and delete later. If both copies stay, it was no move.
            waited = time.time() - max(copy.listed_at for copy in copies)
            if record is None or waited > _LONGEST_MOVE_SECONDS:
                self.state.settle(key, Record("unknown", record.decider if record else "nobody"))
        elif record is None:
            plan.to_judge += inbox
            plan.first_seen_in_junk += junk
        elif inbox and record.place == "junk":
            plan.rescued += inbox[:1]
        elif junk and record.place == "inbox":
            plan.junked += junk[:1]
        else:
            self.state.settle(key, Record("inbox" if inbox else "junk", record.decider))

    def _junked_from_elsewhere(self, uids: list[int]) -> Iterator[Summary]:
        """Mail that was on the server before the last pass was moved to Junk, not delivered there.

        The rest may be a filter's verdict, even our own, and is no lesson.
        """
        last_pass = float(self.state.fact("last pass") or "-inf")
        for message in self._summaries(self.account.junk, uids):
            is_old = message.received_at < last_pass - _CLOCK_MARGIN_SECONDS
            if is_old and not message.stamped_as_spam:
                yield message
            else:
                self.state.settle(message.key, Record("junk", "nobody"))

    def _teach_filed_from_junk(self, marks: dict[str, Mark]) -> None:
        missing, earlier_marks = self.state.newly_missing_from_junk(), self.state.marks()
        for folder, mark in marks.items() if missing else ():
            earlier = earlier_marks.get(folder, Mark(mark.validity, 1))
            if earlier.validity == mark.validity and self.account.mark(folder) != earlier:
                arrived = (
                    uid for uid in self.account.listing(folder)[1] if uid >= earlier.next_uid
                )
                filed = (one for one in self._summaries(folder, arrived) if one.key in missing)
                self._teach(folder, filed, "ham")

    def _teach(self, folder: str, messages: Iterable[Summary], label: Label) -> None:
        for batch in self.account.bodies(folder, list(messages)):
            if not self.dry_run:
                self.spam_filter.learn([raw for _, raw in batch], label, Context(self.account.user))
            for message, raw in batch:
                is_spam = label == "spam"
                self.state.settle(message.key, Record("junk" if is_spam else "inbox", "user"))
                self._note(
                    Event("learn spam" if is_spam else "learn ham", read_message(raw).subject)
                )
            self.state.commit()

    def _finish_moves(self, half_moved: dict[int, int]) -> None:
        for uid, junk_uid in half_moved.items():
            original, copy = self._fetch(INBOX, uid), self._fetch(self.account.junk, junk_uid)
            for message, raw in original:
                # Keys cover only headers, and nothing is removed on the strength of a key.
                if [raw] != [copied for _, copied in copy]:
                    self.state.settle(message.key, Record("unknown", "filter"))
                elif not self.dry_run:
                    self.account.remove([uid])
                    self.state.end_moves([uid])

    def _judge(self, uids: list[int]) -> None:
        untouched = []
        for message in self._summaries(INBOX, uids):
            if message.flags & _SIGNS_OF_INTEREST:
                self.state.settle(message.key, Record("inbox", "nobody"))
            else:
                untouched.append(message)
        for batch in self.account.bodies(INBOX, untouched):
            judgements = judge(self.spam_filter, [raw for _, raw in batch])
            spam = []
            for (message, _), judgement in zip(batch, judgements, strict=True):
                if judgement.is_spam:
                    spam.append(message)
                if not judgement.is_spam or self.dry_run:
                    self.state.settle(message.key, Record("inbox", "filter"))
            if spam and not self.dry_run:
                self._move(spam)
            for judgement in judgements:
                self._note(
                    Event("move" if judgement.is_spam else "leave", judgement.subject, judgement)
                )

    def _move(self, messages: list[Summary]) -> None:
        uids = [message.uid for message in messages]
        self.state.begin_moves(messages)
        self.state.commit()
        self.account.move(uids)
        self.state.end_moves(uids)

    def _summaries(self, folder: str, uids: Iterable[int]) -> Iterator[Summary]:
        listed = {uid: self._just_listed.get((folder, uid)) for uid in sorted(uids)}
        others = self.account.summaries(folder, [uid for uid in listed if not listed[uid]])
        return chain(filter(None, listed.values()), chain.from_iterable(others))

    def _fetch(self, folder: str, uid: int) -> list[tuple[Summary, bytes]]:
        return list(
            chain.from_iterable(self.account.bodies(folder, self._summaries(folder, [uid])))
        )

    def _note(self, event: Event) -> None:
        self._counts[event.action] += 1
        self.report(event)
