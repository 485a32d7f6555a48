"""Training, beside importing TensorFlow and beside SpamAssassin's `sa-learn`."""

import sys
from collections.abc import Iterator
from itertools import cycle, islice
from pathlib import Path

from benchmarks.bench import SPAMFILTER, Bench, Command, Row, Timing
from spamfilter.sources import StoredMessage
from tests.support import SAMPLE

COLUMNS = ("Command", "Seconds", "Ratio", "Peak memory")

_ESTIMATOR = (
    "import sys; from spamfilter.estimators import SpamClassifier\n"
    "from spamfilter.sources import read\n"
    "raws, labels = zip(*((m.raw, m.label) for m in read(sys.argv[1:])))\n"
    "SpamClassifier().fit(raws, labels).predict_proba(raws)"
)


def rows(bench: Bench) -> Iterator[Row]:
    train = [SPAMFILTER, "train", "--force", "--model", bench.folder / "timed.model"]
    some = bench.mail("spamassassin", "train")[:1200]
    small: dict[str, Command] = {
        "`import tensorflow, keras`": [sys.executable, "-c", "import tensorflow, keras"],
        "`train`, the 397 sample messages": [*train, SAMPLE],
        "`train`, 1,200 raw messages": [*train, *_as_options(bench.by_label("some", some))],
    }
    timings = bench.race(*small.values())
    for name, timing in zip(small, timings, strict=True):
        yield _row(name, timing, f"{timing.seconds / timings[0].seconds:.1f}x the import")

    mboxes = bench.class_mboxes("spamassassin")
    sa_learn = ["sa-learn", "--local", "--max-size", 0, "--dbpath", bench.folder / "bayes"]
    peer = sum(
        bench.run([*sa_learn, "--mbox", f"--{label}", path]).seconds
        for label, path in mboxes.items()
    )
    yield "`sa-learn`, spamassassin's 3,502 training messages", f"{peer:.1f}", "", ""
    mail = _as_options(mboxes)
    on_the_same: dict[str, Command] = {
        "`train`": [*train, *mail],
        "`train --network dense`": [*train, *mail, "--network", "dense"],
        "`train --network conv`": [*train, *mail, "--network", "conv"],
        "`diagnose --report`": [SPAMFILTER, "diagnose", *mail, "--report", bench.folder / "r.html"],
        "`SpamClassifier`, to fit and predict": [
            sys.executable,
            "-c",
            _ESTIMATOR,
            bench.index("spamassassin", "train"),
        ],
    }
    for name, command in on_the_same.items():
        timing = bench.run(command)
        yield _row(name, timing, f"{timing.seconds / peer:.2f}x `sa-learn`")
    large = _as_options(bench.by_label("large", _fifty_thousand(bench)))
    yield _row("`train`, 50,000 raw messages", bench.run([*train, *large]), "")


def _row(name: str, timing: Timing, ratio: str) -> Row:
    return name, f"{timing.seconds:.1f}", ratio, f"{timing.megabytes:,.0f} MB"


def _as_options(mboxes: dict[str, Path]) -> list[object]:
    return ["--spam", mboxes["spam"], "--ham", mboxes["ham"]]


def _fifty_thousand(bench: Bench) -> list[StoredMessage]:
    """The raw corpora over and over, numbered so that no copy is dropped as a duplicate."""
    mail = islice(cycle(bench.mail("spamassassin") + bench.mail("list-2019")), 50_000)
    return [m._replace(raw=m.raw + b"\n%d\n" % number) for number, m in enumerate(mail)]
