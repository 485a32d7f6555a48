"""The server among many users, and when the machine is short of something."""

import os
import resource
import shutil
import signal
import socket
import subprocess
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import pytest

from spamfilter import SpamFilter
from tests.delivery.clients import (
    EVERY_PORT,
    PROTOCOLS,
    asking,
    exchange,
    tell,
    verdict,
    verdict_in,
)
from tests.delivery.helpers import GTUBE, newsletter
from tests.delivery.servers import (
    LOOPBACK,
    free_port,
    is_listening,
    read_to_end,
    request,
    running,
    spamd,
    wait_until,
)
from tests.support import COMMAND, HAM, SPAM, json_rows, run


def test_gtube_is_spam_in_every_interface_even_from_an_allowed_sender():
    raw = HAM + GTUBE
    SpamFilter.load().allow("example.org")
    assert verdict_in(run("filter", stdin=raw).stdout) == "spam"
    assert json_rows("classify", "--json", stdin=raw)[0]["decided_by"] == "gtube"
    with spamd(*EVERY_PORT) as server:
        assert {verdict(server, protocol, raw) for protocol in PROTOCOLS} == {"spam"}


def test_a_lesson_reaches_one_user_over_every_protocol_with_the_same_workers():
    with spamd(*EVERY_PORT, "--per-user", "--allow-tell", "--workers", 1) as server:
        before = verdict(server, "spamd", newsletter(2), "bob")
        workers = set(server.worker_ids())
        assert before != "spam" and b"DidSet" in tell(server, newsletter(1), "spam", "Ann")
        assert tell(server, newsletter(1), "spam", "").startswith(b"SPAMD/1.0 70 ")
        for protocol in PROTOCOLS:
            found = [verdict(server, protocol, newsletter(2), user) for user in ("ann", "bob")]
            assert found == ["spam", before]
        assert workers < set(server.worker_ids()) and "Loaded" not in server.log()


def test_the_server_mends_what_is_stale_and_judges_past_what_is_damaged(home):
    for user in (None, "ann", "bob"):
        SpamFilter.load(user=user).learn([HAM if user else SPAM], "spam")
    for folder in list(home.rglob("derived")):
        shutil.rmtree(folder)
    (home / "users/bob/corrections.sqlite").write_bytes(HAM)
    with spamd("--per-user") as server:
        wait_until((home / "derived").exists)
        found = [verdict(server, "spamd", HAM, user) for user in ("ann", "bob", "bob")]
        assert found == ["spam", "ham", "ham"]
        wait_until(lambda: not json_rows("status", "--json", status=1)[0]["stale"])
        assert server.log().count("Judging with what is sound") == 1


def test_a_deleted_model_stays_in_use_until_it_is_given_up(home, model):
    SpamFilter.load().block("example.net")
    run("rollback", "starter")  # An earlier choice of the starter does not count.
    shutil.copy(model, home / "filter.model")
    with spamd() as server:
        assert f"Using the model {home}/filter.model (trained" in server.log()
        ask = partial(server.ask, request("CHECK", SPAM))
        own = ask()
        (home / "filter.model").unlink()
        assert ask() == ask() == own
        assert server.log().count("filter.model is gone") == 1
        SpamFilter.load().learn([HAM], "spam")
        assert verdict(server, "spamd", HAM) == "spam"
        run("rollback", "starter")
        wait_until(lambda: ask() != own)
        assert "starter.model (the starter" in server.log()


@pytest.mark.parametrize("harm", [signal.SIGSTOP, signal.SIGKILL], ids=["slow", "fatal"])
def test_a_batch_that_fails_costs_nobody_their_answer(harm):
    mail = [HAM + GTUBE * (number % 2) for number in range(8)]
    with spamd("--workers", 1) as server:
        verdict(server, "spamd", HAM)
        (worker,) = server.worker_ids()
        clients = [server.connect() for _ in mail]
        server.ask(b"PING SPAMC/1.5\r\n\r\n")
        os.kill(worker, signal.SIGSTOP)
        os.kill(server.process.pid, signal.SIGSTOP)  # So that it finds them all waiting.
        os.waitid(os.P_PID, server.process.pid, os.WSTOPPED)
        for client, raw in zip(clients, mail, strict=True):
            client.sendall(asking("spamd", raw))
        os.kill(server.process.pid, signal.SIGCONT)
        server.ask(b"PING SPAMC/1.5\r\n\r\n")
        os.kill(worker, harm)
        assert [verdict_in(read_to_end(client)) for client in clients] == ["ham", "spam"] * 4


def test_a_log_that_nobody_reads_holds_up_no_mail():
    port, raw = free_port(), HAM.replace(b"<notes-2", b"<" + b"2" * 200)
    with running([*COMMAND, "serve", "--port", port], stderr=subprocess.PIPE) as process:
        wait_until(lambda: is_listening(port))

        def is_answered():
            client = socket.create_connection((LOOPBACK, port), timeout=20)
            client.sendall(asking("spamd", raw))
            return verdict_in(read_to_end(client))

        assert all(is_answered() for _ in range(1200))
        os.read(process.stderr.fileno(), 10**6)
        assert is_answered()
        assert b"lines were dropped" in os.read(process.stderr.fileno(), 10**6)


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_clients_past_the_limit_are_queued(protocol):
    with spamd(*EVERY_PORT, "--max-connections", 20) as server:
        clients = [server.connect(protocol) for _ in range(400)]
        for client in clients:
            client.sendall(asking(protocol, HAM + GTUBE))
        assert {verdict_in(read_to_end(client)) for client in clients} == {"spam"}


@pytest.mark.parametrize("from_the_start", [True, False])
def test_out_of_descriptors_it_says_so_once_and_clients_wait_their_turn(from_the_start):
    limit = resource.RLIMIT_NOFILE, (40, 40)
    start = partial(resource.setrlimit, *limit) if from_the_start else None
    with spamd("--workers", 1, preexec_fn=start) as server:
        verdict(server, "spamd", HAM)
        resource.prlimit(server.process.pid, *limit)
        clients = [server.connect() for _ in range(100)]
        wait_until(lambda: "queueing" in server.log())
        for client in clients:
            client.sendall(asking("spamd", HAM))
        assert {verdict_in(read_to_end(client)) for client in clients} == {"ham"}
        assert server.log().count("queueing") == 1 and len(server.log().splitlines()) < 110


def test_fifty_large_messages_at_once_are_answered_and_leave_no_memory_behind():
    raw = b"Content-Type: image/png\n" + HAM + (b"padding " * 9 + b"\n") * 335_000
    asked = {protocol: asking(protocol, raw) for protocol in PROTOCOLS}
    with spamd(*EVERY_PORT, "--timeout", 120) as server, ThreadPoolExecutor(50) as pool:
        verdict(server, "spamd", HAM)
        before = server.megabytes()

        def ask(protocol):
            return verdict_in(exchange(server, protocol, asked[protocol]))

        assert all(pool.map(ask, (PROTOCOLS * 17)[:50]))
        wait_until(lambda: server.megabytes() < before + 50, 10)
        peak = Path(f"/proc/{server.process.pid}/status").read_text().split("VmHWM:")[1].split()[0]
        assert int(peak) < 500_000
