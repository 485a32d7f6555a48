"""Train on all of a mailbox's earlier ham and its last few spams, and test on its later mail.

The starter is built without the mailbox, and without the half of `recent` that plays strangers.
"""

import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks.bench import Bench, Row
from spamfilter import SpamFilter, TrainingOptions, train
from spamfilter.evaluation.metrics import spam_errors
from spamfilter.model.file import load_model
from spamfilter.sources import StoredMessage

COLUMNS = ("Mailbox", "Spams", "Ours", "The starter", "`--no-starter`", "Strangers junked")

_HALVES = (
    ("modern/list-driverdev-devel", "modern/list-linux-bcache", "spamassassin"),
    ("modern/list-v9fs-developer", "modern/list-ceph-devel", "modern/list-kasan-dev", "list-2019"),
)


def rows(bench: Bench) -> Iterator[Row]:
    folders = sorted(bench.corpora.glob("recent/*/"))
    senders = [folder for folder in folders if not folder.name.endswith(("-spam", "-blinux"))]
    for half, mailboxes in enumerate(_HALVES):
        starter = bench.folder / f"starter-{half}.model"
        left_out = [*mailboxes, *(f"recent/{folder.name}" for folder in senders[half::2])]
        without = [f"--without={name}" for name in left_out]
        bench.run([sys.executable, "-m", "models.build_starter", "--output", starter, *without])
        strangers = [file.read_bytes() for at in senders[half::2] for file in at.glob("*.eml")]
        for name in mailboxes:
            yield from _mailbox(bench, name, starter, strangers)


def _mailbox(bench: Bench, name: str, starter: Path, strangers: list[bytes]) -> Iterator[Row]:
    earlier, later = bench.mail(name, "train"), bench.mail(name, "test")
    ham, spam = ([m for m in earlier if m.label == label] for label in ("ham", "spam"))

    def trained(mail: list[StoredMessage], with_starter: bool) -> SpamFilter:
        path, options = bench.folder / "mailbox.model", TrainingOptions(starter=with_starter)
        train(messages=mail, model=path, options=options, force=True, starter=starter)
        return SpamFilter(load_model(path))

    def figures(spam_filter: SpamFilter) -> str:
        scores = np.array([r.score for r in spam_filter.classify_many(m.raw for m in later)])
        is_spam = np.array([message.label == "spam" for message in later])
        errors = spam_errors(is_spam, scores, spam_filter.thresholds)
        junked = errors.false_positives.count
        return f"{errors.one_minus_auc:.3%}, {errors.recall.rate:.0%}, {junked}"

    untrained = figures(SpamFilter(load_model(starter)))
    for count in (0, 5, 20, len(spam)):
        mail = ham + spam[len(spam) - count :]
        ours = trained(mail, with_starter=True)
        alone = figures(trained(mail, with_starter=False)) if count else "refuses"
        junked = [result.verdict for result in ours.classify_many(strangers)].count("spam")
        row = figures(ours), untrained, alone, f"{junked} of {len(strangers)}"
        yield name.removeprefix("modern/list-"), f"{count:,}", *row
