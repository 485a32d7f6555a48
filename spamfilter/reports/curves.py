"""The three curves of a diagnosis, described once for the terminal and the page."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from spamfilter.reports.axes import Axis, linear_axis, log_axis

if TYPE_CHECKING:
    from spamfilter.training.diagnosis.analysis import Diagnosis, Point


@dataclass(frozen=True)
class Curve:
    title: str
    how_to_read: str
    x_axis: Axis
    y_axis: Axis
    x: list[float]
    j_train: list[float]
    j_cv: list[float]
    baseline: float


def curves(result: "Diagnosis") -> list[Curve]:
    """A curve with no points is left out."""
    described = [
        (
            "Learning curve",
            "If J_cv is still falling at the right, more labelled mail would help.",
            result.learning_curve,
            "messages",
            _from_zero,
        ),
        (
            "Lambda curve",
            "Too small a lambda overfits, and too large a one underfits. Lowest J_cv is best.",
            result.lambda_curve,
            "lambda",
            log_axis,
        ),
        (
            "Loss by epoch",
            "One fit. Where J_cv turns upward, further epochs only memorise the training mail.",
            result.epoch_curve,
            "epoch",
            _from_zero,
        ),
    ]
    return [
        _curve(title, how_to_read, points, varied, make_axis, result.baseline_loss)
        for title, how_to_read, points, varied, make_axis in described
        if points
    ]


def _curve(
    title: str,
    how_to_read: str,
    points: "list[Point]",
    varied: str,
    make_axis: Callable[[str, list[float]], Axis],
    baseline: float,
) -> Curve:
    x, j_train, j_cv = ([point[key] for point in points] for key in (varied, "j_train", "j_cv"))
    y_axis = log_axis("J (log scale)", [*j_train, *j_cv, baseline])
    return Curve(title, how_to_read, make_axis(varied, x), y_axis, x, j_train, j_cv, baseline)


def _from_zero(title: str, values: list[float]) -> Axis:
    return linear_axis(title, 0, max(values))
