"""`serve` beside rspamd: one message at a time through spamc and rspamc, and then many at once.

`python -m benchmarks.delivery_latency MODEL CORPUS` prints the median seconds and the messages a
second as JSON. Run it under `unshare --net`, so that rspamd can reach nothing.
"""

import json
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from benchmarks.delivery_speed import rate
from spamfilter.sources import read
from tests.delivery.clients import EVERY_PORT, PROTOCOLS, asking
from tests.delivery.servers import LOOPBACK, is_listening, running, spamd, wait_until

_MESSAGES = 300
_MESSAGES_TO_TEACH = 1_500
_EVERY_NTH_FOR_RSPAMD = 4  # All of them would take it minutes.
_RSPAMD_PORT = 11333
_REDIS_PORT, _SCANNER, _CONTROLLER = 6379, f"{LOOPBACK}:{_RSPAMD_PORT}", f"{LOOPBACK}:11334"
_NETWORK_MODULES = (
    "arc asn dkim dkim_signing dmarc fuzzy_check greylist hfilter history_redis mid multimap "
    "neural once_received phishing ratelimit rbl replies reputation rspamd_update spf whitelist"
)
_SETTINGS = {
    "options.inc": 'filters = "chartable,regexp";\ndisable_monitoring = true;\n'
    f'dns {{ nameserver = ["{LOOPBACK}"]; }}',
    "classifier-bayes.conf": f'servers = "{LOOPBACK}:{_REDIS_PORT}";',
    "mime_types.conf": 'file = ["${CONFDIR}/maps.d/mime_types.inc"];',
    "worker-proxy.inc": "enabled = false;",
}


def indexed(corpus: Path, index: str) -> list[tuple[str, Path]]:
    rows = (line.split(maxsplit=1) for line in (corpus / index).read_text().splitlines())
    return [(label, corpus / name) for label, name in rows]


@contextmanager
def _rspamd(folder: Path) -> Iterator[None]:
    overrides = folder / "override.d"
    overrides.mkdir()
    disabled = {f"{module}.conf": "enabled = false;" for module in _NETWORK_MODULES.split()}
    for name, text in (disabled | _SETTINGS).items():
        (overrides / name).write_text(f"{text}\n")
    folders = [f"--var={kind}DIR={folder}" for kind in ("LOCAL_CONF", "DB", "RUN", "LOG")]
    quietly = {"cwd": folder, "stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with running(["redis-server", "--bind", LOOPBACK, "--save", ""], **quietly):
        wait_until(lambda: is_listening(_REDIS_PORT))
        with running(["rspamd", "--no-fork", "--insecure", *folders], **quietly):
            log = folder / "rspamd.log"  # It is slower until it has compiled its expressions.
            wait_until(lambda: log.exists() and b"regexps has been loaded" in log.read_bytes(), 300)
            yield


def _teach_rspamd(mail: list[tuple[str, Path]]) -> None:
    for start in range(0, len(mail), 50):
        for label in ("spam", "ham"):
            if files := [path for given, path in mail[start : start + 50] if given == label]:
                command = ["rspamc", "-h", _CONTROLLER, f"learn_{label}", *files]
                subprocess.run(command, capture_output=True, check=False)


def _seconds(command: list[str], message: Path, sign_of_success: bytes) -> float:
    with message.open("rb") as raw:
        started = time.perf_counter()
        done = subprocess.run(command, stdin=raw, capture_output=True, check=False)
        seconds = time.perf_counter() - started
    if sign_of_success not in done.stdout:
        raise SystemExit(f"{command[0]} gave no verdict on {message}: {done.stderr!r}")
    return seconds


def main() -> None:
    model, corpus = map(Path, sys.argv[1:])
    if Path("/proc/net/route").read_text().count("\n") > 1:
        raise SystemExit("This must run under `unshare --net`.")
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    with (
        tempfile.TemporaryDirectory() as folder,
        _rspamd(Path(folder)),
        spamd("--model", model, *EVERY_PORT) as server,
    ):
        _teach_rspamd(indexed(corpus, "train.index")[:_MESSAGES_TO_TEACH])
        clients = {
            "spamc": (["spamc", "-d", LOOPBACK, "-p", str(server.port)], b"verdict="),
            "rspamc": (["rspamc", "-h", _SCANNER], b"Score: "),
        }
        times: dict[str, list[float]] = {name: [] for name in clients}
        for _, path in indexed(corpus, "test.index")[:_MESSAGES]:
            for name, (command, sign) in clients.items():
                times[name].append(_seconds(command, path, sign))
        raws = [message.raw for message in read(corpus / f"{x}.index" for x in ("train", "test"))]
        rates = {}
        for name in PROTOCOLS:
            asked = [asking(name, raw) for raw in raws]
            runs = [rate(server.ports[name], asked, b" verdict=") for _ in range(3)]
            rates[name] = statistics.median(runs)
        asked = [asking("http", raw) for raw in raws[::_EVERY_NTH_FOR_RSPAMD]]
        rates["rspamd"] = rate(_RSPAMD_PORT, asked, b'"action"')
    seconds = {name: statistics.median(taken) for name, taken in times.items()}
    print(json.dumps({"seconds": seconds, "rates": rates}))


if __name__ == "__main__":
    main()
