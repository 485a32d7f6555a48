"""What each spam threshold would have done to a model's training mail."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from spamfilter.model.model import HeldOut
from spamfilter.model.verdicts import Thresholds, log_odds, probability
from spamfilter.reports.text import table

_USUAL = (0.5, 0.8, 0.9, 0.95, 0.98, 0.99, 0.999, 0.9999)


class ThresholdRow(NamedTuple):
    spam_from: float
    """A probability."""
    in_use: bool
    caught: int
    spam: int
    junked: int
    ham: int
    unsure: int


def threshold_rows(held_out: HeldOut | None, chosen: Thresholds) -> list[ThresholdRow]:
    if held_out is None:
        return []
    is_scored = np.isfinite(held_out.scores)
    scores, is_spam = held_out.scores[is_scored], held_out.is_spam[is_scored]
    spam, ham = scores[is_spam], scores[~is_spam]
    others = [limit for limit in map(log_odds, _USUAL) if abs(limit - chosen.spam_from) > 1e-6]
    return [
        ThresholdRow(
            probability(limit),
            limit == chosen.spam_from,
            int((spam >= limit).sum()),
            len(spam),
            int((ham >= limit).sum()),
            len(ham),
            int(((scores >= chosen.ham_below) & (scores < limit)).sum()),
        )
        for limit in sorted([*others, chosen.spam_from])
    ]


def threshold_lines(rows: list[ThresholdRow], chosen: Thresholds) -> Iterator[str]:
    ham_below, spam_from = (_percent(probability(limit)) for limit in chosen)
    yield f"Mail is ham below {ham_below} likely spam, and spam from {spam_from}."
    if not rows:
        return
    yield ""
    yield f"On {rows[0].ham:,} ham and {rows[0].spam:,} spam, each judged as if it were new:"
    cells = [
        [
            _percent(row.spam_from) + (" (in use)" if row.in_use else ""),
            f"{row.caught:,} ({row.caught / row.spam:.1%})" if row.spam else "-",
            f"{row.junked:,} ({row.junked / row.ham:.2%})",
            f"{row.unsure:,}",
        ]
        for row in rows
    ]
    yield from table([["spam from", "spam caught", "ham junked", "unsure"], *cells])


def _percent(chance: float) -> str:
    return f"{100 * chance:.6g}%"
