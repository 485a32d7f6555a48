"""Run one service behind the protocols asked for, until told to stop."""

import asyncio
import logging
import resource
import signal
import sys
from contextlib import ExitStack, suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

from spamfilter.delivery.network.addresses import Address, listen
from spamfilter.delivery.network.listener import Listener, Protocol
from spamfilter.delivery.network.log import start_log
from spamfilter.delivery.network.memory import LargeMessages
from spamfilter.delivery.service.service import Service, Settings
from spamfilter.delivery.spamd import server as spamd
from spamfilter.heap import keep_large_blocks_off_the_heap

log = logging.getLogger(__name__)

_OWN_DESCRIPTORS = 24  # The log, listeners, the event loop, and the files of a new model.


class Ports(NamedTuple):
    spamd: Address
    milter: Address | None
    http: Address | None
    allow_tell: bool
    http_secret: bytes | None
    max_connections: int
    """For each protocol, so that a crowd at one shuts nobody out of another."""


def serve(ports: Ports, settings: Settings) -> None:
    """Answer requests until SIGTERM or SIGINT, and then finish those in hand."""
    start_log()
    sys.setswitchinterval(0.0005)  # A thread that loads a model must yield to the event loop.
    keep_large_blocks_off_the_heap()
    asyncio.run(_run(ports, Service(settings)))


async def _run(ports: Ports, service: Service) -> None:
    stopping = asyncio.Event()
    for stop in (signal.SIGTERM, signal.SIGINT):
        asyncio.get_running_loop().add_signal_handler(stop, stopping.set)
    # Scripts written for spamd send this to reload, which needs no asking here.
    signal.signal(signal.SIGHUP, signal.SIG_IGN)
    wanted, large, listeners = _protocols(ports, service), LargeMessages(), []
    most = _connections_possible(ports.max_connections, len(wanted), service.settings.workers)
    service.start()
    with ExitStack() as opened:
        for protocol, address, option in wanted:
            sockets = listen(address, protocol.name, option)
            listeners.append(listener := Listener(sockets, protocol, most, large))
            opened.callback(listener.close)
            if isinstance(address, Path):
                opened.callback(address.unlink, missing_ok=True)
        await stopping.wait()
    log.info("Stopping, with %d connections to finish", sum(len(x.connections) for x in listeners))
    await asyncio.gather(*(listener.finish() for listener in listeners))
    await service.stop()


def _protocols(ports: Ports, service: Service) -> list[tuple[Protocol, Address, str]]:
    converse = partial(spamd.converse, service, ports.allow_tell)
    wanted = [(Protocol("spamd", converse), ports.spamd, "--port or --socket")]
    if ports.milter:
        from spamfilter.delivery.milter import server as milter

        protocol = Protocol("milter", partial(milter.converse, service), milter.PATIENCE_SECONDS)
        wanted.append((protocol, ports.milter, "--milter"))
    if ports.http:
        from spamfilter.delivery.http import server as http

        protocol = Protocol("http", partial(http.converse, service, ports.http_secret))
        wanted.append((protocol, ports.http, "--http"))
    return wanted


def _connections_possible(asked: int, protocols: int, workers: int) -> int:
    """Clients must never take the descriptors that a new worker or model needs."""
    reserved = _OWN_DESCRIPTORS + 2 * workers
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    needed = asked * protocols + reserved
    if soft == resource.RLIM_INFINITY or soft >= needed:
        return asked
    with suppress(OSError, ValueError):
        raised = needed if hard == resource.RLIM_INFINITY else min(needed, hard)
        resource.setrlimit(resource.RLIMIT_NOFILE, (raised, hard))
        soft = raised
    possible = max(1, (soft - reserved) // protocols)
    if possible < asked:
        log.warning("The limit of %d open files allows %d connections at a time", soft, possible)
    return possible
