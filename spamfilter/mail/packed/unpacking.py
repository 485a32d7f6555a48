"""Have packed files opened in a helper process, so that a crash or a bomb costs one file.

The helper starts with the first such file, and ends when this process does.
"""

import atexit
import marshal
import os
import subprocess
import sys
import threading
from contextlib import suppress
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from spamfilter.mail.packed.formats import Piece

_START = (
    "import sys; sys.path[:] = sys.argv[1:]; "
    "from spamfilter.mail.packed.helper import serve; serve()"
)


class Unpacked(NamedTuple):
    pieces: "list[Piece]"
    is_whole: bool
    seconds: float


class _Helper:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._process: subprocess.Popen[bytes] | None = None

    def unpack(self, format_name: str, data: bytes, seconds: float) -> Unpacked:
        pieces = []
        with self._lock:
            try:
                process = self._running()
                assert process.stdin and process.stdout
                marshal.dump((format_name, data, seconds), process.stdin)
                process.stdin.flush()
                while len(answer := marshal.load(process.stdout)) == 3:
                    pieces.append(answer)
                return Unpacked(pieces, *answer)
            except (OSError, EOFError, ValueError):
                self.stop()
                return Unpacked(pieces, False, seconds)
            except BaseException:  # Its answer must not be taken for the next file's.
                self.stop()
                raise

    def _running(self) -> "subprocess.Popen[bytes]":
        if self._process is None or self._process.poll() is not None:
            self.stop()
            self._process = subprocess.Popen(
                [sys.executable, "-I", "-c", _START, *sys.path],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
            )
        return self._process

    def stop(self) -> None:
        process, self._process = self._process, None
        if process:
            with suppress(OSError), process:
                process.kill()


_HELPERS: dict[int, _Helper] = {}  # By process, since a fork must not use its parent's.


def unpack(format_name: str, data: bytes, seconds: float) -> Unpacked:
    """`seconds` is the CPU time that the file may take."""
    return _HELPERS.setdefault(os.getpid(), _Helper()).unpack(format_name, data, seconds)


@atexit.register
def _stop() -> None:
    if helper := _HELPERS.get(os.getpid()):
        helper.stop()
