"""Keep training from feeding on the filter's own verdicts.

Spam that the filter filed, and that nobody confirmed, may be its own mistake. Learning that as
truth would repeat the mistake more surely each night. Leaving all of it out would starve a user
whose Junk holds little else. So such a message is used only where two judges agree that owe
nothing to that verdict: the starter, and a network that saw nothing from the same sender.
"""

import zlib

import numpy as np

from spamfilter.evaluation.blending import Opinions, fit_blend
from spamfilter.evaluation.families import find_families
from spamfilter.model.verdicts import Thresholds
from spamfilter.training.data.dataset import FEWEST_PER_CLASS, Dataset
from spamfilter.training.data.senders import history_of
from spamfilter.training.fitting.fit import fit
from spamfilter.training.recipe import Recipe

_FOLDS = 4


def without_doubtful_verdicts(dataset: Dataset, seed: int) -> Dataset:
    is_filed = np.array([example.is_filter_filed for example in dataset.examples])
    everything = np.arange(len(is_filed))
    known = history_of(dataset, everything).knows(example.sender for example in dataset.examples)
    limits, by_starter = Thresholds(), np.nan_to_num(dataset.starter_scores)
    scores, own, folds = by_starter, np.zeros(len(is_filed)), _folds(dataset)
    fewest_spam = min(dataset.is_spam[folds != fold].sum() for fold in range(_FOLDS))
    if fewest_spam >= FEWEST_PER_CLASS and len(dataset.classes) == 2:
        for fold in np.unique(folds):
            rows = np.concatenate([everything[folds != fold], dataset.strangers])
            network = fit(dataset.matrix, dataset.row_labels, Recipe(), rows, seed).network
            own[folds == fold] = dataset.matrix.logits(network, everything[folds == fold], True)[
                :, 0
            ]
        opinions = Opinions(own, by_starter, np.zeros_like(known))
        scores = opinions.blended(fit_blend(opinions, dataset.is_spam, dataset.spam_odds))
    is_agreed = (scores >= limits.spam_from) & (by_starter >= limits.ham_below) & ~known
    return dataset.select(everything[~is_filed | is_agreed])


def _folds(dataset: Dataset) -> np.ndarray:
    """The issues of one newsletter must not vouch for one another, nor the copies of one text."""
    families = find_families([example.document for example in dataset.examples]).tolist()
    fold_of: dict[object, int] = {}
    folds = []
    for example, family in zip(dataset.examples, families, strict=True):
        name = "".join(example.sender.credited_names[-1:]) or str(family)
        fold = fold_of.get(name, fold_of.get(family, zlib.crc32(name.encode()) % _FOLDS))
        folds.append(fold_of.setdefault(name, fold))
        fold_of.setdefault(family, fold)
    return np.array(folds)
