"""Split a dataset as its options say, with a warning where the mail does not allow that."""

from dataclasses import replace

import numpy as np

from spamfilter.errors import TrainingError
from spamfilter.evaluation.families import find_families
from spamfilter.evaluation.splits import Split, split_at_random, split_by_time
from spamfilter.model.verdicts import Doubles
from spamfilter.training.data.checks import DataWarning
from spamfilter.training.data.dataset import FEWEST_PER_CLASS, Dataset
from spamfilter.training.data.matrix import Rows
from spamfilter.training.options import TrainingOptions

_LARGEST_FAMILY = 0.3


def split_dataset(dataset: Dataset, options: TrainingOptions, warnings: list[DataWarning]) -> Split:
    families, labels = _families(dataset, warnings), dataset.labels
    if options.split_by == "random":
        return split_at_random(labels, families, options.split, options.seed)
    split = split_by_time(_times(dataset, warnings), families, options.split)
    for name, rows in (("oldest", split.folds[0].train), ("newest", split.test)):
        if len(np.unique(labels[rows])) < 2:
            raise TrainingError(
                f"The {name} mail is all {dataset.classes[labels[rows[0]]]}, so it "
                "cannot be split by time. Give classes from the same period, or leave out "
                "--split-by time."
            )
    folds = [fold for fold in split.folds if len(np.unique(labels[fold.train])) > 1]
    return replace(split, folds=folds)


def _families(dataset: Dataset, warnings: list[DataWarning]) -> Rows:
    """Near-duplicates stay together, unless that would leave a class too little to split."""
    labels = dataset.labels
    families = find_families([example.document for example in dataset.examples])
    for label, name in enumerate(dataset.classes):
        rows = np.flatnonzero(labels == label)
        sizes = np.bincount(families[rows])
        is_large = sizes[families[rows]] > max(1, _LARGEST_FAMILY * len(rows))
        loose = rows if np.count_nonzero(sizes) < FEWEST_PER_CLASS else rows[is_large]
        if len(loose):
            families[loose] = families.max() + 1 + np.arange(len(loose))
            text = (
                f"{len(loose):,} of the {len(rows):,} {name} messages are nearly the same, "
                "too many to keep on one side of the split, so the test results flatter the "
                "model. Add more varied mail."
            )
            warnings.append(DataWarning("near_duplicates", text))
    return np.unique(families, return_inverse=True)[1]


def _times(dataset: Dataset, warnings: list[DataWarning]) -> Doubles:
    times = np.array([example.time for example in dataset.examples])
    dated = np.flatnonzero(~np.isnan(times))
    if len(dated) < len(times) / 2:
        text = "Most messages have no date, so their order is taken as their order in time."
        warnings.append(DataWarning("no_dates", text))
        return np.arange(len(times), dtype=np.float64)
    return np.asarray(np.interp(np.arange(len(times)), dated, times[dated]))
