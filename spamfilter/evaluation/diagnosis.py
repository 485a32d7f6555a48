"""Name high bias or high variance, and say what would help."""

import math
from dataclasses import dataclass
from enum import StrEnum

DEFAULT_BASELINE_ERROR = 0.01


class Finding(StrEnum):
    HIGH_BIAS = "high_bias"
    HIGH_VARIANCE = "high_variance"
    BOTH = "both"
    GOOD = "good"


class Action(StrEnum):
    DECREASE_LAMBDA = "decrease_lambda"
    INCREASE_LAMBDA = "increase_lambda"
    MORE_DATA = "more_data"
    MORE_FEATURES = "more_features"
    FEWER_FEATURES = "fewer_features"
    BIGGER_NETWORK = "bigger_network"
    DEEPER_NETWORK = "deeper_network"
    SWITCH_FEATURES = "switch_features"
    CHECK_LABELS = "check_labels"


_FOR_BIAS = (Action.DECREASE_LAMBDA, Action.MORE_FEATURES, Action.BIGGER_NETWORK)
_FOR_VARIANCE = (Action.INCREASE_LAMBDA, Action.MORE_DATA, Action.FEWER_FEATURES)
REMEDIES: dict[Finding, tuple[Action, ...]] = {
    Finding.HIGH_BIAS: _FOR_BIAS,
    Finding.HIGH_VARIANCE: _FOR_VARIANCE,
    Finding.BOTH: (*_FOR_BIAS, Action.MORE_DATA),
    Finding.GOOD: (),
}

_ADVICE = {
    Action.DECREASE_LAMBDA: "Use a smaller lambda, so that the model may fit its mail better.",
    Action.INCREASE_LAMBDA: "Use a larger lambda, so that the model leans less on rare words.",
    Action.MORE_DATA: "Label more mail.",
    Action.MORE_FEATURES: "Give the model more features: word pairs, n-grams and rarer words.",
    Action.FEWER_FEATURES: "Give the model fewer features, leaving out the rarest.",
    Action.BIGGER_NETWORK: "Use a bigger network.",
    Action.SWITCH_FEATURES: "Switch between word presence and word counts.",
    Action.CHECK_LABELS: "Check the messages listed as probably mislabelled.",
}


@dataclass(frozen=True)
class Advice:
    action: Action
    text: str
    options: str | None
    """The command-line options that take this step."""
    expected_j_cv: float | None
    """Measured by trying the step. For more data, extrapolated to twice the mail."""


def baseline_loss(error: float) -> float:
    """The cross-entropy of a calibrated judge who is wrong this often."""
    return -(error * math.log(error) + (1 - error) * math.log(1 - error))


def find(j_train: float, j_cv: float, baseline_error: float) -> Finding:
    baseline = baseline_loss(baseline_error)
    bias = j_train > 1.5 * baseline
    variance = j_cv - j_train > max(baseline, 0.5 * j_train)
    if bias:
        return Finding.BOTH if variance else Finding.HIGH_BIAS
    return Finding.HIGH_VARIANCE if variance else Finding.GOOD


def with_twice_the_mail(sizes: list[int], j_cv: list[float], j_train: float) -> float:
    """Extend the learning curve as a power law. J_cv cannot fall below J_train."""
    middle = max(0, len(sizes) - 3)
    if sizes[middle] >= sizes[-1] or min(j_cv) <= 0:
        return j_cv[-1]
    exponent = math.log(j_cv[-1] / j_cv[middle]) / math.log(sizes[-1] / sizes[middle])
    return min(j_cv[-1], max(j_train, j_cv[-1] * math.pow(2, max(exponent, -1))))


def helps(j_cv: float, expected: float) -> bool:
    return expected < 0.95 * j_cv


def advise(
    finding: Finding,
    j_cv: float,
    tried: dict[Action, tuple[float, str | None]],
    has_suspect_labels: bool,
) -> list[Advice]:
    """Rank the finding's remedies by the J_cv of each. A good model gets only clear gains."""
    actions = list(REMEDIES[finding])
    extras = list(tried) if finding is Finding.GOOD else [Action.SWITCH_FEATURES]
    actions += [action for action in extras if action in tried and helps(j_cv, tried[action][0])]
    if has_suspect_labels and finding is not Finding.HIGH_BIAS:
        actions.append(Action.CHECK_LABELS)
    advice = []
    for action in actions:
        expected, options = tried.get(action, (None, None))
        if expected is None:
            evidence = ""
        elif action is Action.MORE_DATA:
            evidence = f" Twice as much should take J_cv from {j_cv:.4f} to about {expected:.4f}."
        elif expected < 0.99 * j_cv:
            evidence = f" With {options}, J_cv fell from {j_cv:.4f} to {expected:.4f}."
        else:
            evidence = f" It is a usual remedy, but here {options} gained nothing."
        advice.append(Advice(action, _ADVICE[action] + evidence, options, expected))
    # Steps that were not measured rank between those that helped and those that did not.
    return sorted(advice, key=lambda step: step.expected_j_cv or 0.99 * j_cv)
