"""Read raw bytes into what a person would see of the message.

Training and delivery both call `read_message`, so it reads only what is the same before and
after a message reaches a mailbox. It raises nothing that a sender can cause: of a message
past a limit it reads what it can, and adds a sign.
"""

import re
from collections.abc import Iterable
from typing import NamedTuple

from spamfilter.mail import from_line
from spamfilter.mail.bidi import in_reading_order
from spamfilter.mail.charsets import decode, detect, whole_start
from spamfilter.mail.context import NO_CONTEXT, Context
from spamfilter.mail.disguises import normalise
from spamfilter.mail.headers import Fields, abridge, by_name, decode_words, split_message
from spamfilter.mail.limits import MAX_MESSAGE_BYTES, LimitError
from spamfilter.mail.links.signs import add_link_signs
from spamfilter.mail.links.targets import bare_links_in_text
from spamfilter.mail.mime.parts import Attachment
from spamfilter.mail.mime.report import is_own_servers_report
from spamfilter.mail.mime.walk import Parts
from spamfilter.mail.sender.sender import NOBODY, Sender, read_sender
from spamfilter.mail.sender.signs import add_sender_signs, vouched_signs
from spamfilter.mail.spacing import join_letters, may_be_spaced
from spamfilter.mail.text import read_texts

DEFAULT_TEXT_LIMIT = 500_000

_VERDICT_TAG = re.compile(
    r"(?:\*{1,9} ?spam[^*a-z]{0,12}\*+|[\[{](?:\w+ )?(?:spam|junk)[^]}a-z]{0,12}[]}]) ?", re.I
)
_RISKY_ENDINGS = tuple(
    ".html .htm .shtml .xhtml .svg .exe .scr .com .bat .cmd .js .vbs .jar .lnk .iso .img .one "
    ".docm .xlsm".split()
)
_YEAR = re.compile(rb" ((?:19|20)\d\d)\s")
_FIRST_YEAR_OF_HTTPS = 2018  # Until browsers began to warn of it, honest links were plain http too.


class Message(NamedTuple):
    subject: str  # As written, for showing.
    subject_text: str  # Normalised and in lower case, like `text`.
    text: str
    from_text: str
    sender: Sender
    fields: Fields
    links: list[str]
    bare_links: list[str]
    """Written in the text without a scheme. Their words are among the text's already."""
    images: list[str]
    attachments: list[Attachment]
    signs: set[str]
    context: Context = NO_CONTEXT
    error: str | None = None
    text_start: str = ""  # As written, to show where there is no subject.
    opening: int = 0
    """The characters of `text` before a screenful of blank space; all, where there is none."""
    attached_at: int = 0
    """The characters of `text` before that of attached files and messages."""
    author: bytes = b""
    """From as its fingerprint reads it, which is the outer one of a wrapped message."""
    thread: tuple[bytes, ...] = ()
    """In-Reply-To and References."""


def read_message(
    raw: bytes, text_limit: int = DEFAULT_TEXT_LIMIT, context: Context = NO_CONTEXT
) -> Message:
    return read_messages([raw], text_limit, context)[0]


def read_messages(
    raws: Iterable[bytes], text_limit: int = DEFAULT_TEXT_LIMIT, context: Context = NO_CONTEXT
) -> list[Message]:
    """Parse messages or typed texts. Of a text past `text_limit`, keep the start and end.

    Each stage runs over the whole batch, which keeps its code in the processor's cache.
    """
    readings = [_Reading(raw, text_limit, context) for raw in raws]
    for stage in _STAGES:
        for reading in readings:
            try:
                if not reading.error:
                    stage(reading)
            except Exception as error:  # One message must never cost the batch.
                reading.error = f"not read: the parser failed on it ({type(error).__name__})"
    return [_finish(context, reading) for reading in readings]


def split_raw(raw: bytes) -> tuple[Fields, bytes]:
    """Return the headers that we read and the body, with every line ending in LF."""
    if len(raw) > MAX_MESSAGE_BYTES:
        raise LimitError(f"it is larger than {MAX_MESSAGE_BYTES // 10**6} MB")
    return split_message(_plain_lines(raw))


def _split(raw: bytes) -> tuple[Fields, bytes, bool]:
    """Also say whether the message is within the limits."""
    try:
        return *split_raw(raw), True
    except LimitError:
        data = _plain_lines(raw[:MAX_MESSAGE_BYTES])
    try:
        return *split_message(data), False
    except LimitError:
        return *split_message(b"\n" + abridge(data[1:])), False


def _plain_lines(raw: bytes) -> bytes:
    if raw.startswith((b"\xff\xfe", b"\xfe\xff")):
        raw = decode(raw).encode(errors="replace")
    raw = raw.removeprefix(b"\xef\xbb\xbf")
    if raw.find(b"\r") >= 0:
        raw = raw.replace(b"\r\n", b"\n") if b"\n" in raw else raw.replace(b"\r", b"\n")
    start = from_line.sure_length(raw)
    return raw[start - 1 :] if start else b"\n" + raw.lstrip()


def subject_of(headers: dict[bytes, bytes], charset: str | None = None) -> tuple[str, str]:
    """Return the subject as written, and without an earlier filter's tag."""
    subject = decode_words(headers.get(b"subject", b""), charset)
    has_bracket = "[" in subject or "*" in subject or "{" in subject
    may_be_tagged = has_bracket and ("spam" in (lower := subject.lower()) or "junk" in lower)
    return subject, _VERDICT_TAG.sub("", subject[:2000]) if may_be_tagged else subject[:2000]


