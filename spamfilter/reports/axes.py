"""Where a value lies along an axis, and which values are labelled."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass

_MOST_TICKS = 7


@dataclass(frozen=True)
class Axis:
    title: str
    low: float
    high: float
    is_log: bool
    labels: dict[float, str]

    def position(self, value: float) -> float:
        """From 0 to 1. What is off the scale, such as 0 on a log axis, lies at the nearer end."""
        if value <= self.low:
            return 0.0
        if not value < self.high:
            return 1.0
        if self.is_log:
            return math.log(value / self.low) / math.log(self.high / self.low)
        return (value - self.low) / (self.high - self.low)

    def ticks(self) -> list[tuple[float, str]]:
        return [(self.position(value), label) for value, label in self.labels.items()]


def number(value: float) -> str:
    return f"{value:,.0f}" if value >= 1000 else f"{value:g}"


def percent(share: float) -> str:
    return f"{100 * share:g}%"


def log_axis(title: str, values: Iterable[float], label: Callable[[float], str] = number) -> Axis:
    """Span whole powers of ten. Zero, if it occurs, gets a tick of its own below them."""
    finite = [value for value in values if math.isfinite(value)]
    exponents = [math.log10(value) for value in finite if value > 0] or [0.0]
    last = math.ceil(max(exponents))
    first = min(math.floor(min(exponents)), last - 1)
    has_zero = 0 in finite
    step = math.ceil((last - first) / (_MOST_TICKS - 1 - has_zero))
    ticks = [10.0**exponent for exponent in reversed(range(last, first - step, -step))]
    labels = {tick: label(tick) for tick in ticks}
    if has_zero:
        labels = {ticks[0] / 10**step: "0"} | labels
    return Axis(title, min(labels), max(labels), True, labels)


def linear_axis(
    title: str,
    low: float,
    high: float,
    label: Callable[[float], str] = number,
    finest_step: float = 1,
) -> Axis:
    """Span `low` to `high` in round steps. A single value gets one step below it."""
    rough = max((high - low) / (_MOST_TICKS - 2), finest_step)
    power = 10.0 ** math.floor(math.log10(rough))
    step = next(power * factor for factor in (1, 2, 5, 10) if power * factor >= rough)
    last = math.ceil(round(high / step, 9))
    first = min(math.floor(round(low / step, 9)), last - 1)
    labels = {count * step: label(count * step) for count in range(first, last + 1)}
    return Axis(title, first * step, last * step, False, labels)
