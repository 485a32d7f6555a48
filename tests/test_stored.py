"""What users stored with a release opens whole in every later one. Never remake these files."""

import gzip
import json
import shutil
from pathlib import Path

import pytest

from spamfilter import Context, SpamFilter, TrainingOptions, train
from spamfilter.delivery.imap.state import Record, open_state
from spamfilter.features.settings import FeatureSettings
from spamfilter.mail import headers
from spamfilter.mail import message as reading
from spamfilter.profile.profile import Profile
from spamfilter.sources import StoredMessage, read
from tests.support import HAM, SAMPLE, SPAM, STORED, json_rows

RELEASE_1 = STORED / "release-1"
PINNED = json.loads((RELEASE_1 / "verdicts.json").read_text())
MAIL = [message.raw for message in read([RELEASE_1 / "mail.mbox"])]
"""Model-written, with Received headers, links, HTML and attachments."""


def unpack(name, path):
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(gzip.decompress((RELEASE_1 / f"{name}.sqlite.gz").read_bytes()))
    return path


def assert_pinned(spam_filter, name):
    results = list(spam_filter.classify_many(MAIL))
    assert [[result.verdict, result.label] for result in results] == [r[:2] for r in PINNED[name]]
    return [result.score for result in results]


@pytest.mark.parametrize("kind", ["logistic", "dense", "conv", "stemmed", "classes"])
def test_each_kind_of_released_model_gives_its_verdicts(kind):
    scores = assert_pinned(SpamFilter.load(RELEASE_1 / f"{kind}.model"), kind)
    assert scores == pytest.approx([score for _, _, score in PINNED[kind]], abs=1e-3)


def test_released_corrections_give_their_verdicts(home):
    """Not their scores: the lessons are the record, and how they move other mail may improve."""
    unpack("corrections", home / "corrections.sqlite")
    shutil.copy(RELEASE_1 / "logistic.model", home / "filter.model")
    stored = (home / "corrections.sqlite").read_bytes()
    assert_pinned(SpamFilter.load(), "taught")
    assert (home / "corrections.sqlite").read_bytes() == stored

    SpamFilter.load().learn([HAM], "ham", Context("robin"))  # The first write migrates it.
    assert [lesson.taught_by for lesson in Profile(home).lessons()] == [None] * 6 + ["robin"]
    assert [one.raw for one in Profile(home, Path("/srv/mail/site.model")).lessons()] == [MAIL[7]]
    SpamFilter.load().forget([HAM])
    assert_pinned(SpamFilter.load(), "taught")


def test_a_new_feature_reaches_new_models_and_leaves_stored_ones_alone(tmp_path, monkeypatch):
    def add_sign(context, read):
        finished = finish(context, read)
        if b"x-campaign" in dict(finished.fields):
            finished.signs.update(f"new-sign-{n}" for n in range(2000))  # Some must collide.
        return finished

    finish, today = reading._finish, FeatureSettings()
    monkeypatch.setattr(reading, "_finish", add_sign)
    monkeypatch.setattr(headers, "_READ", headers._READ | {b"x-campaign"})
    monkeypatch.setattr(headers, "_NAMES", headers._Names())
    later = today._replace(headers=(*today.headers, "x-campaign"), signs=("new-sign-0",))
    monkeypatch.setattr(
        TrainingOptions, "feature_settings", lambda _, counts: later._replace(counts=counts)
    )
    campaign = b"X-Campaign: prize offer\nMIME-Version: 1.0\n"
    mail = [
        StoredMessage(source, campaign * (label == "spam" and at % 2) + raw, label)
        for at, (source, raw, label, _) in enumerate(read([SAMPLE]))
    ]
    train(messages=mail, model=tmp_path / "new", options=TrainingOptions(time_budget=0))

    def moves(path):
        spam_filter = SpamFilter.load(path)
        marked = spam_filter.classify_many(b"X-Campaign: prize offer\n" + raw for raw in MAIL)
        return [
            a.score - b.score for a, b in zip(marked, spam_filter.classify_many(MAIL), strict=True)
        ]

    assert min(moves(tmp_path / "new")[:10]) > 0.01
    assert set(moves(RELEASE_1 / "logistic.model")) == {0}


def test_a_released_imap_state_remembers_who_put_each_message_where(tmp_path):
    records = {
        "1f7eeac88b442c3923d3a4fbbb767ae4": Record("inbox", "filter"),
        "435c2ca5a6c802e704b2e94323774d61": Record("junk", "filter"),
        "d54fee7b4120ab9c9002c371c63d2da2": Record("inbox", "user"),
    }
    with open_state(unpack("imap", tmp_path / "state")) as state:
        assert {key: state.record(bytes.fromhex(key)) for key in records} == records
        assert state.relist("inbox", "INBOX", 1798944749, {1, 2, 5, 6}) == {6}


def test_a_format_1_model_gives_the_scores_it_always_gave():
    expected = json.loads((STORED / "format-1.scores.json").read_text())
    raws = [message.raw for message in read([STORED / "format-1.mbox"])]
    results = SpamFilter.load(STORED / "format-1.model").classify_many(raws)
    assert [result.score for result in results] == pytest.approx(expected, abs=1e-3)


def test_a_schema_1_store_opens_whole(home):
    home.mkdir()
    shutil.copy(STORED / "schema-1.sqlite", home / "corrections.sqlite")
    taught = [(m.raw, m.label) for m in Profile(home).lessons()]
    assert taught == [(HAM, "spam"), (SPAM, "ham")]
    assert [result.verdict for result in SpamFilter.load().classify_many([HAM, SPAM])] == [
        "spam",
        "ham",
    ]
    assert json_rows("status", "--json")[0]["corrections"] == {"spam": 1, "ham": 1}
