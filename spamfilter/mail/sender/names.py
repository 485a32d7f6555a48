"""Compare the name in From with the address beside it, and with the names of brands."""

import re
import unicodedata
from functools import cache
from typing import NamedTuple

from spamfilter.mail.sender.domains import LISTS, Site

_WORD = re.compile(r"[a-z0-9]+")
# These say what a sender does, not who it is.
_ROLES = frozenset(
    "account accounts admin alert alerts and app billing br care center centre co com customer de "
    "delivery department desk do email express from gmbh help id inc info jp kundenservice llc ltd "
    "mail member net news no noreply not notice notification notifications official online order "
    "orders org reply rewards sales secure security service services store support team the uk "
    "update us via www".split()
)
# Brands that are often forged and whose names are nobody else's, so that they count anywhere in a
# name. Any other brand counts only as the whole name, since many are surnames or common words.
_UNMISTAKABLE = {
    "Amazon": "amazon|アマゾン",
    "American Express": "american ?express|amex\\b|アメリカン.?エキスプレス",
    "Apple": "apple ?(?:id|pay|support)|icloud|itunes",
    **{
        name: name.lower().replace(" ", " ?")
        for name in (
            "Bank of America,Binance,Bradesco,Coinbase,Commerzbank,Correios,Costco,cPanel,DHL,"
            "Docusign,Dropbox,Facebook,FedEx,Geek Squad,Harbor Freight,Home Depot,LinkedIn,Lidl,"
            "Livelo,Mastercard,McAfee,MetaMask,Microsoft,Netflix,Office 365,OneDrive,PayPal,"
            "Postbank,SharePoint,Trust Wallet,USPS,Walgreens,Walmart,Wells Fargo,WeTransfer"
        ).split(",")
    },
    "Aeon": "イオン(?:カード|銀行)",
    "Eki-net": "えきねっと",
    "JCB": "jcb",
    "Mercari": "メルカリ",
    "MUFG": "三菱ufj",
    "Rakuten": "rakuten|楽天",
    "SMBC": "三井住友|smbc",
}


class Brand(NamedTuple):
    name: str
    domains: list[str]


def latin_words(name: str) -> list[str]:
    """The words that can be compared with an address. A name in another script has none."""
    if not name.isascii():
        name = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode()
    return [word for word in _WORD.findall(name.lower().replace("'", "")) if word not in _ROLES]


def brand_key(name: str) -> str:
    return "".join(latin_words(name))


def claimed_brand(name: str, words: list[str], site: Site) -> str | None:
    """The brand that the name claims, unless the address may be that brand's."""
    if site.is_established:  # It may write for a brand, and has a name to lose.
        return None
    pattern, names = _unmistakable()
    if found := pattern.search(name):
        claimed = names[(found.lastindex or 1) - 1]
        brand = _brands().get(brand_key(claimed), Brand(claimed, []))
    elif (known := _brands().get("".join(words))) and not site.is_free_mail:
        brand = known
    else:
        return None
    is_namesake = site.label == brand_key(brand.name) or (
        not found and "".join(words) in site.label
    )
    is_theirs = site.domain in brand.domains or (is_namesake and not site.has_abused_ending)
    return None if is_theirs else brand.name


@cache
def _unmistakable() -> tuple[re.Pattern[str], list[str]]:
    groups = "|".join(f"({pattern})" for pattern in _UNMISTAKABLE.values())
    return re.compile(f"(?<![a-z])(?:{groups})(?![a-z])"), list(_UNMISTAKABLE)


@cache
def _brands() -> dict[str, Brand]:
    rows = (line.split("\t") for line in (LISTS / "brands.txt").read_text("utf-8").splitlines())
    return {key: Brand(name, domains.split()) for key, name, domains in rows}
