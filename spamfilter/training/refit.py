"""Finish a study: read the test part once, then refit on all the mail."""

from dataclasses import asdict

import numpy as np

from spamfilter.evaluation.blending import fit_blend
from spamfilter.evaluation.diagnosis import find
from spamfilter.model.model import Model
from spamfilter.model.verdicts import Doubles
from spamfilter.training.fitting.fit import losses
from spamfilter.training.foundation import HISTORY, NETWORK, STARTER, contributions
from spamfilter.training.results import Contribution, TrainingResult
from spamfilter.training.selection.study import Decision, Study


def finish(study: Study, path: str) -> tuple[Model, TrainingResult, Doubles | None]:
    """Also return each message's out-of-fold score, or NaN, if there is a spam class."""
    dataset, best, test = study.dataset, study.best, study.split.test
    decision = study.decide(study.scored)
    result = TrainingResult(
        model=path,
        chosen=study.describe_best(),
        classes=dataset.class_counts(),
        test=study.performance(test),
        thresholds=decision.thresholds._asdict(),
        warnings=study.warnings,
        contributions=_contributions(study, decision) if dataset.starter else [],
        recipe=asdict(best.recipe),
        parts=study.parts,
        rounds=study.rounds,
        j_train=best.j_train,
        j_cv=best.j_cv,
        j_test=float(losses(study.logits[test], dataset.labels[test]).mean()),
        diagnosis=find(best.j_train, best.j_cv, study.options.baseline_error),
        mislabelled=study.mislabelled(),
    )
    epochs = round(float(np.median([fold.best_epoch for fold in study.folds])))
    network = study.trials.refit(best.recipe, epochs)
    scores = None
    if dataset.spam_classes:
        scores = np.full(len(dataset.labels), np.nan)
        scores[study.scored] = study.scores(study.scored, decision)
    return study.model(network, decision), result, scores


def _contributions(study: Study, decision: Decision) -> list[Contribution]:
    dataset, is_spam = study.dataset, study.is_spam(study.scored)
    opinions = study.opinions(study.scored, decision)
    unknown = opinions._replace(is_known_sender=np.zeros_like(opinions.is_known_sender))
    steps = {
        STARTER: opinions.starter,
        NETWORK: unknown.blended(fit_blend(unknown, is_spam, dataset.spam_odds)),
        HISTORY: opinions.blended(decision.blend),
    }
    return contributions(is_spam, steps, decision.thresholds)
