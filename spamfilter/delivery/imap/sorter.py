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

from spamfilter.delivery.imap.account import Account, Mark
from spamfilter.delivery.imap.folders import INBOX, Use
from spamfilter.delivery.imap.judging import Judge
from spamfilter.delivery.imap.notes import Notes
from spamfilter.delivery.imap.state import LAST_PASS, Copy, Record, Role, State
from spamfilter.delivery.imap.summary import Summary
from spamfilter.delivery.judgement import Judgement
from spamfilter.filter import SpamFilter
from spamfilter.mail.context import NO_CONTEXT, Context
from spamfilter.profile.lessons import Label

Action = Literal["move", "leave", "bring back", "learn spam", "learn ham"]

_CLOCK_MARGIN_SECONDS = 3600
_LONGEST_MOVE_SECONDS = 3600
_LONGEST_REVIEW_MOVE_SECONDS = 300  # A command times out sooner.
_MAX_AGE = "max age in days"


class Policy(NamedTuple):
    dry_run: bool
    max_age_days: int
    rescan: bool = False
    context: Context = NO_CONTEXT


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
    notes: Notes
    spam_filter: SpamFilter
    policy: Policy
    report: Callable[[Event], None]
    _counts: Counter[Action] = field(default_factory=Counter, init=False)
    _just_listed: dict[tuple[str, int], Summary] = field(default_factory=dict, init=False)

    def run(self) -> Counter[Action]:
        started = time.time()
        self._list("inbox", INBOX)
        # Between the two listings, so that mail which leaves Junk later lands past its mark.
        uses = self.account.uses()
        folders = [folder for folder, use in uses.items() if use is Use.WANTED]
        marks = {folder: mark for folder in folders if (mark := self.account.mark(folder))}
        self._list("junk", self.account.junk)
        plan = _Plan()
        self._take_up_announced_moves()
        for key, copies in self.state.unsettled().items():
            self._decide(key, copies, plan)
        junk = self.account.junk
        self._teach(INBOX, self._summaries(INBOX, plan.rescued), "ham")
        self._teach(junk, self._junked_by_the_user(plan), "spam")
        self._teach_filed_from_junk(marks)
        self.state.note_missing()
        self.state.set_marks(marks)
        self.state.set_fact(LAST_PASS, str(started))
        self.state.commit()
        self._finish_moves(plan.half_moved)
        if self.policy.rescan:
            self._bring_back(self.state.placed_by("junk", "filter"))
        self._judge({*plan.to_judge, *self._to_judge_again()})
        self.state.set_fact(_MAX_AGE, str(self.policy.max_age_days))
        self.state.commit()
        return self._counts

    def _list(self, role: Role, folder: str) -> None:
        arrived = self.state.relist(role, folder, *self.account.listing(folder))
        for batch in self.account.summaries(folder, arrived):
            self._just_listed |= {(folder, message.uid): message for message in batch}
            self.state.add_copies(role, batch)
            self.state.commit()

    def _take_up_announced_moves(self) -> None:
        """Once such a move is on record, only a later one by the user differs from it."""
        announced = self.notes.announced_moves()
        unsettled = self.state.unsettled() if announced else {}
        for key, (record, announced_at) in announced.items():
            has_arrived = {copy.role for copy in unsettled.get(key, ())} == {record.place}
            if has_arrived or time.time() - announced_at > _LONGEST_REVIEW_MOVE_SECONDS:
                self.state.set_record(key, record)
                self.state.commit()
                if not self.policy.dry_run:
                    self.notes.drop_move(key)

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

    def _junked_by_the_user(self, plan: _Plan) -> Iterator[Summary]:
        """Mail that was on the server before the last pass was moved to Junk, not delivered there.

        The rest may be a filter's verdict, even our own, and is no lesson.
        """
        known_before = float(self.state.fact(LAST_PASS) or "-inf") - _CLOCK_MARGIN_SECONDS
        from_inbox = set(plan.junked)
        for message in self._summaries(self.account.junk, plan.junked + plan.first_seen_in_junk):
            is_old = message.received_at < known_before and not message.is_stamped_as_spam
            was_moved = is_old or message.uid in from_inbox
            if was_moved and known_before > 0 and not message.is_junked_by_a_client:
                yield message
            else:
                self.state.settle(message.key, Record("junk", "nobody"))

    def _teach_filed_from_junk(self, marks: dict[str, Mark]) -> None:
        if not self.state.fact(LAST_PASS):  # What is missing lay in another junk folder.
            return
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
            if not self.policy.dry_run:
                self.spam_filter.learn([raw for _, raw in batch], label, Context(self.account.user))
            for message, _ in batch:
                is_spam = label == "spam"
                self.state.settle(message.key, Record("junk" if is_spam else "inbox", "user"))
                self._note(Event("learn spam" if is_spam else "learn ham", message.subject))
            self.state.commit()

    def _finish_moves(self, half_moved: dict[int, int]) -> None:
        for uid, junk_uid in half_moved.items():
            original, copy = self._fetch(INBOX, uid), self._fetch(self.account.junk, junk_uid)
            for message, raw in original:
                # Keys cover only headers, and nothing is removed on the strength of a key.
                if [raw] != [copied for _, copied in copy]:
                    self.state.settle(message.key, Record("unknown", "filter"))
                elif not self.policy.dry_run:
                    self.account.remove([uid], INBOX)
                    self.state.end_moves([uid])

    def _to_judge_again(self) -> list[int]:
        earlier_max_age = int(self.state.fact(_MAX_AGE) or self.policy.max_age_days)
        looks_further_back = self.policy.max_age_days > earlier_max_age
        uids = self.state.placed_by("inbox", "filter") if self.policy.rescan else []
        if self.policy.rescan or looks_further_back:
            uids += self.state.placed_by("inbox", "nobody")
        return uids

    def _judge(self, uids: Iterable[int]) -> None:
        days, recent, too_old = self.policy.max_age_days, [], 0
        oldest = time.time() - days * 86_400
        for message in self._summaries(INBOX, uids):
            if message.is_untouched and message.received_at >= oldest:
                recent.append(message)
            else:
                too_old += message.is_untouched
                self.state.settle(message.key, Record("inbox", "nobody"))
        judge = Judge(self.account, self.spam_filter, self.policy.context)
        for judged in judge.in_inbox(recent, self.notes, keeps=self.policy.dry_run):
            for message, judgement in judged:
                if not judgement.is_spam or self.policy.dry_run:
                    self.state.settle(message.key, Record("inbox", "filter"))
            spam = [message for message, judgement in judged if judgement.is_spam]
            if spam and not self.policy.dry_run:
                self._move(spam)
            for _, judgement in judged:
                action: Action = "move" if judgement.is_spam else "leave"
                self._note(Event(action, judgement.subject, judgement))
        if too_old:
            self.account.warn(
                f"Unread but not judged, being over {days} days old: {too_old:,}. Some providers "
                "purge Junk by the date of delivery. To sort older mail too, raise --max-age."
            )

    def _bring_back(self, uids: list[int]) -> None:
        """What this filter junked, and would now leave in the Inbox."""
        junk, judge = self.account.junk, Judge(self.account, self.spam_filter, self.policy.context)
        unread = [message for message in self._summaries(junk, uids) if not message.is_read]
        for judged in judge.in_folder(junk, unread):
            wronged = [(message, found) for message, found in judged if not found.is_spam]
            if wronged and not self.policy.dry_run:
                for message, _ in wronged:
                    self.state.settle(message.key, Record("inbox", "filter"))
                self.state.commit()
                self.account.move([message.uid for message, _ in wronged], junk, INBOX)
            for _, judgement in wronged:
                self._note(Event("bring back", judgement.subject, judgement))

    def _move(self, messages: list[Summary]) -> None:
        uids = [message.uid for message in messages]
        self.state.begin_moves(messages)
        self.state.commit()
        self.account.move(uids, INBOX, self.account.junk)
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
