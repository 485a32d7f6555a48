import csv
import io
import json
import subprocess
import sys

import pytest

from spamfilter import SpamFilter
from spamfilter.sources import read
from tests.support import COMMAND, HAM, ROOT, SAMPLE, SPAM, json_rows, run, write_mbox

SAMPLE_MAIL = [message.raw for message in read([SAMPLE])]


def test_classify_reads_a_file_or_standard_input(tmp_path, model):
    (tmp_path / "email.txt").write_bytes(SPAM)
    (from_file,) = json_rows("classify", tmp_path / "email.txt", "--model", model, "--json")
    (from_stdin,) = json_rows("classify", "--model", model, "--json", stdin=SPAM)
    assert from_file == from_stdin | {"source": str(tmp_path / "email.txt")}
    assert list(from_file) == ["source", "subject", "verdict", "spam_probability", "score", "label"]
    assert (from_file["verdict"], from_file["label"]) == ("spam", "spam")
    assert from_file["score"] == SpamFilter.load(model).classify(SPAM).score


def test_the_exit_status_tells_the_verdict_only_when_asked(model):
    assert run("classify", "--model", model, stdin=SPAM).stdout.startswith(b"-: spam (")
    run("classify", "--model", model, "--exit-code", stdin=SPAM, status=1)
    run("classify", "--model", model, "--exit-code", stdin=HAM, status=0)


def test_the_starter_works_with_no_set_up_and_says_so():
    done = run("classify", ROOT / "data" / "email.txt", "--json")
    row = json.loads(done.stdout)
    assert (row["verdict"], row["model"]) == ("spam", "starter")
    assert b"spamfilter learn" in done.stderr
    assert SpamFilter.load().classify(HAM).verdict == "ham"
    assert SpamFilter.load().path.stat().st_size < 5_000_000


def test_a_score_is_the_same_alone_in_a_batch_and_with_any_jobs(tmp_path, model):
    spam_filter = SpamFilter.load(model)
    spam_filter.learn(SAMPLE_MAIL[:3], "spam")
    alone = [spam_filter.classify(raw.rstrip(b"\n") + b"\n").score for raw in SAMPLE_MAIL]
    mailbox = write_mbox(tmp_path / "mail.mbox", SAMPLE_MAIL * 6)
    for jobs in (1, 2, 3):
        rows = json_rows("score", mailbox, "--model", model, "--format", "jsonl", "--jobs", jobs)
        assert [row["score"] for row in rows] == alone * 6


def test_the_table_ends_with_a_summary(tmp_path, model):
    mailbox = write_mbox(tmp_path / "mail.mbox", [HAM, SPAM, HAM])
    lines = run("score", mailbox, "--model", model).stdout.decode().splitlines()
    assert [line.split()[0] for line in lines[:4]] == ["VERDICT", "ham", "spam", "ham"]
    assert lines[-1] == "3 scored: 2 ham, 1 spam."


def test_an_unreadable_message_gets_a_row_and_the_batch_goes_on(tmp_path, model):
    (tmp_path / "ham.eml").write_bytes(HAM)
    (tmp_path / "mail.index").write_text("ham ham.eml\nspam gone.eml\nham ham.eml\n")
    rows = json_rows("score", tmp_path / "mail.index", "--model", model, "--format", "jsonl")
    assert [(row["verdict"], "error" in row) for row in rows] == [
        ("ham", False),
        ("unsure", True),
        ("ham", False),
    ]


def test_a_subject_stays_text_in_every_format(tmp_path, model):
    subjects = ["=1+1", "@SUM(A1)", "a;=cmd|x", "[red]x[/red] \x1b[2J\x9b0m\u202e"]
    mailbox = write_mbox(tmp_path / "m.mbox", [f"Subject: {s}\n\nhi".encode() for s in subjects])
    outputs = {
        form: run("score", mailbox, "--model", model, "--format", form).stdout.decode()
        for form in ("table", "jsonl", "csv")
    }
    outputs["inspect"] = run("inspect", mailbox).stdout.decode()
    outputs["explain"] = run("classify", mailbox, "--model", model, "--explain").stdout.decode()
    assert not any(control in text for text in outputs.values() for control in "\x1b\x9b\u202e")
    assert "[red]x[/red]" in outputs["table"]
    cells = [row["subject"] for row in csv.DictReader(io.StringIO(outputs["csv"]))]
    assert cells[:3] == ["'=1+1", "'@SUM(A1)", "a;'=cmd|x"]
    assert [json.loads(line)["subject"] for line in outputs["jsonl"].splitlines()][:3] == subjects[
        :3
    ]


def test_score_ends_quietly_when_its_reader_does(tmp_path, model):
    mailbox = write_mbox(tmp_path / "mail.mbox", SAMPLE_MAIL * 10)
    command = [*COMMAND, "score", mailbox, "--model", model]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.readline()
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 0)


@pytest.mark.parametrize(
    "arguments", [["classify", "--explain"], ["score"], ["inspect"], ["learn", "--spam"]]
)
def test_scoring_imports_none_of_the_training_stack(arguments):
    command = [sys.executable, "-X", "importtime", *COMMAND[1:], *arguments, SAMPLE / "spam.mbox"]
    log = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    imported = {line.split("|")[-1].strip().split(".")[0] for line in log.splitlines()}
    assert "numpy" in imported
    assert not imported & {"tensorflow", "keras", "sklearn", "scipy", "nltk"}


def one_line_error(*arguments):
    done = run(*arguments, status=2)
    (line,) = done.stderr.decode().splitlines()
    assert done.stdout == b""
    return line


def test_missing_and_empty_input_is_named(tmp_path, model):
    (tmp_path / "empty").mkdir()
    assert "nowhere.mbox" in one_line_error("score", "nowhere.mbox", "--model", model)
    assert "empty" in one_line_error("score", tmp_path / "empty", "--model", model)
    assert "no model file at" in one_line_error("score", SAMPLE, "--model", tmp_path / "none")


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: b"",
        lambda data: data[: len(data) // 2],
        lambda data: data[:-9] + bytes([data[-9] ^ 1]) + data[-8:],
        lambda data: data.replace(b"spam_from", b"spam_form"),
        lambda data: HAM,
    ],
)
def test_a_damaged_model_is_refused(model, damage):
    model.write_bytes(damage(model.read_bytes()))
    assert "damaged" in one_line_error("score", SAMPLE, "--model", model)


def test_a_model_from_a_later_release_asks_for_an_upgrade(model):
    model.write_bytes(model.read_bytes().replace(b'format\\":1', b'format\\":9'))
    assert "Upgrade" in one_line_error("score", SAMPLE, "--model", model)


def test_evaluate_counts_what_score_gives(model):
    (result,) = json_rows("evaluate", SAMPLE, "--model", model, "--json")
    for name in ("ham", "spam"):
        rows = json_rows("score", SAMPLE / f"{name}.mbox", "--model", model, "--format", "jsonl")
        verdicts = [row["verdict"] for row in rows]
        assert result["spam"]["verdicts"][name] == {
            verdict: verdicts.count(verdict) for verdict in ("ham", "unsure", "spam")
        }
    assert "no class 'news'" in one_line_error(
        "evaluate", "--label", f"news={SAMPLE / 'ham.mbox'}", "--model", model
    )
