"""Walk a message's parts, recovering what broken MIME still shows a reader.

Spammers break MIME on purpose, where mail clients forgive it and parsers give up. So there is
one forgiving walk, over offsets into the message, and it counts its work against the limits.
"""

import binascii
import re
from contextlib import suppress

from spamfilter.mail import from_line
from spamfilter.mail.charsets import true_label
from spamfilter.mail.headers import by_name, decode_words, split_headers
from spamfilter.mail.limits import (
    MAX_HEADER_BYTES,
    MAX_NESTING,
    MAX_PACKED_FILES,
    MAX_PACKED_SECONDS,
    MAX_PARTS,
    MAX_SCANNED_BYTES,
    LimitError,
)
from spamfilter.mail.mime import file_types
from spamfilter.mail.mime.broken_base64 import recover_base64
from spamfilter.mail.mime.parameters import parameters_of
from spamfilter.mail.mime.parts import BODY, Attachment, Kind, TextPart, shown_of
from spamfilter.mail.mime.uuencode import take_files

Headers = dict[bytes, bytes]

_MEDIA_TYPE = re.compile(rb"[\s\"]*([\w.+-]+/[\w.+-]+)")
_LIKELY_BOUNDARY = re.compile(rb"\n--([^\n]{1,200})\n(?:content|mime)-", re.I)
_PADDED_SOFT_BREAK = re.compile(rb"= \n")
_KINDS = {b"text/html": Kind.HTML, b"text/plain": Kind.PLAIN}
_FALSE_BOUNDARY_COST = MAX_SCANNED_BYTES // 100_000
_HEADER_BYTE_COST = 200
_LONGEST_NAME = 500
_DEEPEST_SALVAGE = 2


