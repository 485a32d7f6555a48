"""Open each packed format with its library. Only the helper process imports this."""

import ctypes
import re
from collections.abc import Callable, Iterator
from importlib import import_module
from itertools import islice

Piece = tuple[bytes, bytes, bytes]
"""Content-Type, a file name if it is an attachment, and the content."""

_PLAIN, _HTML = b"text/plain; charset=utf-8", b"text/html; charset=utf-8"
_LINKS = b"text/uri-list"
_PDF_PAGES = 3  # A lure is on the first, or on the one after a cover.
_MOST_LINKS = 50
_LONGEST_LINK = 8_000
_LONGEST_TEXT = 100_000
_MOST_CALENDAR_LINES = 2_000


def _text(media_type: bytes, text: str) -> Piece:
    return media_type, b"", text[:_LONGEST_TEXT].replace("\r\n", "\n").encode(errors="replace")


def _pdf(data: bytes) -> Iterator[Piece]:
    import pypdfium2
    from pypdfium2 import raw

    with pypdfium2.PdfDocument(data) as document:
        for number in range(min(len(document), _PDF_PAGES)):
            page = document[number]
            yield _text(_PLAIN, page.get_textpage().get_text_bounded())
            position, link = ctypes.c_int(0), raw.FPDF_LINK()
            for _ in range(_MOST_LINKS):
                if not raw.FPDFLink_Enumerate(page, ctypes.byref(position), ctypes.byref(link)):
                    break
                target = ctypes.create_string_buffer(_LONGEST_LINK)
                if action := raw.FPDFLink_GetAction(link):
                    raw.FPDFAction_GetURIPath(document, action, target, _LONGEST_LINK)
                    yield _LINKS, b"", target.value


def _calendar(data: bytes) -> Iterator[Piece]:
    """Line by line, since clients show an invitation that is not a well-formed whole."""
    from icalendar.parser import Contentlines

    components: list[str] = []
    lines = Contentlines.from_ical(data)  # type: ignore[no-untyped-call]
    for line in islice(filter(None, lines), _MOST_CALENDAR_LINES):
        try:
            name, _, value = line.parts()
        except ValueError:
            continue
        name = name.upper()
        if name == "BEGIN":
            components.append(value.upper())
        elif name == "END":
            del components[-1:]
        elif components[-1:] == ["VALARM"]:
            continue
        elif name in ("SUMMARY", "LOCATION", "COMMENT", "DESCRIPTION", "X-ALT-DESC"):
            is_html = re.search(r"(?i)<(?:a |br|p>|b>|div|html)", value)
            yield _text(_HTML if is_html else _PLAIN, value)
        elif name in ("URL", "ATTACH") and value.startswith("http"):
            yield _text(_LINKS, value)


def _signed(data: bytes) -> Iterator[Piece]:
    """Encrypted mail, and a signature alone, give nothing."""
    from asn1crypto.cms import ContentInfo

    envelope = ContentInfo.load(data)
    if envelope["content_type"].native == "signed_data":
        content = envelope["content"]["encap_content_info"]["content"].native
        if content:
            yield b"message/rfc822", b"", content


def _tnef(data: bytes) -> Iterator[Piece]:
    from tnefparse import TNEF

    container = TNEF(data, do_checksum=False)
    if body := container.htmlbody or container.body:
        media_type = b"text/html" if container.htmlbody else b"text/plain"
        if isinstance(body, str):
            media_type, body = media_type + b"; charset=utf-8", body.encode(errors="replace")
        yield media_type, b"", body.rstrip(b"\0")
    elif rich_text := container.rtfbody:
        yield from _rtf(rich_text)
    for file in container.attachments:
        name = file.long_filename() or "attachment"
        yield b"application/octet-stream", name.encode(errors="replace"), file.data


def _rtf(data: bytes) -> Iterator[Piece]:
    from striprtf.striprtf import rtf_to_text

    # RTF is ASCII, and names the code page of its escapes itself.
    yield _text(_PLAIN, rtf_to_text(data.rstrip(b"\0").decode("latin-1"), errors="replace"))


def _compressed_rtf(data: bytes) -> Iterator[Piece]:
    from compressed_rtf import decompress

    return _rtf(decompress(data))


_READERS: dict[str, tuple[str, Callable[[bytes], Iterator[Piece]]]] = {
    "pdf": ("pypdfium2", _pdf),
    "calendar": ("icalendar.parser", _calendar),
    "signed": ("asn1crypto.cms", _signed),
    "tnef": ("tnefparse", _tnef),
    "rtf": ("striprtf.striprtf", _rtf),
    "compressed-rtf": ("compressed_rtf", _compressed_rtf),
}


def load_reader(format_name: str) -> Callable[[bytes], Iterator[Piece]]:
    """Import the library now, so that this is not counted against the file's time."""
    library, reader = _READERS[format_name]
    import_module(library)
    return reader
