"""A profile for each user, on top of the site's."""

import shutil

import pytest

from spamfilter import SpamFilter, SpamFilterError
from spamfilter.profile.profile import Profile
from spamfilter.sources import read
from tests.delivery.helpers import newsletter
from tests.support import HAM, SAMPLE, SPAM, json_rows, run


def judged(raw, user=None):
    result = SpamFilter.load(user=user).classify(raw)
    return result.verdict, result.reason


def test_a_user_s_lessons_score_just_as_a_site_s_would_and_move_nobody_else(home, tmp_path):
    mail = [message.raw for message in read([SAMPLE])][::8]
    untaught = list(SpamFilter.load().classify_many(mail))
    user, site = SpamFilter.load(user="ann"), SpamFilter.load(folder=tmp_path)
    for spam_filter in (user, site):
        spam_filter.learn(mail[:3], "spam")
        spam_filter.learn(mail[-3:], "ham")
    assert list(user.classify_many(mail)) == list(site.classify_many(mail)) != untaught
    for other in (None, "bob"):
        assert list(SpamFilter.load(user=other).classify_many(mail)) == untaught
    assert user.layers[0].nbytes < site.layers[0].nbytes / 4


@pytest.mark.parametrize("order", [(None, "ann"), ("ann", None)])
def test_a_user_overrules_the_site_on_similar_mail_whoever_taught_first(order):
    for user in order:
        lessons = [newsletter(n) for n in ((1, 2) if user else (3, 4))]
        SpamFilter.load(user=user).learn(lessons, "ham" if user else "spam")
    assert [judged(newsletter(5), user)[0] for user in ("ann", "bob")] == ["ham", "spam"]


def test_lists_and_thresholds_are_the_user_s_and_else_the_site_s():
    run("block", "example.org")
    run("allow", "robin@example.org", "--user", "Ann")
    run("threshold", "90%")
    run("threshold", "99%", "--user", "ann")
    assert (judged(HAM, "ann"), judged(HAM, "bob")) == (("ham", "allowed"), ("spam", "blocked"))
    assert b"ALLOWED" in run("filter", "--user", "ann", stdin=HAM).stdout
    assert run("allow").stdout == b""

    def spam_from(*options):
        return round(json_rows("threshold", "--json", "--user", *options)[0]["spam_from"], 2)

    assert [spam_from("ann"), spam_from("bob"), spam_from("ann", "--reset")] == [0.99, 0.9, 0.9]


def test_a_name_is_text_and_never_a_path(home):
    names = ["..", ".", "../../x", "/tmp/x", "a/b", "a%2fb", "a\\b", "zoë", "-", "ann@example.com"]
    for name in names:
        SpamFilter.load(user=name).block("example.org")
    assert [profile.user for profile in Profile(home).users()] == sorted(names)
    records = list(home.parent.rglob("corrections.sqlite"))
    assert [path.parent.parent for path in records] == [home / "users"] * len(names)
    assert {path.stat().st_mode & 0o77 for path in (home / "users").iterdir()} == {0}
    for name in ("", " ", "a\0b", "a\nb", "a" * 300, "\udcff"):
        with pytest.raises(SpamFilterError, match="cannot name a user"):
            SpamFilter.load(user=name)


def test_training_takes_the_site_s_word_drops_disputes_and_bounds_each_user(home):
    taught = [
        (None, [SPAM], "spam"),
        ("ann", [SPAM, HAM, newsletter(0)], "ham"),
        ("bob", [HAM], "ham"),
        ("bob", [newsletter(0)], "spam"),
        ("keen", list(map(newsletter, range(1, 301))), "spam"),
        ("lost", [newsletter(999)], "ham"),
    ]
    for user, raws, label in taught:
        SpamFilter.load(user=user).learn(raws, label)
    (home / "users/lost/corrections.sqlite").write_bytes(HAM)
    lessons = list(Profile(home).training_lessons())
    assert [(one.source, one.label, one.raw) for one in lessons[:2]] == [
        ("lesson 1", "spam", SPAM),
        ("lesson 2 of ann", "ham", HAM),
    ]
    assert [one.raw for one in lessons[2:]] == list(map(newsletter, range(201, 301)))
    assert Profile(home).training_counts() == {"spam": 101, "ham": 1}
    run("forget", "lesson 2 of ann")
    assert [row["id"] for row in json_rows("lessons", "--json", "--user", "ann")] == [1, 3]


def test_status_counts_stale_profiles_and_a_refresh_mends_them(home):
    run("learn", "--spam", "-", "--user", "ann", stdin=HAM)
    run("learn", "--spam", "-", stdin=SPAM)
    shutil.rmtree(home / "derived")
    assert b"Stale:       2 profile(s)" in run("status").stdout
    run("learn", "--refresh")
    (status,) = json_rows("status", "--json")
    assert (status["users"], status["stale"], status["faults"]) == (1, 0, [])
