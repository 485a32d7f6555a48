import json
import random
from itertools import count
from types import SimpleNamespace

import pytest

from spamfilter import SpamFilter, TrainingOptions, diagnose, train
from spamfilter.sources import Skipped, StoredMessage, read
from spamfilter.sources.parts import Carried, pack
from spamfilter.training.data.dataset import load_dataset
from spamfilter.training.data.examples import Reader
from spamfilter.training.selection import loop
from spamfilter.training.selection.study import run_study
from tests.support import HAM, SAMPLE, SPAM, json_rows, run, write_mbox

MAIL = list(read([SAMPLE]))
HAMS, SPAMS = ([m.raw for m in MAIL if m.label == label] for label in ("ham", "spam"))
ONE_ROUND = {"time_budget": 0}


def labelled(**raws):
    return [
        StoredMessage(f"{label} {number}", raw, label)
        for label, messages in raws.items()
        for number, raw in enumerate(messages)
    ]


def test_train_reports_saves_and_can_be_repeated_with_corrections(home):
    done = run("train", "--spam", "spam.mbox", "--ham", "ham.mbox", "--l2", "0.002", cwd=SAMPLE)
    summary, progress = done.stdout.decode(), done.stderr.decode().splitlines()
    for promised in ("J_train", "J_cv", "J_test", "False positives", "Missed spam", "refitted"):
        assert promised in summary
    assert str(home / "filter.model") in summary
    assert all(line.startswith(("Read", "Round", "Scoring", "Refitting")) for line in progress)
    assert all("lambda 0.002" in line for line in progress if line.startswith("Round"))
    assert [r.verdict for r in SpamFilter.load().classify_many([HAM, SPAM])] == ["ham", "spam"]

    SpamFilter.load().learn([SPAM, HAMS[0]], "spam")
    (again,) = json_rows("train", "--json", "--time-budget", "0")
    assert again["classes"] == {"ham": len(HAMS) - 1, "spam": len(SPAMS) + 2}
    assert again["recipe"]["l2"] == 0.002
    assert [r["next_step"] for r in again["rounds"]] == ["out_of_time"]
    assert json_rows("status", "--json")[0]["corrections_since_training"] == 0


def test_a_repeated_training_takes_an_option_given_at_its_default():
    options = TrainingOptions(hidden=(4,), seed=3, ngrams=False, **ONE_ROUND)
    train(SAMPLE, options=options)
    (again,) = json_rows("train", "--network", "auto", "--seed", 0, "--json")
    assert again["recipe"]["network"] == "logistic"
    assert SpamFilter.load().model.card["options"] == {"ngrams": False} | ONE_ROUND


def test_by_default_the_clock_does_not_choose_the_model(tmp_path, monkeypatch):
    def rounds():
        options = TrainingOptions(network="logistic", features="count", min_messages=2)
        result = train(messages=MAIL[::4], model=tmp_path / "m", options=options)
        return [(finished.tried, finished.j_cv) for finished in result.rounds]

    when_idle, hours = rounds(), count(step=3600)
    monkeypatch.setattr(loop, "time", SimpleNamespace(monotonic=lambda: next(hours)))
    assert rounds() == when_idle and len(when_idle) > 1


def test_the_test_part_feeds_neither_the_advice_nor_the_suspects():
    options, starter = TrainingOptions(**ONE_ROUND), SpamFilter.load().model
    reader = Reader(options.feature_settings(True), starter)
    dataset = load_dataset(pack(map(Carried, MAIL)), reader, options, Skipped())
    study = run_study(dataset, options, lambda _: None)
    assert not study.mislabelled()
    study.logits[:] = 50  # Every ham now looks like spam.
    tested = {dataset.examples[row].source for row in study.split.test}
    suspects = {suspect.source for suspect in study.mislabelled()}
    assert suspects and not suspects & tested


def test_the_same_seed_gives_the_same_model(tmp_path):
    def scores(seed):
        choices = ["--hidden", "8", "--stem", "english", "--no-ngrams", "--time-budget", "0"]
        run("train", SAMPLE, "--model", tmp_path / "m", "--seed", seed, *choices)
        return [r.score for r in SpamFilter.load(tmp_path / "m").classify_many([HAM, SPAM])]

    assert scores(1) == scores(1) != scores(2)


