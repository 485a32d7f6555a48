"""Curves and advice for a study. Its test part plays no role in them."""

from dataclasses import dataclass, replace

import numpy as np

from spamfilter.evaluation import diagnosis as rules
from spamfilter.evaluation.diagnosis import Action, Advice, Finding
from spamfilter.evaluation.metrics import Performance, Rate, reliability, roc_points
from spamfilter.model.explanation import Clue
from spamfilter.training.data.checks import DataWarning
from spamfilter.training.diagnosis.mistakes import Mistake, strongest_words, worst_mistakes
from spamfilter.training.recipe import DEFAULT_HIDDEN, Recipe
from spamfilter.training.results import Parts, Suspect
from spamfilter.training.selection.loop import Round, take
from spamfilter.training.selection.study import Progress, Study
from spamfilter.training.selection.trials import Trial

_SHARES = (0.125, 0.25, 0.5, 1.0)
_LAMBDAS = (1e-4, 1e-3, 1e-2, 1e-1, 1.0, 10.0)

Point = dict[str, float]


@dataclass(frozen=True)
class Comparison:
    tried: str
    j_train: float
    j_cv: float


@dataclass(frozen=True)
class Diagnosis:
    diagnosis: Finding
    advice: list[Advice]
    more_data_helps: bool
    chosen: str
    j_train: float
    j_cv: float
    baseline_error: float
    baseline_loss: float
    classes: dict[str, int]
    parts: Parts
    rounds: list[Round]
    learning_curve: list[Point]
    lambda_curve: list[Point]
    epoch_curve: list[Point]
    comparisons: list[Comparison]
    performance: Performance
    """Out of fold, over the training and cross-validation parts."""
    roc: list[tuple[float, float]]
    calibration: list[tuple[float, Rate]]
    strongest_words: dict[str, list[Clue]]
    false_positives: list[Mistake]
    misses: list[Mistake]
    misfiled: list[Mistake]
    mislabelled: list[Suspect]
    warnings: list[DataWarning]


def analyse(study: Study, progress: Progress) -> Diagnosis:
    best, run, seen = study.best, study.trials.run, study.seen
    recipe, baseline_error = best.recipe, study.options.baseline_error
    finding = rules.find(best.j_train, best.j_cv, baseline_error)
    progress("Drawing the learning curve.")
    for share in _SHARES:
        study.trials.begin(recipe, share)
    by_size = [run(recipe, share) for share in _SHARES]
    progress("Drawing the lambda curve.")
    by_lambda = study.trials.run_all(
        [replace(recipe, l2=l2) for l2 in sorted({*_LAMBDAS, recipe.l2})]
    )
    progress("Comparing features and networks.")
    compared = study.trials.run_all(_to_compare(recipe))

    doubled = rules.with_twice_the_mail(
        [trial.messages for trial in by_size], [trial.j_cv for trial in by_size], best.j_train
    )
    tried = _tried(study, finding, by_lambda) | {Action.MORE_DATA: (doubled, None)}
    mislabelled = study.mislabelled()
    advice = rules.advise(finding, best.j_cv, tried, bool(mislabelled))

    models = [study.model(fold.network, study.decision) for fold in study.folds]
    has_spam = 0 < study.is_spam(seen).sum() < len(seen)
    probabilities = np.exp(study.log_probabilities(seen))
    if has_spam:
        happened, stated = study.is_spam(seen), probabilities[:, study.is_spam_class].sum(axis=1)
    else:
        happened = probabilities.argmax(axis=1) == study.dataset.labels[seen]
        stated = probabilities.max(axis=1)
    return Diagnosis(
        diagnosis=finding,
        advice=advice,
        more_data_helps=finding is not Finding.HIGH_BIAS and rules.helps(best.j_cv, doubled),
        chosen=study.describe_best(),
        j_train=best.j_train,
        j_cv=best.j_cv,
        baseline_error=baseline_error,
        baseline_loss=rules.baseline_loss(baseline_error),
        classes=study.dataset.class_counts(),
        parts=study.parts,
        rounds=study.rounds,
        learning_curve=[{"messages": trial.messages} | _losses(trial) for trial in by_size],
        lambda_curve=[{"lambda": trial.recipe.l2} | _losses(trial) for trial in by_lambda],
        epoch_curve=[
            {"epoch": number} | epoch._asdict()
            for number, epoch in enumerate(best.folds[0].history, 1)
        ],
        comparisons=[
            Comparison(t.recipe.describe(study.logits.shape[1]), t.j_train, t.j_cv)
            for t in compared
        ],
        performance=study.performance(seen),
        roc=roc_points(study.is_spam(seen), study.scores(seen)) if has_spam else [],
        calibration=reliability(happened, stated),
        strongest_words=strongest_words(study, models[0]),
        **worst_mistakes(study, models),
        mislabelled=mislabelled,
        warnings=study.warnings,
    )


def _losses(trial: Trial) -> Point:
    return {"j_train": trial.j_train, "j_cv": trial.j_cv}


def _to_compare(recipe: Recipe) -> list[Recipe]:
    logistic = replace(recipe, network="logistic", hidden=())
    dense = [replace(recipe, network="dense", hidden=hidden) for hidden in ((8,), DEFAULT_HIDDEN)]
    switched = take(Action.SWITCH_FEATURES, recipe) or replace(logistic, counts=not recipe.counts)
    return list(dict.fromkeys([recipe, switched, logistic, *dense]))


def _tried(
    study: Study, finding: Finding, by_lambda: list[Trial]
) -> dict[Action, tuple[float, str | None]]:
    """Take each step that might be advised, to report what it really gives."""
    recipe = study.best.recipe
    tried: dict[Action, tuple[float, str | None]] = {}
    for action, trials in (
        (Action.DECREASE_LAMBDA, [trial for trial in by_lambda if trial.recipe.l2 < recipe.l2]),
        (Action.INCREASE_LAMBDA, [trial for trial in by_lambda if trial.recipe.l2 > recipe.l2]),
    ):
        if trials:
            lowest = min(trials, key=lambda trial: trial.j_cv)
            tried[action] = lowest.j_cv, f"--l2 {lowest.recipe.l2:g}"
    for action in (*rules.REMEDIES[finding], Action.SWITCH_FEATURES, Action.BIGGER_NETWORK):
        if action not in tried and (other := take(action, recipe)):
            hidden = ",".join(map(str, other.hidden))
            options = {
                Action.SWITCH_FEATURES: f"--features {'count' if other.counts else 'presence'}",
                Action.BIGGER_NETWORK: f"--network dense --hidden {hidden}",
                Action.MORE_FEATURES: f"--min-messages {other.fewest_messages}",
                Action.FEWER_FEATURES: f"--min-messages {other.fewest_messages}",
            }
            tried[action] = study.trials.run(other).j_cv, options.get(action, f"--l2 {other.l2:g}")
    return tried
