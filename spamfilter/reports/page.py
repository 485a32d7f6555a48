"""A diagnosis as one self-contained web page, which runs no script and fetches nothing."""

import base64
import hashlib
from importlib.resources import files
from typing import TYPE_CHECKING

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from spamfilter.reports import axes, text
from spamfilter.reports.charts import calibration_chart, curve_chart, roc_chart
from spamfilter.reports.curves import curves
from spamfilter.reports.safety import printable

if TYPE_CHECKING:
    from spamfilter.training.diagnosis.analysis import Diagnosis


def render_page(result: "Diagnosis") -> str:
    environment = Environment(
        loader=PackageLoader("spamfilter.reports", "."),
        autoescape=True,
        finalize=_without_controls,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(
        loss="{:.4f}".format, thousands="{:,}".format, number=axes.number, percent=axes.percent
    )
    score_charts = [roc_chart(result.roc)] if result.roc else []
    if result.calibration:
        score_charts.append(calibration_chart(result.calibration, has_spam=bool(result.roc)))
    style = files("spamfilter.reports").joinpath("page.css").read_text(encoding="utf-8")
    return environment.get_template("page.html.j2").render(
        result=result,
        text=text,
        curves=[(curve, curve_chart(curve)) for curve in curves(result)],
        score_charts=score_charts,
        style=Markup(style),
        style_hash=base64.b64encode(hashlib.sha256(style.encode()).digest()).decode(),
    )


def _without_controls(value: object) -> object:
    """Escaping leaves right-to-left overrides, and lone surrogates that cannot be saved."""
    return printable(value) if isinstance(value, str) and not isinstance(value, Markup) else value
