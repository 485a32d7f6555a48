"""Blank space that keeps what follows out of a reader's sight."""

import re

SCREENFUL_OF_LINES = 25
"""About what a phone or a preview pane shows. Newsletters' spacing stays below it."""

FILLER = (
    " \t\r\n\f.\xa0\xad\u034f\u2002\u2003\u2007\u2009\u200b\u200c\u200d\u2060\u2800\u3000\ufeff"
)
"""A line of only these is as good as blank."""

_IN_LINE = FILLER.replace("\n", "")
_GAP = re.compile(f"\n(?:[{_IN_LINE}]*+\n){{{SCREENFUL_OF_LINES},}}+")


def split_at_gap(text: str) -> tuple[str, str]:
    """The text before the first gap that has text on both sides, and the text after it."""
    gap = _GAP.search(text, len(text) - len(text.lstrip(FILLER)))
    if gap is None or not text[gap.end() :].strip(FILLER):
        return text, ""
    return text[: gap.start()], text[gap.end() :]
