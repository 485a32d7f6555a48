import os
import signal
import socket
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path

from spamfilter import SpamFilter
from spamfilter.model.file import load_model, save_model
from spamfilter.model.verdicts import Thresholds
from tests.delivery.helpers import needs
from tests.delivery.servers import is_listening, read_to_end, request, spamd, wait_until
from tests.support import HAM, SPAM, run

CHECK = request("CHECK", SPAM)


def calls_it_spam(server):
    reply = server.ask(CHECK)
    assert reply.startswith(b"SPAMD/1.1 0 EX_OK"), reply
    return b"Spam: True" in reply


def start_request(server, data):
    connection = server.connect()
    connection.sendall(data)
    return connection


def test_a_new_model_is_taken_up_and_a_damaged_one_is_not(model):
    lenient = load_model(model)
    lenient.thresholds = Thresholds(-1.0, 1e6)
    with spamd("--model", model) as server:
        assert calls_it_spam(server)
        model.write_bytes(model.read_bytes()[:1000])
        assert calls_it_spam(server) and calls_it_spam(server)
        assert server.log().count("Keeping the model in use") == 1
        save_model(lenient, model)
        wait_until(lambda: not calls_it_spam(server))


def test_a_correction_made_elsewhere_is_taken_up(model):
    with spamd("--model", model) as server:
        assert calls_it_spam(server)
        SpamFilter.load(model).learn([SPAM], "ham")
        wait_until(lambda: not calls_it_spam(server))


def test_a_tell_that_has_to_wait_does_not_stall_scoring(model, home):
    SpamFilter.load(model).learn([HAM], "ham")
    with spamd("--model", model, "--allow-tell", "--workers", 1) as server:
        with closing(sqlite3.connect(home / "corrections.sqlite")) as other_writer:
            other_writer.execute("BEGIN IMMEDIATE")
            telling = start_request(
                server, request("TELL", SPAM, "Message-class: ham", "Set: local")
            )
            wait_until(server.worker_ids)
            assert calls_it_spam(server)
        assert read_to_end(telling) == b"SPAMD/1.1 0 EX_OK\r\nDidSet: local\r\n\r\n"
        assert not calls_it_spam(server)


def test_a_stuck_worker_holds_up_only_its_own_message(model):
    with spamd("--model", model, "--timeout", 3) as server:
        assert calls_it_spam(server)
        (worker,) = server.worker_ids()
        os.kill(worker, signal.SIGSTOP)
        stuck = start_request(server, CHECK)
        assert server.ask(b"PING SPAMC/1.5\r\n\r\n") == b"SPAMD/1.5 0 PONG\r\n"
        assert calls_it_spam(server)
        assert read_to_end(stuck) == b"SPAMD/1.0 70 The worker ran out of time\r\n"
        assert worker not in server.worker_ids()


def test_a_dead_worker_is_replaced_even_while_the_model_is_missing(model):
    with spamd("--model", model, "--workers", 1) as server:
        assert calls_it_spam(server)
        model.unlink()
        (worker,) = server.worker_ids()
        os.kill(worker, signal.SIGKILL)
        wait_until(lambda: b"Spam: True" in server.ask(CHECK))


def test_a_silent_client_is_dropped_and_stalls_nobody(model):
    with spamd("--model", model, "--timeout", 2, "--workers", 1) as server:
        silent = start_request(server, CHECK[:-10])
        assert calls_it_spam(server)
        assert read_to_end(silent) == b"SPAMD/1.0 75 Timed out\r\n"


def test_a_client_that_does_not_read_stalls_nobody(model):
    raw = SPAM + b"padding\n" * 2_000_000
    with spamd("--model", model, "--workers", 1) as server:
        deaf = start_request(server, request("PROCESS", raw))
        wait_until(lambda: "PROCESS" in server.log())
        assert calls_it_spam(server)
        assert read_to_end(deaf).endswith(raw)


def test_clients_that_hang_up_leave_no_memory_behind(model):
    asked = request("PROCESS", SPAM + b"padding\n" * 1_000_000)
    with spamd("--model", model) as server:

        def megabytes_after_hang_ups(count):
            for _ in range(count):
                with start_request(server, asked) as connection:
                    connection.recv(1)
            assert calls_it_spam(server)
            pages = Path(f"/proc/{server.process.pid}/statm").read_text().split()[1]
            return int(pages) * os.sysconf("SC_PAGE_SIZE") / 1e6

        warm = megabytes_after_hang_ups(2)
        assert megabytes_after_hang_ups(10) < warm + 40


@needs("spamc")
def test_held_connections_are_limited_and_make_way_for_others(model):
    with spamd("--model", model, "--max-connections", 2, "--timeout", 600) as server:
        oldest, other = (server.connect() for _ in range(2))
        assert server.spamc("-c", message=SPAM).returncode == 1
        assert read_to_end(oldest) == b"SPAMD/1.0 75 Timed out\r\n"
        other.close()


def test_sigterm_to_every_process_lets_requests_finish(model):
    with spamd("--model", model, start_new_session=True) as server:
        begun = start_request(server, CHECK[:-10])
        assert calls_it_spam(server)
        os.killpg(server.process.pid, signal.SIGTERM)
        wait_until(lambda: not is_listening(server.port))
        begun.sendall(CHECK[-10:])
        assert b"Spam: True" in read_to_end(begun)
        assert server.process.wait(60) == 0


@needs("spamc")
def test_a_unix_socket_is_served_kept_from_a_second_server_and_removed(model, tmp_path):
    path = tmp_path / "s"
    with socket.socket(socket.AF_UNIX) as left_by_a_crash:
        left_by_a_crash.bind(str(path))
    with spamd("--model", model, "--socket", path):
        assert b"A server is listening" in run("serve", "--socket", path, status=2).stderr
        out = subprocess.run(["spamc", "-U", path], input=SPAM, capture_output=True, check=True)
        assert out.stdout.startswith(b"X-Spam-Flag: YES\n")
    assert not path.exists()


def test_it_listens_on_loopback_and_says_why_it_cannot_start(model):
    with spamd("--model", model) as server:
        assert "Listening on 127.0.0.1 port" in server.log()
        assert b"Cannot listen on" in run("serve", "--port", server.port, status=2).stderr
    assert b"no model file" in run("serve", "--port", 0, "--model", "missing", status=2).stderr
