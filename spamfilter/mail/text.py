"""Join a message's text parts into what its reader sees."""

import string
from typing import AnyStr, NamedTuple

from spamfilter.mail.charsets import decode
from spamfilter.mail.disguises import drop_padding
from spamfilter.mail.limits import MAX_HTML_BYTES, MAX_HTML_TAGS, LimitError
from spamfilter.mail.links.targets import links_in_text
from spamfilter.mail.mime.walk import TextPart

_SHORTEST_ALTERNATIVE = 500
_LONGEST_PADDING = 1_000_000
_MOST_DECODED_BYTES = 16_000_000  # Invalid bytes can take a second for every 10 MB.


class Visible(NamedTuple):
    text: str
    links: list[tuple[str, str]]  # Target, and the text shown for it.
    images: list[str]


def read_texts(parts: list[TextPart], limit: int, signs: set[str]) -> Visible:
    """Of a text longer than `limit` characters, keep the start and the end."""
    texts: list[str] = []
    alternatives: list[TextPart] = []
    links: list[tuple[str, str]] = []
    images: list[str] = []
    plain_length = html_bytes = tags = 0
    has_html = len(parts) > 1 and any(part.is_html for part in parts)
    for part in parts:
        if not part.is_html:
            if part.is_alternative and has_html:
                alternatives.append(part)
            elif part is parts[-1] or plain_length < 8 * limit:
                texts.append(_plain_text(part, limit))
                plain_length += len(texts[-1])
            continue
        html_bytes += len(part.content)
        tags += part.content.count(b"<")
        if html_bytes > MAX_HTML_BYTES or tags > MAX_HTML_TAGS:
            raise LimitError(
                f"its HTML has more than {MAX_HTML_TAGS:,} tags or {MAX_HTML_BYTES // 10**6} MB"
            )
        from spamfilter.mail.html.page import read_html  # 30 ms that plain mail need not wait.

        page = read_html(decode(part.content, part.charset), tags)
        texts.append(_without_blanks(page.text, limit))
        links += page.links
        images += page.images
        signs.update(page.signs)
    text = "\n".join(texts)
    if alternatives and len(text) < limit:
        # Few readers see the plain alternative, so it may not outweigh the HTML.
        plain = "\n".join([_plain_text(part, limit) for part in alternatives[:10]])
        text += "\n" + plain[: max(len(text), _SHORTEST_ALTERNATIVE)]
    text = _clip(text, limit, "\n")
    links += [(link, "") for link in links_in_text(text)]
    return Visible(text, links, images)


def _plain_text(part: TextPart, limit: int) -> str:
    text = decode(_clip(part.content, _MOST_DECODED_BYTES, b"\n\n"), part.charset)
    text = _clip(text.strip(string.whitespace), 8 * limit, "\n\n")
    return text if len(text) <= limit else drop_padding(text)


def _without_blanks(text: str, limit: int) -> str:
    """Collapse white space as a browser does, so that it cannot push words past the limit."""
    text = _clip(text, _LONGEST_PADDING, " ")
    if "\n" in text or "\t" in text or "  " in text:
        text = " ".join(text.split())
    return text if len(text) <= limit else drop_padding(text)


def _clip(text: AnyStr, limit: int, gap: AnyStr) -> AnyStr:
    if len(text) <= limit:
        return text
    return text[: limit - limit // 4] + gap + text[-(limit // 4) :]
