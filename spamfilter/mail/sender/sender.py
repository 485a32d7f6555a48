"""Who a message says that it is from, and what the receiving server made of that."""

import re
from collections.abc import Collection
from typing import NamedTuple

from spamfilter.mail.headers import Fields
from spamfilter.mail.sender.addresses import addresses_in, host_of
from spamfilter.mail.sender.authentication import Authentication, read_authentication
from spamfilter.mail.sender.domains import Site, site_of
from spamfilter.mail.sender.names import claimed_brand, latin_words

_ADDRESS = re.compile(r"<[^<>]*>")


class Sender(NamedTuple):
    address: str
    """In lower case. Empty if From has none, or several, of which a client might show any."""
    addresses: list[str]
    site: Site | None
    name: str
    words: list[str]
    """Those of the name that an address could hold."""
    claimed_brand: str | None
    """A brand that is not the address's."""
    authentication: Authentication | None
    recipients: list[str]
    """The first few in To."""

    @property
    def is_forged(self) -> bool:
        return self.authentication is not None and self.authentication.failed

    @property
    def credited_address(self) -> str:
        """The address whose good name this message may borrow. Forgers favour the reader's own."""
        return "" if self.is_forged or self.address in self.recipients else self.address

    @property
    def credited_names(self) -> list[str]:
        """That address, and its domain unless anyone can get an address there."""
        if not (self.credited_address and (site := self.site)):
            return []
        is_shared = site.is_free_mail or site.is_free_host
        return [self.address] if is_shared else [self.address, site.domain]

    def is_verified(self, trusted_ids: Collection[str]) -> bool:
        return self.authentication is not None and self.authentication.verifies(trusted_ids)


NOBODY = Sender("", [], None, "", [], None, None, [])


def read_sender(fields: Fields, headers: dict[bytes, bytes], shown: str) -> Sender:
    """`shown` is From as a reader sees it, in lower case."""
    written = [a for name, value in fields if name == b"from" for a in addresses_in(value)]
    address = written[0] if len(set(written)) == 1 else ""
    site = site_of(host_of(address)) if address else None
    name = _ADDRESS.sub("", shown[:200]).replace(address, "").strip("\"' ()")
    words = latin_words(name)
    has_report = b"authentication-results" in headers
    return Sender(
        address,
        written,
        site,
        name,
        words,
        claimed_brand(name, words, site) if site and name else None,
        read_authentication(fields, site.domain if site else "") if has_report else None,
        addresses_in(headers[b"to"][:300]) if b"to" in headers else [],
    )