class _Reading:
    """A message on its way through `_STAGES`, each of which adds to what the earlier ones found."""

    def __init__(self, raw: bytes, text_limit: int, context: Context) -> None:
        self.raw, self.text_limit, self.context = raw, text_limit, context
        self.error: str | None = None

    def split(self) -> None:
        self.fields, self.body, self.is_whole = _split(self.raw)
        self.headers = by_name(self.fields)
        self.author = self.headers.get(b"from", b"") if self.is_whole else b""

    def open(self, unwrap: bool = True) -> None:
        headers = self.headers
        if b"content-type" not in headers and (
            self.body[:99].lstrip().lower().startswith((b"<html", b"<!doctype html"))
        ):
            headers[b"content-type"] = b"text/html"
        parts = self.parts = Parts(headers, self.body)
        self.body = b""  # It may be large, and the parts have what counts of it.
        if unwrap and parts.enclosed and is_own_servers_report(self.fields, parts, self.context):
            self.fields, self.body, self.is_whole = _split(parts.enclosed[0])
            self.headers = by_name(self.fields)
            self.open(unwrap=False)
            return
        if not self.is_whole:
            parts.signs.add("past-a-limit")
        files = parts.attachments + parts.inner_files
        if files and any(name.lower().rstrip(". ").endswith(_RISKY_ENDINGS) for name, _ in files):
            parts.signs.add("risky-attachment")

    def read_text(self) -> None:
        self.visible = read_texts(self.parts.texts, self.text_limit, self.parts.signs)

    def read_heading(self) -> None:
        headers, parts = self.headers, self.parts
        signs, charset = parts.signs, parts.charset
        if charset is None and not (written := headers.get(b"subject", b"")).isascii():
            # A subject alone is too short to tell its charset by.
            charset = detect(
                b" ".join([written, *(whole_start(p.content, 2000) for p in parts.texts[:1])])
            )
        self.subject, untagged = subject_of(headers, charset)
        if untagged.isupper() and len(untagged) > 8 and untagged.isascii():
            signs.add("subject-in-capitals")
        in_heading: set[str] = set()
        from_text = decode_words(headers.get(b"from", b""), charset)[:1000]
        self.from_text = normalise(in_reading_order(from_text, in_heading), in_heading)
        untagged = in_reading_order(untagged, in_heading)
        if may_be_spaced(untagged):
            untagged = join_letters(untagged, signs)
        self.subject_text = normalise(untagged, in_heading)
        signs |= in_heading
        if in_heading - {"styled-letters"}:  # Shops decorate their subjects with those.
            signs.add("heading-disguised")

    def normalise_text(self) -> None:
        text, opening, attached_at, _, _ = self.visible
        self.bare_links = bare_links_in_text(text)
        has_subject = self.subject.strip()
        self.text_start = "" if has_subject else " ".join(text.lstrip()[:400].split())[:80]
        self.text, self.opening, self.attached_at = _normalised(
            text, opening, attached_at, self.parts.signs
        )

    def identify_sender(self) -> None:
        fields = self.fields
        self.sender = read_sender(fields, self.headers, self.from_text) if fields else NOBODY

    def judge_sender(self) -> None:
        signs = self.parts.signs
        add_sender_signs(self.sender, self.headers, self.subject_text, self.text, signs)
        signs |= vouched_signs(self.sender, self.context.authserv_ids)

    def judge_links(self) -> None:
        links = self.visible.links
        self.targets = list(dict.fromkeys([target for target, _ in links]))
        if links or self.bare_links:
            links = [*dict.fromkeys(links), *[(link, "") for link in self.bare_links]]
            add_link_signs(links, self.sender, _is_recent(self.headers), self.parts.signs)


_STAGES = (
    _Reading.split,
    _Reading.open,
    _Reading.read_text,
    _Reading.read_heading,
    _Reading.normalise_text,
    _Reading.identify_sender,
    _Reading.judge_sender,
    _Reading.judge_links,
)


def _finish(context: Context, reading: _Reading) -> Message:
    if reading.error:
        return Message("", "", "", "", NOBODY, [], [], [], [], [], set(), error=reading.error)
    return Message(
        reading.subject,
        reading.subject_text,
        reading.text,
        reading.from_text,
        reading.sender,
        reading.fields,
        reading.targets,
        reading.bare_links,
        reading.visible.images,
        reading.parts.attachments,
        reading.parts.signs,
        context,
        text_start=reading.text_start,
        opening=reading.opening,
        attached_at=reading.attached_at,
        author=reading.author,
        thread=(reading.headers.get(b"in-reply-to", b""), reading.headers.get(b"references", b"")),
    )


def _normalised(text: str, opening: int, attached_at: int, signs: set[str]) -> tuple[str, int, int]:
    """Normalising changes lengths, so the two places in the text are found again."""
    if opening == attached_at == len(text):
        text = normalise(text, signs)
        return text, len(text), len(text)
    done = ""
    moved = {}
    start = 0
    for end in sorted({opening, attached_at, len(text)}):
        done += normalise(text[start:end], signs)
        moved[end], start = len(done), end
    return done, moved[opening], moved[attached_at]


def _is_recent(headers: dict[bytes, bytes]) -> bool:
    """By the receiving server's clock where there is one, since a sender can write any Date."""
    stamp = headers.get(b"received", b"").rpartition(b";")[2] or headers.get(b"date", b"")
    year = _YEAR.search(stamp, 0, 100)
    return year is not None and int(year[1]) >= _FIRST_YEAR_OF_HTTPS
