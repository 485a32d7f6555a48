"""A curve in 80 columns. Letters tell the series apart, since output may have no colour."""

from itertools import pairwise

import plotille

from spamfilter.reports.axes import Axis, number
from spamfilter.reports.curves import Curve

_MARGIN = 9
_COLUMNS = 61
_ROWS = 13
_MOST_NUMBERS = 8

Cell = tuple[int, int]


def plot(curve: Curve) -> list[str]:
    legend = f"t J_train   c J_cv   * both   - baseline {curve.baseline:.4f}"
    labels = {_row(position): label for position, label in curve.y_axis.ticks()}
    picture = [
        f"{labels[row]:>{_MARGIN - 1}} ┤{line}" if row in labels else f"{'':{_MARGIN}}│{line}"
        for row, line in enumerate(_drawing(curve))
    ]
    lines = [f"  {curve.y_axis.title}:   {legend}", *picture, *_x_axis(curve.x_axis)]
    return [line.rstrip() for line in (*lines, *_numbers(curve))]


def _column(position: float) -> int:
    return round(position * (_COLUMNS - 1))


def _row(position: float) -> int:
    return round((1 - position) * (_ROWS - 1))


def _drawing(curve: Curve) -> list[str]:
    # A character holds 2 by 4 braille dots, and the canvas is measured in those.
    canvas = plotille.Canvas(_COLUMNS, _ROWS, xmax=2 * _COLUMNS, ymax=4 * _ROWS)
    letters: dict[Cell, str] = {}
    for letter, losses in (("t", curve.j_train), ("c", curve.j_cv)):
        points = [
            (curve.x_axis.position(x), curve.y_axis.position(loss))
            for x, loss in zip(curve.x, losses, strict=True)
        ]
        dots = [(2 * _column(x), 1.5 + 4 * (_ROWS - 1) * y) for x, y in points]
        for start, end in pairwise(dots):
            canvas.line(*start, *end)
        for x, y in (points[index] for index in _shown(curve)):
            cell = _row(y), _column(x)
            letters[cell] = letter if letters.get(cell, letter) == letter else "*"
    baseline_row = _row(curve.y_axis.position(curve.baseline))
    return [
        "".join(
            letters.get((row, column), character)
            for column, character in enumerate(
                line.replace("\N{BRAILLE PATTERN BLANK}", "-" if row == baseline_row else " ")
            )
        )
        for row, line in enumerate(canvas.plot().splitlines())
    ]


def _x_axis(axis: Axis) -> list[str]:
    ticks = {_column(position): label for position, label in axis.ticks()}
    rule = "".join("┬" if column in ticks else "─" for column in range(_COLUMNS))
    labels = ""
    for column, label in ticks.items():
        labels = labels.ljust(_MARGIN + 1 + column - len(label) // 2) + label
    return [f"{'':{_MARGIN}}└{rule}", labels]


def _shown(curve: Curve) -> list[int]:
    """The indexes of the points that get a letter and their numbers, evenly spread."""
    last = len(curve.x) - 1
    return sorted({round(last * step / (_MOST_NUMBERS - 1)) for step in range(_MOST_NUMBERS)})


def _numbers(curve: Curve) -> list[str]:
    shown = _shown(curve)
    rows = {
        curve.x_axis.title: [number(curve.x[index]) for index in shown],
        "J_train": [_loss(curve.j_train[index]) for index in shown],
        "J_cv": [_loss(curve.j_cv[index]) for index in shown],
    }
    return [
        f"  {name:<8}" + "".join(f" {cell:>7}" for cell in cells) for name, cells in rows.items()
    ]


def _loss(value: float) -> str:
    return f"{value:.4f}" if value < 100 else f"{value:.1e}"
