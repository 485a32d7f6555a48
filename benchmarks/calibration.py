"""Whether the saved model keeps its promises on mail that its training never touched.

Each seed trains on another random sample of a training index, and is measured on the rest.
"""

import random
from collections.abc import Iterator

import numpy as np

from benchmarks.bench import Bench, Row
from spamfilter import SpamFilter, TrainingOptions
from spamfilter.sources import read
from spamfilter.training.api import fit_model

COLUMNS = (
    "Mail",
    "Budget",
    "Seeds that kept it",
    "Mean false positives",
    "Calibration error",
    "Stated and real ham among the junked",
)

_SEEDS = 20
_MESSAGES = 1000
_BUDGET = 0.02
_BANDS = (0.02, 0.2, 0.5, 0.8, 0.98)


def rows(bench: Bench) -> Iterator[Row]:
    sources = {name: bench.index(name, "train") for name in ("spamassassin", "enron1")}
    for name, source in (sources | {"SMS": bench.corpora / "tables" / "SMSSpamCollection"}).items():
        mail = list({message.raw: message for message in read([source])}.values())
        rates, errors, stated, real = [], [], 0.0, 0
        for seed in range(_SEEDS):
            random.Random(seed).shuffle(mail)
            options = TrainingOptions(seed=seed, max_false_positives=_BUDGET)
            model, _ = fit_model(mail[:_MESSAGES], options)
            results = list(SpamFilter(model).classify_many(m.raw for m in mail[_MESSAGES:]))
            is_spam = np.array([message.label == "spam" for message in mail[_MESSAGES:]])
            chances = np.array([result.spam_probability for result in results])
            rates.append(np.array([r.verdict == "spam" for r in results])[~is_spam].mean())
            gaps = np.bincount(np.digitize(chances, _BANDS), chances - is_spam)
            errors.append(np.abs(gaps).sum() / len(chances))
            is_sure = chances >= _BANDS[-1]
            stated, real = stated + (1 - chances[is_sure]).sum(), real + (~is_spam[is_sure]).sum()
        kept = f"{sum(rate <= _BUDGET for rate in rates)} of {_SEEDS}"
        means = f"{np.mean(rates):.2%}", f"{np.mean(errors):.2%}"
        yield name, f"{_BUDGET:.0%}", kept, *means, f"{stated:.0f} and {real}"
