"""Train with default settings on each corpus's first 60%, and test on the rest."""

import json
from collections.abc import Iterator

import numpy as np

from benchmarks.bench import SPAM_CORPORA, SPAMFILTER, Bench, Row, bogofilter_score
from spamfilter.evaluation.metrics import spam_errors
from spamfilter.model.verdicts import Thresholds

COLUMNS = ("Corpus", "Filter", "1-AUC", "False positives", "Missed", "Unsure", "Cost")


def rows(bench: Bench) -> Iterator[Row]:
    def evaluate(corpus: str, network: str) -> dict:
        model, index = bench.model(corpus, network), bench.index(corpus, "test")
        bench.run([SPAMFILTER, "evaluate", index, "--model", model, "--json"])
        return json.loads(bench.output.read_bytes())

    for corpus in SPAM_CORPORA:
        for network in ("auto", "dense", "conv"):
            errors = evaluate(corpus, network)["spam"]
            counts = (str(errors[n]["count"]) for n in ("false_positives", "missed_spam", "unsure"))
            yield (
                corpus,
                network,
                f"{errors['one_minus_auc']:.4%}",
                *counts,
                f"{errors['cost']:.0f}",
            )
        mail = bench.mail(corpus, "test")
        mbox = bench.mbox(f"{corpus}-test", (message.raw for message in mail))
        bench.run([*bench.bogofilter(corpus), "-M", "-I", mbox])
        scores = np.array([bogofilter_score(float(p)) for p in bench.output.read_text().split()])
        peer = spam_errors(np.array([m.label == "spam" for m in mail]), scores, Thresholds())
        counts = (str(rate.count) for rate in (peer.false_positives, peer.missed_spam, peer.unsure))
        yield corpus, "bogofilter", f"{peer.one_minus_auc:.4%}", *counts, f"{peer.cost:.0f}"
    accuracy = evaluate("folders", "auto")["by_class"]["accuracy"]["rate"]
    yield "folders", "auto", f"{accuracy:.1%} filed correctly", "", "", "", ""
