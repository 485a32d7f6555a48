"""`train`, `diagnose` and `evaluate`, beside SpamAssassin's `sa-learn`."""

from collections.abc import Iterator
from itertools import cycle, islice

from benchmarks.bench import SPAMFILTER, Bench, Command, Row
from tests.support import SAMPLE

COLUMNS = ("Command", "Seconds", "Against `sa-learn`", "Peak memory")


def rows(bench: Bench) -> Iterator[Row]:
    mboxes = bench.class_mboxes("spamassassin")
    sa_learn = [
        "sa-learn",
        "--local",
        "--max-size",
        0,
        "--dbpath",
        bench.folder / "bayes",
        "--mbox",
    ]
    peer = sum(bench.run([*sa_learn, f"--{label}", path]).seconds for label, path in mboxes.items())
    yield "`sa-learn`, spamassassin's 3,502 training messages", f"{peer:.1f}", "", ""

    mail = ["--spam", mboxes["spam"], "--ham", mboxes["ham"]]
    model = ["--model", bench.folder / "timed.model"]
    on_the_same: dict[str, Command] = {
        "`train`": ["train", *mail, *model],
        "`evaluate`": ["evaluate", *mail, *model],
        "`train --network dense`": ["train", *mail, *model, "--network", "dense"],
        "`train --network conv`": ["train", *mail, *model, "--network", "conv"],
        "`train --stem english`": ["train", *mail, *model, "--stem", "english"],
        "`diagnose --report`": ["diagnose", *mail, "--report", bench.folder / "report.html"],
    }
    on_others: dict[str, Command] = {
        "`train`, the 397 sample messages": ["train", SAMPLE, *model],
        "`train`, 50,000 raw messages": ["train", *_fifty_thousand(bench), *model],
    }
    for name, arguments in (on_the_same | on_others).items():
        timing = bench.run([SPAMFILTER, *arguments])
        ratio = f"{timing.seconds / peer:.2f}x the time" if name in on_the_same else ""
        yield name, f"{timing.seconds:.1f}", ratio, f"{timing.megabytes:,.0f} MB"


def _fifty_thousand(bench: Bench) -> Iterator[object]:
    """The raw corpora over and over, numbered so that no copy is dropped as a duplicate."""
    mail = islice(cycle(bench.mail("spamassassin") + bench.mail("list-2019")), 50_000)
    numbered = [(m.label, m.raw + b"\n%d\n" % number) for number, m in enumerate(mail)]
    for label in ("spam", "ham"):
        yield f"--{label}"
        yield bench.mbox(f"large-{label}", (raw for given, raw in numbered if given == label))
