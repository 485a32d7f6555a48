"""`spamfilter filter`"""

from typer import Exit

from spamfilter.cli.options import AuthservId, ModelPath, User, context
from spamfilter.delivery.pipe import deliver


def filter(model: ModelPath = None, user: User = None, authserv_id: AuthservId = None) -> None:
    """Add X-Spam headers to a message, as a pipe."""
    raise Exit(deliver(model, context(authserv_id, user)))
