"""Replay a corpus in order from an empty home: classify each message, then teach it."""

import subprocess
from collections.abc import Iterator

import numpy as np

from benchmarks.bench import Bench, Row, bogofilter_score
from spamfilter import SpamFilter
from spamfilter.evaluation.metrics import spam_errors
from spamfilter.model.verdicts import Thresholds

COLUMNS = ("Corpus", "First", "Our cost", "bogofilter's cost", "Ratio")

_CORPORA = ("enron1", "list-2019")
_PREFIXES = (100, 500, 2000)
_BOGOFILTER_EXITS = {0: 1.0, 1: 0.0}  # Spam and ham. Unsure, or no word list yet, is 0.5.


def rows(bench: Bench) -> Iterator[Row]:
    for corpus in _CORPORA:
        mail = bench.mail(corpus, "train")[: max(_PREFIXES)]
        spam_filter = SpamFilter.load(folder=bench.folder / f"home-{corpus}")
        words = bench.folder / f"replay-{corpus}"
        words.mkdir()
        bogofilter = ["bogofilter", "-C", "-d", str(words)]
        ours, theirs = [], []
        for _, raw, label, _ in mail:
            ours.append(spam_filter.classify(raw).score)
            spam_filter.learn([raw], label)
            status = subprocess.run(bogofilter, input=raw, capture_output=True).returncode
            theirs.append(bogofilter_score(_BOGOFILTER_EXITS.get(status, 0.5)))
            subprocess.run([*bogofilter, "-s" if label == "spam" else "-n"], input=raw, check=True)
        is_spam = np.array([message.label == "spam" for message in mail])
        for first in _PREFIXES:
            cost, peer = (
                spam_errors(is_spam[:first], np.array(scores[:first]), thresholds).cost
                for scores, thresholds in (
                    (ours, spam_filter.thresholds),
                    (theirs, Thresholds()),
                )
            )
            yield corpus, f"{first:,}", f"{cost:.1f}", f"{peer:.1f}", f"{cost / peer:.2f}"
