"""Where to listen: as people write it, and as a socket."""

import errno
import logging
import re
import socket
from pathlib import Path

from spamfilter.errors import SpamFilterError

log = logging.getLogger(__name__)

Address = Path | tuple[str, int]

LOOPBACK = "127.0.0.1"
_BACKLOG = 4096  # Linux's own ceiling. Clients past --max-connections wait here.
_HOST_AND_PORT = re.compile(r"(?:inet6?:)?(?:(?P<host>\[.+]|[^:@]*):)?(?P<port>\d{1,5})")
_SENDMAILS = re.compile(r"inet6?:(?P<port>\d{1,5})@(?P<host>.+)")


def parse_address(option: str, given: str) -> Address:
    """A path, a port, HOST:PORT, or Postfix's or Sendmail's way to write one of them."""
    if given.startswith(("unix:", "local:")):
        return Path(given.partition(":")[2])
    if "/" in given and "://" not in given:
        return Path(given)
    match = _SENDMAILS.fullmatch(given) or _HOST_AND_PORT.fullmatch(given)
    if not match or int(match["port"]) > 0xFFFF:
        raise SpamFilterError(f"{option} takes HOST:PORT or the path of a socket, not {given!r}.")
    return (match["host"] or LOOPBACK).strip("[]"), int(match["port"])


def listen(address: Address, protocol: str, option: str) -> list[socket.socket]:
    try:
        sockets = [_on_path(address)] if isinstance(address, Path) else _on_port(*address)
    except OSError as error:
        where = address if isinstance(address, Path) else f"{address[0]} port {address[1]}"
        raise SpamFilterError(
            f"Cannot listen on {where}: {error.strerror or error}. Give another {option}; a port "
            "below 1024 needs privileges."
        ) from error
    for listener in sockets:
        listener.setblocking(False)
        name = listener.getsockname()
        where = address if isinstance(address, Path) else f"{name[0]} port {name[1]}"
        log.info("Listening on %s for %s", where, protocol)
    return sockets


def _on_port(host: str, port: int) -> list[socket.socket]:
    found = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM, flags=socket.AI_PASSIVE)
    sockets, failure = [], OSError("it has no address")
    for family, _, _, _, place in dict.fromkeys(found):
        try:
            sockets.append(socket.create_server(place, family=family, backlog=_BACKLOG))
        except OSError as error:  # localhost may name ::1 where IPv6 is off.
            if error.errno not in (errno.EADDRNOTAVAIL, errno.EAFNOSUPPORT):
                raise
            failure = error
    if not sockets:
        raise failure
    for listener in sockets:  # Connections inherit it.
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return sockets


def _on_path(path: Path) -> socket.socket:
    with socket.socket(socket.AF_UNIX) as probe:
        if probe.connect_ex(str(path)) == 0:
            raise SpamFilterError(
                f"A server is listening on {path}. Stop it, or give another path."
            )
    if path.is_socket():
        path.unlink()
    listener = socket.create_server(str(path), family=socket.AF_UNIX, backlog=_BACKLOG)
    path.chmod(0o666)  # As open as loopback is. Its folder decides who gets in.
    return listener
