"""Say whether a new model is clearly worse than the one that it would replace."""

import numpy as np
from numpy.typing import NDArray

from spamfilter.evaluation.metrics import FALSE_POSITIVE_COST, MISS_COST, UNSURE_COST
from spamfilter.model.model import Model
from spamfilter.model.verdicts import Doubles, Thresholds
from spamfilter.training.data.dataset import Dataset

# Two trainings on the same mail differ by chance, and a nightly one must not cry wolf.
_STANDARD_ERRORS = 3
_LEAST_RATIO = 1.3
_SPAM_TO_TELL_BY = 50


def why_worse(new: Model, current: Model, dataset: Dataset) -> str | None:
    """Compare the two on the same messages, each scored by a model that had not seen it.

    Lessons are left out, since wrong ones are the likeliest cause.
    """
    if not new.held_out or new.classes != current.classes or not current.spam_classes:
        return None
    spam, earlier_spam = (
        sum(model.card["classes"][name] for name in new.spam_classes) for model in (new, current)
    )
    if not current.is_starter and spam < min(_SPAM_TO_TELL_BY, earlier_spam / 4):
        return (
            f"The model in use learned from {earlier_spam:,} spams, and the new one from only "
            f"{spam:,}. Was the Junk folder emptied?"
        )
    if not current.held_out:
        return _by_test_figures(new, current)
    keys, is_spam, scores = new.held_out
    trained_on = dict(zip(current.held_out.keys.tolist(), current.held_out.scores, strict=False))
    pairs = zip(keys.tolist(), dataset.examples, strict=True)
    before = np.array([trained_on.get(key, example.current_score) for key, example in pairs])
    rows = np.array([example.lesson_id is None for example in dataset.examples])
    has_lessons = not rows.all()
    rows &= np.isfinite(before + scores)
    is_spam, before, after = is_spam[rows], before[rows], scores[rows].astype(np.float64)
    old_costs, new_costs = _costs(is_spam, before), _costs(is_spam, after)
    noise = np.sqrt(np.square(new_costs - old_costs).sum())
    least = max(old_costs.sum() + _STANDARD_ERRORS * noise, _LEAST_RATIO * old_costs.sum())
    if new_costs.sum() <= least:
        return None
    advice = " Check recent lessons with `spamfilter lessons`." if has_lessons else ""
    return (
        f"On the same mail, the new model {_in_words(is_spam, after)}, where the one in use "
        f"{_in_words(is_spam, before)}.{advice}"
    )


def _by_test_figures(new: Model, current: Model) -> str | None:
    """A model of format 1 kept no scores, only the results of its test."""
    after, before = new.card["test"]["spam"], current.card["test"]["spam"]
    if after["recall"]["high"] < before["recall"]["low"]:
        name, words = "recall", "caught {:.0%} of the spam"
    elif after["false_positives"]["low"] > before["false_positives"]["high"]:
        name, words = "false_positives", "junked {:.1%} of the ham"
    else:
        return None
    return (
        f"In its test the new model {words.format(after[name]['rate'])}, where the one in use "
        f"{words.format(before[name]['rate'])}."
    )


def _costs(is_spam: NDArray[np.bool_], scores: Doubles) -> Doubles:
    """At the usual thresholds, so that choosing a stricter one does not pass for a worse model."""
    ham_below, spam_from = Thresholds()
    decided = [FALSE_POSITIVE_COST * ~is_spam, MISS_COST * is_spam]
    return np.select([scores >= spam_from, scores < ham_below], decided, UNSURE_COST)


def _in_words(is_spam: NDArray[np.bool_], scores: Doubles) -> str:
    ham_below, spam_from = Thresholds()
    junked, ham = scores >= spam_from, scores[~is_spam]
    return (
        f"catches {junked[is_spam].sum():,} of {is_spam.sum():,} spams, junks "
        f"{junked[~is_spam].sum():,} of {len(ham):,} hams and is unsure of "
        f"{((ham >= ham_below) & (ham < spam_from)).sum():,}"
    )
