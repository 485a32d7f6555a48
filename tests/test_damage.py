"""Judge with what is sound, and say so."""

import math
import os
import random
import resource
import shutil
import subprocess
from functools import partial

import pytest

from spamfilter import SpamFilter
from spamfilter.profile.profile import Profile
from spamfilter.profile.status import current_status
from tests.delivery.helpers import needs, newsletter
from tests.support import COMMAND, HAM, SPAM, run

PAGE = 4096


@pytest.fixture
def record(home):
    noise = random.Random(0).randbytes(12_000).hex(" ", 4).encode()
    SpamFilter.load().learn([newsletter(0) + noise, HAM, *map(newsletter, range(1, 9))], "spam")
    SpamFilter.load().allow("lucky-draw.example")
    return home / "corrections.sqlite"


def test_the_pipe_judges_past_a_damaged_store_and_says_so(record, home):
    record.write_bytes(HAM)
    done = run("filter", stdin=HAM)
    assert b"SPAMFILTER_SPAM,SPAMFILTER_TAUGHT" in done.stdout  # From what was derived before.
    assert b"judging with what is sound" in done.stderr
    shutil.rmtree(home / "derived")
    assert b"verdict=ham" in run("filter", stdin=HAM).stdout
    assert b"damaged" in run("classify", stdin=HAM).stderr
    assert b"Fault: " in run("status", status=1).stdout
    assert b"damaged" in run("learn", "--ham", "-", stdin=HAM, status=2).stderr


@pytest.mark.parametrize("filling", [b"\xff", b"\0"])
def test_no_two_overwritten_pages_give_a_nan_or_a_clean_status(record, home, filling):
    sound, model = record.read_bytes(), SpamFilter.load().model
    shutil.rmtree(home / "derived")
    for at in range(0, len(sound) - PAGE, PAGE):
        record.write_bytes(sound[:at] + filling * 2 * PAGE + sound[at + 2 * PAGE :])
        spam_filter = SpamFilter(model, Profile(home), tolerant=True)
        assert all(math.isfinite(x.score) for x in spam_filter.classify_many([HAM, SPAM])), at
        assert current_status(Profile(home)).faults, at


def test_a_damaged_lesson_costs_no_other_and_can_be_forgotten(record, home):
    sound = record.read_bytes()
    record.write_bytes(sound[:-1000] + bytes(8) + sound[-992:])
    shutil.rmtree(home / "derived")
    spam_filter = SpamFilter.load(tolerant=True)
    assert spam_filter.classify(newsletter(99)).verdict == "spam"
    (fault,) = spam_filter.faults
    run(*fault.split("`")[1].split()[1:])
    assert not SpamFilter.load().faults and Profile(home).counts()["spam"] == 9


def test_a_full_disk_costs_no_verdict(record, home):
    shutil.rmtree(home / "derived")
    no_room = partial(resource.setrlimit, resource.RLIMIT_FSIZE, (0, 0))
    assert b"SPAMFILTER_TAUGHT" in run("filter", stdin=HAM, preexec_fn=no_room).stdout
    run("learn", "--ham", "-", stdin=HAM, preexec_fn=no_room, status=2)
    assert SpamFilter.load().classify(HAM).verdict == "spam"


@needs("setpriv")
def test_a_read_only_home_costs_no_verdict_and_a_closed_profile_is_reported(record, home):
    SpamFilter.load(user="ann").block("example.net")
    shutil.rmtree(home / "derived")
    for path, mode in ((record, 0o400), (home / "users/ann", 0), (home, 0o500)):
        path.chmod(mode)
    bound_by_modes = [] if os.geteuid() else ["setpriv", "--bounding-set=-all"]
    command = [*bound_by_modes, *COMMAND, "filter", "--user", "ann"]
    done = subprocess.run(command, input=HAM, capture_output=True, check=True)
    assert b"SPAMFILTER_TAUGHT" in done.stdout and b"users/ann" in done.stderr


def test_teaching_for_a_user_warns_of_the_sites_damaged_store():
    run("learn", "--spam", "-", stdin=SPAM)
    SpamFilter.load().profile.record_path.write_bytes(b"no database" * 500)
    done = run("learn", "--ham", "-", "--user", "ann", stdin=HAM)
    assert b"1 learned" in done.stdout
    assert b"corrections.sqlite" in done.stderr
