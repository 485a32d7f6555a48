"""Keep a sender's words from acting on a terminal or a spreadsheet."""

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
