"""What is known of a message from outside it. A sender can write none of this into the message."""

from typing import NamedTuple


class Context(NamedTuple):
    """Every field is optional: a file on disk has no context at all."""

    user: str | None = None
    """Whose mail it is, or who teaches it."""
    mail_from: str | None = None
    recipients: tuple[str, ...] = ()
    queue_id: str | None = None
    authserv_ids: tuple[str, ...] = ()
    """The receiving server vouches for the Authentication-Results that bear one of these ids."""


NO_CONTEXT = Context()
