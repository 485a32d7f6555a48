"""`spamfilter serve`"""

import sys
from pathlib import Path
from typing import Annotated

from typer import Option

from spamfilter.cli.options import AuthservId, ModelPath, context
from spamfilter.errors import SpamFilterError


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
    model: ModelPath = None,
    allow_tell: Annotated[
        bool, Option("--allow-tell", help="Let any client teach the filter, with spamc -L.")
    ] = False,
    max_size: Annotated[
        int, Option(min=1, metavar="BYTES", help="Refuse larger messages.")
    ] = 25_000_000,
    max_connections: Annotated[int, Option(min=1, metavar="N", help="At one time.")] = 200,
    timeout: Annotated[
        float,
        Option(min=0.1, metavar="SECONDS", help="To send a request, score it, or take the reply."),
    ] = 30,
    workers: Annotated[int, Option(min=1, metavar="N", help="Processes that score.")] = 4,
    authserv_id: AuthservId = None,
) -> None:
    """Stand in for SpamAssassin's spamd, for spamc, Exim and spamass-milter."""
    if socket and (host or port is not None):
        raise SpamFilterError("Give either --socket, or --host and --port.")
    if sys.platform == "win32":
        raise SpamFilterError("serve needs Linux, macOS or BSD. On Windows, run it under WSL.")
    import logging

    from spamfilter.delivery.spamd import server

    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(message)s")
    address = socket or (host or "127.0.0.1", 783 if port is None else port)
    settings = server.Settings(
        allow_tell, max_size, max_connections, timeout, workers, context(authserv_id)
    )
    server.serve(address, model, settings)
