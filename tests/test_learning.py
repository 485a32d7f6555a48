import random
import shutil
import sqlite3
import stat
import subprocess
import sys
from contextlib import closing

import pytest

from spamfilter import SpamFilter, SpamFilterError
from spamfilter.sources import read
from tests.support import CASES, COMMAND, HAM, SAMPLE, SPAM, json_rows, run

SAMPLE_MAIL = list(read([SAMPLE]))
PROBES = [message.raw for message in SAMPLE_MAIL[::20]]


def scores(path=None):
    return [result.score for result in SpamFilter.load(path).classify_many(PROBES)]


def verdict(raw, path=None):
    return SpamFilter.load(path).classify(raw).verdict


def test_a_lesson_holds_for_the_message_and_moves_one_like_it():
    assert run("learn", "--spam", "-", stdin=HAM).stdout == b"Spam: 1 learned.\n"
    delivered = b"Received: from a by b; today\r\n" + HAM.replace(b"\n", b"\r\n")
    (row,) = json_rows("classify", "--json", stdin=delivered)
    assert (row["verdict"], row["taught"]) == ("spam", True)
    similar = SpamFilter.load().classify(HAM.replace(b"Sam", b"Kim"))
    assert (similar.verdict, similar.reason) == ("spam", "threshold")
    assert verdict(b"Subject: dinner\n\nI think we said Friday, is that still ok for you?") == "ham"


def test_learning_twice_changes_nothing_and_forgetting_undoes_exactly():
    untaught = scores()
    SpamFilter.load().learn(PROBES[:2], "spam")
    before = scores()
    assert SpamFilter.load().learn([SPAM], "ham") == ["learned"]
    once = scores()
    assert SpamFilter.load().learn([SPAM.replace(b"\n", b"\r\n")], "ham") == ["already_learned"]
    assert scores() == once != before
    assert run("forget", "-", stdin=SPAM).stdout == b"1 forgotten.\n"
    assert scores() == before
    assert SpamFilter.load().forget([*PROBES[:2], HAM]) == ["forgotten", "forgotten", "not_learned"]
    assert scores() == untaught


def test_forgetting_or_relabelling_an_old_lesson_is_as_if_it_had_never_been(model, tmp_path):
    other = shutil.copy(model, tmp_path / "other.model")
    first, second = SpamFilter.load(model), SpamFilter.load(other)
    for at, message in enumerate(SAMPLE_MAIL[1:360:3]):
        if at in (5, 110):
            first.learn([HAM if at == 5 else SPAM], "spam")
        first.learn([message.raw], message.label)
        second.learn([message.raw], message.label)
    assert first.learn([SPAM], "ham") == ["relabelled"]
    second.learn([SPAM], "ham")
    first.forget([HAM])
    assert scores(model) == scores(other)


def test_taught_verdicts_outlast_a_thousand_further_corrections():
    spam_filter, chance = SpamFilter.load(), random.Random(0)
    taught = {"spam": [], "ham": []}
    for number in range(1100):  # Near copies under both labels, which pull against each other.
        raw = chance.choice(PROBES).replace(b"Subject: ", b"Subject: %d " % number)
        taught[chance.choice(["spam", "ham"])].append(raw)
    for start in range(0, 600, 50):
        for label, raws in taught.items():
            spam_filter.learn(raws[start : start + 50], label)
    for label, raws in taught.items():
        assert {result.verdict for result in SpamFilter.load().classify_many(raws)} == {label}


def test_teaching_only_spam_does_not_turn_the_mailbox_into_spam(corpora):
    mail = list(read([corpora / "spamassassin" / "train.index"]))[:2000]
    ham = [message.raw for message in mail if message.label == "ham"]
    spam_filter = SpamFilter.load()
    before = [result.verdict for result in spam_filter.classify_many(ham)].count("spam")
    spam_filter.learn([message.raw for message in mail if message.label == "spam"], "spam")
    after = [result.verdict for result in spam_filter.classify_many(ham)].count("spam")
    assert after <= before + 2


