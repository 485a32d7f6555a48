"""How much of a sender's making we are prepared to read. docs/reading.md states these."""

MAX_MESSAGE_BYTES = 100_000_000
MAX_HEADER_BYTES = 500_000
MAX_NESTING = 50
MAX_PARTS = 2_000
MAX_SCANNED_BYTES = 500_000_000
MAX_HTML_BYTES = 20_000_000
MAX_HTML_TAGS = 50_000
MAX_STYLE_WORK = 3_000_000


class LimitError(Exception):
    """A message is past a limit. It gets the verdict `unsure`, with this as the reason."""
