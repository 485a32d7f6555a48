"""Walk a message's parts, recovering what broken MIME still shows a reader.

Spammers break MIME on purpose, where mail clients forgive it and parsers give up. So there is
one forgiving walk, over offsets into the message, and it counts its work against the limits.
"""

import binascii
import re
from typing import NamedTuple

from spamfilter.mail import from_line
from spamfilter.mail.headers import by_name, decode_words, split_headers
from spamfilter.mail.limits import (
    MAX_HEADER_BYTES,
    MAX_NESTING,
    MAX_PARTS,
    MAX_SCANNED_BYTES,
    LimitError,
)
from spamfilter.mail.mime.broken_base64 import recover_base64
from spamfilter.mail.mime.parameters import parameters_of

_MEDIA_TYPE = re.compile(rb"[\s\"]*([\w.+-]+/[\w.+-]+)")
_LIKELY_BOUNDARY = re.compile(rb"\n--([^\n]{1,200})\n(?:content|mime)-", re.I)
_DATA_AS_TEXT = (b"text/calendar", b"text/rfc822-headers", b"text/vcard", b"text/x-vcard")
_ATTACHED_MESSAGES = (b"message/rfc822", b"message/global")
_FALSE_BOUNDARY_COST = MAX_SCANNED_BYTES // 100_000
_HEADER_BYTE_COST = 200
_MAX_NAME_BYTES = 500


class TextPart(NamedTuple):
    content: bytes
    charset: str | None
    is_html: bool
    is_alternative: bool


class Attachment(NamedTuple):
    name: str
    media_type: str


