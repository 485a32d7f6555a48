"""How many requests a server answers in a second, each on a connection of its own.

The client shares the machine with the server, so it does as little as it can.
"""

import selectors
import socket
import time
from itertools import islice

from tests.delivery.servers import LOOPBACK

CONNECTIONS = 32
_LONGEST_SILENCE_SECONDS = 60


def rate(port: int, requests: list[bytes], sign_of_success: bytes) -> float:
    unsent, started = iter(requests), time.perf_counter()
    with selectors.DefaultSelector() as selector:

        def ask(count: int) -> None:
            for request in islice(unsent, count):
                client = socket.socket()
                client.connect((LOOPBACK, port))
                client.sendall(request)
                selector.register(client, selectors.EVENT_READ, (client, bytearray()))

        ask(CONNECTIONS)
        while selector.get_map():
            if not (ready := selector.select(_LONGEST_SILENCE_SECONDS)):
                raise SystemExit(f"Port {port} stopped answering.")
            for key, _ in ready:
                client, reply = key.data
                if piece := client.recv(65_536):
                    reply += piece
                    continue
                if sign_of_success not in reply:
                    raise SystemExit(f"Port {port} gave no verdict: {bytes(reply[:200])!r}")
                selector.unregister(client)
                client.close()
                ask(1)
    return len(requests) / (time.perf_counter() - started)
