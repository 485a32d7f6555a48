"""Build the starter model: python -m models.build_starter

It uses the ordinary featurizer, Keras fit, calibration and model file. What differs from
`spamfilter train` is the split: whole sources are left out, because the starter will only ever
meet mail from sources that it never saw. README.md here gives the reasons for each rule.
"""

import re
import time
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import numpy as np
import typer

from models import starter_data
from models.sign_weights import SIGN_WEIGHTS
from models.starter_data import MODEL_WRITTEN, Mail
from spamfilter.evaluation.calibration import calibrate
from spamfilter.evaluation.metrics import Performance, spam_errors
from spamfilter.features.featurizer import Featurizer, in_batches
from spamfilter.features.groups import BUCKETS, from_origins
from spamfilter.features.settings import FeatureSettings
from spamfilter.features.slots import Slots, slots_of
from spamfilter.filter import SpamFilter
from spamfilter.mail.message import read_message
from spamfilter.mail.sender.sender import NOBODY
from spamfilter.model.file import save_model
from spamfilter.model.model import Anchors, HeldOut, Model
from spamfilter.model.network import Network
from spamfilter.model.verdicts import Calibration, Doubles, Thresholds
from spamfilter.training.data.dataset import vectorise
from spamfilter.training.data.matrix import Matrix, Rows
from spamfilter.training.fitting.fit import fit
from spamfilter.training.recipe import Recipe

STARTER = Path(__file__).with_name("starter.model")
RECIPE = Recipe(l2=0.01, counts=False)
MOST_HAM_PER_LIST = 500
FEWEST_SOURCES_FOR_A_FEATURE = 2
SPAM_WITHOUT_HAM = 3
FOLDS = 4
ANCHORS = {0: 250, 1: 100}
"""By label. More protected no better, and each slows a lesson."""
WORDS_WEIGHT = 0.6
"""Of the words' log-odds, which hold less well in a stranger's mailbox than in these sources."""
SPAM_FROM = 4.0
"""On the scale of the sign weights. In a real inbox, 2 junked 9% of the ham and 4 junked 0.35%."""

_FORGED = (
    b"Authentication-Results: %(server)b; dkim=pass header.d=%(domain)b; spf=pass "
    b"smtp.mailfrom=%(domain)b; dmarc=pass header.from=%(domain)b\n"
    b"DKIM-Signature: v=1; a=rsa-sha256; d=%(domain)b; s=mail; h=from; bh=AAAA; b=AAAA\n"
)


def build(
    corpora: Annotated[Path, typer.Option(envvar="SPAMFILTER_CORPORA")],
    output: Path = STARTER,
    without: Annotated[
        list[str] | None, typer.Option(help="Leave out sources that begin so, like modern/list-.")
    ] = None,
) -> None:
    mail = starter_data.load(corpora)
    matrix = Matrix.stack(vectorise(Featurizer(FeatureSettings(counts=True)), mail.documents))
    is_used = ~mail.is_from(*without or ())
    is_real = is_used & ~mail.is_from(MODEL_WRITTEN)
    real = set(mail.sources[is_real].tolist())
    by_spam = sorted(real, key=lambda name: (-mail.labels[mail.sources == name].sum(), name))
    folds = [np.isin(mail.sources, by_spam[fold::FOLDS]) for fold in range(FOLDS)]
    networks = [_train(mail, matrix, _training_rows(mail, fold | ~is_used)) for fold in folds]
    logits = np.zeros((len(mail.labels), 1), np.float32)
    for fold, network in zip(folds, networks, strict=True):
        logits[fold] = matrix.logits(network, np.flatnonzero(fold), counts=False)
    # List posts are easy, and so many that they would flatter every figure.
    judged = is_real & ~_is_list_ham(mail)
    distinct = np.flatnonzero(judged & _is_first_of_family(mail))
    calibration = calibrate(logits[distinct], mail.labels[distinct])

    scores, freed = np.zeros(len(logits)), 0
    for fold, network in zip(folds, networks, strict=True):
        spam_filter = SpamFilter(_model(network, calibration, {}))
        rows = np.flatnonzero(fold)
        scores[rows] = [r.score for r in spam_filter.classify_many(mail.raws[at] for at in rows)]
        caught = rows[(scores[rows] >= Thresholds().spam_from) & (mail.labels[rows] == 1)]
        forged = spam_filter.classify_many(_with_forged_pass(mail.raws[at]) for at in caught)
        freed += sum(result.verdict != "spam" for result in forged)
    _report(mail, is_real, scores)
    print(f"Caught spam that a forged pass and signature freed: {freed:,}")

    rows = _training_rows(mail, ~is_used)
    ham, spam = np.bincount(mail.labels[rows]).tolist()
    errors = spam_errors(mail.labels[judged] == 1, scores[judged], Thresholds())
    card = {
        "starter": True,
        "trained_at": time.time(),
        "chosen": f"{RECIPE.describe()}, with signs of the sender",
        "classes": {"ham": ham, "spam": spam},
        "sources": [(None, "public corpora and model-written samples; see models/README.md")],
        "test": asdict(Performance(int(judged.sum()), errors, None)),
    }
    model = _model(_train(mail, matrix, rows), calibration, card)
    model.anchors = Anchors([], _anchors(mail, 0), _anchors(mail, 1))
    no_keys = np.empty(0, np.uint64)
    model.held_out = HeldOut(no_keys, mail.labels[judged] == 1, scores[judged].astype(np.float32))
    save_model(model, output)
    print(f"Trained on {ham:,} ham and {spam:,} spam.")


