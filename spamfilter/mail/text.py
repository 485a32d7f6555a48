"""Join a message's text parts into what its reader sees: the body, then what is attached."""

import re
import string
from typing import TYPE_CHECKING, NamedTuple

from spamfilter.mail.bidi import in_reading_order
from spamfilter.mail.charsets import CONTINUATION_BYTES, decode, whole_start
from spamfilter.mail.disguises import drop_padding
from spamfilter.mail.gaps import split_at_gap
from spamfilter.mail.links.targets import links_in_text, real_target
from spamfilter.mail.mime.parts import BODY, Kind, TextPart
from spamfilter.mail.spacing import join_letters, may_be_spaced

if TYPE_CHECKING:
    from spamfilter.mail.html.page import Browser

_SHORTEST_ALTERNATIVE = 500
_LONGEST_PADDING = 1_000_000
_MOST_DECODED_BYTES = 16_000_000  # Invalid bytes can take a second for every 10 MB.
_HARDLY_ANY_TEXT = 100
_SUBSTANTIAL_TEXT = 400  # Longer than the footers that lists and gateways add after a gap.
_LONGEST_NOTE = 20  # Words. Honest mail has a note such as "Please view this as HTML".
_ATTACHED_SHARE = 4  # A quarter of the limit holds a lure, and leaves the body the greater say.
_MOST_ATTACHED = 4  # With more, each one's share would be too short to say anything.
_SHORTEST_LURE = 16  # A telephone number and a word. Less is a label or a stub.
_SEARCHED_FOR_LINKS = 20_000
_SOFT_BREAK = r" \n(?<![>\n] \n)(?<!\n-- \n)(?!\n)(?:>+ ?| )?"
# Newsletters hide a line for the inbox preview, padded with blanks, and often a copy of their
# text laid out for phones. Only more than that counts as much.
_MANY_LETTERS = r"(?:\W*+\w){400}"


class Visible(NamedTuple):
    text: str
    opening: int  # Characters before a screenful of blank.
    attached_at: int
    links: list[tuple[str, str]]  # Target, and the text shown for it.
    images: list[str]


def read_texts(parts: list[TextPart], limit: int, signs: set[str]) -> Visible:
    """Of a text longer than `limit` characters, keep the start and the end."""
    sources: dict[int, list[TextPart]] = {}
    for part in parts:
        sources.setdefault(part.source, []).append(part)
    reader = _Reader(limit, signs)
    body, opening = reader.read(sources.pop(BODY, []))
    attached = reader.read_attached(list(sources.values()), bool(body.strip())) if sources else ""
    room = limit - len(attached)
    text = _clip(body, room, "\n")
    if opening is not None and len(body) > room:
        head = room - room // 4
        opening = min(opening, max(head, len(text) - (len(body) - opening)))
    links = reader.links + [(link, "") for link in links_in_text(text)] + reader.attached_links
    attached_at = len(text)
    if attached:
        text = f"{text}\n{attached}" if text else attached
    opening = len(text) if opening is None else opening
    return Visible(text, opening, attached_at, links, reader.images)


