"""Time `serve`.

This needs root, spamc, rspamd, redis-server and iproute2, and uses only loopback.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from unittest.mock import patch

from benchmarks.bench import Bench, Row
from benchmarks.delivery_load import CONNECTIONS, MESSAGES, USERS, run_load
from benchmarks.delivery_speed import CONNECTIONS as SPEED_CONNECTIONS
from spamfilter import home
from tests.delivery.clients import PROTOCOLS
from tests.support import COMMAND, ROOT

COLUMNS = ("What", "Ours", "Peer", "Ratio")


def rows(bench: Bench) -> Iterator[Row]:
    corpus = bench.corpora / "spamassassin"
    raws = [message.raw for message in bench.mail("spamassassin")]
    with (
        tempfile.TemporaryDirectory() as folder,
        patch.dict(os.environ, SPAMFILTER_HOME=folder),
    ):
        model = Path(shutil.copy(home.starter_model(), home.own_model(home.folder())))
        yield from _speed_rows(bench, raws, corpus, model)
        with tempfile.TemporaryDirectory() as site, patch.dict(os.environ, SPAMFILTER_HOME=site):
            yield from _load_rows(raws, Path(shutil.copy(model, site)))


def _load_rows(raws: list[bytes], model: Path) -> Iterator[Row]:
    load = run_load(raws, model)
    for protocol, latencies in load.latencies.items():
        yield (
            f"`serve --per-user` over {protocol}, {USERS:,} users",
            f"{len(latencies):,} of {MESSAGES // len(PROTOCOLS):,} answered, half within "
            f"{1000 * latencies[len(latencies) // 2]:.0f} ms and 99% within "
            f"{1000 * latencies[len(latencies) * 99 // 100]:.0f} ms",
            "",
            "",
        )
    answered = sum(map(len, load.latencies.values()))
    yield (
        f"All three at once, over {CONNECTIONS} connections, among {load.bad_clients:,} slow or "
        f"broken ones, {load.lessons:,} lessons and {load.models_loaded} changes of model",
        f"{answered / load.seconds:,.0f} a second; at most {load.megabytes:.0f} MB in all "
        f"processes, and {load.disk_megabytes:.0f} MB on disk",
        "",
        "",
    )
    if lost := MESSAGES - answered + load.lost_lessons:
        raise SystemExit(f"{lost:,} good requests went unanswered.")


def _speed_rows(bench: Bench, raws: list[bytes], corpus: Path, model: Path) -> Iterator[Row]:
    mbox = bench.mbox("served", raws)
    command = [*COMMAND, "score", mbox, "--jobs", 1, "--model", model]
    scoring = len(raws) / bench.race(command)[0].seconds
    command = ["unshare", "--net", sys.executable, "-m", "benchmarks.delivery_latency"]
    found = json.loads(subprocess.check_output([*command, str(model), str(corpus)], cwd=ROOT))
    seconds, rates = found["seconds"], found["rates"]
    for protocol in PROTOCOLS:
        yield (
            f"`serve` over {protocol}, {SPEED_CONNECTIONS} connections",
            f"{rates[protocol]:,.0f} a second",
            f"`score --jobs 1`, {scoring:,.0f} a second; rspamd over HTTP, {rates['rspamd']:,.0f}",
            f"{rates[protocol] / scoring:.2f}x; {rates[protocol] / rates['rspamd']:.1f}x",
        )
    yield (
        "`serve`, one message through spamc, median",
        f"{1000 * seconds['spamc']:.1f} ms",
        f"rspamd through rspamc, {1000 * seconds['rspamc']:.1f} ms",
        f"{seconds['spamc'] / seconds['rspamc']:.2f}x the time",
    )
