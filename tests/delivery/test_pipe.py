import os
import signal
import subprocess
import sys

import pytest

from spamfilter.mail.limits import MAX_MESSAGE_BYTES
from tests.delivery.helpers import FORGED, apart_from_verdicts
from tests.delivery.servers import wait_until
from tests.support import CASES, COMMAND, HAM, SPAM, run


def test_the_message_comes_out_with_its_verdict(model):
    spam = run("filter", "--model", model, stdin=FORGED + SPAM).stdout
    assert spam.startswith(b"X-Spam-Flag: YES\nX-Spam-Level: *****")
    assert spam.endswith(b" verdict=spam\n" + SPAM)
    assert run("filter", "--model", model, stdin=HAM).stdout.endswith(b" verdict=ham\n" + HAM)


def test_forged_headers_go_and_the_body_is_left_alone(model):
    raw = (CASES / "forged-spam-headers.eml").read_bytes()
    out = run("filter", "--model", model, stdin=raw).stdout
    assert out.endswith(raw[raw.index(b"X-Spam: No") :])
    assert b"FORGEDRULE" not in out and b"flag: no" not in out.lower()
    assert out.count(b"\n") == out.count(b"\r\n")


def test_a_filtered_message_is_known_when_it_is_taught(model):
    filtered = run("filter", "--model", model, stdin=SPAM).stdout
    run("learn", "--ham", "-", "--model", model, stdin=filtered)
    out = run("filter", "--model", model, stdin=SPAM).stdout
    assert b"tests=SPAMFILTER_HAM,SPAMFILTER_TAUGHT" in out


def test_a_message_past_the_size_limit_is_judged_by_its_start(model):
    raw = SPAM + b"a" * MAX_MESSAGE_BYTES
    out = run("filter", "--model", model, stdin=raw).stdout
    assert out.endswith(raw) and b"tests=SPAMFILTER_SPAM" in out[:200]


@pytest.mark.parametrize(
    "arguments",
    [
        ["filter", "--no-such-option"],
        ["filter", "--model"],
        ["filter", "stray"],
        ["filter", "--help"],
        ["--model", "misplaced", "filter"],
        ["filter", "--model", "missing.model"],
        ["filter", "--model", "damaged.model"],
    ],
    ids=" ".join,
)
def test_a_bad_option_or_model_delivers_unjudged_without_forged_headers(arguments, model):
    model.with_name("damaged.model").write_bytes(model.read_bytes()[:-100])
    done = run(*arguments, stdin=FORGED + SPAM, cwd=model.parent)
    assert done.stdout == SPAM
    assert done.stderr and b"Traceback" not in done.stderr


@pytest.mark.parametrize("library", ["numpy", "typer"])
def test_a_broken_installation_delivers_unjudged(library, tmp_path):
    (tmp_path / f"{library}.py").write_text("raise ImportError('half upgraded')")
    done = run("filter", stdin=FORGED + SPAM, env=os.environ | {"PYTHONPATH": str(tmp_path)})
    assert done.stdout == SPAM
    assert done.stderr == b"spamfilter: the message goes on unjudged: half upgraded\n"


@pytest.mark.parametrize(
    ("rest", "status", "out"),
    [
        ("> /dev/full", 75, b""),
        (">&-", 75, b""),
        ("<&-", 75, b""),
        ("--bad > /dev/full", 75, b""),
        ("--bad 2> /dev/full", 0, SPAM),
        ("--model missing 2> /dev/full", 0, SPAM),
        ("--model missing 2>&-", 0, SPAM),
    ],
)
def test_a_failed_write_defers_and_a_failed_log_does_not(rest, status, out):
    command = ["sh", "-c", f'exec "$@" filter {rest}', "sh", *COMMAND]
    done = subprocess.run(command, input=SPAM, capture_output=True, check=False)
    assert (done.returncode, done.stdout) == (status, out)


def test_being_stopped_in_mid_message_defers(model):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([*COMMAND, "filter", "--model", model], **pipes) as process:
        process.stdin.write(SPAM * 1000)  # More than a pipe holds, so the filter is reading.
        process.stdin.flush()
        process.send_signal(signal.SIGTERM)
        assert (process.communicate()[0], process.returncode) == (b"", 75)


def test_a_pipe_that_does_not_block_is_read_to_its_end(model):
    reader, writer = os.pipe()
    os.set_blocking(reader, False)
    command = [*COMMAND, "filter", "--model", model]
    with subprocess.Popen(command, stdin=reader, stdout=subprocess.PIPE) as process:
        os.write(writer, SPAM[:100])
        wait_until(lambda: os.get_blocking(reader))
        os.write(writer, SPAM[100:])
        os.close(writer)
        assert apart_from_verdicts(process.stdout.read()) == SPAM
    os.close(reader)


def test_help_is_printed_when_there_is_no_mail():
    assert b"Usage: spamfilter filter" in run("filter", "--help").stdout


def test_the_pipe_imports_nothing_of_the_server_or_of_training(model):
    command = [sys.executable, "-X", "importtime", *COMMAND[1:], "filter", "--model", model]
    log = subprocess.run(command, input=SPAM, capture_output=True, check=True).stderr.decode()
    imported = {line.rpartition("|")[2].strip() for line in log.splitlines()}
    assert "numpy" in imported
    assert not imported & {"asyncio", "imapclient", "logging", "sqlite3", "rich", "keras"}