class Parts:
    """What a walk finds in one message, attached messages included."""

    __slots__ = ("_count", "_scanned", "attachments", "charset", "enclosed", "signs", "texts")

    def __init__(self, headers: dict[bytes, bytes], body: bytes) -> None:
        self.texts: list[TextPart] = []
        self.attachments: list[Attachment] = []
        self.enclosed: list[bytes] = []  # The outermost attached messages.
        self.signs: set[str] = set()
        self.charset: str | None = None
        self._count = self._scanned = 0
        self._walk(headers, body, 0, len(body), 0, False)

    def _walk(
        self,
        headers: dict[bytes, bytes],
        data: bytes,
        start: int,
        end: int,
        depth: int,
        is_alternative: bool,
    ) -> None:
        """Read the part whose body follows the newline at `start`."""
        self._count += 1
        if depth > MAX_NESTING:
            raise LimitError(f"its parts are nested more than {MAX_NESTING} deep")
        content_type = headers.get(b"content-type", b"")
        match = _MEDIA_TYPE.match(content_type)
        media_type = match[1].lower() if match else b"text/plain"
        parameters = parameters_of(content_type) if match else {}

        if media_type.startswith(b"multipart/"):
            boundary = parameters.get(b"boundary", b"").rstrip()
            if self._walk_multipart(media_type, boundary, data, start, end, depth, is_alternative):
                return
            media_type = b"text/html" if b"<html" in data[start:end].lower() else b"text/plain"

        disposition = headers.get(b"content-disposition", b"")
        name = disposition and parameters_of(disposition).get(b"filename")
        name = name or parameters.get(b"name", b"")
        is_text = media_type.startswith(b"text/") and media_type not in _DATA_AS_TEXT
        is_message = media_type in _ATTACHED_MESSAGES or name.lower().endswith(b".eml")
        is_attached = disposition.lstrip()[:10].lower() == b"attachment"
        if name or is_attached or not is_text:
            self.attachments.append(
                Attachment(decode_words(name[-_MAX_NAME_BYTES:]), media_type.decode())
            )
        if not is_message and (not is_text or (is_attached and self.texts)):
            return

        encoding = headers.get(b"content-transfer-encoding", b"").lower()
        content = self._decode(data[start + 1 : end], encoding)
        if is_message:
            self._walk_attached(content, depth)
            return
        charset = parameters.get(b"charset", b"").decode("latin-1").strip("' ") or None
        self.charset = self.charset or charset
        self.texts.append(TextPart(content, charset, media_type == b"text/html", is_alternative))

    def _walk_attached(self, content: bytes, depth: int) -> None:
        outer = [*self.enclosed, content]
        self._spend(10 * len(content))
        data = content.replace(b"\r\n", b"\n").lstrip(b"\n")
        data = b"\n" + data[from_line.possible_length(data) :]
        headers, body_at = self._headers(data, 0, len(data))
        subject = decode_words(headers.get(b"subject", b"")[:_MAX_NAME_BYTES])
        self.texts.append(TextPart(subject.encode(errors="replace"), "utf-8", False, False))
        self._walk(headers, data, body_at, len(data), depth + 1, False)
        self.enclosed = outer

    def _walk_multipart(
        self,
        media_type: bytes,
        boundary: bytes,
        data: bytes,
        start: int,
        end: int,
        depth: int,
        is_alternative: bool,
    ) -> bool:
        """Read each part. Return False if there are none, and the body is text after all."""
        spans = self._split(boundary, data, start, end) if boundary else []
        preamble_end = spans[0][0] if spans else end
        other = _LIKELY_BOUNDARY.search(data, start, min(preamble_end, start + 1_000_000))
        if other and other[1].rstrip() != boundary:
            self.signs.add("wrong-boundary")
            spans = self._split(other[1].rstrip(), data, start, preamble_end) + spans
        found_before = len(self.texts) + len(self.attachments)
        is_alternative = is_alternative or media_type == b"multipart/alternative"
        for part_start, part_end in spans:
            headers, body_at = self._headers(data, part_start, part_end)
            if media_type == b"multipart/digest":
                headers.setdefault(b"content-type", b"message/rfc822")
            self._walk(headers, data, body_at, part_end, depth + 1, is_alternative)
        if len(self.texts) + len(self.attachments) > found_before:
            return True
        self.signs.add("wrong-boundary")
        return False

    def _split(self, boundary: bytes, data: bytes, start: int, end: int) -> list[tuple[int, int]]:
        """Find the parts' spans. The closing boundary may be missing, or come too early."""
        self._spend(end - start)
        marker = b"\n--" + boundary
        spans: list[tuple[int, int]] = []
        opened = None
        while (at := data.find(marker, start, end)) >= 0:
            start = data.find(b"\n", at + 1, end)
            start = end if start < 0 else start
            rest = data[at + len(marker) : min(start, at + len(marker) + 80)].strip()
            if rest:
                self._spend(_FALSE_BOUNDARY_COST)
            if rest not in (b"", b"--"):
                continue
            if opened is not None:
                spans.append((opened, at))
            opened = None if rest else start
            if self._count + len(spans) > MAX_PARTS:
                raise LimitError(f"it has more than {MAX_PARTS:,} parts")
        if opened is not None and opened + 1 < end:
            spans.append((opened, end))
        return spans

    def _headers(self, data: bytes, start: int, end: int) -> tuple[dict[bytes, bytes], int]:
        last = min(end, start + MAX_HEADER_BYTES)
        blank = data.find(b"\n\n", start, last)
        self._spend(_HEADER_BYTE_COST * ((last if blank < 0 else blank) - start))
        fields, body_at = split_headers(data, start, end)
        return by_name(fields), body_at

    def _spend(self, scanned: int) -> None:
        self._scanned += scanned
        if self._scanned > MAX_SCANNED_BYTES:
            raise LimitError("its parts would take too long to read")

    def _decode(self, content: bytes, encoding: bytes) -> bytes:
        if encoding.find(b"quoted") >= 0:
            return binascii.a2b_qp(content.replace(b"= \n", b"=\n"))
        if encoding.find(b"base64") < 0:
            return content
        try:
            return binascii.a2b_base64(content.replace(b"\n", b""), strict_mode=True)
        except binascii.Error:
            self.signs.add("broken-base64")
            self._spend(2_000 * min(content.count(b"\n") + content.count(b"="), 100_000))
            return recover_base64(content)
