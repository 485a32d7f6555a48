"""What lessons add to the scores of similar messages.

The objective: find the smallest weights over a message's words, signs and sender that, added to
the model's score, put each taught spam well above the spam threshold and each taught ham well
below the ham threshold, without pushing any of the model's anchor messages the wrong way. A
shortfall costs its square. That is a linear support vector machine. It has one solution, which
depends on the set of lessons and not on their order.

One number adapts it to people who teach mostly spam. `caution` runs from 0, with as much ham as
spam, to 1, with spam alone. Nothing then says that the words which all their mail shares are
innocent, so only a close likeness to a taught spam counts.

The constants were chosen by replaying and mixing lessons on the training parts of the corpora.
"""

from typing import NamedTuple

import numpy as np

from spamfilter.features.slots import SLOTS, Slots
from spamfilter.model.model import Anchors
from spamfilter.model.network import Floats
from spamfilter.model.verdicts import Doubles, Thresholds

# Log-odds past a threshold. A new message of the same kind gets about half as far as a lesson.
_SPAM_MARGINS = 1.5, 8.5
"""From no ham among the lessons to all: the less ham is known, the more of it a pull may hit."""
_HAM_MARGIN = 7.5
_ANCHOR_ROOM = 1.0
_IGNORED_PULL = 18.0
"""With full caution. Lessons are pulled further by as much, so that their near copies keep most."""
_SOFTNESS = 0.03  # Lets contradictory lessons settle halfway.
_NEUTRAL_SCALE = 0.25  # Of a feature that leans neither way, against its log ratio if it does.
_RARITY_POWER = 1.35  # Less lets common words carry a lesson to other mail; more catches less.
_PASSES = 4  # Ten made the same errors.


class Adjustment(NamedTuple):
    table: Floats
    """For each slot: its scale squared, and its scale times its weight."""
    ignored_pull: float

    def of(self, rows: list[Slots]) -> Doubles:
        starts = np.cumsum([0, *map(len, rows[:-1])])
        squares, sums = np.add.reduceat(self.table.take(np.concatenate(rows), 0), starts).T
        pulls = sums.astype(np.float64) / np.sqrt(squares + 1e-9)
        return np.asarray(pulls - np.clip(pulls, 0, self.ignored_pull))


class Taught(NamedTuple):
    rows: list[Slots]
    scores: Floats
    """The model's."""


def fit_adjustment(spam: Taught, ham: Taught, anchors: Anchors, limits: Thresholds) -> Adjustment:
    known_ham = ham.rows + anchors.own_ham
    # Half with 10 spams and no ham, or with 300 spams and 35 hams.
    caution = len(spam.rows) / (len(spam.rows) + 10 + len(known_ham) ** 2 / 4)
    ignored_pull = caution * _IGNORED_PULL
    ham_share = (len(known_ham) + 1) / (len(known_ham) + len(spam.rows) + 2)
    margin = float(np.interp(ham_share, (0, 1), _SPAM_MARGINS))
    upward = limits.spam_from + margin - spam.scores
    ham_room = np.full(len(anchors.own_ham + anchors.other_ham), -_ANCHOR_ROOM * (1 - caution))
    needs = [
        *(upward + ignored_pull * (upward > 0)),
        *np.full(len(anchors.spam), -_ANCHOR_ROOM),
        *(ham.scores - limits.ham_below + _HAM_MARGIN),
        *ham_room,
    ]
    spam_rows, ham_rows = spam.rows + anchors.spam, known_ham + anchors.other_ham
    sides = [1.0] * len(spam_rows) + [-1.0] * len(ham_rows)
    scales = _scales(spam.rows, known_ham, anchors.other_ham + anchors.spam, caution)
    weights = _solve(spam_rows + ham_rows, sides, list(map(float, needs)), scales)
    return Adjustment(np.column_stack([scales * scales, scales * weights]), ignored_pull)


def _scales(spam: list[Slots], ham: list[Slots], others: list[Slots], caution: float) -> Floats:
    """As in training, a feature counts for more the rarer and the more one-sided it is."""
    in_spam, in_ham, in_others = map(_frequencies, (spam, ham, others))
    scarcer = min(len(spam), len(ham))
    prior = 1 / (scarcer + 1)
    ratios = (in_spam / max(len(spam), 1) + prior) / (in_ham / max(len(ham), 1) + prior)
    one_sidedness = np.abs(np.log(ratios)) * (scarcer / (scarcer + 2) * (1 - caution))
    rarity = np.log1p((len(spam) + len(ham) + len(others)) / (in_spam + in_ham + in_others + 1))
    return np.asarray(rarity**_RARITY_POWER * (_NEUTRAL_SCALE + one_sidedness), np.float32)


def _frequencies(rows: list[Slots]) -> Floats:
    counts = np.zeros(SLOTS, np.float32)
    if rows:
        np.add.at(counts, np.concatenate(rows), np.float32(1))
    return counts


def _solve(rows: list[Slots], sides: list[float], needs: list[float], scales: Floats) -> Floats:
    """Dual coordinate descent: move each message toward its side until it has what it needs."""
    vectors = []
    for row in rows:
        slots = row.astype(np.intp)
        values = scales.take(slots)
        values *= 1 / (float(values.dot(values)) + 1e-9) ** 0.5
        vectors.append((slots, values))
    weights, pushes = np.zeros(SLOTS, np.float32), [0.0] * len(rows)
    # A fixed shuffle, since numpy.random takes longer to import than all this does to run.
    order = sorted(range(len(rows)), key=lambda at: at * 0x9E3779B1 % 2**32)
    for at in order * _PASSES:
        slots, values = vectors[at]
        present = weights.take(slots)
        lack = needs[at] - sides[at] * float(present.dot(values)) - _SOFTNESS * pushes[at]
        if step := max(lack / (1 + _SOFTNESS), -pushes[at]):
            pushes[at] += step
            weights[slots] = present + sides[at] * step * values
    return weights
