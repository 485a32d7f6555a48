"""Gather an account's mail for training, and say what was taken from where.

Mail is not ham merely because it lies in a folder. Answering or flagging it is the user's word.
Reading it is half of that, and so is keeping it in an Archive. With only one half, the starter
must not call it spam. The starter judges, since a bad model would shut out its own mistakes.
"""

from collections.abc import Iterator
from itertools import chain

from spamfilter import home
from spamfilter.delivery.imap.account import Account
from spamfilter.delivery.imap.folders import INBOX, Use
from spamfilter.delivery.imap.state import State
from spamfilter.delivery.imap.summary import Summary
from spamfilter.delivery.judgement import REQUIRED_POINTS, Judgement, judge
from spamfilter.delivery.splice import without_verdicts
from spamfilter.filter import SpamFilter
from spamfilter.mail.context import Context
from spamfilter.model.file import load_model
from spamfilter.model.verdicts import Verdict
from spamfilter.sources import StoredMessage
from spamfilter.sources.selection import SENT

_SENT_FIELDS = "HEADER.FIELDS (FROM TO CC BCC MESSAGE-ID)"
_FULL_WORD = 2
_MOST_SPAM_IN_A_HAM_FOLDER = 0.2  # The starter junks a few percent of ham, and about half of spam.
_A_FILTERS_VERDICT = Judgement(Verdict.SPAM, REQUIRED_POINTS, "threshold", "")
_HAM_USES = (Use.INBOX, Use.WANTED, Use.UNKNOWN)


class Harvest:
    def __init__(self, account: Account, state: State, limit: int, context: Context) -> None:
        self._account, self._state, self._limit, self._context = account, state, limit, context
        self._starter = SpamFilter(load_model(home.starter_model()))
        self._met: set[bytes] = set()

    def mail(self) -> Iterator[StoredMessage]:
        """Junk and Sent are listed first: Gmail shows one message in several folders."""
        account, say = self._account, self._account.warn
        uses = account.uses()
        if INBOX in account.choices.skipped:
            uses[INBOX] = Use.NONE
        uses |= {name: Use.NONE for name in uses if not account.mark(name)}
        uids = {name: account.listing(name)[1] for name in uses if uses[name] is not Use.NONE}
        junked = self._newest(account.junk, uids[account.junk], self._limit)
        for folder in [name for name in uses if uses[name] is Use.SENT]:
            yield from self._sent(folder, sorted(uids[folder])[-self._limit :])
        sizes = {name: len(uids[name]) for use in _HAM_USES for name in uses if uses[name] is use}
        shares, hams = _fair_shares(sizes, self._limit), 0
        for folder in filter(shares.get, sizes):
            messages = self._newest(folder, uids[folder], shares[folder])
            ham = self._ham(folder, uses[folder], messages)
            hams += len(ham)
            yield from ham
        # Much spam against little ham teaches that whatever is unfamiliar is spam.
        yield from self._spam(junked[::-1][:hams][::-1], len(junked))
        if unused := [name for name in uses if uses[name] is Use.NONE]:
            say(f"Not used: {', '.join(unused)}.")
        say("To choose otherwise, give --ham-folder or --skip-folder.")

    def _spam(self, messages: list[Summary], total: int) -> Iterator[StoredMessage]:
        """Training screens what bears our stamp, so a filter's own moves are given one."""
        junk, taken = self._account.junk, 0
        for message, raw in chain.from_iterable(self._account.readable_parts(junk, messages)):
            record = self._state.record(message.key)
            decider = record.decider if record else "nobody"
            is_a_verdict = decider == "filter" or message.is_junked_by_a_client
            if decider != "user" and is_a_verdict:
                raw = _A_FILTERS_VERDICT.stamp(without_verdicts(raw))
            taken += 1
            yield StoredMessage(f"{junk} UID {message.uid}", raw, "spam")
        older = total - len(messages)
        left_out = (
            f"; left out the {older:,} oldest, to have no more spam than ham" if older else ""
        )
        self._account.warn(f"{junk}: took {taken:,} as spam{left_out}.")

    def _sent(self, folder: str, uids: list[int]) -> Iterator[StoredMessage]:
        sent = list(chain.from_iterable(self._account.summaries(folder, uids, _SENT_FIELDS)))
        self._met.update(filter(None, map(_message_id, sent)))
        self._account.warn(f"{folder}: took whom you wrote to from {len(sent):,}.")
        return (StoredMessage(f"{folder} UID {one.uid}", one.header, SENT) for one in sent)

    def _ham(self, folder: str, use: Use, messages: list[Summary]) -> list[StoredMessage]:
        is_kept = use is Use.WANTED or folder in self._account.choices.wanted
        word = {message.uid: self._vouching(message, is_kept) for message in messages}
        vouched = [message for message in messages if word[message.uid]]
        ham, like_spam = [], 0
        for batch in self._account.readable_parts(folder, vouched):
            judgements = judge(self._starter, [raw for _, raw in batch], self._context)
            for (message, raw), judgement in zip(batch, judgements, strict=True):
                if judgement.is_spam and word[message.uid] < _FULL_WORD:
                    like_spam += 1
                else:
                    ham.append(StoredMessage(f"{folder} UID {message.uid}", raw, "ham"))
        if use is Use.UNKNOWN and like_spam > _MOST_SPAM_IN_A_HAM_FOLDER * len(vouched):
            self._account.warn(
                f"{folder}: took nothing, since {like_spam:,} of {len(vouched):,} look like spam."
            )
            return []
        left = {"unread": len(messages) - len(vouched), "like spam": like_spam}
        reasons = " and ".join(f"{count:,} {why}" for why, count in left.items() if count)
        left_out = f"; left out {reasons}" if reasons else ""
        self._account.warn(f"{folder}: took {len(ham):,} as ham{left_out}.")
        return ham

    def _vouching(self, message: Summary, is_kept: bool) -> int:
        return _FULL_WORD if message.is_acted_on else message.is_read + is_kept

    def _newest(self, folder: str, uids: set[int], count: int) -> list[Summary]:
        """Without those that an earlier folder had."""
        found = chain.from_iterable(self._account.summaries(folder, sorted(uids)[-count:]))
        new = [one for one in found if self._met.isdisjoint((one.key, _message_id(one)))]
        self._met.update(message.key for message in new)
        return new


def _message_id(message: Summary) -> bytes:
    rest = (b"\n" + message.header.lower()).partition(b"\nmessage-id:")[2]
    return b"".join(rest.split(maxsplit=1)[:1])


def _fair_shares(sizes: dict[str, int], total: int) -> dict[str, int]:
    """Equal parts, so that one busy list does not crowd out a small folder of bank alerts."""
    shares: dict[str, int] = {}
    for name in sorted(sizes, key=sizes.__getitem__):
        shares[name] = min(sizes[name], total // (len(sizes) - len(shares)))
        total -= shares[name]
    return shares
