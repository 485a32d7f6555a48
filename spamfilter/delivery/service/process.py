"""One worker: a process forked with the model already loaded, whose memory it shares."""

import asyncio
import gc
import os
import pickle
import signal
import socket
from collections.abc import Callable
from typing import Any, NoReturn

from spamfilter.delivery.service.filters import Filters
from spamfilter.errors import SpamFilterError
from spamfilter.filter import SpamFilter

Work = Callable[[Filters, list[Any]], list[Any]]
"""Gives a result for each job, or for the first few. Both are pickled."""

_LENGTH_BYTES = 8


class WorkerError(Exception):
    """Its text is fit for a client. `cause` is for the log, and holds nothing from the message."""

    def __init__(self, text: str, cause: str | None = None) -> None:
        super().__init__(text)
        self.cause = cause or text


class Worker:
    def __init__(self, spam_filter: SpamFilter, work: Work) -> None:
        self.model = spam_filter.model
        self._socket, theirs = socket.socketpair()
        with theirs:
            self._pid = os.fork()
            if not self._pid:
                _answer(theirs, Filters(spam_filter), work)
        self._socket.setblocking(False)

    async def ask(self, jobs: list[Any]) -> list[Any] | WorkerError:
        await asyncio.get_running_loop().sock_sendall(self._socket, pickle.dumps(jobs))
        length = int.from_bytes(await self._receive(_LENGTH_BYTES))
        reply: list[Any] | WorkerError = pickle.loads(await self._receive(length))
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


def _answer(channel: socket.socket, filters: Filters, work: Work) -> NoReturn:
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
            reply = pickle.dumps(_attempt(work, filters, pickle.load(requests)))
            channel.sendall(len(reply).to_bytes(_LENGTH_BYTES) + reply)
    finally:
        os._exit(0)


def _attempt(work: Work, filters: Filters, jobs: list[Any]) -> list[Any] | WorkerError:
    try:
        return work(filters, jobs)
    except Exception as error:
        # The text of any other exception might quote the message.
        cause = str(error) if isinstance(error, SpamFilterError) else type(error).__name__
        return WorkerError("The filter failed; see its log", cause)