class Parts:
    """What a walk finds in one message, attached messages included."""

    def __init__(self, headers: Headers, body: bytes) -> None:
        self.signs: set[str] = set()
        self._packed_files, self._packed_seconds = MAX_PACKED_FILES, MAX_PACKED_SECONDS
        self._start(is_salvaging=False)
        try:
            self._walk(headers, body, 0, len(body), 0, BODY)
        except LimitError:
            self.signs.add("past-a-limit")
            self._start(is_salvaging=True)
            self._salvage(headers, body, 0, BODY)

    def _start(self, is_salvaging: bool) -> None:
        self.texts: list[TextPart] = []
        self.attachments: list[Attachment] = []
        self.inner_files: list[Attachment] = []  # Those that only some clients take out.
        self.enclosed: list[bytes] = []  # The outermost attached messages.
        self.charset: str | None = None
        self._count = self._scanned = 0
        self._is_salvaging, self._has_body = is_salvaging, False

    def _walk(
        self, headers: Headers, data: bytes, start: int, end: int, depth: int, source: int
    ) -> None:
        """Read the part whose body follows the newline at `start`."""
        self._count += 1
        if depth > MAX_NESTING or self._count > MAX_PARTS:
            raise LimitError
        content_type = headers.get(b"content-type", b"")
        match = _MEDIA_TYPE.match(content_type)
        media_type = match[1].lower() if match else b"text/plain"
        parameters = parameters_of(content_type) if match else {}

        if media_type.startswith(b"multipart/"):
            if self._is_salvaging or self._walk_multipart(
                media_type, parameters, data, start, end, depth, source
            ):
                return
            media_type = b"text/html" if b"<html" in data[start:end].lower() else b"text/plain"

        disposition = headers.get(b"content-disposition", b"")
        written = disposition and parameters_of(disposition).get(b"filename")
        written = written or parameters.get(b"name", b"")
        name = decode_words(written)[-_LONGEST_NAME:] if written else ""
        is_text = file_types.is_text(media_type)
        is_attached = not is_text or disposition.lstrip()[:10].lower() == b"attachment"
        if name or is_attached:
            self.attachments.append(Attachment(name, media_type.decode()))
        if is_attached or name.lower().endswith(".eml"):  # Inline text is shown as what it says.
            media_type = file_types.opened_as(media_type, name.encode(errors="replace"))
        packed = file_types.PACKED_FORMATS.get(media_type)
        is_message = media_type == b"message/rfc822"
        if not (packed or is_message or file_types.is_text(media_type)):
            return

        encoding = headers.get(b"content-transfer-encoding", b"").lower()
        content = self._decode(data[start + 1 : end], encoding)
        if is_attached and (self._has_body or packed not in file_types.ENVELOPES):
            source = self._count
        if is_message:
            outer = [*self.enclosed, content]
            self._walk_message(content, depth, self._count)
            self.enclosed = outer
        elif packed:
            self._walk_packed(packed, content, depth, source)
        else:
            self._add_text(content, media_type, parameters, depth, source)

    def _add_text(
        self, content: bytes, media_type: bytes, parameters: Headers, depth: int, source: int
    ) -> None:
        charset = parameters.get(b"charset", b"").decode("latin-1").strip("' ") or None
        charset = charset and true_label(content, charset)
        if source == BODY:
            self.charset = self.charset or charset
            self._has_body = self._has_body or bool(content and not content.isspace())
        kind = _KINDS.get(media_type, Kind.OTHER)
        files: list[tuple[bytes, bytes]] = []
        if kind is Kind.PLAIN:
            content, files = take_files(content)
            flow = parameters.get(b"format", b"") + parameters.get(b"delsp", b"")
            kind = Kind.FLOWED if flow.lower() == b"flowedyes" else kind
        self.texts.append(TextPart(content, charset, kind, self._is_salvaging, source))
        for name, file in files[: MAX_PARTS // 2]:
            self._walk_piece(b"application/octet-stream", name, file, depth, source)

    def _walk_piece(
        self, content_type: bytes, name: bytes, content: bytes, depth: int, source: int
    ) -> None:
        """Read what was found inside a part as a part of its own."""
        headers = {b"content-type": content_type}
        if name:
            headers[b"content-disposition"] = b'attachment; filename="%b"' % name.replace(b'"', b"")
        self._walk(headers, b"\n" + content, 0, len(content) + 1, depth + 1, source)

    def _walk_packed(self, format_name: str, content: bytes, depth: int, source: int) -> None:
        from spamfilter.mail.packed.unpacking import unpack

        # One file gets only half of the time, so that it cannot keep the next from being read.
        seconds = min(self._packed_seconds, MAX_PACKED_SECONDS / 2)
        if not self._packed_files or seconds < 0.001:
            self.signs.add("past-a-limit")
            return
        pieces, is_whole, spent = unpack(format_name, content, seconds)
        self._packed_files -= 1
        self._packed_seconds -= spent
        if not is_whole:
            self.signs.add("unreadable-part")
        listed = len(self.attachments)
        for content_type, name, piece in pieces:
            if content_type == b"message/rfc822":
                self._walk_message(piece, depth, source)
            elif content_type == b"text/uri-list":
                self.texts.append(TextPart(piece, "utf-8", Kind.LINKS, False, source))
            else:
                self._walk_piece(content_type, name, piece, depth, source)
        if format_name == "tnef":
            self.inner_files += self.attachments[listed:]
            del self.attachments[listed:]

    def _walk_message(self, content: bytes, depth: int, source: int) -> None:
        self._spend(10 * len(content))
        data = content.replace(b"\r\n", b"\n").lstrip(b"\n")
        data = b"\n" + data[from_line.possible_length(data) :]
        headers, body_at = self._headers(data, 0, len(data))
        subject = decode_words(headers.get(b"subject", b""))[:_LONGEST_NAME].encode(
            errors="replace"
        )
        self.texts.append(TextPart(subject, "utf-8", Kind.PLAIN, False, source))
        if not self._is_salvaging:
            self._walk(headers, data, body_at, len(data), depth + 1, source)
        elif depth < _DEEPEST_SALVAGE:
            self._salvage(headers, data[body_at:], depth + 1, source)

    def _salvage(self, headers: Headers, body: bytes, depth: int, source: int) -> None:
        from spamfilter.mail.mime.salvage import likely_parts

        found_before = len(self.texts)
        if b"multipart/" in headers.get(b"content-type", b"").lower() or body[:14].lower() == (
            b"\ncontent-type:"
        ):
            for start, end in likely_parts(body):
                with suppress(LimitError):
                    own, body_at = self._headers(body, start, end)
                    self._walk(own, body, body_at, end, depth, source)
        else:
            with suppress(LimitError):
                self._walk(headers, body, 0, len(body), depth, source)
        if len(self.texts) == found_before:
            self.texts.append(TextPart(body, None, Kind.PLAIN, False, source))

    def _walk_multipart(
        self,
        media_type: bytes,
        parameters: Headers,
        data: bytes,
        start: int,
        end: int,
        depth: int,
        source: int,
    ) -> bool:
        """Read each part. Return False if there are none, and the body is text after all."""
        boundary = parameters.get(b"boundary", b"").rstrip()
        spans = self._split(boundary, data, start, end) if boundary else []
        preamble_end = spans[0][0] if spans else end
        other = _LIKELY_BOUNDARY.search(data, start, min(preamble_end, start + 1_000_000))
        if other and other[1].rstrip() != boundary:
            self.signs.add("wrong-boundary")
            spans = self._split(other[1].rstrip(), data, start, preamble_end) + spans
        if root := parameters.get(b"start"):  # The part that clients show need not be the first.
            spans.sort(key=lambda span: data.find(root, span[0], min(span[1], span[0] + 1000)) < 0)
        texts, found_before = self.texts, len(self.attachments)
        children: list[list[TextPart]] = []
        for part_start, part_end in spans:
            headers, body_at = self._headers(data, part_start, part_end)
            if media_type == b"multipart/digest":
                headers.setdefault(b"content-type", b"message/rfc822")
            self.texts = []
            is_resource = media_type == b"multipart/related" and any(children)
            own_source = self._count + 1 if is_resource else source
            self._walk(headers, data, body_at, part_end, depth + 1, own_source)
            children.append(self.texts)
        self.texts = texts
        if media_type == b"multipart/alternative":
            texts += shown_of(children, source)
        else:
            texts += [part for child in children for part in child]
        if any(children) or len(self.attachments) > found_before:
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
                raise LimitError
        if opened is not None and opened + 1 < end:
            spans.append((opened, end))
        return spans

    def _headers(self, data: bytes, start: int, end: int) -> tuple[Headers, int]:
        last = min(end, start + MAX_HEADER_BYTES)
        blank = data.find(b"\n\n", start, last)
        self._spend(_HEADER_BYTE_COST * ((last if blank < 0 else blank) - start))
        fields, body_at = split_headers(data, start, end)
        return by_name(fields), body_at

    def _spend(self, scanned: int) -> None:
        self._scanned += scanned
        if self._scanned > MAX_SCANNED_BYTES:
            raise LimitError

    def _decode(self, content: bytes, encoding: bytes) -> bytes:
        if encoding.find(b"quoted") >= 0:
            return binascii.a2b_qp(_PADDED_SOFT_BREAK.sub(b"=\n", content))
        if encoding.find(b"base64") < 0:
            return content
        try:
            return binascii.a2b_base64(content.replace(b"\n", b""), strict_mode=True)
        except binascii.Error:
            self.signs.add("broken-base64")
            self._spend(2_000 * min(content.count(b"\n") + content.count(b"="), 100_000))
            return recover_base64(content)
