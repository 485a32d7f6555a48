"""Find the addresses in a header, as a mail client would."""

import re

# A name or a comment may hold anything, an address included, and an encoded word is no address.
_NOT_ADDRESS = re.compile(rb'"(?:[^"\\]|\\.)*+"(?!@)|\([^()]*+\)|=\?[^?\s]++\?.\?[^?]*+\?=', re.S)
_ADDRESS = rb"[^\s<>,;:@()]{1,100}+@[\w.\x80-\xff-]{1,200}+"
_IN_BRACKETS = re.compile(rb"<\s*+(%b)\s*+>" % _ADDRESS)
_BARE = re.compile(rb"(?<![^\s<>,;:])" + _ADDRESS)
_MOST_BYTES = 20_000


def addresses_in(value: bytes) -> list[str]:
    """In lower case. `paypal@paypal.com <x@evil.example>` has one: the first is its name."""
    value = _NOT_ADDRESS.sub(b" ", value[:_MOST_BYTES])
    return [
        address.decode(errors="replace").lower().rstrip(".")
        for mailbox in value.split(b",")
        for address in _IN_BRACKETS.findall(mailbox) or _BARE.findall(mailbox)
    ]


def host_of(address: str) -> str:
    return address.rpartition("@")[2]
