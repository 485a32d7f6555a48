"""Accept connections, hold each to its limits, and hand its request to the service."""

import asyncio
import ctypes
import logging
import platform
import signal
import socket
import sys
import time
from asyncio import StreamReader, StreamWriter
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from spamfilter.delivery.service.service import Service
from spamfilter.delivery.spamd import protocol, verbs
from spamfilter.delivery.spamd.protocol import Reply, Request, RequestError
from spamfilter.errors import SpamFilterError
from spamfilter.mail.context import Context
from spamfilter.reports.safety import printable

log = logging.getLogger(__name__)

Address = Path | tuple[str, int]

_BACKLOG = 1024
_M_MMAP_THRESHOLD = -3
_LINGER_SECONDS = 2.0
_SLOW_CLIENT_SECONDS = 1.0


class Settings(NamedTuple):
    allow_tell: bool
    max_size: int
    max_connections: int
    timeout: float
    workers: int
    context: Context
    """What holds for every message."""


def serve(address: Address, model: Path | None, settings: Settings) -> None:
    """Answer requests until SIGTERM or SIGINT, and then finish those in hand."""
    sys.setswitchinterval(0.0005)  # A thread that loads a model must yield to the event loop.
    _keep_large_blocks_off_the_heap()
    service = Service(model, settings.workers, settings.timeout)
    asyncio.run(_Server(service, settings).run(address))


class _Server:
    def __init__(self, service: Service, settings: Settings) -> None:
        self._service, self._settings = service, settings
        self._connections: set[asyncio.Task[None]] = set()
        self._waiting_since: dict[asyncio.Timeout, float] = {}

    async def run(self, address: Address) -> None:
        stopping = asyncio.Event()
        for stop in (signal.SIGTERM, signal.SIGINT):
            asyncio.get_running_loop().add_signal_handler(stop, stopping.set)
        # Scripts written for spamd send this to reload, which needs no asking here.
        signal.signal(signal.SIGHUP, signal.SIG_IGN)
        listener = await self._listen(address)
        await stopping.wait()
        listener.close()
        if isinstance(address, Path):
            address.unlink(missing_ok=True)
        log.info("Stopping, with %d connections to finish", len(self._connections))
        await asyncio.sleep(0.05)  # Connections accepted just now have yet to reach `_accept`.
        while self._connections:
            await asyncio.wait(self._connections)
        self._service.stop()

    async def _listen(self, address: Address) -> asyncio.Server:
        try:
            if isinstance(address, Path):
                _check_unused(address)
                listener = await asyncio.start_unix_server(self._accept, address, backlog=_BACKLOG)
                address.chmod(0o666)  # As open as loopback is. Its folder decides who gets in.
                log.info("Listening on %s", address)
            else:
                listener = await asyncio.start_server(self._accept, *address, backlog=_BACKLOG)
                log.info("Listening on %s port %d", *listener.sockets[0].getsockname()[:2])
        except OSError as error:
            where = address if isinstance(address, Path) else f"{address[0]} port {address[1]}"
            raise SpamFilterError(
                f"Cannot listen on {where}: {error.strerror or error}. Give another --port or "
                "--socket; a port below 1024 needs privileges."
            ) from error
        return listener

    def _accept(self, reader: StreamReader, writer: StreamWriter) -> None:
        if len(self._connections) >= self._settings.max_connections and not self._drop_slowest():
            reply = RequestError(protocol.TRY_AGAIN, "Too many connections").reply
            log.info("%s", reply.summary)
            writer.write(reply.data)
            writer.close()
            return
        connection = asyncio.create_task(self._converse(reader, writer))
        self._connections.add(connection)
        connection.add_done_callback(self._connections.discard)

    def _drop_slowest(self) -> bool:
        """Make room, so that a client cannot shut the others out by holding connections open."""
        for deadline, since in self._waiting_since.items():
            if time.monotonic() - since < _SLOW_CLIENT_SECONDS:
                break
            if not deadline.expired():
                deadline.reschedule(0)
                del self._waiting_since[deadline]
                return True
        return False

    @asynccontextmanager
    async def _waiting_for_client(self, seconds: float) -> AsyncIterator[None]:
        async with asyncio.timeout(seconds) as deadline:
            self._waiting_since[deadline] = time.monotonic()
            try:
                yield
            finally:
                self._waiting_since.pop(deadline, None)

    async def _converse(self, reader: StreamReader, writer: StreamWriter) -> None:
        started, request, reply = time.monotonic(), None, None
        try:
            try:
                async with self._waiting_for_client(self._settings.timeout):
                    request = await protocol.read_request(reader, self._settings.max_size)
                reply = await self._answer(request)
            except RequestError as error:
                reply = error.reply
            _log_request(request, reply, started)
            writer.transport.set_write_buffer_limits(0)  # So that `drain` waits for all of it.
            writer.write(reply.data)
            async with self._waiting_for_client(self._settings.timeout):
                await writer.drain()
            await self._linger(reader, writer)
        except TimeoutError:
            log.info("Dropped a client that was too slow")
            if reply is None:
                writer.write(RequestError(protocol.TRY_AGAIN, "Timed out").reply.data)
        except OSError as error:
            log.info("Lost a client: %s", error.strerror or error)
        finally:
            writer.transport.abort()
            # A broken stream keeps its exception and so this frame, until a rare full collection.
            del request, reply

    async def _linger(self, reader: StreamReader, writer: StreamWriter) -> None:
        """Closing with input unread would reset the connection, and could destroy the reply."""
        with suppress(OSError):
            writer.write_eof()
            async with self._waiting_for_client(_LINGER_SECONDS):
                while await reader.read(protocol.READ_SIZE):
                    pass

    async def _answer(self, request: Request) -> Reply:
        match request.verb:
            case "PING":
                return Reply(protocol.PONG, "")
            case "SKIP":
                return Reply(b"", "")
            case "TELL" if not self._settings.allow_tell:
                raise RequestError(protocol.UNAVAILABLE, "TELL needs serve --allow-tell")
        return await verbs.answer(
            self._service, request, self._settings.max_size, self._settings.context
        )


def _log_request(request: Request | None, reply: Reply, started: float) -> None:
    if request is None:
        log.info("%s", reply.summary)
    elif reply.summary:
        log.info(
            "%s %s, %d bytes, %.0f ms, user %s",
            request.verb,
            reply.summary,
            len(request.payload),
            1000 * (time.monotonic() - started),
            printable(request.headers.get("user", "-")[:100]),
        )


def _keep_large_blocks_off_the_heap() -> None:
    """Left to itself, glibc soon puts models and large messages there, and the heap fragments.

    Over 30 changes of model under load, the server then reached 142 MB, against 87 this way.
    """
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).mallopt(_M_MMAP_THRESHOLD, 1_000_000)


def _check_unused(path: Path) -> None:
    """asyncio replaces any socket at the path, even one that a server is listening on."""
    with socket.socket(socket.AF_UNIX) as probe:
        if probe.connect_ex(str(path)) == 0:
            raise SpamFilterError(
                f"A server is listening on {path}. Stop it, or give another path."
            )
