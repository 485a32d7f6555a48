"""Error analysis: a study's worst mistakes, and the words that its model leans on."""

from collections import Counter
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from spamfilter.model.explanation import Clue, strongest_in
from spamfilter.model.model import Model
from spamfilter.training.selection.study import Study

_ERRORS_SHOWN = 10
_WORDS_SHOWN = 15
_MESSAGES_FOR_WORDS = 400


@dataclass(frozen=True)
class Mistake:
    source: str
    subject: str
    label: str
    likeliest: str
    score: float | None
    words: list[Clue]


def worst_mistakes(study: Study, models: list[Model]) -> dict[str, list[Mistake]]:
    """The worst errors, each explained by the fold's model that made it."""
    dataset, rows = study.dataset, study.seen
    model_of = {
        row: model
        for fold, model in zip(study.folds, models, strict=True)
        for row in fold.held_out.tolist()
    }
    log_probabilities = study.log_probabilities(rows)
    likeliest = log_probabilities.argmax(axis=1)
    scores = study.scores(rows) if dataset.spam_classes else None

    def describe(at: int) -> Mistake:
        example = dataset.examples[rows[at]]
        words = strongest_in(model_of[rows[at]], example.document, 6)
        score = None if scores is None else float(scores[at])
        guess = dataset.classes[likeliest[at]]
        return Mistake(example.source, example.subject, example.label, guess, score, words)

    def worst(is_wrong: NDArray[np.bool_], badness: NDArray[np.float64]) -> list[Mistake]:
        order = np.argsort(-badness, kind="stable")
        return [describe(at) for at in order[is_wrong[order]][:_ERRORS_SHOWN]]

    mistakes: dict[str, list[Mistake]] = {"false_positives": [], "misses": [], "misfiled": []}
    if scores is not None:
        mistakes["false_positives"] = worst(~study.is_spam(rows) & (scores > 0), scores)
        mistakes["misses"] = worst(study.is_spam(rows) & (scores < 0), -scores)
    if scores is None or len(dataset.classes) > 2:
        labels = dataset.labels[rows]
        surprise = -log_probabilities[np.arange(len(rows)), labels]
        mistakes["misfiled"] = worst(likeliest != labels, surprise)
    return mistakes


def strongest_words(study: Study, model: Model) -> dict[str, list[Clue]]:
    """Words by their mean effect on the messages of a side. That suits any network."""
    dataset = study.dataset
    random = np.random.default_rng(study.options.seed)
    totals: dict[str, Counter[tuple[str, str]]] = {}
    messages: Counter[str] = Counter()
    for row in random.permutation(study.seen)[:_MESSAGES_FOR_WORDS]:
        example = dataset.examples[row]
        side = example.label
        if dataset.spam_classes:
            side = "spam" if example.label in dataset.spam_classes else "ham"
        messages[side] += 1
        for origin, text, weight in strongest_in(model, example.document, 40):
            if origin in ("subject", "body") and text.replace(" ", "").isalpha():
                toward_side = -weight if side == "ham" and dataset.spam_classes else weight
                totals.setdefault(side, Counter())[origin, text] += toward_side  # type: ignore[assignment]
    return {
        side: [
            Clue(origin, text, total / messages[side])
            for (origin, text), total in totals[side].most_common(_WORDS_SHOWN)
        ]
        for side in sorted(totals)
    }