class _Reader:
    __slots__ = ("_browser", "_limit", "_signs", "attached_links", "images", "links")

    def __init__(self, limit: int, signs: set[str]) -> None:
        self._limit, self._signs = limit, signs
        self._browser: Browser | None = None
        self.links: list[tuple[str, str]] = []
        self.attached_links: list[tuple[str, str]] = []
        self.images: list[str] = []

    def read(self, parts: list[TextPart]) -> tuple[str, int | None]:
        """The text of a body or of one attachment, and where a gap ends its opening."""
        texts: list[str] = []
        alternatives: list[TextPart] = []
        opening = None
        length = 0
        has_html = len(parts) > 1 and any(part.kind is Kind.HTML for part in parts)
        for part in parts:
            if part.kind is Kind.HTML:
                start, rest = self._html(part)
            elif part.kind is Kind.LINKS:
                self.attached_links += [(real_target(to), "") for to in _decoded(part).split()]
                continue
            elif part.is_alternative and has_html:
                alternatives.append(part)
                continue
            elif part is parts[-1] or length < 8 * self._limit:
                start, rest = self._plain(part)
            else:
                continue
            if rest and opening is None:
                opening = length + len(start)
            text = f"{start}\n{rest}" if rest else start
            if text or not texts or texts[-1]:  # Empty parts must not push words past the limit.
                texts.append(text)
                length += len(text) + 1
        text = "\n".join(texts)
        is_body = opening is not None and parts[0].source == BODY
        if is_body and len(text) - (opening or 0) >= _SUBSTANTIAL_TEXT:
            self._signs.add("buried-text")
        if alternatives and len(text) < self._limit:
            text += self._plain_alternative(alternatives, text)
        return text, opening

    def read_attached(self, sources: list[list[TextPart]], has_body: bool) -> str:
        texts: list[str] = []
        for parts in sources:
            text = self.read(parts)[0].strip()
            if len(text) >= (_SHORTEST_LURE if has_body else 1):
                texts.append(text)
                found = links_in_text(text[:_SEARCHED_FOR_LINKS])
                self.attached_links += [(link, "") for link in found]
            if len(texts) == _MOST_ATTACHED:
                break
        room = self._limit // _ATTACHED_SHARE if has_body else self._limit
        for done, at in enumerate(sorted(range(len(texts)), key=lambda at: len(texts[at]))):
            texts[at] = _clip(texts[at], room // (len(texts) - done), "\n")
            room -= len(texts[at])  # What a short one leaves goes to the longer ones.
        return "\n".join(texts)

    def _plain_alternative(self, parts: list[TextPart], shown: str) -> str:
        """Few readers see it, so it may neither outweigh the HTML nor say something else."""
        plain = "\n".join(["\n".join(filter(None, self._plain(part))) for part in parts[:10]])
        plain = plain[: max(len(shown), _SHORTEST_ALTERNATIVE)]
        if len(shown) >= _HARDLY_ANY_TEXT:
            words = set(filter(str.isalpha, plain.lower().split()))
            shared = words.intersection(shown.lower().split())
            if 2 * len(shared) < len(words):
                if len(words) > _LONGEST_NOTE:
                    self._signs.add("alternatives-differ")
                return ""
        return "\n" + plain

    def _plain(self, part: TextPart) -> tuple[str, str]:
        text = _decoded(part).strip(string.whitespace)
        if part.kind is Kind.FLOWED:
            text = re.sub(_SOFT_BREAK, "", text)
        start, rest = split_at_gap(_clip(text, _LONGEST_PADDING, "\n\n"))
        return self._tidy_plain(start), rest and self._tidy_plain(rest)

    def _tidy_plain(self, text: str) -> str:
        limit = self._limit
        text = in_reading_order(_clip(text, 8 * limit, "\n\n"), self._signs)
        if len(text) > limit:
            text = drop_padding(text)
        return join_letters(text, self._signs) if may_be_spaced(_clip(text, limit, "\n")) else text

    def _html(self, part: TextPart) -> tuple[str, str]:
        signs = self._signs
        if self._browser is None:
            from spamfilter.mail.html.page import Browser  # 30 ms that plain mail need not wait.

            self._browser = Browser(signs)
        page = self._browser.read(_decoded(part))
        start, rest = self._tidy_html(page.opening), page.rest and self._tidy_html(page.rest)
        length = len(start) + len(rest)
        self.images += page.images
        if part.source == BODY:
            self.links += page.links
        else:  # An attached page often has no link but its form's.
            self.attached_links += page.links
            self.attached_links += [(real_target(to), "") for to in page.form_targets if to]
        if page.form_targets:
            signs.add("form")
        if page.hidden:
            is_much = len(page.hidden) > 2 * length and re.match(_MANY_LETTERS, page.hidden)
            signs.add("much-hidden-text" if is_much else "hidden-text")
        if page.images and length < _HARDLY_ANY_TEXT:
            signs.add("images-without-text")
        return start, rest

    def _tidy_html(self, written: str) -> str:
        """Collapse white space as a browser does, so that it cannot push words past the limit."""
        written = _clip(written, _LONGEST_PADDING, " ").replace("\n", " ")
        written = in_reading_order(written, self._signs)
        text = " ".join(written.split())
        if may_be_spaced(_clip(text, self._limit, " ")):
            # The wider spaces between words are in the text only as it was written.
            text = " ".join(join_letters(written, self._signs).split())
        return text if len(text) <= self._limit else drop_padding(text)


def _decoded(part: TextPart) -> str:
    content = part.content
    if len(content) > _MOST_DECODED_BYTES:
        end = content[-_LONGEST_PADDING:].lstrip(CONTINUATION_BYTES)
        content = whole_start(content, _MOST_DECODED_BYTES) + b"\n\n" + end
    return decode(content, part.charset)


def _clip(text: str, limit: int, gap: str) -> str:
    if len(text) <= limit:
        return text
    return text[: limit - limit // 4] + gap + text[len(text) - limit // 4 :]
