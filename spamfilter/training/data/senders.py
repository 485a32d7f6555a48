"""What a dataset says of who has written before."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from spamfilter.evaluation.splits import Fold
from spamfilter.model.history import History
from spamfilter.training.data.dataset import Dataset
from spamfilter.training.data.matrix import Rows


def history_of(dataset: Dataset, rows: Rows) -> History:
    """The filter's own verdicts take no sender's good name away."""
    ham = [dataset.examples[row] for row in rows[~dataset.is_spam[rows]]]
    spam = [dataset.examples[row] for row in rows[dataset.is_spam[rows]]]
    return History.of([e.sender for e in ham], [e.sender for e in spam if not e.is_filter_filed])


def known_out_of_fold(dataset: Dataset, folds: Iterable[Fold]) -> NDArray[np.bool_]:
    """For each message, whether its sender is known from mail outside its fold."""
    known = np.zeros(len(dataset.labels), np.bool_)
    for train, held_out in folds:
        senders = (dataset.examples[row].sender for row in held_out)
        known[held_out] = history_of(dataset, train).knows(senders)
    return known
