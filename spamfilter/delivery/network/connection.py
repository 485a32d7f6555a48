"""One client's socket, with a deadline and a share of the memory for large messages.

It tries each call before it waits, so a request that has already arrived costs no turn of the
event loop. With asyncio's streams, the connection cost more than judging its message.
"""

import asyncio
import socket
import time
from collections.abc import Awaitable
from contextlib import suppress
from typing import TypeVar

from spamfilter.delivery.network.memory import LargeMessages

Result = TypeVar("Result")

_READ_SIZE = 65_536
_SMALL_BYTES = 256_000  # Nearly all mail, which so never waits for memory.
_LINGER_SECONDS = 2.0
_MEMORY_POLL_SECONDS = 0.02


class Connection:
    """Reading and writing raise TimeoutError once the time given to `allow` has run out."""

    def __init__(self, client: socket.socket, large: LargeMessages) -> None:
        self._socket, self._large = client, large
        self._deadline = self._since = time.monotonic()
        self._timeout: asyncio.Timeout | None = None
        self._received = 0
        self.buffer = bytearray()
        """What has arrived and has not been taken."""
        self.is_idle = False
        """Between requests, so that a server that is stopping need not wait for it."""

    def allow(self, seconds: float) -> None:
        self._since = time.monotonic()
        self._deadline = self._since + seconds

    def has_kept_us_waiting(self) -> float:
        """Seconds since `allow`, or 0 unless it is the client that we are waiting for."""
        is_waiting = self._timeout and not self._timeout.expired() and self._timeout.when()
        return time.monotonic() - self._since if is_waiting else 0.0

    def drop(self) -> None:
        self._deadline = 0
        if self._timeout and not self._timeout.expired():
            self._timeout.reschedule(0)

    async def receive(self) -> bytes:
        """Some bytes, or none at the end of the input."""
        if self._received > _SMALL_BYTES:
            await self._wait_for_memory()
        try:
            data = self._socket.recv(_READ_SIZE)
        except BlockingIOError:
            data = await self._wait(asyncio.get_running_loop().sock_recv(self._socket, _READ_SIZE))
        self._received += len(data)
        return data

    async def fill(self) -> None:
        if not (data := await self.receive()):
            raise EOFError
        self.buffer += data

    async def take(self, length: int) -> bytes:
        while len(self.buffer) < length:
            await self.fill()
        with memoryview(self.buffer) as view:
            taken = bytes(view[:length])
        del self.buffer[:length]
        return taken

    async def send(self, data: bytes) -> None:
        sent = 0
        with suppress(BlockingIOError):
            sent = self._socket.send(data)
        if sent < len(data):
            rest = memoryview(data)[sent:]
            await self._wait(asyncio.get_running_loop().sock_sendall(self._socket, rest))

    def send_last_word(self, data: bytes) -> None:
        with suppress(OSError):
            self._socket.send(data)

    async def linger(self, is_all_read: bool) -> None:
        """Closing with input unread would reset the connection, and could destroy the reply."""
        with suppress(OSError):
            if is_all_read and not self.buffer and not self._socket.recv(_READ_SIZE):
                return
            self._socket.shutdown(socket.SHUT_WR)
            self.allow(_LINGER_SECONDS)
            while time.monotonic() < self._deadline and await self.receive():
                self.end_message()
                await asyncio.sleep(0)

    def end_message(self) -> None:
        self._received = 0
        self._large.release(self)

    def close(self) -> None:
        self.buffer = bytearray()
        self.end_message()
        self._socket.close()

    async def _wait(self, operation: Awaitable[Result]) -> Result:
        try:
            async with asyncio.timeout_at(self._deadline) as self._timeout:
                return await operation
        finally:
            self._timeout = None

    async def _wait_for_memory(self) -> None:
        """The time spent here is ours, and is not held against the client."""
        started = time.monotonic()
        await asyncio.sleep(0)  # A fast sender must not keep the loop to itself.
        while not self._large.admit(self, self._received):
            await asyncio.sleep(_MEMORY_POLL_SECONDS)
        waited = time.monotonic() - started
        self._since, self._deadline = self._since + waited, self._deadline + waited
