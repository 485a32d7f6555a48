"""Processes that answer requests, so that a slow or fatal message holds up only itself.

Each is forked with the filter already loaded, and shares its memory. When the filter changes, a
worker is replaced before its next request.
"""

import asyncio
import gc
import os
import pickle
import signal
import socket
from collections.abc import Awaitable, Callable
from typing import Any, NoReturn, TypeVar

from spamfilter.errors import SpamFilterError
from spamfilter.filter import SpamFilter

Result = TypeVar("Result")

_LENGTH_BYTES = 8


class WorkerError(Exception):
    """Its text is fit for a client. `cause` is for the log, and holds nothing from the message."""

    def __init__(self, text: str, cause: str | None = None) -> None:
        super().__init__(text)
        self.cause = cause or text


class Workers:
    def __init__(
        self,
        count: int,
        current_filter: Callable[[], Awaitable[SpamFilter]],
        time_limit: float | None,
    ) -> None:
        self._places = asyncio.Semaphore(count)
        self._idle: list[_Worker] = []
        self._current_filter = current_filter
        self._time_limit = time_limit

    async def run(self, job: Callable[[SpamFilter], Result]) -> Result:
        """`job` is pickled, and so is its result."""
        async with self._places:
            worker = None
            try:
                worker = self._take(await self._current_filter())
                async with asyncio.timeout(self._time_limit):
                    reply: Result | WorkerError = await worker.ask(job)
            except (OSError, EOFError) as error:
                if worker:
                    worker.stop()
                what = "ran out of time" if isinstance(error, TimeoutError) else "failed"
                raise WorkerError(f"The worker {what}") from error
            self._idle.append(worker)
        if isinstance(reply, WorkerError):
            raise reply
        return reply

    def stop(self) -> None:
        while self._idle:
            self._idle.pop().stop()

    def _take(self, spam_filter: SpamFilter) -> "_Worker":
        for worker in self._idle.copy():
            if worker.spam_filter is not spam_filter or worker.has_died():
                self._idle.remove(worker)
                worker.stop()
        return self._idle.pop() if self._idle else _Worker(spam_filter)


class _Worker:
    def __init__(self, spam_filter: SpamFilter) -> None:
        self.spam_filter = spam_filter
        self._socket, theirs = socket.socketpair()
        with theirs:
            self._pid = os.fork()
            if not self._pid:
                _work(theirs, spam_filter)
        self._socket.setblocking(False)

    async def ask(self, job: Callable[[SpamFilter], Any]) -> Any:
        await asyncio.get_running_loop().sock_sendall(self._socket, pickle.dumps(job))
        length = int.from_bytes(await self._receive(_LENGTH_BYTES))
        return pickle.loads(await self._receive(length))

    def has_died(self) -> bool:
        try:
            return not self._socket.recv(1)
        except OSError as error:
            return not isinstance(error, BlockingIOError)

    def stop(self) -> None:
        os.kill(self._pid, signal.SIGKILL)
        os.waitpid(self._pid, 0)
        self._socket.close()

    async def _receive(self, length: int) -> bytearray:
        loop, data = asyncio.get_running_loop(), bytearray(length)
        rest = memoryview(data)
        while rest:
            if not (received := await loop.sock_recv_into(self._socket, rest)):
                raise EOFError
            rest = rest[received:]
        return data


def _work(channel: socket.socket, spam_filter: SpamFilter) -> NoReturn:
    """Answer requests until the server goes away."""
    try:
        gc.freeze()  # Collecting the server's objects would close descriptors that we reuse.
        signal.set_wakeup_fd(-1)
        for stop in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
            signal.signal(stop, signal.SIG_IGN)  # They reach the whole group; the server decides.
        # Our copy of a client's socket would keep its connection open.
        os.closerange(3, channel.fileno())
        os.closerange(channel.fileno() + 1, os.sysconf("SC_OPEN_MAX"))
        requests = channel.makefile("rb")
        while True:
            reply = pickle.dumps(_attempt(pickle.load(requests), spam_filter))
            channel.sendall(len(reply).to_bytes(_LENGTH_BYTES) + reply)
    finally:
        os._exit(0)


def _attempt(job: Callable[[SpamFilter], Any], spam_filter: SpamFilter) -> Any:
    try:
        return job(spam_filter)
    except Exception as error:
        # The text of any other exception might quote the message.
        cause = str(error) if isinstance(error, SpamFilterError) else type(error).__name__
        return WorkerError("The filter failed; see its log", cause)
