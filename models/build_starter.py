"""Build the starter model: python -m models.build_starter

It uses the ordinary featurizer, Keras fit, calibration and model file. What differs from
`spamfilter train` is the split: whole sources are left out, because the starter will only ever
meet mail from sources that it never saw. README.md here gives the reasons for each rule.
"""

import time
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import numpy as np
import typer

from models import starter_data
from models.starter_data import DISGUISED, SAMPLE, Mail
from spamfilter.evaluation.calibration import calibrate, thresholds_for_budget
from spamfilter.evaluation.metrics import Performance, Rate, spam_errors
from spamfilter.features.document import Document
from spamfilter.features.featurizer import Featurizer
from spamfilter.features.groups import BUCKETS, from_origins
from spamfilter.features.settings import FeatureSettings
from spamfilter.model.file import save_model
from spamfilter.model.model import Model
from spamfilter.model.network import Network
from spamfilter.model.verdicts import Doubles, Thresholds, spam_scores
from spamfilter.reports.text import performance_lines, rate_text
from spamfilter.training.data.dataset import vectorise
from spamfilter.training.data.matrix import Matrix, Rows
from spamfilter.training.fitting.fit import fit
from spamfilter.training.recipe import Recipe

STARTER = Path(__file__).with_name("starter.model")
RECIPE = Recipe(l2=0.01, counts=False)
MOST_PER_SOURCE_AND_CLASS = 500
FOREIGN_SPAM_PER_SOURCE = 20
FEWEST_SOURCES_FOR_A_FEATURE = 3
FOLDS = 4
FALSE_POSITIVE_BUDGET = 0.005
"""Half of what the starter may make, as real mailboxes will be harder than these sources."""


def build(
    corpora: Annotated[Path, typer.Option(envvar="SPAMFILTER_CORPORA")],
    output: Path = STARTER,
    without: Annotated[list[str] | None, typer.Option(help="A corpus to leave out.")] = None,
) -> None:
    mail = starter_data.load(corpora, without or [])
    matrix = _matrix(mail.documents)
    recent = sorted({name for name in mail.sources.tolist() if name.startswith("recent/")})
    recent.sort(key=lambda name: name.endswith("-spam"))  # Each spam source in its own fold.
    logits = np.zeros((len(mail.labels), 1), np.float32)
    for fold in range(FOLDS):
        left_out = np.flatnonzero(np.isin(mail.sources, recent[fold::FOLDS]))
        network = _train(mail, matrix, _training_rows(mail, recent[fold::FOLDS]))
        logits[left_out] = matrix.logits(network, left_out, counts=False)

    # List posts are easy, and so many that they would flatter every figure.
    judged = np.flatnonzero(np.isin(mail.sources, recent) & (mail.sources != "recent/list-blinux"))
    is_spam = mail.labels[judged] == 1
    distinct = judged[mail.is_first_of_family[judged]]
    calibration = calibrate(logits[distinct], mail.labels[distinct])
    scores = spam_scores(calibration.log_probabilities(logits), np.array([False, True]))
    thresholds = _thresholds(scores[judged][~is_spam])
    performance = Performance(len(judged), spam_errors(is_spam, scores[judged], thresholds), None)

    rows = _training_rows(mail, [])
    ham, spam = np.bincount(mail.labels[np.unique(rows)]).tolist()
    card = {
        "starter": True,
        "trained_at": time.time(),
        "chosen": RECIPE.describe(),
        "classes": {"ham": ham, "spam": spam},
        "sources": [(None, "public corpora and model-written samples; see models/README.md")],
        "test": asdict(performance),
    }
    featurizer, network = Featurizer(FeatureSettings()), _train(mail, matrix, rows)
    common = _matrix(mail.with_headers).common(np.unique(rows))
    model = Model(
        featurizer, network, common, ["ham", "spam"], ["spam"], calibration, thresholds, card
    )
    save_model(model, output)
    print(f"Trained on {ham:,} ham and {spam:,} spam. {thresholds}")
    print("On left-out sources:", *performance_lines(performance), sep="\n")
    for name in (*recent[-2:], "recent/list-blinux"):
        called_spam = Rate.of(scores[mail.sources == name] >= thresholds.spam_from)
        print(f"  Called spam in {name}: {rate_text(called_spam)}")
    # The threshold was set on those figures. This sets it on the other folds each time.
    ham_by_fold = [
        scores[np.intersect1d(judged[~is_spam], np.flatnonzero(np.isin(mail.sources, names)))]
        for names in (recent[fold::FOLDS] for fold in range(FOLDS))
    ]
    above = [
        own >= _thresholds(np.hstack(ham_by_fold[:at] + ham_by_fold[at + 1 :])).spam_from
        for at, own in enumerate(ham_by_fold)
    ]
    print(f"  False positives, threshold from other folds: {rate_text(Rate.of(np.hstack(above)))}")


def _matrix(documents: list[Document]) -> Matrix:
    return Matrix.stack(vectorise(Featurizer(FeatureSettings(counts=True)), documents))


def _thresholds(ham_scores: Doubles) -> Thresholds:
    return thresholds_for_budget(ham_scores, FALSE_POSITIVE_BUDGET)


def _training_rows(mail: Mail, left_out: list[str]) -> Rows:
    """One message a family and a bounded number a source, with today's mail repeated."""
    random = np.random.default_rng(0)
    chosen = []
    for name in sorted(set(mail.sources.tolist()).difference(left_out)):
        is_own, is_recent = name in (SAMPLE, DISGUISED), name.startswith("recent/")
        rows = random.permutation(np.flatnonzero((mail.sources == name) & mail.is_first_of_family))
        ham, spam = rows[mail.labels[rows] == 0], rows[mail.labels[rows] == 1]
        if not is_own:
            english, foreign = spam[mail.is_english[spam]], spam[~mail.is_english[spam]]
            english = english[:MOST_PER_SOURCE_AND_CLASS]
            spam = np.concatenate([english, foreign[:FOREIGN_SPAM_PER_SOURCE]])
        repeats = 4 if name == SAMPLE else 2 if is_recent and "list-" not in name else 1
        chosen.append(np.tile(np.concatenate([ham[:MOST_PER_SOURCE_AND_CLASS], spam]), repeats))
    return np.concatenate(chosen)


def _train(mail: Mail, matrix: Matrix, rows: Rows) -> Network:
    """Fit on the features that several sources share. Any other may be a source's own mark."""
    sources = sum(
        (matrix.frequencies(rows[mail.sources[rows] == name]) > 0).astype(np.uint8)
        for name in set(mail.sources[rows].tolist()) - {DISGUISED}
    )
    is_shared = (sources >= FEWEST_SOURCES_FOR_A_FEATURE) | from_origins(np.arange(BUCKETS), "sign")
    training = matrix.select(rows)
    training.counts.data *= is_shared[training.counts.indices]
    training.counts.eliminate_zeros()
    return fit(training, mail.labels[rows], RECIPE, np.arange(len(rows)), seed=0).network


if __name__ == "__main__":
    typer.run(build)
