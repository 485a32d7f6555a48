"""How much of a sender's making we are prepared to read. docs/reading.md states these.

A limit bounds the work, never the verdict: past one, a cruder reading takes over, and the
message gets the sign `past-a-limit`.
"""

MAX_MESSAGE_BYTES = 100_000_000
MAX_HEADER_BYTES = 500_000
MAX_NESTING = 50
MAX_PARTS = 2_000
MAX_SCANNED_BYTES = 500_000_000
MAX_HTML_BYTES = 20_000_000
MAX_HTML_TAGS = 100_000
MAX_STYLE_WORK = 250_000_000  # In estimated nanoseconds. Counted, so that verdicts repeat.
MAX_PACKED_FILES = 10
MAX_PACKED_SECONDS = 0.4  # Of CPU, for all of a message's packed files.
MAX_PACKED_MEMORY = 250_000_000


class LimitError(Exception):
    """Reading on in this way would pass a limit."""


class Allowance:
    """What is left of a limit, for one message."""

    __slots__ = ("left",)

    def __init__(self, limit: float) -> None:
        self.left = limit

    def spend(self, amount: float) -> None:
        self.left -= amount
        if self.left < 0:
            raise LimitError
