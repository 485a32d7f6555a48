"""One review: the messages, their present scores, and what the user has decided.

A thread reads the mail and, after each change to the filter, scores all of it again, the most
doubtful first. It works in small steps and gives way to requests, which score what they show.
"""

import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import chain, islice
from typing import Self

from spamfilter.delivery.judgement import refresh_filter
from spamfilter.errors import SpamFilterError
from spamfilter.filter import SpamFilter
from spamfilter.mail.context import Context
from spamfilter.mail.identity import fingerprint, short_key
from spamfilter.review import decisions
from spamfilter.review.decisions import Choice, Decision
from spamfilter.review.items import Heading, Item, Spool
from spamfilter.review.mail import Found, Mail

_MESSAGES_PER_STEP = 32  # About 15 ms, which is what a click may have to wait.


class Session:
    """Other threads may use it only inside `turn`."""

    def __init__(self, mail: Mail, spam_filter: SpamFilter, context: Context) -> None:
        self.mail, self.filter, self.context = mail, spam_filter, context
        self.items: list[Item] = []
        self.decided: list[Decision] = []
        self.is_reading = True
        self.fault: str | None = None
        self._spool, self._generation, self._is_closed = Spool(), 0, False
        self._stale: list[Item] = []
        self._lock, self._waiting = threading.Condition(), list[None]()
        held_out = None if spam_filter.model.is_starter else spam_filter.model.held_out
        self._held_out = (
            dict(zip(held_out.keys.tolist(), held_out.scores.tolist(), strict=True))
            if held_out
            else {}
        )

    def __enter__(self) -> Self:
        for work in (self._read, self._keep_scores_fresh):
            threading.Thread(target=work, daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        with self._ahead_of_the_threads():
            self._is_closed = True
            self._spool.close()

    @contextmanager
    def turn(self) -> Iterator[None]:
        """Also takes up what another program has taught or trained meanwhile."""
        with self._ahead_of_the_threads():
            if (newest := refresh_filter(self.filter)) is not self.filter:
                if newest.model is not self.filter.model:
                    self._held_out = {}
                    for item in self.items:
                        item.held_out_score = None
                self.filter = newest
                self._outdate()
            yield

    @property
    def stale_count(self) -> int:
        return len(self._stale)

    def raw(self, item: Item) -> bytes:
        return self._spool.get(item.span)

    def decide(self, item: Item, choice: Choice) -> str:
        raw = self.raw(item)
        made = decisions.decide(self.filter, self.mail, item, raw, choice, self.context)
        self.decided.append(made)
        self._outdate()
        return made.in_words

    def undo(self, item: Item) -> str:
        """Take back the last decision on it or, failing that, a lesson from before this review."""
        if last := next((made for made in reversed(self.decided) if made.item is item), None):
            words = decisions.undo(self.filter, self.mail, last)
            self.decided.remove(last)
        elif item.result.reason == "taught":
            self.filter.forget([self.mail.whole(item.handle, self.raw(item))])
            words = "Forgot the lesson"
        else:
            raise SpamFilterError("There is nothing to undo for that message.")
        self._outdate()
        return words

    def freshen(self, items: Iterable[Item]) -> None:
        stale = [item for item in items if item.scored_in != self._generation]
        results = self.filter.classify_many(map(self.raw, stale), self.context)
        for item, result in zip(stale, results, strict=True):
            item.result, item.scored_in, item.reasons = result, self._generation, None

    def _outdate(self) -> None:
        self._generation += 1
        limits = self.filter.thresholds
        self._stale = sorted(self.items, key=lambda item: -item.certainty(limits))

    def _read(self) -> None:
        try:
            found = chain.from_iterable(self.mail.read())
            while some := list(islice(found, _MESSAGES_PER_STEP)):
                with self._lock:
                    self._lock.wait_for(lambda: not self._waiting)
                    if self._is_closed:
                        return
                    self._add(some)
        except (SpamFilterError, OSError) as error:
            self.fault = f"Not all the mail was read. {error}"
        finally:
            self.is_reading = False

    def _add(self, found: list[Found]) -> None:
        now = self._generation
        results = self.filter.classify_many([one.raw for one in found], self.context)
        for (raw, where, filed_as, handle), result in zip(found, results, strict=True):
            held_out = self._held_out.get(short_key(fingerprint(raw))) if self._held_out else None
            number, span, heading = len(self.items), self._spool.put(raw), Heading.of(raw)
            self.items.append(
                Item(number, span, where, filed_as, handle, heading, result, held_out, now)
            )

    def _keep_scores_fresh(self) -> None:
        while True:
            with self._lock:
                self._lock.wait_for(lambda: self._is_closed or (self._stale and not self._waiting))
                if self._is_closed:
                    return
                self.freshen(self._stale[-_MESSAGES_PER_STEP:])
                del self._stale[-_MESSAGES_PER_STEP:]

    @contextmanager
    def _ahead_of_the_threads(self) -> Iterator[None]:
        self._waiting.append(None)  # Atomic, where adding to a number is not.
        with self._lock:
            try:
                yield
            finally:
                self._waiting.pop()
                self._lock.notify_all()
