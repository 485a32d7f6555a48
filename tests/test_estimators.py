import pickle
import re

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.utils import estimator_checks

import spamfilter
from spamfilter import SpamFilter
from spamfilter.cli.export import export
from spamfilter.estimators import MailVectorizer, SpamClassifier, network_inputs
from spamfilter.mail.context import NO_CONTEXT
from spamfilter.sources import read
from spamfilter.training.fitting.backend import keras
from tests.support import HAM, ROOT, SAMPLE, SPAM, STORED, json_rows, run

MAIL = list(read([SAMPLE]))[::3]
X, Y = [message.raw for message in MAIL], [message.label for message in MAIL]
QUICK = {"network": "logistic", "features": "count", "l2": 0.01, "min_messages": 2}
# The others feed an estimator arrays of numbers.
CHECKS_FOR_TEXT = """check_estimator_cloneable check_estimator_repr check_estimator_tags_renamed
    check_valid_tag_types check_no_attributes_set_in_init check_get_params_invariance
    check_set_params check_parameters_default_constructible check_mixin_order
    check_do_not_raise_errors_in_init_or_set_params""".split()


@pytest.mark.parametrize("estimator", [MailVectorizer(), SpamClassifier()], ids=repr)
@pytest.mark.filterwarnings("ignore:Can't test estimator")
def test_scikit_learns_own_checks(estimator):
    estimator_checks.check_estimator(estimator)
    for check in CHECKS_FOR_TEXT:
        getattr(estimator_checks, check)(type(estimator).__name__, estimator)
    with pytest.raises(NotFittedError):
        getattr(estimator, "predict", getattr(estimator, "transform", None))(X)


def test_the_vectorizer_names_every_column_once_and_transforms_as_it_fitted():
    texts = [*X[:20], "免费礼品 win win", None, ""]
    vectorizer = MailVectorizer(features="count")
    counts, names = vectorizer.fit_transform(texts), list(vectorizer.get_feature_names_out())
    assert len(set(names)) == len(names) == counts.shape[1]
    assert counts[20, names.index("body:win")] == 2
    again = pickle.loads(pickle.dumps(vectorizer)).transform(np.array(texts, object)[:, None])
    assert (again != counts).nnz == 0
    assert (MailVectorizer().fit_transform(texts) != counts.sign()).nnz == 0
    assert MailVectorizer(min_messages=5).fit_transform(texts).sum(axis=0).min() == 5


@pytest.mark.parametrize("spelling", [("ham", "spam"), (0, 1), (False, True), ("Not spam", "Junk")])
def test_the_classifier_keeps_the_callers_labels_and_saves_an_ordinary_model(
    spelling, tmp_path, home
):
    labels = [spelling[label == "spam"] for label in Y]
    classifier = clone(SpamClassifier(**QUICK | {"l2": np.float64(0.01)})).fit(X, labels)
    assert classifier.predict([HAM, SPAM.decode()]).tolist() == list(spelling)
    assert classifier.verdicts([HAM, SPAM]) == ["ham", "spam"]
    chances = pickle.loads(pickle.dumps(classifier)).predict_proba([SPAM])[0]
    classifier.save(tmp_path / "m")
    (row,) = json_rows("classify", "--model", tmp_path / "m", "--json", stdin=SPAM)
    assert chances[list(classifier.classes_).index(spelling[1])] == pytest.approx(
        row["spam_probability"]
    )
    assert not home.exists()


def test_other_classes_and_bad_input():
    labels = [
        0 if label == "spam" else 1 + (b"http" in raw) for raw, label in zip(X, Y, strict=True)
    ]
    classifier = SpamClassifier(**QUICK).fit(X, labels)
    assert (classifier.predict([SPAM]).tolist(), classifier.model_.spam_classes) == ([0], [])
    for messages, truth, cause in (
        ("one text", Y, "list of messages"),
        (X, Y[1:], "inconsistent"),
        (X, ["ham"] * len(X), "two or more"),
        (X[:1] + X[-1:], ["ham", "spam"], "Too few"),
    ):
        with pytest.raises(ValueError, match=cause):
            SpamClassifier().fit(messages, truth)


@pytest.mark.parametrize("kind", ["logistic", "dense", "conv", "classes"])
def test_an_exported_network_opens_in_keras_and_agrees_with_ours(kind, tmp_path):
    path = STORED / "release-1" / f"{kind}.model"
    export(tmp_path / "m.keras", path)
    model, inputs = SpamFilter.load(path).model, network_inputs(X, path)
    theirs = keras.saving.load_model(tmp_path / "m.keras")(
        inputs if kind == "conv" else inputs.toarray()
    )
    ours = model.network.logits(model.read(X[:100], NO_CONTEXT).vectors)
    assert np.abs(theirs.numpy()[:100] - ours).max() < 1e-3


def test_the_vector_is_shown_by_name_and_its_weights_add_up_to_the_score():
    lines = run("inspect", "-", "--vector", stdin=b"win a prize, win").stdout.decode().splitlines()
    assert {"  2  body:win", "  1  body pair:a prize"} <= set(lines)
    path, remainders = SpamFilter.load().path, []
    for raw in (HAM, SPAM):
        (row,) = json_rows("inspect", "-", "--vector", "--json", "--model", path, stdin=raw)
        total = sum(feature["weight"] for feature in row["vector"])
        remainders.append(SpamFilter.load().classify(raw).score - total)
    assert remainders[0] == pytest.approx(remainders[1], abs=0.05)  # The empty message's score.
    assert b"in .keras" in run("export", "--keras", "network.h5", status=2).stderr


def test_the_notebook_page_runs(corpora, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    page, names = (ROOT / "docs" / "notebook.md").read_text(), {}
    for block in re.findall(r"^```python\n(.*?)^```", page, re.M | re.S):
        exec(block, names)
    assert "\nspam\n" in capsys.readouterr().out
    shown = names["diagnosis"]._repr_html_()
    assert shown.startswith("<iframe sandbox") and "Learning curve" in shown
    assert {"train", "evaluate", "SpamFilter", "estimators"} <= set(dir(spamfilter))
