"""Accept as many connections as there is room for. The rest wait in the kernel's queue."""

import asyncio
import logging
import socket
import time
from collections.abc import Awaitable, Callable
from typing import NamedTuple

from spamfilter.delivery.network.connection import Connection
from spamfilter.delivery.network.memory import LargeMessages

log = logging.getLogger(__name__)

_PAUSE_SECONDS = 0.1
_COMPLAINT_SECONDS = 60


class Protocol(NamedTuple):
    name: str
    converse: Callable[[Connection], Awaitable[None]]
    patience: float = 2.0
    """Seconds for which a silent client keeps its place when others are queueing."""


class Listener:
    def __init__(
        self, sockets: list[socket.socket], protocol: Protocol, most: int, large: LargeMessages
    ) -> None:
        self._sockets, self._protocol, self._most, self._large = sockets, protocol, most, large
        self._loop = asyncio.get_running_loop()
        self.connections: dict[asyncio.Task[None], Connection] = {}
        self._pause: asyncio.TimerHandle | None = None
        self._complain_at = 0.0
        self._resume()

    def close(self) -> None:
        """Take in those who are queueing, as far as there is room, and then no more."""
        for listening in self._sockets:
            self._accept(listening)
            self._loop.remove_reader(listening)
            listening.close()
        self._sockets = []

    async def finish(self) -> None:
        while self.connections:
            for connection in self.connections.values():
                if connection.is_idle:
                    connection.drop()
            await asyncio.wait(self.connections, timeout=_PAUSE_SECONDS)

    def _accept(self, listening: socket.socket) -> None:
        if len(self.connections) >= self._most:
            self._make_room(f"all {self._most} connections are in use")
        while len(self.connections) < self._most:
            try:
                client, _ = listening.accept()
            except (BlockingIOError, ConnectionAbortedError):
                return
            except OSError as error:  # Out of descriptors or memory.
                self._make_room(error.strerror or str(error))
                return
            client.setblocking(False)
            connection = Connection(client, self._large)
            task = self._loop.create_task(self._converse(connection))
            self.connections[task] = connection
            task.add_done_callback(self._after)

    def _make_room(self, cause: str) -> None:
        """Stop listening for a moment, and drop the slowest, lest they shut the others out."""
        if time.monotonic() >= self._complain_at:
            self._complain_at = time.monotonic() + _COMPLAINT_SECONDS
            log.warning("Clients of %s are queueing: %s", self._protocol.name, cause)
        for listening in self._sockets:
            self._loop.remove_reader(listening)
        self._pause = self._pause or self._loop.call_later(_PAUSE_SECONDS, self._resume)
        slowest = max(self.connections.values(), key=Connection.has_kept_us_waiting, default=None)
        if slowest and slowest.has_kept_us_waiting() > self._protocol.patience:
            slowest.drop()

    def _resume(self) -> None:
        if self._pause:
            self._pause.cancel()
            self._pause = None
        for listening in self._sockets:
            self._loop.add_reader(listening, self._accept, listening)

    def _after(self, task: asyncio.Task[None]) -> None:
        self.connections.pop(task).close()
        if self._pause:
            self._resume()

    async def _converse(self, connection: Connection) -> None:
        name = self._protocol.name
        try:
            await self._protocol.converse(connection)
        except (OSError, EOFError) as error:
            if connection.is_idle:
                return
            if isinstance(error, TimeoutError):
                log.info("Dropped a client of %s that was too slow", name)
            else:
                log.info("Lost a client of %s in mid-request", name)
        except Exception as error:  # Its text might quote the message.
            log.error("Failed on a client of %s: %s", name, type(error).__name__)
