"""`spamfilter serve`"""

import os
import sys
from pathlib import Path
from typing import Annotated

from typer import Option

from spamfilter.cli.options import AuthservId, ModelPath, context
from spamfilter.errors import SpamFilterError

_SECRET = "SPAMFILTER_HTTP_SECRET"


def serve(
    port: Annotated[
        int | None, Option(min=0, max=65535, metavar="N", help="The TCP port. [default: 783]")
    ] = None,
    host: Annotated[
        str | None, Option(metavar="ADDRESS", help="Where to listen. [default: 127.0.0.1]")
    ] = None,
    socket: Annotated[
        Path | None, Option(metavar="PATH", help="Listen on a Unix socket instead.")
    ] = None,
    milter: Annotated[
        str | None,
        Option(metavar="ADDRESS", help="Be a milter too, at HOST:PORT or a socket's path."),
    ] = None,
    http: Annotated[
        str | None, Option(metavar="HOST:PORT", help="Speak rspamd's HTTP protocol too.")
    ] = None,
    http_secret_file: Annotated[
        Path | None,
        Option(metavar="FILE", help=f"The password for teaching by HTTP. [default: ${_SECRET}]"),
    ] = None,
    per_user: Annotated[
        bool, Option("--per-user", help="Give each user their own lessons and lists.")
    ] = False,
    local_domain: Annotated[
        list[str] | None,
        Option(metavar="DOMAIN", help="ann@DOMAIN is the user ann. May be repeated."),
    ] = None,
    reject_from: Annotated[
        float | None,
        Option(min=5, metavar="POINTS", help="By milter and HTTP, reject spam. [default: never]"),
    ] = None,
    model: ModelPath = None,
    allow_tell: Annotated[
        bool, Option("--allow-tell", help="Let any client teach the filter, with spamc -L.")
    ] = False,
    max_size: Annotated[
        int, Option(min=1, metavar="BYTES", help="Refuse larger messages.")
    ] = 25_000_000,
    max_connections: Annotated[
        int, Option(min=1, metavar="N", help="At one time, for each protocol. Others queue.")
    ] = 1000,
    timeout: Annotated[
        float,
        Option(min=0.1, metavar="SECONDS", help="To send a request, score it, or take the reply."),
    ] = 30,
    workers: Annotated[int, Option(min=1, metavar="N", help="Processes that score.")] = 4,
    authserv_id: AuthservId = None,
) -> None:
    """Judge mail for a server: as spamd, a milter or rspamd."""
    if socket and (host or port is not None):
        raise SpamFilterError("Give either --socket, or --host and --port.")
    if sys.platform == "win32":
        raise SpamFilterError("serve needs Linux, macOS or BSD. On Windows, run it under WSL.")
    if reject_from is not None and not (milter or http):
        raise SpamFilterError("--reject-from needs --milter or --http. spamd's clients decide.")
    from spamfilter.delivery import server
    from spamfilter.delivery.network.addresses import LOOPBACK, parse_address
    from spamfilter.delivery.service.service import Settings

    ports = server.Ports(
        socket or (host or LOOPBACK, 783 if port is None else port),
        None if milter is None else parse_address("--milter", milter),
        None if http is None else parse_address("--http", http),
        allow_tell,
        _secret(http_secret_file),
        max_connections,
    )
    domains = tuple(domain.strip().lower() for domain in local_domain or ())
    settings = Settings(
        model, workers, timeout, max_size, per_user, domains, reject_from, context(authserv_id)
    )
    server.serve(ports, settings)


def _secret(file: Path | None) -> bytes | None:
    """Never an option's value, which any user could read in the list of processes."""
    if file is None:
        return os.fsencode(os.environ.get(_SECRET, "")).strip() or None
    if not (secret := file.read_bytes().strip()):
        raise SpamFilterError(f"{file} is empty. Put the password for teaching in it.")
    return secret
