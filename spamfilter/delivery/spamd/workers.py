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
from typing import NoReturn

from spamfilter.delivery.spamd import protocol
from spamfilter.delivery.spamd.protocol import Reply, Request, RequestError
from spamfilter.delivery.spamd.verbs import answer
from spamfilter.filter import SpamFilter

_LENGTH_BYTES = 8


class Workers:
    def __init__(
        self,
        count: int,
        current_filter: Callable[[], Awaitable[SpamFilter]],
        max_size: int,
        time_limit: float | None,
    ) -> None:
        self._places = asyncio.Semaphore(count)
        self._idle: list[_Worker] = []
        self._current_filter, self._max_size = current_filter, max_size
        self._time_limit = time_limit

    async def answer(self, request: Request) -> Reply:
        async with self._places:
            worker = None
            try:
                worker = self._take(await self._current_filter())
                async with asyncio.timeout(self._time_limit):
                    reply = await worker.ask(request)
            except (OSError, EOFError) as error:
                if worker:
                    worker.stop()
                what = "ran out of time" if isinstance(error, TimeoutError) else "failed"
                raise RequestError(protocol.SOFTWARE, f"The worker {what}") from error
            self._idle.append(worker)
            return reply

    def stop(self) -> None:
        while self._idle:
            self._idle.pop().stop()

    def _take(self, spam_filter: SpamFilter) -> "_Worker":
        for worker in self._idle.copy():
            if worker.spam_filter is not spam_filter or worker.has_died():
                self._idle.remove(worker)
                worker.stop()
        return self._idle.pop() if self._idle else _Worker(spam_filter, self._max_size)


class _Worker:
    def __init__(self, spam_filter: SpamFilter, max_size: int) -> None:
        self.spam_filter = spam_filter
        self._socket, theirs = socket.socketpair()
        with theirs:
            self._pid = os.fork()
            if not self._pid:
                _work(theirs, spam_filter, max_size)
        self._socket.setblocking(False)

    async def ask(self, request: Request) -> Reply:
        await asyncio.get_running_loop().sock_sendall(self._socket, pickle.dumps(request))
        length = int.from_bytes(await self._receive(_LENGTH_BYTES))
        reply: Reply = pickle.loads(await self._receive(length))
        return reply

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


def _work(channel: socket.socket, spam_filter: SpamFilter, max_size: int) -> NoReturn:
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
            reply = pickle.dumps(answer(spam_filter, pickle.load(requests), max_size))
            channel.sendall(len(reply).to_bytes(_LENGTH_BYTES) + reply)
    finally:
        os._exit(0)