def _model(network: Network, words: Calibration, card: dict) -> Model:
    """Stretch the scale of the sign weights, so that 0 and `SPAM_FROM` are the usual thresholds."""
    ham_below, spam_from = Thresholds()
    stretch = (spam_from - ham_below) / SPAM_FROM
    weight = stretch * WORDS_WEIGHT
    return Model(
        Featurizer(FeatureSettings()),
        network,
        ["ham", "spam"],
        ["spam"],
        Calibration(weight * words.slope, weight * words.offset + ham_below),
        Thresholds(),
        card,
        sign_weights={name: round(stretch * size, 3) for name, size in SIGN_WEIGHTS.items()},
    )


def _anchors(mail: Mail, label: int) -> list[Slots]:
    """Only model-written mail, since the words of a message could be guessed back from these."""
    rows = np.flatnonzero(mail.is_from(MODEL_WRITTEN) & (mail.labels == label))
    chosen = np.random.default_rng(0).permutation(rows)[: ANCHORS[label]]
    batches = map(Featurizer(FeatureSettings()).read, in_batches(mail.raws[at] for at in chosen))
    return [row for b in batches for row in slots_of(b.vectors, [NOBODY] * len(b.messages))]


def _is_list_ham(mail: Mail) -> np.ndarray:
    return mail.is_from("recent/list-", "modern/list-") & (mail.labels == 0)


def _is_first_of_family(mail: Mail) -> np.ndarray:
    is_first = mail.is_from(MODEL_WRITTEN)
    is_first[np.unique(mail.families, return_index=True)[1]] = True
    return is_first


def _training_rows(mail: Mail, is_left_out: np.ndarray) -> Rows:
    """One message a campaign, and in each language no more spam than there is ham."""
    is_free = _is_first_of_family(mail) & ~np.isin(mail.families, mail.families[is_left_out])
    rows = np.random.default_rng(0).permutation(np.flatnonzero(is_free))
    ham, spam = rows[mail.labels[rows] == 0], rows[mail.labels[rows] == 1]
    is_post = _is_list_ham(mail)[ham]
    posts = ham[is_post]
    by_list = [posts[mail.sources[posts] == name] for name in np.unique(mail.sources[posts])]
    ham = np.concatenate([ham[~is_post], *(some[:MOST_HAM_PER_LIST] for some in by_list)])
    chosen = [ham]
    for language in np.unique(mail.languages[spam]):
        most = SPAM_WITHOUT_HAM + np.count_nonzero(mail.languages[ham] == language)
        chosen.append(spam[mail.languages[spam] == language][:most])
    return np.concatenate(chosen)


def _train(mail: Mail, matrix: Matrix, rows: Rows) -> Network:
    """Fit on the features that several sources share. Any other may be a source's own mark."""
    sources = sum(
        (matrix.frequencies(rows[mail.sources[rows] == name]) > 0).astype(np.uint8)
        for name in set(mail.sources[rows].tolist())
    )
    is_shared = sources >= FEWEST_SOURCES_FOR_A_FEATURE
    is_shared &= ~from_origins(np.arange(BUCKETS), "sign")  # They have weights of their own.
    training = matrix.select(rows)
    training.counts.data *= is_shared[training.counts.indices]
    training.counts.eliminate_zeros()
    return fit(training, mail.labels[rows], RECIPE, np.arange(len(rows)), seed=0).network


def _with_forged_pass(raw: bytes) -> bytes:
    """Put them just below the last header that a server wrote, under that server's id."""
    sender = read_message(raw, 100).sender
    server = sender.authentication.server if sender.authentication else "mx.google.com"
    domain = sender.site.domain if sender.site else "example.com"
    headers, gap, body = raw.replace(b"\r\n", b"\n").partition(b"\n\n")
    fields = re.split(rb"(?<=\n)(?=\S)", headers + b"\n")
    written = (b"received:", b"authentication-results:")
    at = max((n + 1 for n, f in enumerate(fields) if f.lower().startswith(written)), default=0)
    fields.insert(at, _FORGED % {b"server": server.encode(), b"domain": domain.encode()})
    return b"".join(fields) + gap[1:] + body


def _report(mail: Mail, is_real: np.ndarray, scores: Doubles) -> None:
    is_ham, is_post = mail.labels == 0, _is_list_ham(mail)
    groups = {
        "Notices, templates and newsletters": mail.is_from("recent/") & is_ham & ~is_post,
        "French shop promotions": mail.is_from("modern/archive-news-fr"),
        "List posts": is_post,
        "Spam of `modern`": mail.is_from("modern/") & ~is_ham,
        "Spam of `recent`": mail.is_from("recent/") & ~is_ham,
    }
    print("| Left-out mail | Messages | Called spam | Unsure | Called ham |")
    for name, is_member in groups.items():
        verdicts = list(map(Thresholds().verdict, scores[is_member & is_real]))
        counts = (verdicts.count(verdict) for verdict in ("spam", "unsure", "ham"))
        cells = (f"{count:,} ({count / max(len(verdicts), 1):.1%})" for count in counts)
        print(f"| {name} | {len(verdicts):,} | {' | '.join(cells)} |")


if __name__ == "__main__":
    typer.run(build)
