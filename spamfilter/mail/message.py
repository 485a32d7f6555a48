"""Read raw bytes into what a person would see of the message.

Training and delivery both call `read_message`, so it reads only what is the same before and
after a message reaches a mailbox. It raises nothing that a sender can cause: a message past
a limit comes back empty, with the reason in `error`.
"""

import re
from typing import AnyStr, NamedTuple

from spamfilter.mail.charsets import decode, detect
from spamfilter.mail.disguises import drop_padding, normalise
from spamfilter.mail.headers import Fields, decode_words, split_message
from spamfilter.mail.limits import MAX_HTML_BYTES, MAX_HTML_TAGS, MAX_MESSAGE_BYTES, LimitError
from spamfilter.mail.mime import Attachment, Parts, TextPart
from spamfilter.mail.signs import add_link_signs, add_sender_signs

DEFAULT_TEXT_LIMIT = 500_000

_ENVELOPE = re.compile(rb">?From [^\n]*(?:\d:\d\d|@)[^\n]*\n(?=[!-9;-~]+:)")
_VERDICT_TAG = re.compile(
    r"(?:\*+ ?spam[^*]{0,12}\*+|[\[{](?:\w+ )?(?:spam|junk)\b[^]}]{0,12}[]}]) ?", re.I
)
_URL = re.compile(r"https?://[^\s<>\"')\]]+")
_SPAMASSASSIN_REPORT = b"Spam detection software, running on"
_SHORTEST_ALTERNATIVE = 500


class Message(NamedTuple):
    subject: str  # As written, for showing.
    subject_text: str  # Normalised and in lower case, like `text`.
    text: str
    sender: str
    fields: Fields
    links: list[str]
    images: list[str]
    attachments: list[Attachment]
    signs: set[str]
    error: str | None = None


def unreadable(reason: str) -> Message:
    return Message("", "", "", "", [], [], [], [], set(), reason)


def read_message(raw: bytes, text_limit: int = DEFAULT_TEXT_LIMIT) -> Message:
    """Parse a message or typed text. Of a text past `text_limit`, keep the start and end."""
    try:
        return _read(raw, text_limit)
    except LimitError as error:
        return unreadable(f"not read: {error}")


def split_raw(raw: bytes) -> tuple[Fields, bytes]:
    """Return the headers that we read and the body, with every line ending in LF."""
    if len(raw) > MAX_MESSAGE_BYTES:
        raise LimitError(f"it is larger than {MAX_MESSAGE_BYTES // 10**6} MB")
    if raw.startswith((b"\xff\xfe", b"\xfe\xff")):
        raw = decode(raw).encode(errors="replace")
    raw = raw.removeprefix(b"\xef\xbb\xbf")
    if b"\r" in raw:
        raw = raw.replace(b"\r\n", b"\n") if b"\n" in raw else raw.replace(b"\r", b"\n")
    envelope = _ENVELOPE.match(raw, 0, 1000)
    return split_message(raw[envelope.end() - 1 :] if envelope else b"\n" + raw.lstrip())


def subject_of(headers: dict[bytes, bytes], charset: str | None = None) -> tuple[str, str]:
    """Return the subject as written, and without an earlier filter's tag."""
    subject = decode_words(headers.get(b"subject", b""), charset)
    may_be_tagged = "*" in subject or "[" in subject or "{" in subject
    return subject, _VERDICT_TAG.sub("", subject[:2000]) if may_be_tagged else subject[:2000]


def _read(raw: bytes, text_limit: int) -> Message:
    fields, body = split_raw(raw)
    headers = dict(fields[::-1])
    if b"content-type" not in headers and body[:99].lstrip().lower().startswith(
        (b"<html", b"<!doctype html")
    ):
        headers[b"content-type"] = b"text/html"
    parts = Parts(headers, body)
    if len(parts.enclosed) == 1 and parts.texts[0].content.startswith(_SPAMASSASSIN_REPORT):
        fields, body = split_raw(parts.enclosed[0])  # The report is a verdict: read past it.
        headers = dict(fields[::-1])
        parts = Parts(headers, body)

    signs = parts.signs
    text, links, images = _read_texts(parts.texts, text_limit, signs)
    charset = parts.charset
    subject_bytes = headers.get(b"subject", b"")
    if charset is None and not subject_bytes.isascii():
        charset = detect(subject_bytes + body[:2000])  # A subject alone is too short to tell.
    subject, untagged = subject_of(headers, charset)
    if untagged.isupper() and len(untagged) > 8:
        signs.add("subject-in-capitals")
    sender = decode_words(headers.get(b"from", b"")[:1000], charset)
    add_sender_signs(sender, headers.get(b"reply-to", b"")[:1000].decode("latin-1"), signs)
    if links:
        add_link_signs(links, signs)
    return Message(
        subject,
        normalise(untagged, signs),
        normalise(text, signs),
        normalise(sender, signs),
        fields,
        list(dict.fromkeys([target for target, _ in links])),
        images,
        parts.attachments,
        signs,
    )


def _read_texts(
    parts: list[TextPart], limit: int, signs: set[str]
) -> tuple[str, list[tuple[str, str]], list[str]]:
    """Return the visible text, the links with their shown text, and the images."""
    texts: list[str] = []
    alternatives: list[str] = []
    links: list[tuple[str, str]] = []
    images: list[str] = []
    has_html = any(part.is_html for part in parts)
    html_bytes = tags = 0
    for part in parts:
        if not part.is_html:
            # Blank lines before the text must not use up the limit.
            text = decode(_clip(part.content.strip(), 4 * limit, b"\n\n"), part.charset)
            (alternatives if has_html and part.is_alternative else texts).append(text)
            continue
        html_bytes += len(part.content)
        tags += part.content.count(b"<")
        if html_bytes > MAX_HTML_BYTES or tags > MAX_HTML_TAGS:
            raise LimitError(
                f"its HTML has more than {MAX_HTML_TAGS:,} tags or {MAX_HTML_BYTES // 10**6} MB"
            )
        from spamfilter.mail.html import read_html  # 30 ms that plain mail need not wait.

        page = read_html(decode(part.content, part.charset), tags)
        texts.append(page.text)
        links += page.links
        images += page.images
        signs.update(page.signs)
    text = "\n".join(texts)
    if alternatives:
        # Few readers see the plain alternative, so it may not outweigh the HTML.
        text += "\n" + "\n".join(alternatives)[: max(len(text), _SHORTEST_ALTERNATIVE)]
    if len(text) > limit and not text.isascii():
        text = drop_padding(_clip(text, 20 * limit, "\n"))
    text = _clip(text, limit, "\n")
    if "://" in text:
        links += [(url.rstrip(".,;"), "") for url in _URL.findall(text)]
    return text, links, images


def _clip(text: AnyStr, limit: int, gap: AnyStr) -> AnyStr:
    if len(text) <= limit:
        return text
    return text[: limit - limit // 4] + gap + text[-(limit // 4) :]
