"""Time `serve`.

This needs root, spamc, rspamd, redis-server and iproute2, and uses only loopback.
"""

import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from unittest.mock import patch

from benchmarks.bench import Bench, Row
from benchmarks.delivery_load import CONNECTIONS, MESSAGES, run_load
from spamfilter import home
from tests.support import ROOT

COLUMNS = ("What", "Ours", "Peer", "Ratio")


def rows(bench: Bench) -> Iterator[Row]:
    corpus = bench.corpora / "spamassassin"
    raws = [message.raw for message in bench.mail("spamassassin")]
    with (
        tempfile.TemporaryDirectory() as folder,
        patch.dict(os.environ, SPAMFILTER_HOME=folder),
    ):
        model = Path(shutil.copy(home.starter_model(), home.own_model(home.folder())))
        yield from _load_rows(raws, model)
        yield from _latency_rows(corpus, model)


def _load_rows(raws: list[bytes], model: Path) -> Iterator[Row]:
    load = run_load(raws, model)
    yield (
        f"`serve`, {MESSAGES:,} messages over {CONNECTIONS} connections, among "
        f"{load.bad_clients:,} slow or broken ones and {load.models_loaded} changes of model",
        f"{load.answered:,} answered, {load.answered / load.seconds:,.0f} a second, 99% within "
        f"{1000 * load.latencies[load.answered * 99 // 100]:.0f} ms",
        "",
        "",
    )
    quarter = len(load.megabytes) // 4
    medians = (statistics.median(load.megabytes[n * quarter :][:quarter]) for n in range(4))
    yield (
        "`serve`, memory of all its processes under that load",
        f"{', '.join(f'{size:.0f}' for size in medians)} MB, by quarters of the run",
        "",
        "",
    )
    if load.answered < MESSAGES:
        raise SystemExit(f"{MESSAGES - load.answered:,} good requests went unanswered.")


def _latency_rows(corpus: Path, model: Path) -> Iterator[Row]:
    command = ["unshare", "--net", sys.executable, "-m", "benchmarks.delivery_latency"]
    seconds = json.loads(subprocess.check_output([*command, str(model), str(corpus)], cwd=ROOT))
    yield (
        "`serve`, one message through spamc, median",
        f"{1000 * seconds['spamc']:.1f} ms",
        f"rspamd through rspamc, {1000 * seconds['rspamc']:.1f} ms",
        f"{seconds['spamc'] / seconds['rspamc']:.2f}x the time",
    )
