"""Run the benchmarks: python -m benchmarks [SECTION...]. Each prints a Markdown table.

They need Linux, SPAMFILTER_CORPORA, and Debian's bogofilter, chromium, spamassassin and time.
"""

import os
import sys
import tempfile
from importlib import import_module
from pathlib import Path

from benchmarks.bench import Bench

SECTIONS = (
    "accuracy",
    "mailbox",
    "calibration",
    "scoring",
    "commands",
    "training",
    "learning",
    "cluster",
    "delivery",
    "visibility",
    "imap",
    "review",
)


def main() -> None:
    if not set(sys.argv[1:]) <= set(SECTIONS) or "SPAMFILTER_CORPORA" not in os.environ:
        raise SystemExit(f"Set SPAMFILTER_CORPORA, and choose from: {', '.join(SECTIONS)}.")
    for name in ("PYTHONDONTWRITEBYTECODE", "PYTHONUNBUFFERED"):  # Users have neither set.
        os.environ.pop(name, None)
    with tempfile.TemporaryDirectory() as folder:
        os.environ["SPAMFILTER_HOME"] = f"{folder}/home"
        bench = Bench(Path(os.environ["SPAMFILTER_CORPORA"]).resolve(), Path(folder))
        for name in sys.argv[1:] or SECTIONS:
            section = import_module(f"benchmarks.{name}")
            print(f"\n## {name}\n\n| {' | '.join(section.COLUMNS)} |")
            print("| --- " * len(section.COLUMNS) + "|")
            for row in section.rows(bench):
                print(f"| {' | '.join(row)} |", flush=True)


if __name__ == "__main__":
    main()
