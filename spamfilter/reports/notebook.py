"""`diagnose`, with a result that shows its report in a notebook."""

import html
from functools import wraps
from typing import Any

from spamfilter.reports.page import render_page
from spamfilter.training import api
from spamfilter.training.diagnosis.analysis import Diagnosis


class ShownDiagnosis(Diagnosis):
    def _repr_html_(self) -> str:
        """In a frame, so that the page's styles and the mail that it quotes stay inside it."""
        style = "width: 100%; height: 80vh; border: 0"
        return (
            f'<iframe sandbox style="{style}" srcdoc="{html.escape(render_page(self))}"></iframe>'
        )


@wraps(api.diagnose)
def diagnose(*sources: Any, **choices: Any) -> ShownDiagnosis:
    return ShownDiagnosis(**vars(api.diagnose(*sources, **choices)))
