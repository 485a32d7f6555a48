"""What the page's charts show, in the coordinates of their SVG."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, ClassVar

from spamfilter.reports.axes import Axis, linear_axis, log_axis, percent
from spamfilter.reports.curves import Curve

if TYPE_CHECKING:
    from spamfilter.evaluation.metrics import Rate

_MOST_MARKERS = 20

Point = tuple[float, float]


@dataclass(frozen=True)
class Series:
    name: str
    style: str
    """A class in page.css."""
    points: list[Point]
    has_markers: bool = False
    intervals: list[tuple[float, float, float]] = field(default_factory=list)
    """Vertical bars: x, low and high."""


@dataclass(frozen=True)
class Chart:
    title: str
    how_to_read: str
    x_axis: Axis
    y_axis: Axis
    series: list[Series]

    width: ClassVar = 340
    height: ClassVar = 250
    left: ClassVar = 60
    right: ClassVar = 322
    top: ClassVar = 10
    bottom: ClassVar = 208

    def x(self, value: float) -> float:
        return round(self.left + (self.right - self.left) * self.x_axis.position(value), 1)

    def y(self, value: float) -> float:
        return round(self.bottom - (self.bottom - self.top) * self.y_axis.position(value), 1)

    def polyline(self, points: Iterable[Point]) -> str:
        return " ".join(dict.fromkeys(f"{self.x(x)},{self.y(y)}" for x, y in points))


def curve_chart(curve: Curve) -> Chart:
    has_markers = len(curve.x) <= _MOST_MARKERS
    baseline = [(curve.x_axis.low, curve.baseline), (curve.x_axis.high, curve.baseline)]
    series = [
        Series("baseline", "reference", baseline),
        Series("J_train", "train", list(zip(curve.x, curve.j_train, strict=True)), has_markers),
        Series("J_cv", "held-out", list(zip(curve.x, curve.j_cv, strict=True)), has_markers),
    ]
    return Chart(curve.title, curve.how_to_read, curve.x_axis, curve.y_axis, series)


def roc_chart(roc: list[Point]) -> Chart:
    # The climb from nothing caught to the first false positive would squash all the rest.
    caught_for_free = max(caught for rate, caught in roc if rate == 0)
    points = [(rate, caught) for rate, caught in roc if caught >= caught_for_free]
    return Chart(
        "ROC",
        "The spam caught as the threshold falls and more ham is lost. Top left is best.",
        log_axis("false positives (log scale)", (rate for rate, _ in points), percent),
        linear_axis("spam caught", caught_for_free, 1, percent, finest_step=0.001),
        [Series("out of fold", "held-out", points)],
    )


def calibration_chart(bands: "list[tuple[float, Rate]]", has_spam: bool) -> Chart:
    measured = Series(
        "measured, with 95% interval",
        "held-out",
        [(stated, rate.rate or 0.0) for stated, rate in bands],
        has_markers=True,
        intervals=[(stated, rate.low, rate.high) for stated, rate in bands],
    )
    outcome = "really spam" if has_spam else "filed correctly"
    return Chart(
        "Calibration",
        "On the diagonal, the model's probabilities can be taken at their word.",
        linear_axis("stated probability", 0, 1, percent, finest_step=0.1),
        linear_axis(outcome, 0, 1, percent, finest_step=0.1),
        [Series("ideal", "reference", [(0, 0), (1, 1)]), measured],
    )
