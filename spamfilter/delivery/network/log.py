"""A log on standard error that drops lines rather than hold up mail."""

import logging
import os
import select
from contextlib import suppress

from spamfilter.reports.safety import printable

_STANDARD_ERROR = 2
_LONGEST_LINE = 2000  # With room to spare in the page that a writable pipe has free.


class _Unblocking(logging.Handler):
    """It asks before it writes. O_NONBLOCK would reach all who share the pipe or terminal."""

    def __init__(self) -> None:
        super().__init__()
        self._dropped = 0

    def emit(self, record: logging.LogRecord) -> None:
        line = printable(self.format(record)).encode(errors="replace")[:_LONGEST_LINE] + b"\n"
        if self._dropped:
            line = b"%d lines were dropped, as the log took no more\n%b" % (self._dropped, line)
        self._dropped += 1
        with suppress(OSError):
            if select.select([], [_STANDARD_ERROR], [], 0)[1]:
                os.write(_STANDARD_ERROR, line)
                self._dropped = 0


def start_log() -> None:
    # The switches that logging documents for speed: there is a line for every message.
    logging._srcfile = None
    logging.logThreads = logging.logProcesses = logging.logMultiprocessing = False
    logging.basicConfig(
        level=logging.INFO, format="%(asctime)s %(message)s", handlers=[_Unblocking()]
    )
