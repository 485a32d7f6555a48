"""Results go to standard output, and progress and warnings to standard error."""

import os
import sys
from collections.abc import Iterable

from spamfilter.reports.safety import printable

STARTER_NOTE = (
    "This is the starter model, which says unsure when in doubt. To do better, teach it with "
    "`spamfilter learn`, or run `spamfilter train` on your own mail."
)


def write(data: bytes) -> None:
    try:
        sys.stdout.buffer.write(data)
        sys.stdout.buffer.flush()
    except BrokenPipeError:  # The reader has seen enough, as `head` does.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(0)


def show(lines: Iterable[str]) -> None:
    write("".join(f"{printable(line)}\n" for line in lines).encode())


def note(*lines: str) -> None:
    for line in lines:
        print(printable(line), file=sys.stderr, flush=True)


def note_faults(faults: list[str]) -> None:
    note(*(f"Warning: judging with what is sound. {fault}" for fault in faults))
