import shutil
import sqlite3
from contextlib import closing

import pytest

from spamfilter import SpamFilter
from spamfilter.profile.profile import Profile
from tests.support import HAM, SPAM, run

ALIKE = HAM.replace(b"Sam", b"Kim")


def files_in(folder):
    return {path: (path.stat().st_mtime_ns, path.stat().st_size) for path in folder.rglob("*")}


def judged():
    return list(SpamFilter.load().classify_many([HAM, ALIKE, SPAM]))


@pytest.mark.parametrize(
    "damage",
    [lambda path: None, lambda path: path.unlink(), lambda path: path.write_bytes(b"torn")],
    ids=["sound", "deleted", "damaged"],
)
def test_judging_neither_writes_nor_waits_whatever_became_of_derived_files(home, damage):
    SpamFilter.load().learn([HAM], "spam")
    expected = judged()
    for path in (home / "derived").iterdir():
        damage(path)
    before = files_in(home)
    assert judged() == expected
    with closing(sqlite3.connect(home / "corrections.sqlite")) as writer:
        writer.execute("BEGIN EXCLUSIVE")
        assert run("classify", stdin=HAM, timeout=60).stdout == b"-: spam (as taught)\n"
    assert files_in(home) == before


def test_a_record_restored_from_a_backup_overrules_what_was_derived_since(home, tmp_path):
    SpamFilter.load().learn([SPAM], "ham")
    expected = judged()
    backup = shutil.copy(home / "corrections.sqlite", tmp_path)
    SpamFilter.load().learn([HAM], "spam")
    shutil.copy(backup, home)
    assert judged() == expected


def test_profiles_in_two_folders_know_nothing_of_each_other(home, tmp_path):
    SpamFilter.load(folder=tmp_path / "a?b").learn([HAM], "spam")
    assert SpamFilter.load(folder=tmp_path / "a?b").classify(HAM).verdict == "spam"
    assert SpamFilter.load(folder=tmp_path / "other").classify(HAM).verdict == "ham"
    assert not home.exists()


def test_a_lesson_says_who_taught_it(home, monkeypatch):
    monkeypatch.setenv("LOGNAME", "robin")
    run("learn", "--spam", "-", stdin=SPAM)
    assert [lesson.taught_by for lesson in Profile(home).lessons()] == ["robin"]


def test_a_lesson_taught_elsewhere_does_not_reload_the_model():
    first = SpamFilter.load()
    SpamFilter.load().learn([HAM], "spam")
    second = first.refreshed()
    assert second.model is first.model
    assert (first.classify(HAM).verdict, second.classify(HAM).verdict) == ("ham", "spam")
