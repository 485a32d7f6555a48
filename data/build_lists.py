"""Condense public lists of domains into those that the filter ships.

    python -m data.build_lists FOLDER

spamfilter/mail/sender/lists/README.md says which files FOLDER must hold, and where they come from.
"""

import re
import string
from collections import Counter
from itertools import pairwise, product
from pathlib import Path

import typer

from spamfilter.mail.sender.domains import LISTS, registered_domain
from spamfilter.mail.sender.names import brand_key

# Countries whose endings are sold to anyone. Other countries are left out of the abused endings,
# or all honest mail from Spain or Ukraine would bear a sign of spam.
_SOLD_TO_ANYONE = set("cc cf cm ga gq ml pw su tk us vu ws biz.id my.id web.id".split())
_HONEST_ENDINGS = set("app dev i2p ing social".split())
# Honest senders link to these all day, though anyone can put a page there.
_EVERYDAY_HOSTS = set(
    "app.link archive.org atlassian.net behance.net bitbucket.com bitbucket.org cloudfront.net "
    "figma.com ghost.io github.io issuu.com mjt.lu raw.githubusercontent.com squarespace.com "
    "surveymonkey.com tumblr.com zendesk.com youtu.be amzn.to a.co g.co fb.me aka.ms lnkd.in "
    "apple.co spoti.fi wa.me onelink.me eepurl.com mailchi.mp hubs.ly conta.cc git.io".split()
)
_MORE_FREE_HOSTS = {"onmicrosoft.com", "ipfs.io", "dweb.link", "cloudfunctions.net", "run.app"}
_RARE_PAIR_SHARE = 0.0002  # The pairs below this make up 2% of those in well-known names.


def build(folder: Path) -> None:
    def read(*names: str) -> set[str]:
        lines = (line for name in names for line in (folder / f"{name}.txt").read_text().split())
        return {line.lower() for line in lines if re.fullmatch(r"[\w.-]+", line, re.A)}

    rows = [line.split("\t") for line in (folder / "brands.tsv").read_text().splitlines()]
    brands = [(name, re.findall(r"[\w.-]+", f"{main} {more}")) for name, main, more, _ in rows]
    free_mail, free_hosts = read("free-mail"), read("free-hosts", "shorteners") | _MORE_FREE_HOSTS
    known = read("popular", "banks", "established-senders")
    known.update(domain for _, domains in brands for domain in domains)
    established = {domain for domain in known if registered_domain(domain) == domain}
    established -= free_mail | free_hosts | {"example.com", "example.net", "example.org"}
    endings = {
        ending
        for ending in read("abused-endings") - _HONEST_ENDINGS
        if ending in _SOLD_TO_ANYONE or len(ending.rpartition(".")[2]) > 2
    }
    pairs = Counter("".join(pair) for name in known for pair in pairwise(name.partition(".")[0]))
    every_pair = map("".join, product(string.ascii_lowercase, repeat=2))
    lists = {
        "established": established,
        "free-mail": free_mail - {"example.com"},
        "free-hosts": free_hosts - _EVERYDAY_HOSTS,
        "abused-endings": endings,
        "rare-letter-pairs": {p for p in every_pair if pairs[p] < _RARE_PAIR_SHARE * pairs.total()},
        "brands": {
            "\t".join([brand_key(name), name, " ".join(map(registered_domain, domains))])
            for name, domains in brands
            if len(brand_key(name)) > 2
        },
    }
    for name, lines in lists.items():
        (LISTS / f"{name}.txt").write_text("".join(f"{line}\n" for line in sorted(lines)))


if __name__ == "__main__":
    typer.run(build)
