"""What the page shows, as plain data. A sender's words are freed of control characters here."""

import time
from collections import Counter
from typing import Any

from spamfilter.filter import IN_WORDS
from spamfilter.mail.headers import by_name
from spamfilter.mail.message import read_message, split_raw
from spamfilter.mail.mime.walk import Parts
from spamfilter.mail.text import read_texts
from spamfilter.model.verdicts import Verdict
from spamfilter.profile.kept_models import KeptModels
from spamfilter.profile.status import current_status
from spamfilter.reports.safety import printable
from spamfilter.review.items import GROUPS, Group, Item
from spamfilter.review.session import Session

Json = dict[str, Any]

VIEWS: dict[str, tuple[Group, ...]] = {
    "review": ("unsure", "spam", "mislabelled"),
    **{group: (group,) for group in GROUPS[:-1]},
    "all": GROUPS,
}
_MOST_SIGNS, _MOST_WORDS = 3, 4
_LONGEST_SUBJECT, _LONGEST_TEXT, _MOST_LINKS = 300, 20_000, 30


def listing(session: Session, view: str, search: str, shown: list[Item], limit: int) -> Json:
    """The `shown` rows come first and in their order, so that none slips away under a click."""
    limits, words = session.filter.thresholds, search.casefold().split()
    session.freshen(shown)
    found = [item for item in session.items if not words or item.matches(words)]
    groups = {item: item.group(limits) for item in found}
    last_decided = {made.item: at for at, made in enumerate(session.decided, 1)}

    def place(item: Item) -> tuple[int, float]:
        group, certainty = groups[item], item.certainty(limits)
        within = {"done": -last_decided.get(item, 0), "mislabelled": -certainty}
        return GROUPS.index(group), within.get(group, certainty)

    in_view = sorted((item for item in found if groups[item] in VIEWS[view]), key=place)
    others = [item for item in in_view[:limit] if item not in shown][: max(limit - len(shown), 0)]
    session.freshen(others)
    counts = Counter(groups.values())
    rows = shown + [item for item in others if item.group(limits) in VIEWS[view]]
    return {
        "title": printable(session.mail.title),
        "moves": session.mail.moves,
        "rows": [_row(session, item, view) for item in rows],
        "counts": {name: sum(counts[group] for group in some) for name, some in VIEWS.items()},
        "total": len(session.items),
        "reading": session.is_reading,
        "stale": session.stale_count,
        "last_decided": session.decided[-1].item.id if session.decided else None,
        "notes": [printable(n) for n in (session.fault, *session.mail.notes()) if n],
    }


def subject(item: Item) -> str:
    return printable(item.result.subject[:_LONGEST_SUBJECT])


def reasons(session: Session, item: Item) -> list[Json]:
    session.freshen([item])
    if item.reasons is None:
        item.reasons = _reasons(session, item)
    return [{"text": printable(text), "spam": weight > 0} for text, weight in item.reasons]


def message(session: Session, item: Item) -> Json:
    read = read_message(session.raw(item))
    text = read.text if read.error else _as_written(session.raw(item))
    return {
        "text": "\n".join(map(printable, text[:_LONGEST_TEXT].splitlines())).strip(),
        "links": [printable(link[:_LONGEST_SUBJECT]) for link in read.links[:_MOST_LINKS]],
        "attachments": [printable(one[0] or one[1]) for one in read.attachments[:_MOST_LINKS]],
        "where": printable(item.where),
    }


def model(session: Session) -> Json:
    profile = session.filter.profile
    assert profile
    history = [
        {
            "trained_at": time.strftime("%Y-%m-%d %H:%M", time.localtime(card["trained_at"])),
            "in_use": kept.is_in_use,
            "classes": card["classes"],
            "test": card["test"]["spam"],
        }
        for kept in KeptModels(profile).trained()
        for card in [kept.model.card]
    ]
    listed = Counter(profile.listed().values())
    return {
        "status": current_status(profile),
        "history": history,
        "allowed": listed["ham"],
        "blocked": listed["spam"],
    }


def _as_written(raw: bytes) -> str:
    """The text that is scored has lost its capitals and its disguises."""
    fields, body = split_raw(raw)
    parts = Parts(by_name(fields), body).texts
    shown = [part for part in parts if not part.is_alternative] or parts
    return read_texts(shown, 2 * _LONGEST_TEXT, set())[0]


def _row(session: Session, item: Item, view: str) -> Json:
    group, result = item.group(session.filter.thresholds), item.result
    made = [made.in_words for made in session.decided if made.item is item]
    return {
        "id": item.id,
        "sender": printable(item.heading.sender),
        "address": printable(item.heading.address),
        "subject": subject(item),
        "date": item.heading.date,
        "folder": printable(item.where) if session.mail.moves else "",
        "verdict": result.verdict,
        "probability": result.spam_probability,
        "group": group,
        "filed_as": item.filed_as,
        "has_left": group not in VIEWS[view],
        "decision": printable(made[-1]) if made else None,
    }


def _reasons(session: Session, item: Item) -> list[tuple[str, float]]:
    result, side = item.result, 1 if item.result.verdict is Verdict.SPAM else -1
    if result.error or result.reason in IN_WORDS:
        return [(result.error or IN_WORDS[result.reason], side)]
    explanation = session.filter.explain(session.raw(item), _MOST_WORDS, session.context)
    found = [(reason.text, reason.weight) for reason in explanation.reasons[:_MOST_SIGNS]]
    if item.is_mislabelled(session.filter.thresholds) and result.verdict in (
        item.filed_as,
        "unsure",
    ):
        other = "ham" if item.filed_as == "spam" else "spam"
        text = f"a model that had not trained on it called it {other}"
        found.insert(0, (text, 1 if other == "spam" else -1))
    for side in (1, -1):
        if words := [f"“{clue.text[:40]}”" for clue in explanation.words if clue.weight * side > 0]:
            found.append((", ".join(words), side))
    return found
