"""The develop-diagnose loop: train, diagnose, take the step that the diagnosis calls for."""

import math
import time
from collections.abc import Callable, Set
from dataclasses import dataclass, replace

from spamfilter.evaluation.diagnosis import REMEDIES, Action, Finding, find
from spamfilter.training.options import TrainingOptions
from spamfilter.training.recipe import DEFAULT_HIDDEN, Recipe
from spamfilter.training.selection.trials import Trial, Trials

# Whatever the finding, lambda, the kind of vector and the network are chosen on cross-validation.
_TUNING = (
    Action.INCREASE_LAMBDA,
    Action.DECREASE_LAMBDA,
    Action.SWITCH_FEATURES,
    Action.BIGGER_NETWORK,
)
_LAMBDA_RANGE = (1e-6, 1e3)
# Work is bounded by messages and not by the clock, so that the machine's load changes nothing.
_MOST_MESSAGES_TRIED = 90_000
_FEWEST_ROUNDS = 3
_WIDEST = 100
_DEEPEST = 3


@dataclass(frozen=True)
class Round:
    number: int
    tried: str
    j_train: float
    j_cv: float
    finding: Finding
    kept: bool
    next_step: str
    """An `Action`, or "stop" or "out_of_time"."""


def develop(
    trials: Trials, first: Recipe, options: TrainingOptions, on_round: Callable[[Round], None]
) -> tuple[Trial, list[Round]]:
    """Return the best trial. The loop starts simple, and only a clear gain replaces the best."""
    budget = options.time_budget
    deadline = math.inf if budget is None else time.monotonic() + budget
    most_rounds = max(_FEWEST_ROUNDS, _MOST_MESSAGES_TRIED // len(trials.split.folds[0].train))
    classes = len(trials.dataset.classes)
    rounds: list[Round] = []
    tried: set[Recipe] = set()
    spent: set[Action] = set()
    best: Trial | None = None
    step: tuple[Action | None, Recipe] | None = None, first
    while step:
        action, recipe = step
        began = time.monotonic()
        trials.begin(recipe)
        tried.add(recipe)
        if trials.threads > len(trials.split.choosing_folds) and len(tried) < most_rounds:
            # Most rounds gain nothing, so a spare core starts on the one that would then follow.
            likely = _next_step(best or first, options, tried, {*spent, action})
            if likely and began < deadline:
                trials.begin(likely[1])
        trial = trials.run(recipe)
        if best is None or trial.beats(best):
            best = trial
        elif action:
            spent.add(action)
        step = _next_step(best, options, tried, spent) if len(tried) < most_rounds else None
        next_step = str(step[0]) if step else "stop"
        if step and 2 * time.monotonic() - began > deadline:  # Another round would not fit.
            step, next_step = None, "out_of_time"
        finding = find(trial.j_train, trial.j_cv, options.baseline_error)
        described = recipe.describe(1 if classes == 2 else classes)
        rounds.append(
            Round(
                len(tried), described, trial.j_train, trial.j_cv, finding, best is trial, next_step
            )
        )
        on_round(rounds[-1])
    assert best is not None
    return best, rounds


def _next_step(
    best: Trial | Recipe, options: TrainingOptions, tried: set[Recipe], spent: Set[Action | None]
) -> tuple[Action, Recipe] | None:
    """From a trial or, before any has ended, from the first recipe."""
    remedies: tuple[Action, ...] = ()
    if isinstance(best, Trial):
        remedies = REMEDIES[find(best.j_train, best.j_cv, options.baseline_error)]
        best = best.recipe
    if Action.BIGGER_NETWORK in remedies:
        remedies += (Action.DEEPER_NETWORK,)
    for action in (*remedies, *_TUNING):
        if action not in spent and _is_free(action, options):
            recipe = take(action, best)
            if recipe and recipe not in tried:
                return action, recipe
    return None


def _is_free(action: Action, options: TrainingOptions) -> bool:
    match action:
        case Action.INCREASE_LAMBDA | Action.DECREASE_LAMBDA:
            return options.l2 is None
        case Action.MORE_FEATURES | Action.FEWER_FEATURES:
            return options.min_messages is None
        case Action.BIGGER_NETWORK | Action.DEEPER_NETWORK:
            return options.network == "auto" and options.hidden is None
        case _:
            return options.features is None


def take(action: Action, recipe: Recipe) -> Recipe | None:
    """The recipe one step on, or None if there is no such step from here."""
    hidden = recipe.hidden
    match action:
        case Action.INCREASE_LAMBDA if recipe.l2 < _LAMBDA_RANGE[1]:
            return replace(recipe, l2=float(f"{recipe.l2 * 10:g}"))
        case Action.DECREASE_LAMBDA if recipe.l2 > _LAMBDA_RANGE[0]:
            return replace(recipe, l2=float(f"{recipe.l2 / 10:g}"))
        case Action.MORE_FEATURES if recipe.fewest_messages > 1:
            return replace(recipe, fewest_messages=recipe.fewest_messages // 2)
        case Action.FEWER_FEATURES:
            return replace(recipe, fewest_messages=recipe.fewest_messages * 2)
        case Action.SWITCH_FEATURES if recipe.network != "conv":
            return replace(recipe, counts=not recipe.counts)
        case Action.BIGGER_NETWORK if recipe.network == "logistic":
            return replace(recipe, network="dense", hidden=DEFAULT_HIDDEN)
        case Action.BIGGER_NETWORK if hidden and hidden[0] < _WIDEST:
            return replace(recipe, hidden=tuple(2 * units for units in hidden))
        case Action.DEEPER_NETWORK if 0 < len(hidden) < _DEEPEST:
            return replace(recipe, hidden=(*hidden, hidden[-1]))
    return None
