"""What a reader sees of an HTML part: its visible text, links and images."""

import re
from collections import Counter
from itertools import islice
from typing import NamedTuple

import turbohtml

from spamfilter.mail.html.css.cascade import cascade
from spamfilter.mail.html.layout import LONGEST_LINK, MAX_LINKS, lay_out
from spamfilter.mail.limits import (
    MAX_HTML_BYTES,
    MAX_HTML_TAGS,
    MAX_STYLE_WORK,
    Allowance,
    LimitError,
)
from spamfilter.mail.links.targets import real_target

_FORMATTING = frozenset("b big code em font i nobr s small strike strong tt u".split())
_SAFE_LENGTH = 150_000  # The parser's own bound grows with the length, to 100 MB at this one.
_MOST_COPIES = 600_000  # About as much memory.


class Page(NamedTuple):
    opening: str
    rest: str
    """What follows a screenful of blank. White space is as written, here and in `opening`."""
    hidden: str
    links: list[tuple[str, str]]  # Target, and the text shown for it.
    images: list[str]
    form_targets: list[str]


class Browser:
    """Reads the HTML parts of one message, which share the limits."""

    def __init__(self, signs: set[str]) -> None:
        self._signs = signs
        self._bytes = Allowance(MAX_HTML_BYTES)
        self._tags = Allowance(MAX_HTML_TAGS)
        self._elements = Allowance(MAX_HTML_TAGS)  # The parser can make many of one tag.
        self._work = Allowance(MAX_STYLE_WORK)

    def read(self, markup: str) -> Page:
        try:
            return self._lay_out(markup)
        except LimitError:
            self._signs.add("past-a-limit")
        except Exception:  # The text is still there to be judged.
            self._signs.add("unreadable-part")
        return _without_tags(markup)

    def _lay_out(self, markup: str) -> Page:
        tags = markup.count("<")
        self._bytes.spend(len(markup))
        self._tags.spend(tags)
        if len(markup) > _SAFE_LENGTH and tags * _reopened(markup) > _MOST_COPIES:
            raise LimitError
        document = turbohtml.parse(markup, positions=False)
        try:
            styles = cascade(document, tags, self._work)
        except LimitError:
            # Any style that was not reached might show what another hides, so none counts.
            self._signs.add("past-a-limit")
            styles = {}
        layout = lay_out(document, styles, self._elements)
        base = document.select_one("base[href]") if layout.links else None
        base_url = (base.attr("href") or "").strip()[:LONGEST_LINK] if base else ""
        forms = islice(document.iter_elements("form"), MAX_LINKS)
        return Page(
            "".join(layout.pieces[: layout.opening]),
            "".join(layout.pieces[layout.opening :]),
            " ".join(layout.hidden).strip(),
            [(real_target(target, base_url), label) for target, label in layout.links],
            layout.images,
            [(form.attr("action") or "").strip()[:LONGEST_LINK] for form in forms],
        )


def _reopened(markup: str) -> int:
    """How many tags the parser may copy into every later block, if they are left unclosed.

    The HTML standard keeps at most three that are alike. One closed at once is never copied.
    """
    alike: Counter[str] = Counter()
    pending = None
    for token in turbohtml.tokenize(markup):
        if token.tag is None:
            continue
        is_start = token.type is turbohtml.TokenType.START_TAG
        if pending and (is_start or token.tag != pending.tag):
            alike[f"{pending.tag}{pending.attrs}"] += 1
        pending = token if is_start and token.tag in _FORMATTING else None
    return sum(min(count, 3) for count in alike.values())


def _without_tags(markup: str) -> Page:
    """A reading without a tree, in time proportional to the length."""
    markup = re.sub(
        r"(?is)<!--.*?(?:-->|\Z)|<(style|script|title)\b.*?(?:</\1|\Z)[^<>]*>?",
        "",
        markup[:MAX_HTML_BYTES],
    )

    def addresses(attribute: str) -> list[str]:
        found = re.finditer(rf"""(?i)\s{attribute}=["']?([^\s"'<>]{{1,{LONGEST_LINK}}})""", markup)
        return [turbohtml.unescape(m[1]) for m in islice(found, MAX_LINKS)]

    links = [(real_target(target), "") for target in addresses("href")]
    text = re.sub(r"(?i)</?(?:a|b|i|u|em|font|span|strong)\b[^<>]*+>", "", markup)
    text = re.sub(r"<[A-Za-z/!?][^<>]*+>", " ", text)
    return Page(turbohtml.unescape(text), "", "", links, addresses("src"), [])
