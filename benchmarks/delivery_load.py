"""Many clients and users at once against `serve`, over every protocol.

Some clients are slow or broken, lessons arrive throughout, and the model is replaced.
"""

import asyncio
import itertools
import random
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from spamfilter import SpamFilter
from spamfilter.model.file import load_model, save_model
from tests.delivery.clients import EVERY_PORT, PROTOCOLS, asking, verdict_in
from tests.delivery.servers import LOOPBACK, Spamd, request, spamd

MESSAGES = 21_000
CONNECTIONS = 50
USERS = 1_000
_LESSONS_PER_USER = 5
_MESSAGES_PER_MODEL = 14_000  # Each change has every user's lessons fitted again.
_LONGEST_SECONDS = 600


class Load(NamedTuple):
    seconds: float
    latencies: dict[str, list[float]]
    """Of the requests that were answered, by protocol."""
    bad_clients: int
    lessons: int
    lost_lessons: int
    models_loaded: int
    megabytes: float
    """The most that the server and its workers held together, sampled five times a second."""
    disk_megabytes: float


def run_load(raws: list[bytes], model: Path) -> Load:
    site, dice = SpamFilter.load(), random.Random(0)
    for user in range(USERS):
        lessons = dice.sample(raws, _LESSONS_PER_USER)
        site.for_user(f"user{user}").learn(lessons, "spam" if user % 2 else "ham")
    with spamd(*EVERY_PORT, "--per-user", "--allow-tell", "--timeout", 5) as server:
        return asyncio.run(asyncio.wait_for(_load(server, raws, model), _LONGEST_SECONDS))


async def _load(server: Spamd, raws: list[bytes], model: Path) -> Load:
    numbers, trained, dice = iter(range(MESSAGES)), load_model(model), random.Random(1)
    latencies: dict[str, list[float]] = {protocol: [] for protocol in PROTOCOLS}
    megabytes: list[float] = []
    bad_clients: Counter[str] = Counter()
    lessons: Counter[bool] = Counter()

    async def good_client() -> None:
        for number in numbers:
            if number and not number % _MESSAGES_PER_MODEL:
                trained.card["trained_at"] = time.time()
                await asyncio.to_thread(save_model, trained, model)
            protocol, raw = PROTOCOLS[number % len(PROTOCOLS)], raws[number % len(raws)]
            asked = asking(protocol, raw, f"user{dice.randrange(USERS)}")
            started = time.perf_counter()
            if verdict_in(await _exchange(server.ports[protocol], asked)):
                latencies[protocol].append(time.perf_counter() - started)

    async def teacher() -> None:
        while True:
            who = f"User: user{dice.randrange(USERS)}"
            asked = request("TELL", dice.choice(raws), who, "Message-class: spam", "Set: local")
            lessons[b"EX_OK" in await _exchange(server.port, asked)] += 1
            await asyncio.sleep(0.1)

    async def meter() -> None:
        while True:
            megabytes.append(await asyncio.to_thread(server.megabytes))
            await asyncio.sleep(0.2)

    async def bad_client(protocol: str, opening: bytes, dribble: bytes, pause: float) -> None:
        while True:
            bad_clients[protocol] += 1
            with suppress(OSError):
                _, writer = await asyncio.open_connection(LOOPBACK, server.ports[protocol])
                try:
                    for piece in itertools.chain([opening], [dribble] * 10 if dribble else []):
                        writer.write(piece)
                        await asyncio.sleep(pause)
                        await writer.drain()
                finally:
                    writer.transport.abort()

    beside = [bad_client(name, *habit) for name in PROTOCOLS for habit in _habits(name, raws[0])]
    tasks = list(map(asyncio.create_task, [*beside, teacher(), meter()]))
    started = time.perf_counter()
    await asyncio.gather(*(good_client() for _ in range(CONNECTIONS)))
    seconds = time.perf_counter() - started
    for task in tasks:
        task.cancel()
    stored = [*model.parent.glob("users/*/*.sqlite"), *model.parent.glob("users/*/derived/[!.]*")]
    return Load(
        seconds,
        {protocol: sorted(taken) for protocol, taken in latencies.items()},
        bad_clients.total(),
        lessons[True],
        lessons[False],
        server.log().count("Loaded a new model"),
        max(megabytes),
        sum(path.stat().st_size for path in stored) / 1e6,
    )


def _habits(protocol: str, raw: bytes) -> list[tuple[bytes, bytes, float]]:
    """What a bad client sends first, what it sends after that, and the pause between."""
    whole = asking(protocol, raw)
    return [
        (b"", b"", 10),  # Says nothing.
        (whole[:80], b"a", 1),  # Sends a byte a second.
        (whole[:-20], b"", 0.15),  # Hangs up in mid-message.
        (b"\xff\0 nonsense\r\n", b"", 0.15),
        (b"CHECK SPAMC/1.5\r\nContent-length: 99999999999\r\n\r\n", b"", 0.15),
        (asking(protocol, raw + b"padding\n" * 500_000), b"", 6),  # Never reads its reply.
    ]


async def _exchange(port: int, asked: bytes) -> bytes:
    with suppress(OSError):
        reader, writer = await asyncio.open_connection(LOOPBACK, port)
        try:
            writer.write(asked)
            return await reader.read()
        finally:
            writer.close()
    return b""
