"""The helper process: it opens the files that it is sent, each within a limit of time.

It answers with each piece as soon as it has it, so what came before a failure is kept.
"""

import faulthandler
import marshal
import os
import signal
import sys
import time

from spamfilter.mail.limits import MAX_PACKED_MEMORY
from spamfilter.mail.packed.formats import load_reader

_LONGEST_WAIT = 10  # Seconds by the clock, for a library that hangs without using the CPU.


def serve() -> None:
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # Whatever a library prints must not get among the answers.
    if sys.platform == "linux":
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))  # A dump would hold somebody's mail.
        if resource.getrlimit(resource.RLIMIT_DATA)[1] == resource.RLIM_INFINITY:
            resource.setrlimit(resource.RLIMIT_DATA, (MAX_PACKED_MEMORY, MAX_PACKED_MEMORY))

    def answer(*values: bytes | float) -> None:
        marshal.dump(values, answers)
        answers.flush()

    while sys.stdin.buffer.peek(1):  # type: ignore[union-attr]
        format_name, data, seconds = marshal.load(sys.stdin.buffer)
        faulthandler.dump_traceback_later(_LONGEST_WAIT, exit=True)
        read = load_reader(format_name)
        started = time.process_time()
        _end_after(seconds)
        try:
            for piece in read(data):
                answer(*piece)
            is_whole = True
        except Exception:  # Libraries raise whatever the damage leads to.
            is_whole = False
        _end_after(0)
        faulthandler.cancel_dump_traceback_later()
        answer(is_whole, time.process_time() - started)


def _end_after(cpu_seconds: float) -> None:
    """The signal's default action ends the process, even inside native code. 0 cancels it."""
    if sys.platform != "win32":
        signal.signal(signal.SIGPROF, signal.SIG_DFL)
        signal.setitimer(signal.ITIMER_PROF, cpu_seconds)