def test_the_number_of_cores_changes_nothing(tmp_path):
    mail = [m._replace(raw=m.raw + b"%d" % n) for n in range(2) for m in read([SAMPLE])]
    results = [train(messages=mail, model=tmp_path / f"{jobs}", jobs=jobs) for jobs in (1, 3)]
    assert len(results[0].rounds) > 2
    assert results[0].rounds == results[1].rounds
    scores = [SpamFilter.load(tmp_path / name).classify(SPAM).score for name in "13"]
    assert scores[0] == scores[1]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--spam", "nowhere", "--ham", "ham.mbox"], "nowhere"),
        (["--spam", "empty.mbox", "--ham", "ham.mbox"], "empty"),
        (["--ham", "ham.mbox", "--no-starter"], "two classes"),
        (["--spam", "ham.mbox"], "two classes"),
        (["--spam", "one.mbox", "--ham", "ham.mbox", "--no-starter"], "Too few"),
        (["--spam", "ham.mbox", "--ham", "ham.mbox"], "two labels"),
        (["ham.mbox", "--label", "oops"], "NAME=SOURCE"),
        ([SAMPLE, "--stem", "klingon"], "english"),
        ([SAMPLE, "--split", "60/40"], "three shares"),
        ([SAMPLE, "--spam-label", "scam"], "not a class"),
        ([SAMPLE, "--max-false-positives", "few"], "0.1%"),
    ],
)
def test_bad_input_gets_one_line_and_leaves_the_model(tmp_path, model, arguments, cause):
    for name, raws in (("ham", HAMS), ("one", [SPAM]), ("empty", [])):
        write_mbox(tmp_path / f"{name}.mbox", raws)
    before = model.read_bytes()
    done = run("train", *arguments, "--model", model, status=2, cwd=tmp_path)
    (line,) = done.stderr.decode().splitlines()
    assert cause in line
    assert model.read_bytes() == before


def test_a_mailbox_given_as_the_model_is_not_overwritten(tmp_path):
    mailbox = write_mbox(tmp_path / "inbox", HAMS)
    assert b"not a model" in run("train", SAMPLE, "--model", mailbox, status=2).stderr


def test_faults_in_the_data_are_reported(tmp_path):
    mail = labelled(
        ham=[b"Received: by home.example.org\n" + raw for raw in [*HAMS, HAMS[0], SPAM, SPAMS[1]]],
        spam=[b"Received: by honeypot.example.net\n" + raw for raw in SPAMS],
    )
    options = TrainingOptions(max_false_positives=0.001, **ONE_ROUND)
    result = train(messages=mail, model=tmp_path / "m", options=options)
    assert result.classes == {"ham": len(HAMS) + 1, "spam": len(SPAMS) - 1}
    codes = [warning.code for warning in result.warnings]
    assert codes == ["conflicting_labels", "mailbox_artefact", "too_little_ham"]
    assert result.mislabelled[0].source == f"ham {len(HAMS) + 1}"
    spam_filter = SpamFilter.load(tmp_path / "m")
    at_home = spam_filter.classify(b"Received: by home.example.org\n" + SPAMS[2])
    assert at_home.score == pytest.approx(spam_filter.classify(SPAMS[2]).score, abs=1e-4)


def test_imbalance_is_reported_and_a_tiny_class_still_trains(tmp_path):
    mail = labelled(ham=HAMS, spam=SPAMS[:5])
    result = train(messages=mail, model=tmp_path / "m", options=TrainingOptions(**ONE_ROUND))
    assert "class_imbalance" in [warning.code for warning in result.warnings]


@pytest.fixture
def three_classes(tmp_path):
    chance = random.Random(0)
    terms = b"kernel patch build driver commit merge branch test compiler warning fix bug".split()
    patches = [b" ".join(chance.choices(terms, k=20)) for _ in range(40)]
    sources = {"phishing": SPAMS, "inbox-mail": HAMS, "patches": patches}
    return [
        f"--label={name}={write_mbox(tmp_path / f'{number}.mbox', raws)}"
        for number, (name, raws) in enumerate(sources.items())
    ]


