"""Put a message together again from the pieces that a mail server sends to a milter."""

import re
from collections import Counter
from dataclasses import dataclass, field
from email.utils import formatdate

from spamfilter.delivery.splice import VERDICT_NAME

_NOT_IN_A_HOST = re.compile(r"[^\w.:\[\]-]", re.A)
# An absence reply or a redirection does not show that the user knows the recipient.
_NOT_WRITTEN_BY_THE_USER = re.compile(rb"^(?:auto-submitted:(?!\s*no\b)|resent-from:)", re.I | re.M)
_LONGEST_NAME = 998  # The longest line of a message.


@dataclass
class Client:
    """Who is talking to the mail server."""

    host: str = "unknown"
    address: str = "unknown"
    helo: str = "unknown"


@dataclass
class Mail:
    room: int
    """Bytes still to be kept. A larger message is judged by its start, so padding hides none."""
    sender: str = ""
    recipients: list[str] = field(default_factory=list)
    forged: Counter[str] = field(default_factory=Counter)
    """How many X-Spam-* headers of each name it came with."""
    headers: bytearray = field(default_factory=bytearray)
    body: bytearray = field(default_factory=bytearray)

    def add_header(self, name: bytes, value: bytes) -> None:
        if VERDICT_NAME.fullmatch(name := name.rstrip()) and len(name) <= _LONGEST_NAME:
            self.forged[name.decode().lower()] += 1
        elif self.room > 0:
            self.headers += (line := b"%b: %b\r\n" % (name, value))
            self.room -= len(line)

    def add_body(self, piece: bytes) -> None:
        self.body += piece[: max(self.room, 0)]
        self.room -= len(piece)

    @property
    def is_written_by_its_sender(self) -> bool:
        return bool(self.sender) and not _NOT_WRITTEN_BY_THE_USER.search(self.headers)

    def as_delivered(self, client: Client, server: str) -> bytes:
        """With the headers that the mail server will put on top, and does not show us.

        The model was trained on mail that has them. And the topmost Received says whose
        Authentication-Results to trust, so it must not be one that the sender wrote.
        """
        helo, host, address, server = map(_host, (client.helo, client.host, client.address, server))
        top = (
            f"Return-Path: <{''.join(self.sender.split())}>\r\n"
            f"Received: from {helo} ({host} [{address}])\r\n"
            f"\tby {server} with ESMTP; {formatdate()}\r\n"
        )
        return b"".join([top.encode(), self.headers, b"\r\n", self.body])


def _host(given: str) -> str:
    """One word, and none that ends in "by", after which the next would pass for our name."""
    word = _NOT_IN_A_HOST.sub("", given[:255])
    return word if word and not re.search(r"\bby$", word) else "unknown"
