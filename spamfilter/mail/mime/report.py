"""SpamAssassin's report around a message, which is a verdict and not the message."""

import re

from spamfilter.mail.context import Context
from spamfilter.mail.headers import Fields
from spamfilter.mail.mime.parts import BODY, Kind
from spamfilter.mail.mime.walk import Parts

_OPENING = b"Spam detection software, running on"
_STAMP = rb"\s*from localhost by \S+\s+with SpamAssassin"
_REMOTE_ADDRESS = (
    rb"(?i)[\[(](?:IPv6:)?(?!127\.|::1[\])]|::ffff:127\.)"
    rb"(?:\d+\.\d+\.\d+\.\d+|[0-9a-f]*:[0-9a-f]*:[0-9a-f:.]*)[\])]"
)


def is_own_servers_report(fields: Fields, parts: Parts, context: Context) -> bool:
    """A sender can copy all of a report, but cannot stop the server from recording its arrival.

    SpamAssassin starts the Received headers afresh, so in a real report none names another host.
    """
    body = [part for part in parts.texts if part.source == BODY]
    if len(parts.enclosed) != 1 or len(body) != 1 or body[0].kind is not Kind.PLAIN:
        return False
    hops = [value[:1000] for name, value in fields if name == b"received"]
    is_arriving = context.mail_from is not None  # The server has yet to add its header.
    return (
        body[0].content.startswith(_OPENING)
        and not is_arriving
        and any(re.match(_STAMP, hop) for hop in hops)
        and not any(re.search(_REMOTE_ADDRESS, hop) for hop in hops)
    )
