"""Many clients at once against `serve`, some slow or broken, while its model is replaced."""

import asyncio
import itertools
import re
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from spamfilter.model.file import load_model, save_model
from tests.delivery.servers import LOOPBACK, Spamd, request, spamd

MESSAGES = 20_000
CONNECTIONS = 50
_MESSAGES_PER_MODEL = 1_000
_LONGEST_SECONDS = 600


class Load(NamedTuple):
    answered: int
    seconds: float
    latencies: list[float]
    bad_clients: int
    models_loaded: int
    megabytes: list[float]
    """Of the server and its workers together, before each replacement of the model."""


def run_load(raws: list[bytes], model: Path) -> Load:
    with spamd("--model", model, "--timeout", 5) as server:
        return asyncio.run(asyncio.wait_for(_load(server, raws, model), _LONGEST_SECONDS))


async def _load(server: Spamd, raws: list[bytes], model: Path) -> Load:
    numbers, trained = iter(range(MESSAGES)), load_model(model)
    latencies: list[float] = []
    megabytes: list[float] = []
    bad_clients: Counter[int] = Counter()

    async def good_client() -> None:
        for number in numbers:
            if number % _MESSAGES_PER_MODEL == _MESSAGES_PER_MODEL // 2:
                megabytes.append(_megabytes(server))
                trained.card["trained_at"] = time.time()
                await asyncio.to_thread(save_model, trained, model)
            started = time.perf_counter()
            with suppress(OSError):
                if await _is_answered(server.port, raws[number % len(raws)]):
                    latencies.append(time.perf_counter() - started)

    async def bad_client(kind: int, opening: bytes, dribble: bytes, pause: float) -> None:
        while True:
            bad_clients[kind] += 1
            with suppress(OSError):
                _, writer = await asyncio.open_connection(LOOPBACK, server.port)
                try:
                    for piece in itertools.chain([opening], [dribble] * 10 if dribble else []):
                        writer.write(piece)
                        await asyncio.sleep(pause)
                        await writer.drain()
                finally:
                    writer.transport.abort()

    whole = request("PROCESS", raws[0])
    habits = [
        (b"", b"", 10),  # Says nothing.
        (whole[:80], b"a", 1),  # Sends a byte a second.
        (whole[:-10], b"", 0.05),  # Hangs up in mid-message.
        (b"\xff\0 nonsense\r\n", b"", 0.05),
        (b"CHECK SPAMC/1.5\r\nContent-length: 99999999999\r\n\r\n", b"", 0.05),
        (request("PROCESS", raws[0] + b"padding\n" * 500_000), b"", 2),  # Never reads its reply.
    ]
    bad = [asyncio.create_task(bad_client(kind, *habit)) for kind, habit in enumerate(habits)]
    started = time.perf_counter()
    await asyncio.gather(*(good_client() for _ in range(CONNECTIONS)))
    seconds = time.perf_counter() - started
    for task in bad:
        task.cancel()
    loaded = server.log().count("Loaded a new model")
    return Load(len(latencies), seconds, sorted(latencies), bad_clients.total(), loaded, megabytes)


async def _is_answered(port: int, raw: bytes) -> bool:
    reader, writer = await asyncio.open_connection(LOOPBACK, port)
    try:
        writer.write(request("PROCESS", raw))
        head, _, message = (await reader.read()).partition(b"\r\n\r\n")
    finally:
        writer.close()
    expected = b"SPAMD/1.1 0 EX_OK\r\nContent-length: %d\r\nSpam: " % len(message)
    return head.startswith(expected) and message.endswith(raw.partition(b"\n\n")[2])


def _megabytes(server: Spamd) -> float:
    """Proportional set size, which counts once what the processes share."""
    kilobytes = 0
    for pid in (server.process.pid, *server.worker_ids()):
        with suppress(OSError):  # A worker may be replaced at any time.
            usage = Path(f"/proc/{pid}/smaps_rollup").read_text()
            kilobytes += sum(map(int, re.findall(r"^Pss: +(\d+)", usage, re.M)))
    return kilobytes / 1000
