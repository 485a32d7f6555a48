"""Carry out what the user decides about a message, in a way that can be undone."""

from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from typing import Literal, NamedTuple

from spamfilter.errors import SpamFilterError
from spamfilter.filter import SpamFilter
from spamfilter.mail.context import Context
from spamfilter.profile.lessons import Label, Outcome
from spamfilter.profile.rules import parse_pattern
from spamfilter.review.items import Item
from spamfilter.review.mail import Mail

Choice = Literal["ham", "spam", "allow", "block"]

_Revert = Callable[[SpamFilter], object]


class Decision(NamedTuple):
    item: Item
    in_words: str
    revert: _Revert
    was_in: str
    moved_from: Label | None


def decide(
    spam_filter: SpamFilter, mail: Mail, item: Item, raw: bytes, choice: Choice, context: Context
) -> Decision:
    """If the message cannot be moved, nothing is learned either."""
    label: Label = "ham" if choice in ("ham", "allow") else "spam"
    revert: _Revert
    if choice == label:
        raw = mail.whole(item.handle, raw)
        (outcome,) = spam_filter.learn([raw], label, context)
        words, revert = f"Taught as {label}", partial(_unteach, raw, label, outcome, context)
    else:
        if not item.heading.address:
            raise SpamFilterError(f"It has no one sender's address to {choice}. Teach it instead.")
        pattern = parse_pattern(item.heading.address, label)
        earlier = spam_filter.profile.listed().get(pattern) if spam_filter.profile else None
        _set_listed(pattern, label, spam_filter)
        words, revert = f"{choice.capitalize()}ed {pattern}", partial(_set_listed, pattern, earlier)
    with ExitStack() as on_failure:
        on_failure.callback(revert, spam_filter)
        moved = mail.file(item.handle, label)
        on_failure.pop_all()
    was_in = item.where
    if moved:
        item.where, words = moved[0], f"{words}, and moved to {moved[0]}"
    item.decisions += 1
    return Decision(item, words, revert, was_in, moved[1] if moved else None)


def undo(spam_filter: SpamFilter, mail: Mail, decision: Decision) -> str:
    """A wrong lesson must go even if its message has. Return what was done, in words."""
    decision.revert(spam_filter)
    decision.item.decisions -= 1
    if decision.moved_from:
        try:
            mail.put_back(decision.item.handle, decision.moved_from)
        except SpamFilterError as error:
            return f"Undone, but not moved back. {error}"
        decision.item.where = decision.was_in
    return "Undone"


def _unteach(
    raw: bytes, label: Label, outcome: Outcome, context: Context, spam_filter: SpamFilter
) -> None:
    if outcome is Outcome.LEARNED:
        spam_filter.forget([raw])
    elif outcome is Outcome.RELABELLED:
        spam_filter.learn([raw], "ham" if label == "spam" else "spam", context)


def _set_listed(pattern: str, label: Label | None, spam_filter: SpamFilter) -> None:
    {"ham": spam_filter.allow, "spam": spam_filter.block, None: spam_filter.unlist}[label](pattern)
