"""`spamfilter filter`"""

from typer import Exit

from spamfilter.cli.options import ModelPath
from spamfilter.delivery.pipe import deliver


def filter(model: ModelPath = None) -> None:
    """Copy a message from standard input to standard output, adding X-Spam headers."""
    raise Exit(deliver(model))
