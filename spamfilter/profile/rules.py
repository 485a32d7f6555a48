"""What the user's lists and correspondents decide, before any score."""

import re
from typing import Literal

import numpy as np
import orjson

from spamfilter.array_file import Arrays
from spamfilter.errors import SpamFilterError
from spamfilter.mail.message import Message
from spamfilter.mail.sender.addresses import addresses_in, host_of
from spamfilter.mail.sender.domains import is_public_ending, is_shared_ending
from spamfilter.mail.sent import message_ids
from spamfilter.model.verdicts import Thresholds
from spamfilter.profile.lessons import Label
from spamfilter.profile.record import Record

Ruling = Literal["allowed", "blocked", "correspondent"]

_DOMAIN = re.compile(r"(?:[\w-]{1,63}\.){0,10}[\w-]{2,63}")


class Rules:
    def __init__(self, derived: Arrays) -> None:
        found = orjson.loads(derived["json"].data)
        self._listed: dict[str, Label] = found["listed"]
        self._correspondents = frozenset(found["recipient"]).difference(found["author"])
        self._message_ids = frozenset(found["message-id"])
        self.thresholds = {scope: Thresholds(*pair) for scope, pair in found["thresholds"].items()}
        self.nbytes = 4 * derived["json"].nbytes  # About what sets of short strings take.
        self.decide_any = bool(self._listed or self._correspondents or self._message_ids)

    def ruling(self, message: Message) -> Ruling | None:
        """Nobody gains by forging a blocked address, so a block needs no guard."""
        sender = message.sender
        labels = list(map(self._label, sender.addresses[:20])) if self._listed else []
        if "spam" in labels:
            return "blocked"
        if sender.is_forged or not sender.address:
            return None
        if "ham" in labels:
            return "allowed"
        is_known = sender.credited_address in self._correspondents
        if is_known or not self._message_ids.isdisjoint(message_ids(message.thread)):
            return "correspondent"
        return None

    def _label(self, address: str) -> Label | None:
        """The narrowest entry counts: the address, then its host, then the domains above that."""
        address = _in_ascii(address)
        labels = host_of(address).split(".")
        names = [address, *(".".join(labels[at:]) for at in range(len(labels)))]
        return next(filter(None, map(self._listed.get, names)), None)


def derive(record: Record, _: Arrays | None) -> Arrays:
    found = {"listed": record.listed(), "thresholds": record.thresholds()} | record.correspondence()
    return {"json": np.frombuffer(orjson.dumps(found), np.uint8)} if any(found.values()) else {}


def parse_pattern(typed: str, label: Label | None) -> str:
    """Take an address or a domain as people type one: `Ann <ann@a.example>`, `*@a.example`."""
    text = re.sub(r"^(?:mailto:|\*?@|\*?\.)+", "", typed.strip().lower()).rstrip(".,;")
    addresses = addresses_in(text.encode(errors="replace"))
    is_one = len(addresses) == 1 and "*" not in addresses[0]
    if not (is_one or _DOMAIN.fullmatch(text)):
        raise SpamFilterError(
            f"{typed!r} is not one address or domain. Give ann@example.org or example.org, which "
            "covers its subdomains."
        )
    pattern = _in_ascii(addresses[0] if is_one else text)
    # A whole ending, such as .top, may be blocked. Allowing one would let in anybody.
    may_be_ending = label is None or (label == "spam" and is_public_ending(pattern.split(".")[-1]))
    if not (is_one or may_be_ending) and is_shared_ending(pattern):
        raise SpamFilterError(
            f"{typed!r} is nobody's own domain. Give an address, or a domain like example.org."
        )
    return pattern


def _in_ascii(name: str) -> str:
    """Mail spells an international domain either way."""
    if name.isascii():
        return name
    local_part, at, host = name.rpartition("@")
    try:
        return local_part + at + host.encode("idna").decode()
    except UnicodeError:
        return name
