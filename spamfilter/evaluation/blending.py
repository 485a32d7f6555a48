"""Weigh the parts of a score: the user's own network, the starter, and the sender's history.

The weights begin at values that suit most mailboxes, and move as far as the evidence of
out-of-fold scores warrants. Five spams move them little, and a thousand move them freely.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import optimize, special

from spamfilter.model.blend import Blend
from spamfilter.model.verdicts import Doubles, Thresholds

WITHOUT_NETWORK = Blend(own=0.0, starter=1.0, known_sender=-5.0)
"""In a real inbox, 38% of later ham and none of the spam came from a domain that had sent ham."""

_STARTER_ODDS = Thresholds().ham_below  # What the starter says when nothing speaks either way.
_USUAL = np.array(Blend(own=0.7, starter=0.8, known_sender=-3.5, offset=_STARTER_ODDS)[:4])
_STARTER_WITH_MUCH_SPAM = 0.35
_SPAM_FOR_HALFWAY = 100
"""The more spam a network has seen, the less the starter can add."""
_LEEWAY = np.array(Blend(own=0.3, starter=0.12, known_sender=1.5, offset=0.9)[:4])
_DOUBT = 0.05
_HAM_FOR_ONE_POINT_OF_CAUTION = 12  # So few say little of how varied the user's wanted mail is.
_USUAL_HAM = 0.9  # To a network that saw five spams, most other spam looks like ham, but less so.
_SPAM_LEFT_UNSURE, _MOST_DAMPING = 0.05, 0.5
"""Trained on a mailing list, an undamped model junked 1.4% of strangers' notices."""
_BOUNDS = [(0, None), (0, None), (None, 0), (None, None)]
_SPAM_ODDS = math.log(1 / 14), 0.0
"""What a mailbox may be taken to get. Either Junk or the Inbox may have been emptied."""


class Opinions(NamedTuple):
    """Of each message, from parts that had not seen it."""

    own: Doubles
    starter: Doubles
    is_known_sender: NDArray[np.bool_]

    def blended(self, blend: Blend) -> Doubles:
        return blend.of(*self)

    def select(self, rows: NDArray[np.intp]) -> "Opinions":
        return Opinions(self.own[rows], self.starter[rows], self.is_known_sender[rows])


def fit_blend(opinions: Opinions, is_spam: NDArray[np.bool_], own_odds: float) -> Blend:
    """`own_odds` is the log-odds of spam in what the network was trained on."""
    centres = np.array([own_odds, _STARTER_ODDS, 0])
    evidence = np.column_stack([np.column_stack(opinions) - centres, np.ones(len(is_spam))])
    spam, ham = int(is_spam.sum()), int((~is_spam).sum())
    odds = math.log((spam + 0.5) / (ham + 0.5))
    excess = odds - float(np.clip(odds, *_SPAM_ODDS))
    usual = _USUAL.copy()
    usual[1] += (_STARTER_WITH_MUCH_SPAM - usual[1]) * spam / (spam + _SPAM_FOR_HALFWAY)
    # As in Platt scaling, a sample with no errors does not pass for certainty.
    targets = np.where(is_spam, 1 - _DOUBT / (spam + 1), _DOUBT / (ham + 1))

    def loss(weights: Doubles) -> tuple[float, Doubles]:
        scores, strain = evidence @ weights + excess, (weights - usual) / _LEEWAY
        value = (np.logaddexp(0, scores) - targets * scores).sum() + strain @ strain / 2
        return value, (special.expit(scores) - targets) @ evidence + strain / _LEEWAY

    weights = optimize.minimize(loss, usual, jac=True, bounds=_BOUNDS).x
    weights[3] -= weights[:3] @ centres + _HAM_FOR_ONE_POINT_OF_CAUTION / ham
    blend = Blend(*weights.tolist())
    if spam >= _SPAM_FOR_HALFWAY:
        return blend
    return blend._replace(objects_below=float(np.quantile(opinions.own[~is_spam], _USUAL_HAM)))


def damped(blend: Blend, spam: Opinions) -> Blend:
    """Where a mailbox's classes lie far apart, nothing in it shows what falls between them.

    Wanted mail of a new kind does. So scores that lean to spam are lowered, as far as still
    catches nearly all of the known spam.
    """
    if blend.objects_below is not None:  # Too few spams to tell what is usual.
        return blend
    usual = float(np.quantile(spam.blended(blend), _SPAM_LEFT_UNSURE))
    spam_from = Thresholds().spam_from
    return blend._replace(damping=max(_MOST_DAMPING, spam_from / max(usual, spam_from)))
