import math
from dataclasses import replace

import pytest

from spamfilter.reports.curves import curves
from spamfilter.reports.terminal_plot import plot


def plot_of(diagnosis, varied, rows):
    points = [{varied: x, "j_train": j_train, "j_cv": j_cv} for x, j_train, j_cv in rows]
    changed = replace(diagnosis, **{f"{varied}_curve": points})
    return plot(next(curve for curve in curves(changed) if curve.x_axis.title == varied))


def assert_fits(lines):
    assert max(map(len, lines)) <= 80
    assert all(line.isprintable() for line in lines)


def test_real_curves_fit_and_end_with_their_numbers(diagnosis, monkeypatch):
    monkeypatch.setenv("FORCE_COLOR", "1")
    drawn = {curve.title: plot(curve) for curve in curves(diagnosis)}
    assert list(drawn) == ["Learning curve", "Lambda curve", "Loss by epoch"]
    for lines in drawn.values():
        assert_fits(lines)
    j_cv = [f"{point['j_cv']:.4f}" for point in diagnosis.learning_curve]
    assert drawn["Learning curve"][-1].split() == ["J_cv", *j_cv]


def test_letters_mark_each_series_at_its_value(diagnosis):
    lines = plot_of(diagnosis, "lambda", [(0, 0.001, 0.1), (0.1, 0.01, 0.1), (1, 1, 1)])
    rows = {label.strip(): row for label, _, row in (line.partition("┤") for line in lines) if row}
    assert rows["0.001"][0] == rows["0.01"][30] == "t"
    assert rows["0.1"][0] == rows["0.1"][30] == "c"
    assert rows["1"][60] == "*"
    assert lines[-4].split() == ["0", "0.1", "1"]
    assert ["-----" in line for line in lines].index(True) == 6


def test_a_long_curve_lists_its_first_and_last_points(diagnosis):
    lines = plot_of(diagnosis, "epoch", [(n, 1 / n, 2 / n) for n in range(1, 201)])
    assert_fits(lines)
    assert " ".join(lines[-3].split()) == "epoch 1 29 58 86 115 143 172 200"


@pytest.mark.parametrize(
    "rows",
    [
        [(1, 0.5, 0.5)],
        [(1, 0.0, 0.0), (2, 0.0, 0.0)],
        [(1, 1e-30, 1e7), (2, 1e-9, 250.0)],
        [(1, 0.1, math.inf), (2, math.nan, 0.2)],
    ],
    ids=["one epoch", "no loss", "wide range", "diverged"],
)
def test_odd_curves_are_still_drawn(diagnosis, rows):
    lines = plot_of(diagnosis, "epoch", rows)
    assert_fits(lines)
    assert lines[-3].split() == ["epoch", *(str(row[0]) for row in rows)]
