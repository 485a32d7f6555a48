"""The little of a message that the log may hold: enough to find it, and nothing that it says."""

import re
from typing import NamedTuple

from spamfilter.delivery.splice import header_block
from spamfilter.mail.limits import MAX_HEADER_BYTES
from spamfilter.mail.sender.addresses import addresses_in, host_of

_FIELD = rb"\n(?i:%b)[ \t]*+:([^\n]*+(?:\n[ \t][^\n]*+)*+)"
_MESSAGE_ID, _FROM = (re.compile(_FIELD % name) for name in (b"message-id", b"from"))


class Origin(NamedTuple):
    message_id: str = ""
    domain: str = ""


def origin_of(raw: bytes) -> Origin:
    headers = b"\n" + header_block(raw[:MAX_HEADER_BYTES])
    message_id, author = _MESSAGE_ID.search(headers), _FROM.search(headers)
    words = message_id[1].split(None, 1) if message_id else []
    addresses = addresses_in(author[1]) if author else []
    return Origin(
        words[0].decode(errors="replace") if words else "",
        host_of(addresses[0]) if addresses else "",
    )
