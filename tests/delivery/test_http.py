import http.client
import json
import subprocess

import pytest

from spamfilter.delivery.http.paths import zstd
from tests.delivery.clients import SECRET, exchange, http_request, post
from tests.delivery.helpers import FORGED, GTUBE, needs
from tests.delivery.servers import LOOPBACK, spamd
from tests.support import HAM, SPAM, STORED

LIMIT = 100_000
PASSWORD = f"Password: {SECRET}"


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    folder = tmp_path_factory.mktemp("home")
    (folder / "secret").write_text(f"{SECRET}\n")
    options = ["--http", f"{LOOPBACK}:0", "--http-secret-file", folder / "secret", "--per-user"]
    options += ["--model", STORED / "format-1.model", "--max-size", LIMIT, "--reject-from", 99]
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SPAMFILTER_HOME", str(folder))
        with spamd(*options) as server:
            yield server


@needs("rspamc")
def test_rspamc_scans_and_teaches(server):
    def rspamc(*arguments):
        command = ["rspamc", "-h", f"{LOOPBACK}:{server.ports['http']}", *arguments]
        done = subprocess.run(command, input=SPAM, capture_output=True, check=False, timeout=60)
        return (done.stdout + done.stderr).decode()

    assert "Action: add header\nSpam: true\nScore: 13." in rspamc("-d", "ann")
    assert "Wrong password" in rspamc("-d", "ann", "-P", "guess", "learn_ham")
    assert "success = true" in rspamc("-d", "ann", "-P", SECRET, "learn_ham")
    for options in (["-d", "ann"], ["-u", "ann"], ["-r", "ann", "-z"]):
        taught = rspamc(*options)
        assert "Action: no action" in taught and "Symbol: SPAMFILTER_TAUGHT" in taught
    assert "Spam: true" in rspamc("-r", "bob", "-u", "ann")
    assert "success = true" in rspamc("-u", "ann", "-P", SECRET, "learn_spam")
    assert "Symbol: SPAMFILTER_SPAM" in rspamc("-d", "ann")


def test_the_answer_has_the_action_and_the_headers_to_change(server):
    _, answer = post(server, "/checkv2", FORGED + SPAM, "Queue-Id: 7Hk2")
    assert (answer["action"], answer["required_score"]) == ("add header", 5)
    assert sum(symbol["score"] for symbol in answer["symbols"].values()) == answer["score"]
    assert answer["milter"]["add_headers"]["X-Spam-Flag"] == "YES"
    assert {"x-spam-flag", "X-Spam-Score"} < answer["milter"]["remove_headers"].keys()
    assert "queue-id 7Hk2, message-id <draw-1@" in server.log()
    assert post(server, "/checkv2", HAM + GTUBE)[1]["action"] == "reject"


def test_one_connection_serves_chunks_a_ping_and_the_metrics(server):
    client = http.client.HTTPConnection(LOOPBACK, server.ports["http"], timeout=60)

    def ask(*arguments):
        client.request(*arguments)
        return client.getresponse().read()

    assert json.loads(ask("POST", "/checkv2", iter([HAM[:50], HAM[50:]])))["verdict"] == "ham"
    first = client.sock
    assert (ask("HEAD", "/ping"), ask("GET", "/ping")) == (b"", b"pong\r\n")
    counted = b'spamfilter_messages_total{protocol="http",reason="threshold",verdict="ham"} '
    assert counted in ask("GET", "/metrics")
    assert client.sock is first
    client.close()


REFUSED = {
    "no password": (http_request("/learnham", SPAM), 403),
    "a web page": (http_request("/checkv2", SPAM, "Origin: null"), 403),
    "a page with the password": (http_request("/learnham", SPAM, PASSWORD, "Origin: a"), 403),
    "a link": (http_request("/learnham", SPAM, PASSWORD, method="GET"), 405),
    "no such user": (http_request("/learnham", SPAM, PASSWORD, "Deliver-To: <>"), 400),
    "two users": (http_request("/learnham", SPAM, PASSWORD, "Rcpt: a", "Rcpt: b"), 400),
    "no such path": (http_request("/stat"), 404),
    "empty": (http_request("/checkv2"), 400),
    "a file's name": (http_request("/checkv2", b"a", "File: message.eml"), 400),
    "another protocol": (b"CHECK SPAMC/1.5\r\n\r\n", 400),
    "endless headers": (b"POST /checkv2 HTTP/1.1\r\n" + b"A: b\r\n" * 100_000, 431),
    "too large": (http_request("/checkv2", b"a" * 10 * LIMIT), 413),
    "inflates": (http_request("/checkv2", zstd.compress(bytes(10**8)), "Compression: zstd"), 413),
    "half": (http_request("/checkv2", zstd.compress(SPAM)[:-9], "Compression: zstd"), 400),
}


@pytest.mark.parametrize(("asked", "status"), REFUSED.values(), ids=REFUSED)
def test_a_refused_request_says_why_and_teaches_nothing(server, asked, status):
    head, _, body = exchange(server, "http", asked).partition(b"\r\n\r\n")
    assert int(head.split()[1]) == status and json.loads(body)["error"]
    assert post(server, "/checkv2", SPAM)[1]["reason"] == "threshold"


def test_without_a_secret_nobody_teaches():
    with spamd("--http", "0", "--allow-tell") as server:
        assert post(server, "/learnham", SPAM, "Password: ")[0] == 403
