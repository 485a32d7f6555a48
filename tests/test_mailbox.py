"""Training on the mailbox that people really have: little spam, and some of it filed by us."""

import pytest

from spamfilter import SpamFilter, TrainingOptions, train
from spamfilter.delivery.judgement import Judgement
from spamfilter.model.verdicts import Verdict
from spamfilter.sources import StoredMessage, read
from spamfilter.training.results import WorseModelError
from tests.support import HAM, SAMPLE, SPAM, json_rows, run, write_mbox

ONE_ROUND = TrainingOptions(time_budget=0)
HAMS = [message.raw for message in read([SAMPLE / "ham.mbox"])]
FAILED = b"Authentication-Results: mx.example.com; spf=fail smtp.mailfrom=x.example\n"


def score(raw):
    return SpamFilter.load().classify(raw).score


def stamped(raw):
    return Judgement(Verdict.SPAM, 7.0, "threshold", "").stamp(raw)


def test_ham_alone_trains_and_vouches_for_its_senders(tmp_path):
    def by(address):
        return SPAM.replace(b"agent@lucky-draw.example", address)

    senders = b"news@lucky-draw.example", b"friend@gmail.com", b"reader@example.com"
    notes = [HAM.replace(b"robin@example.org", address) for address in senders]
    notes += [HAM + b"%d" % number for number in range(20)]
    probes = {
        "same domain": SPAM,
        "same address": by(b"friend@gmail.com"),
        "forged": FAILED + SPAM,
        "same free mail": by(b"stranger@gmail.com"),
        "own address": by(b"reader@example.com").replace(b"To: reader", b"To: other"),
        "own domain": by(b"admin@example.com"),
    }
    before = {name: score(raw) for name, raw in probes.items()}
    done = run("train", "--ham", write_mbox(tmp_path / "inbox.mbox", HAMS + notes))
    assert b"+ who has written before" in done.stdout
    moved = [name for name, raw in probes.items() if score(raw) < before[name] - 1]
    assert moved == ["same domain", "same address"]
    assert score(probes["forged"]) == pytest.approx(before["forged"])
    assert SpamFilter.load().explain(SPAM).reasons[0].name == "sender-known"
    assert json_rows("status", "--json")[0]["classes"] == {"ham": len(HAMS + notes), "spam": 0}
    assert b"were trained on" in run("evaluate", "--ham", tmp_path / "inbox.mbox").stderr


@pytest.mark.parametrize(("every", "expected"), [(1, ("mx.home.example",)), (3, ())])
def test_the_servers_id_is_learned_only_if_it_reports_on_nearly_all_mail(every, expected):
    report = b"Authentication-Results: mx.home.example; spf=none\n"
    mail = [
        StoredMessage("", report * (at % every == 0) + raw, "ham") for at, raw in enumerate(HAMS)
    ]
    train(messages=mail)
    assert SpamFilter.load().model.authserv_ids == expected


@pytest.fixture(scope="module")
def mailbox(corpora):
    mail = list(read([corpora / "spamassassin" / "train.index"]))
    return mail[:900], mail[900:2400]


def verdicts(mail, label):
    return [
        r.verdict for r in SpamFilter.load().classify_many(m.raw for m in mail if m.label == label)
    ]


def test_five_spams_catch_more_than_the_starter_and_junk_no_strangers(mailbox, corpora):
    earlier, later = mailbox
    caught = verdicts(later, "spam").count("spam")
    spam = [message for message in earlier if message.label == "spam"]
    train(messages=[m for m in earlier if m.label == "ham"] + spam[:5], options=ONE_ROUND)
    assert verdicts(later, "spam").count("spam") > caught
    assert verdicts(later, "ham").count("spam") <= 2


