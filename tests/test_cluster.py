import json
import subprocess

import pytest

from spamfilter import SpamFilter
from spamfilter.sources import read
from tests.cluster import dask_cluster
from tests.support import COMMAND, HAM, SAMPLE, json_rows, run, write_mbox


@pytest.fixture
def cluster(tmp_path):
    with dask_cluster(tmp_path, workers=2) as running:
        yield running


def test_rows_equal_a_local_runs_even_when_a_worker_is_killed(cluster, tmp_path, model):
    address, workers = cluster
    SpamFilter.load(model).learn([HAM], "spam")
    mailbox = write_mbox(tmp_path / "mail.mbox", [HAM, *(m.raw for m in read([SAMPLE]))] * 100)
    arguments = ["score", mailbox, "--model", model, "--format", "jsonl"]
    local = json_rows(*arguments)
    assert json_rows(*arguments, "--scheduler", address) == local

    with subprocess.Popen([*COMMAND, *arguments, "--scheduler", address], stdout=-1) as scoring:
        lines = [scoring.stdout.readline()]
        workers[0].kill()
        lines += scoring.stdout.readlines()
    assert scoring.returncode == 0
    assert list(map(json.loads, lines)) == local


def test_training_on_a_cluster_gives_the_same_model(cluster, tmp_path):
    arguments = ["train", SAMPLE, "--model", tmp_path / "m", "--time-budget", "0", "--json"]
    assert json_rows(*arguments, "--scheduler", cluster[0]) == json_rows(*arguments)


def test_a_bad_address_is_a_clear_error():
    done = run("score", SAMPLE, "--scheduler", "nonsense://127.0.0.1:1", status=2)
    assert b"No Dask scheduler answers" in done.stderr