def test_more_classes_with_one_that_counts_as_spam(three_classes):
    run("train", *three_classes, "--spam-label", "phishing", "--time-budget", "0")
    (row,) = json_rows("classify", "--json", "--explain", stdin=SPAM)
    assert (row["label"], row["verdict"]) == ("phishing", "spam")
    assert row["spam_probability"] == pytest.approx(row["probabilities"]["phishing"])
    assert sum(row["probabilities"].values()) == pytest.approx(1)
    assert row["explanation"]["words"][0]["weight"] > 0
    (evaluated,) = json_rows("evaluate", *three_classes, "--json")
    assert evaluated["by_class"]["confusion"][1] == [0, 40, 0]
    assert evaluated["spam"]["false_positives"]["total"] == len(HAMS) + 40


def test_a_model_with_no_spam_class_gives_only_labels(three_classes):
    run("train", *three_classes, "--network", "conv", "--time-budget", "0")
    (row,) = json_rows("classify", "--json", stdin=b"merge the driver patch fix kernel build")
    assert (list(row), row["label"]) == (
        ["source", "subject", "text_start", "label", "probabilities"],
        "patches",
    )
    table = run("score", SAMPLE, "--format", "csv").stdout.splitlines()
    assert table[0] == b"source,subject,label,p_inbox-mail,p_patches,p_phishing,error,text_start"
    (evaluated,) = json_rows(
        "evaluate", three_classes[2], f"--label=new={SAMPLE}/ham.mbox", "--json"
    )
    assert evaluated["by_class"]["classes"][-1] == "new"
    assert evaluated["by_class"]["accuracy"]["total"] == 40 + len(HAMS)
    assert b"no spam class" in run("learn", "--spam", "-", stdin=SPAM, status=2).stderr


def index_of(corpus, count, folder):
    lines = (corpus / "train.index").read_text().splitlines()[:count]
    index = folder / f"{count}.index"
    index.write_text("".join(f"{line.split()[0]} {corpus / line.split()[1]}\n" for line in lines))
    return index


def j_cv_of(index, folder, *choices):
    arguments = ("--model", folder / "m", "--json", "--time-budget", "0", *choices)
    return json.loads(run("train", index, *arguments).stdout)["j_cv"]


def test_underfitting_is_named_and_the_advice_helps(corpora, tmp_path):
    index = index_of(corpora / "spamassassin", 1000, tmp_path)
    (result,) = json_rows("diagnose", index, "--network", "logistic", "--l2", "1000", "--json")
    actions = [advice["action"] for advice in result["advice"]]
    assert (result["diagnosis"], actions[0]) == ("high_bias", "decrease_lambda")
    assert not result["more_data_helps"] and not {"more_data", "increase_lambda"} & set(actions)
    assert j_cv_of(index, tmp_path, *result["advice"][0]["options"].split()) < result["j_cv"] / 4


def test_overfitting_is_named_and_the_advice_helps(corpora, tmp_path):
    few, more = (index_of(corpora / "spamassassin", count, tmp_path) for count in (80, 320))
    result = diagnose(few, options=TrainingOptions(l2=0, **ONE_ROUND))
    actions = [advice.action for advice in result.advice]
    assert (result.diagnosis, actions[0]) == ("high_variance", "more_data")
    assert result.more_data_helps and "increase_lambda" in actions
    assert "decrease_lambda" not in actions
    assert j_cv_of(more, tmp_path, "--l2", "0") < result.j_cv


def test_the_loop_answers_high_bias_with_the_steps_left_open_to_it(corpora, tmp_path):
    index = index_of(corpora / "enron1", 600, tmp_path)
    options = TrainingOptions(l2=1000, features="presence", split_by="time")
    rounds = train(index, model=tmp_path / "m", options=options).rounds
    steps = [finished.next_step for finished in rounds]
    assert steps[0] == "more_features" and "bigger_network" in steps
    assert all("presence, lambda 1000" in finished.tried for finished in rounds)
