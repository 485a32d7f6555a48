"""Promises that only real mail can check."""

import random
import re
from email import message_from_bytes

import pytest

from spamfilter import SpamFilter, TrainingOptions, train
from spamfilter.sources import read
from tests.evasions import still_spam
from tests.support import json_rows


@pytest.fixture(scope="module")
def trained(corpora, tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "spamassassin.model"
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SPAMFILTER_HOME", str(path.parent))
        train(corpora / "spamassassin" / "train.index", model=path)
    return path


def test_the_default_model_beats_the_best_peer_on_spamassassin(corpora, trained):
    index = corpora / "spamassassin" / "test.index"
    (result,) = json_rows("evaluate", index, "--model", trained, "--json")
    assert result["spam"]["one_minus_auc"] < 0.00030
    assert result["spam"]["cost"] < 33


def with_hidden_words(raw, words):
    """Add a hidden block to the message's HTML or, if it has none, as a further part."""
    block = b'<div style="display:none">%b</div>' % words
    headers, _, body = raw.partition(b"\n\n")
    message = message_from_bytes(raw)
    encoding = str(message.get("Content-Transfer-Encoding", "7bit"))
    if message.get_content_type() == "text/html" and "bit" in encoding.lower():
        return raw + block
    describing = re.compile(rb"(?im)^content-(?:type|transfer-encoding):.*\n(?:[ \t].*\n)*")
    own = b"".join(describing.findall(headers + b"\n"))
    return (
        describing.sub(b"", headers + b"\n")
        + b"Content-Type: multipart/mixed; boundary=outer-cut\n\n"
        + b"--outer-cut\n%b\n%b\n" % (own, body)
        + b"--outer-cut\nContent-Type: text/html\n\n%b\n--outer-cut--\n" % block
    )


def test_hidden_innocent_words_do_not_turn_spam_into_ham(corpora, trained):
    mail = list(read([corpora / "spamassassin" / "test.index"]))
    ham_bodies = b" ".join(m.raw.partition(b"\n\n")[2] for m in mail if m.label == "ham")
    innocent, chance = re.findall(rb"\b[a-z]{3,12}\b", ham_bodies), random.Random(0)
    spam_filter = SpamFilter.load(trained)
    caught = [
        m.raw for m in mail if m.label == "spam" and spam_filter.classify(m.raw).verdict == "spam"
    ]
    padded = (with_hidden_words(raw, b" ".join(chance.choices(innocent, k=2000))) for raw in caught)
    verdicts = [result.verdict for result in spam_filter.classify_many(padded)]
    print(f"Of {len(caught)}: {verdicts.count('ham')} ham, {verdicts.count('unsure')} unsure")
    assert len(caught) > 600
    assert verdicts.count("ham") < 0.01 * len(caught)


def test_no_change_that_the_reader_misses_frees_caught_spam(corpora, trained):
    mail = list(read([corpora / "spamassassin" / "test.index"]))
    posts = [m.raw for m in mail if m.label == "ham" and b"\nList-Id:" in m.raw]
    recent = [message.raw for message in read([corpora / "modern" / "list-osst-users"])][::3]
    for model, spam in ((trained, [m.raw for m in mail if m.label == "spam"]), (None, recent)):
        kept = still_spam(SpamFilter.load(model), spam, posts)
        print(kept)
        assert kept.pop("A list's Received and List headers") >= 85
        assert min(kept.values()) >= 95


def test_every_message_is_read_and_gets_a_verdict(corpora, trained):
    files = corpora.files("*.eml")
    results = list(SpamFilter.load(trained).classify_many(path.read_bytes() for path in files))
    assert len(results) > 47_000
    assert [path for path, result in zip(files, results, strict=True) if result.error] == []


@pytest.mark.parametrize(("table", "rows"), [("SMSSpamCollection", 5000), ("trspam.csv", 600)])
def test_both_tables_train(corpora, tmp_path, table, rows):
    options = TrainingOptions(time_budget=0)
    result = train(corpora / "tables" / table, model=tmp_path / "m", options=options)
    assert sum(result.classes.values()) > rows
    assert result.test.spam.one_minus_auc < 0.1
