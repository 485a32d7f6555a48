"""`spamfilter score`, beside bogofilter on the same messages in an mbox."""

import csv
import gzip
import shutil
import sys
import tarfile
from collections.abc import Iterator
from itertools import cycle, islice
from pathlib import Path

from benchmarks.bench import SPAM_CORPORA, SPAMFILTER, Bench, Command, Row, Timing
from spamfilter import SpamFilter
from spamfilter.sources import read

COLUMNS = (
    "Input",
    "Messages a second",
    "Against bogofilter, by the clock",
    "Per CPU second",
    "Peak memory",
)

_API = (
    "import sys; from spamfilter import SpamFilter; from spamfilter.sources import read\n"
    "list(SpamFilter.load(sys.argv[1]).classify_many(m.raw for m in read(sys.argv[2:])))"
)


def rows(bench: Bench) -> Iterator[Row]:
    raws, model = bench.raw_messages, bench.model()
    mbox = bench.mbox("raw", raws)
    peer = [*bench.bogofilter(), "-M", "-I", mbox]
    taught = ["env", f"SPAMFILTER_HOME={_taught_home(bench, model)}", *_score(mbox, model)]
    ours, with_lessons, theirs = bench.race(_score(mbox, model), taught, peer, runs=7)
    yield _row("**20,000 distinct raw messages, mbox**", len(raws), ours, theirs)
    yield _row(
        "The same, with 500 lessons and 1,000 correspondents", len(raws), with_lessons, theirs
    )

    variants: dict[str, Command] = {
        "with `--jobs 1`": [*_score(mbox, model), "--jobs", 1],
        "as a table": _score(mbox, model, "table"),
        "as CSV": _score(mbox, model, "csv"),
        "with a 25-15-1 network": _score(mbox, bench.model(network="dense")),
        "with the convolution": _score(mbox, bench.model(network="conv")),
        "with the starter": [SPAMFILTER, "score", mbox, "--format", "jsonl"],
        "through `classify_many`": [sys.executable, "-c", _API, model, mbox],
    } | {name: _score(source, model) for name, source in _other_sources(bench, mbox)}
    theirs, *timings = bench.race(peer, *variants.values(), runs=1)
    for name, timing in zip(variants, timings, strict=True):
        yield _row(f"The same, {name}", len(raws), timing, theirs)

    larger = bench.mbox("ten-times", raws * 10)
    (tenfold,) = bench.race(_score(larger, model), runs=1)
    larger.unlink()
    name = f"Ten times that mbox, in {tenfold.seconds / ours.seconds:.1f}x the time"
    yield name, f"{10 * len(raws) / tenfold.seconds:,.0f}", "", "", f"{tenfold.megabytes:.0f} MB"

    texts = [message.raw for message in read([bench.corpora / "tables" / "SMSSpamCollection"])]
    modern = [m.raw for m in read(sorted(bench.corpora.glob("modern/**/*.eml")))]
    others = {
        "recent": (bench.recent, 20_000),
        "modern": (modern, 20_000),
        "its mail with a PDF": ([raw for raw in modern if b"application/pdf" in raw], 2_000),
        "SMS texts": (texts, 50_000),
        "mime": ([m.raw for m in read(sorted(bench.corpora.glob("mime/**/*.eml")))], 50_000),
        "a small mailbox": (raws, 100),
    }
    for name in (*SPAM_CORPORA, "folders", *others):
        messages, count = others.get(name) or ([m.raw for m in bench.mail(name)], 50_000)
        corpus = name if name in SPAM_CORPORA else "spamassassin"
        repeated = bench.mbox("repeated", islice(cycle(messages), count))
        commands = _score(repeated, bench.model(corpus)), [*bench.bogofilter(corpus), "-M"]
        yield _row(
            f"{name}, {count:,} messages", count, *bench.race(*commands, runs=1, stdin=repeated)
        )
        repeated.unlink()

    table = bench.folder / "texts.csv"
    with table.open("w", newline="") as file:
        rows = ([raw.decode().strip()] for raw in islice(cycle(texts), 50_000))
        csv.writer(file).writerows([["text"], *rows])
    (timing,) = bench.race(_score(table, model))
    yield (
        "SMS texts as CSV",
        f"{50_000 / timing.seconds:,.0f}",
        "",
        "",
        f"{timing.megabytes:.0f} MB",
    )


def _score(source: Path, model: Path, form: str = "jsonl") -> Command:
    return [SPAMFILTER, "score", source, "--model", model, "--format", form]


def _row(name: str, count: int, ours: Timing, peer: Timing) -> Row:
    ratios = f"{peer.seconds / ours.seconds:.2f}x", f"{peer.cpu_seconds / ours.cpu_seconds:.2f}x"
    return name, f"{count / ours.seconds:,.0f}", *ratios, f"{ours.megabytes:.0f} MB"


def _taught_home(bench: Bench, model: Path) -> Path:
    spam_filter = SpamFilter.load(model, home := bench.folder / "taught")
    spam_filter.learn(bench.recent[:500], "spam")
    sent = "From: me@example.org\nTo: {0}@example.net\nMessage-ID: <{0}@example.org>\n\nHello"
    spam_filter.learn_sent(map(sent.format, range(1000)))
    return home


def _other_sources(bench: Bench, mbox: Path) -> Iterator[tuple[str, Path]]:
    maildir = bench.folder / "Maildir"
    for name in ("cur", "new", "tmp"):
        (maildir / name).mkdir(parents=True)
    for number, raw in enumerate(bench.raw_messages):
        (maildir / "cur" / f"{number}:2,S").write_bytes(raw)
    yield "from a Maildir", maildir
    index = bench.folder / "mail.index"
    index.write_text("".join(f"ham Maildir/cur/{n}:2,S\n" for n in range(len(bench.raw_messages))))
    yield "from an index file", index
    compressed = bench.folder / "raw.mbox.gz"
    compressed.write_bytes(gzip.compress(mbox.read_bytes(), 1))
    yield "from mbox.gz", compressed
    with tarfile.open(bench.folder / "Maildir.tar", "w") as archive:
        archive.add(maildir, "Maildir")
    yield "from a tar of the Maildir", bench.folder / "Maildir.tar"
    yield (
        "from a zip of it",
        Path(shutil.make_archive(str(maildir), "zip", bench.folder, "Maildir")),
    )
