"""What a message that the user sent says of whom they know, and what a reply says of that."""

import re
from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from spamfilter.mail.limits import LimitError
from spamfilter.mail.message import split_raw
from spamfilter.mail.sender.addresses import addresses_in

_MESSAGE_ID = re.compile(rb"<([!-;=?-~]{8,250})>")  # A shorter one could be guessed.
_MOST_BYTES = 5000
_MOST_OWN_ADDRESSES = 3


class Sent(NamedTuple):
    authors: list[str]
    recipients: list[str]
    message_ids: list[str]


def read_sent(raw: bytes) -> Sent:
    try:
        fields, _ = split_raw(raw)
    except LimitError:
        fields = []

    def addresses(*names: bytes) -> list[str]:
        return [a for name, value in fields if name in names for a in addresses_in(value)]

    own_ids = message_ids([value for name, value in fields if name == b"message-id"][:4])
    return Sent(addresses(b"from"), addresses(b"to", b"cc", b"bcc"), own_ids)


def written_by_few(messages: list[Sent]) -> bool:
    """Whether this can be one person's sent mail."""
    authors = Counter(author for sent in messages for author in sent.authors[:1])
    return (
        2 * sum(count for _, count in authors.most_common(_MOST_OWN_ADDRESSES)) >= authors.total()
    )


def message_ids(values: Iterable[bytes]) -> list[str]:
    return [x.decode() for value in values for x in _MESSAGE_ID.findall(value[-_MOST_BYTES:])]
