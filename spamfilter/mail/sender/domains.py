"""What kind of place a host name is, by the public suffix list and the lists beside this file."""

import re
from collections import defaultdict
from functools import cache, lru_cache
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from publicsuffixlist import PublicSuffixList

LISTS = Path(__file__).with_name("lists")

_LONG_WORD = re.compile("[a-z]{7,}")
_SUFFIX_RULE = re.compile(r"\n([^/\s]\S*)")


class Site(NamedTuple):
    domain: str
    """What its owner registered: `acme.co.uk`, or `bank.web.app` under a shared host."""
    label: str
    """The first label of that, without hyphens."""
    is_established: bool
    is_free_mail: bool
    is_free_host: bool
    """Anyone can put a page there, or a short link."""
    is_tenant: bool
    """The name itself was handed out by such a host, as `bank.web.app` was."""
    has_abused_ending: bool


@lru_cache(maxsize=8192)
def site_of(host: str) -> Site:
    """`host` is in lower case."""
    domain = registered_domain(host)
    label, _, ending = domain.partition(".")
    labels = host.split(".")[-6:]
    parents = [".".join(labels[at:]) for at in range(len(labels) - 1)]
    is_free_host = not listed("free-hosts").isdisjoint(parents)
    is_established = not is_free_host and domain in listed("established")
    is_free_mail = domain in listed("free-mail")
    is_tenant = ending in listed("free-hosts") or domain == "onmicrosoft.com"
    is_abused = ending in listed("abused-endings") and not (is_established or is_free_host)
    return Site(
        domain,
        label.replace("-", ""),
        is_established,
        is_free_mail,
        is_free_host,
        is_tenant,
        is_abused,
    )


@lru_cache(maxsize=8192)
def registered_domain(host: str) -> str:
    host = host.lower().strip(".")
    if host.count(".") < 2:  # Spares many a command the 4 ms that the list takes to load.
        return host
    return str(_suffixes_for(host).privatesuffix(host) or host)


@lru_cache(maxsize=1024)
def is_public_ending(ending: str) -> bool:
    is_reserved = ending in ("example", "invalid", "test")
    return is_reserved or bool(_suffixes_for(ending).publicsuffix(ending, accept_unknown=False))


def is_shared_ending(name: str) -> bool:
    """Whether anyone can register a name under it, as under `com`, `co.uk` or `web.app`."""
    return _suffixes_for(name).privatesuffix(name) is None


def looks_random(name: str) -> bool:
    """Whether a part of the name has many pairs of letters that real names hardly ever have."""
    rare = listed("rare-letter-pairs")
    return any(
        sum(first + second in rare for first, second in pairwise(word)) >= max(3, len(word) // 4)
        for word in _LONG_WORD.findall(name)
    )


@cache
def listed(name: str) -> frozenset[str]:
    return frozenset((LISTS / f"{name}.txt").read_text("utf-8").splitlines())


def _suffixes_for(name: str) -> "PublicSuffixList":
    """Only rules with the same last label can match, and parsing the rest would slow start-up."""
    ending = name.lower().removesuffix(".").rpartition(".")[2]
    return _public_suffixes(ending if ending in _suffix_rules() else None)


@cache
def _public_suffixes(ending: str | None) -> "PublicSuffixList":
    from publicsuffixlist import PublicSuffixList

    rules = [] if ending is None else _suffix_rules()[ending]
    return PublicSuffixList(rules, accept_encoded_idn=False)  # Encoding is five times as slow.


@cache
def _suffix_rules() -> dict[str, list[str]]:
    from publicsuffixlist import PSLFILE

    by_ending: defaultdict[str, list[str]] = defaultdict(list)
    for rule in _SUFFIX_RULE.findall(Path(PSLFILE).read_text("utf-8")):
        by_ending[rule.rpartition(".")[2]].append(rule)
    return by_ending
