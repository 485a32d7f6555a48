"""Keep a sender's words from acting on a terminal or a spreadsheet."""

import re
import unicodedata


def printable(text: str) -> str:
    """Replace control characters, such as escapes and right-to-left overrides, with spaces."""
    if text.isprintable():
        return text
    return "".join(
        " " if unicodedata.category(character) in ("Cc", "Cf", "Cs", "Zl", "Zp") else character
        for character in text
    )


def spreadsheet_text(text: str) -> str:
    """Put a quote before what a spreadsheet would take for a formula.

    Where a semicolon is the list separator, Excel starts a new cell at one, even inside quotes.
    """
    cells = printable(text).split(";")
    return ";".join(
        "'" + cell if cell.lstrip(' "').startswith(("=", "+", "-", "@")) else cell for cell in cells
    )


def spreadsheet_cell(text: str) -> str:
    """Like `spreadsheet_text`, for a user's own data: numbers, lines, tabs and joiners stay."""
    if re.fullmatch(r" *+[+-]?[\d.,]*+(?:(?<=\d)[eE][+-]?\d++)?%? *+", text):
        return text
    text = re.sub(r"\r(?!\n)", "\n", text)
    text = re.sub(
        r"[\0-\x08\v\f\x0e-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]", " ", text
    )
    # Where a semicolon ends a cell, quotes do not hold a line break either.
    return re.sub(r'(?:^|(?<=[;\n]))(?=[ \t"]*+[=+@-])', "'", text)