def test_a_worse_model_is_refused_and_there_is_a_way_back(mailbox):
    earlier, later = mailbox
    train(messages=earlier, options=ONE_ROUND)
    good = score(SPAM)
    SpamFilter.load().learn([m.raw for m in later if m.label == "spam"][:60], "ham")
    SpamFilter.load().learn([m.raw for m in later if m.label == "ham"][:60], "spam")
    with pytest.raises(
        WorseModelError, match=r"catches \d+ of \d+ spams.*lessons.*--force"
    ) as refused:
        train(messages=earlier, options=ONE_ROUND)
    assert sum(suspect.lesson_id is not None for suspect in refused.value.result.mislabelled) > 3
    train(messages=earlier, options=ONE_ROUND, force=True)
    run("forget", "--since", "2020-01-01")
    assert [row["in_use"] for row in json_rows("history", "--json")] == [True, False]
    assert score(SPAM) != good
    run("rollback")
    assert score(SPAM) == good
    assert b"no earlier model" in run("rollback", status=2).stderr
    with pytest.raises(WorseModelError, match="Junk folder emptied"):
        train(messages=[message for message in earlier if message.label == "ham"])
    train(messages=earlier + later[:50], options=ONE_ROUND)  # The usual night: no alarm.
    run("rollback", "starter")
    assert SpamFilter.load().model.is_starter
    run("rollback", 3)
    assert score(SPAM) == good


def test_only_the_last_few_models_are_kept():
    for count in range(10, 18):
        train(messages=[StoredMessage("", raw, "ham") for raw in HAMS[:count]])
    assert [row["classes"]["ham"] for row in json_rows("history", "--json")] == [
        17,
        16,
        15,
        14,
        13,
        12,
    ]


def test_the_filters_own_mistakes_are_not_learned_but_its_catches_are(mailbox, corpora):
    earlier, later = mailbox
    everything = read([corpora / "spamassassin" / "train.index"])
    newsletter = [m for m in everything if b"@newsletter.online.com" in m.raw and m.label == "ham"]
    mistakes, next_issues = newsletter[::2], newsletter[1::2]
    ham = [m for m in earlier if m.label == "ham" and m not in newsletter]
    junk = [m._replace(label="spam") for m in [m for m in earlier if m.label == "spam"] + mistakes]

    def junked_and_caught(junk):
        train(messages=ham + junk, options=ONE_ROUND, force=True)
        return verdicts(next_issues, "ham").count("spam"), verdicts(later, "spam").count("spam")

    as_truth = junked_and_caught(junk)
    as_verdicts = junked_and_caught([m._replace(raw=stamped(m.raw)) for m in junk])
    assert as_verdicts[0] == 0 < as_truth[0]
    assert as_verdicts[1] > 0.75 * as_truth[1]


def test_status_does_not_advise_a_bare_train_that_would_refuse():
    train(messages=[StoredMessage("", raw, "ham") for raw in HAMS[:10]])
    SpamFilter.load().learn(HAMS[10:70], "ham")
    assert "imap --train" in json_rows("status", "--json")[0]["retraining_reason"]


def test_training_draws_on_every_users_lessons():
    SpamFilter.load(user="ann").learn([HAM], "ham")
    result = train(messages=[StoredMessage("", raw, "ham") for raw in HAMS[:10]])
    assert result.classes["ham"] == 11
    SpamFilter.load(user="ann").learn([SPAM], "ham")
    rows = [
        json_rows("score", "-", "--format", "jsonl", *who, stdin=SPAM)
        for who in ([], ["--user", "ann"])
    ]
    assert [row["verdict"] for (row,) in rows] == ["spam", "ham"]


def test_a_few_spams_of_one_kind_do_not_unteach_the_starter_its_others(corpora):
    mail = list(read([corpora / "modern" / "list-kasan-dev" / "train.index"]))
    others = [m.raw for m in read([corpora / "modern" / "list-osst-users"])][::4]
    before = [result.verdict for result in SpamFilter.load().classify_many(others)].count("spam")
    ham, spam = ([m for m in mail if m.label == label] for label in ("ham", "spam"))
    train(messages=ham + spam[:5], options=ONE_ROUND)
    after = [result.verdict for result in SpamFilter.load().classify_many(others)].count("spam")
    assert after >= 0.97 * before
