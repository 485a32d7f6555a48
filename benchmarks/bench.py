"""What the benchmarks share: mailboxes, trained models, bogofilter, and a stopwatch."""

import random
import statistics
import subprocess
import sys
import time
from collections.abc import Iterable, Sequence
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from spamfilter.sources import StoredMessage, read
from tests.support import write_mbox

SPAM_CORPORA = ("spamassassin", "enron1", "enron3", "enron5", "chinese", "list-2019")
SPAMFILTER = Path(sys.executable).with_name("spamfilter")

Command = Sequence[object]
Row = tuple[str, ...]


class Timing(NamedTuple):
    seconds: float
    cpu_seconds: float
    megabytes: float
    """The peak of its largest process."""


class Bench:
    def __init__(self, corpora: Path, folder: Path) -> None:
        self.corpora, self.folder = corpora, folder
        self.output = folder / "output"
        """What the last timed command printed."""

    def mail(self, corpus: str, *parts: str) -> list[StoredMessage]:
        return list(read(self.index(corpus, part) for part in parts or ("train", "test")))

    def index(self, corpus: str, part: str) -> Path:
        return self.corpora / corpus / f"{part}.index"

    def mbox(self, name: str, raws: Iterable[bytes]) -> Path:
        path = self.folder / f"{name}.mbox"
        return path if path.exists() else write_mbox(path, raws)

    @cached_property
    def recent(self) -> list[bytes]:
        return [message.raw for message in read(sorted(self.corpora.glob("recent/*/*.eml")))]

    @cached_property
    def raw_messages(self) -> list[bytes]:
        """20,000 distinct messages with their full headers and MIME."""
        raws = [m.raw for name in ("spamassassin", "list-2019") for m in self.mail(name)]
        return random.Random(0).sample(list(dict.fromkeys(raws + self.recent)), 20_000)

    def model(self, corpus: str = "spamassassin", network: str = "auto") -> Path:
        path = self.folder / f"{corpus}-{network}.model"
        if not path.exists():
            index = self.index(corpus, "train")
            self.run([SPAMFILTER, "train", index, "--model", path, "--network", network])
        return path

    def class_mboxes(self, corpus: str) -> dict[str, Path]:
        return self.by_label(corpus, self.mail(corpus, "train"))

    def by_label(self, name: str, mail: list[StoredMessage]) -> dict[str, Path]:
        return {
            label: self.mbox(f"{name}-{label}", (m.raw for m in mail if m.label == label))
            for label in ("spam", "ham")
        }

    def bogofilter(self, corpus: str = "spamassassin") -> list[object]:
        """The command that prints a probability, once trained on the corpus."""
        words = self.folder / f"{corpus}.bogofilter"
        command = ["bogofilter", "-C", "-d", words]
        if not words.exists():
            words.mkdir()
            for flag, mbox in zip(("-Ms", "-Mn"), self.class_mboxes(corpus).values(), strict=True):
                self.run([*command, flag, "-I", mbox])
        return [*command, "-e", "-TT"]

    def run(self, command: Command, stdin: Path = Path("/dev/null")) -> Timing:
        usage = self.folder / "usage"
        timed = ["time", "--format", "%U %S %M", "--output", usage, *command]
        with self.output.open("wb") as output, stdin.open("rb") as given:
            started = time.perf_counter()
            done = subprocess.run(
                list(map(str, timed)), stdin=given, stdout=output, stderr=subprocess.PIPE
            )
            seconds = time.perf_counter() - started
        if done.returncode:
            raise SystemExit(f"{command} failed: {done.stderr.decode()}")
        user, system, kilobytes = map(float, usage.read_text().split())
        return Timing(seconds, user + system, kilobytes / 1000)

    def race(
        self, *commands: Command, runs: int = 3, stdin: Path = Path("/dev/null")
    ) -> list[Timing]:
        """Take turns, so that a busy moment hits all alike, and give each command's medians."""
        rounds = [[self.run(command, stdin) for command in commands] for _ in range(runs)]
        return [
            Timing(*map(statistics.median, zip(*timings, strict=True)))
            for timings in zip(*rounds, strict=True)
        ]


def bogofilter_score(probability: float) -> float:
    """A score that falls on the same side of our default thresholds as of bogofilter's."""
    return probability + (5 if probability >= 0.99 else -5 if probability < 0.45 else 0)
