"""One message, in a new process."""

import shutil
import sys
from collections.abc import Iterator

from benchmarks.bench import SPAMFILTER, Bench, Command, Row

COLUMNS = ("Command", "Plain message", "Against `import numpy`", "HTML message", "Against it")


def rows(bench: Bench) -> Iterator[Row]:
    model = ["--model", bench.model()]
    commands: dict[str, Command] = {
        '`python -c "import numpy"`': [sys.executable, "-c", "import numpy"],
        "`classify`": [SPAMFILTER, "classify", *model],
        "`classify`, with the starter": [SPAMFILTER, "classify"],
        "`classify --explain`": [SPAMFILTER, "classify", "--explain", *model],
        "`filter`": [SPAMFILTER, "filter", *model],
        "`inspect`": [SPAMFILTER, "inspect", "-"],
        "bogofilter": bench.bogofilter(),
    }
    columns = []
    for is_html in (False, True):
        kind = sorted((r for r in bench.raw_messages if (b"text/html" in r) == is_html), key=len)
        message = bench.folder / "median.eml"
        message.write_bytes(kind[len(kind) // 2])
        timings = bench.race(*commands.values(), runs=21, stdin=message)
        columns.append(
            [
                (f"{1000 * t.seconds:.0f} ms", f"{t.seconds / timings[0].seconds:.2f}x")
                for t in timings
            ]
        )
    for name, plain, html in zip(commands, *columns, strict=True):
        yield name, *plain, *html
    yield from _with_corrections(bench)


def _with_corrections(bench: Bench) -> Iterator[Row]:
    model = ["--model", shutil.copy(bench.model(), bench.folder / "taught.model")]
    mail = bench.mail("list-2019")
    for label in ("ham", "spam"):
        mbox = bench.mbox(f"lessons-{label}", (m.raw for m in mail if m.label == label))
        bench.run([SPAMFILTER, "learn", f"--{label}", mbox, *model])
    message = bench.folder / "lesson.eml"
    message.write_bytes(bench.mail("enron1", "test")[0].raw)
    commands = {
        "`classify`": ["classify"],
        "`learn`": ["learn", "--spam", "-"],
        "`learn`, relabelling": ["learn", "--ham", "-"],
        "`forget`": ["forget", "-"],
    }
    full = ([SPAMFILTER, *arguments, *model] for arguments in commands.values())
    timings = bench.race(*full, runs=11, stdin=message)
    for name, timing in zip(commands, timings, strict=True):
        ratio = f"{timing.seconds / timings[0].seconds:.2f}x that `classify`"
        yield f"{name}, 10,000 corrections stored", f"{1000 * timing.seconds:.0f} ms", ratio, "", ""