def test_attached_learns_the_inner_message_only():
    forwarded = CASES / "forwarded-attachment.eml"
    run("learn", "--spam", forwarded, "--attached")
    inner = forwarded.read_bytes().split(b"original.eml\n\n")[1].split(b"--cut--")[0]
    assert SpamFilter.load().classify(inner).reason == "taught"
    assert SpamFilter.load().classify(forwarded.read_bytes()).reason == "threshold"
    refused = run("learn", "--spam", "-", "--attached", stdin=SPAM, status=2)
    assert b"no message is attached" in refused.stderr


def test_corrections_belong_to_one_model(model, tmp_path):
    other = shutil.copy(model, tmp_path / "other.model")
    untaught, content = scores(model), model.read_bytes()
    run("learn", "--spam", "-", stdin=HAM)
    run("learn", "--spam", "-", "--model", other, stdin=HAM)
    assert (verdict(HAM), verdict(HAM, other), verdict(HAM, model)) == ("spam", "spam", "ham")
    assert (scores(model), model.read_bytes()) == (untaught, content)


def test_corrections_carry_over_to_a_new_model(model, home):
    spam_filter = SpamFilter.load()
    spam_filter.learn([HAM], "spam")
    shutil.copy(model, home / "filter.model")
    assert not spam_filter.refreshed().model.is_starter
    assert verdict(HAM.replace(b"Sam", b"Kim")) == "spam"


def test_classifying_learns_nothing_and_the_store_is_private(home):
    run("classify", stdin=SPAM)
    assert not home.exists()
    run("learn", "--spam", "-", stdin=SPAM, umask=0)
    modes = [stat.S_IMODE(path.stat().st_mode) for path in (home, *sorted(home.iterdir()))]
    assert modes == [0o700, 0o600, 0o700]


def test_concurrent_lessons_are_all_kept(tmp_path):
    for number, raw in enumerate(PROBES[:8]):
        (tmp_path / f"{number}.eml").write_bytes(raw)
    learners = [
        subprocess.Popen([*COMMAND, "learn", "--spam", path]) for path in tmp_path.glob("*.eml")
    ]
    assert [learner.wait() for learner in learners] == [0] * 8
    assert {result.reason for result in SpamFilter.load().classify_many(PROBES[:8])} == {"taught"}


def test_a_kill_loses_nothing_that_was_acknowledged(home):
    script = (
        "from spamfilter import SpamFilter\n"
        "spam_filter = SpamFilter.load()\n"
        "for number in range(10_000):\n"
        "    spam_filter.learn([f'lesson {number}'], 'spam')\n"
        "    print(number, flush=True)\n"
    )
    with subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE) as learner:
        acknowledged = [learner.stdout.readline() for _ in range(5)]
        while not (home / "corrections.sqlite-journal").exists() and learner.poll() is None:
            pass  # Wait for the middle of a write.
        learner.kill()
        acknowledged += learner.stdout.readlines()
    results = SpamFilter.load().classify_many(f"lesson {int(number)}" for number in acknowledged)
    assert {result.reason for result in results} == {"taught"}


def test_a_damaged_or_newer_store_is_an_error_not_an_empty_one(home):
    SpamFilter.load().learn([SPAM], "spam")
    with closing(sqlite3.connect(home / "corrections.sqlite")) as database:
        database.execute("PRAGMA user_version = 99")
    with pytest.raises(SpamFilterError, match="Upgrade"):
        SpamFilter.load()
    (home / "corrections.sqlite").write_bytes(HAM)
    with pytest.raises(SpamFilterError, match="damaged"):
        SpamFilter.load()


def test_status_says_when_retraining_is_due(model):
    assert b"(the starter)" in run("status").stdout
    (fresh,) = json_rows("status", "--model", model, "--json")
    assert (fresh["starter"], fresh["corrections"]) == (False, {"spam": 0, "ham": 0})
    run("learn", "--ham", SAMPLE / "ham.mbox", "--model", model)
    (taught,) = json_rows("status", "--model", model, "--json")
    assert taught["corrections"]["ham"] == taught["classes"]["ham"]
    assert "corrections" in taught["retraining_reason"]
