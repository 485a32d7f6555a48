"""What a part is to the program that would open it."""

_BY_ENDING = {
    **dict.fromkeys((b"html", b"htm", b"shtml", b"xhtml", b"svg"), b"text/html"),
    b"txt": b"text/plain",
    b"eml": b"message/rfc822",
    b"pdf": b"application/pdf",
    b"ics": b"text/calendar",
    b"rtf": b"text/rtf",
    b"p7m": b"application/pkcs7-mime",
}
_SYNONYMS = {
    b"image/svg+xml": b"text/html",
    b"application/xhtml+xml": b"text/html",
    b"message/global": b"message/rfc822",
    b"application/x-pdf": b"application/pdf",
    b"application/ics": b"text/calendar",
    b"application/rtf": b"text/rtf",
    b"application/x-pkcs7-mime": b"application/pkcs7-mime",
    b"application/vnd.ms-tnef": b"application/ms-tnef",
}
_DATA_AS_TEXT = (
    b"text/calendar",
    b"text/rtf",
    b"text/rfc822-headers",
    b"text/vcard",
    b"text/x-vcard",
)

PACKED_FORMATS = {
    b"application/pdf": "pdf",
    b"text/calendar": "calendar",
    b"text/rtf": "rtf",
    b"application/pkcs7-mime": "signed",
    b"application/ms-tnef": "tnef",
}
ENVELOPES = ("signed", "tnef")
"""These hold the body itself, unless one has come before them."""


def is_text(media_type: bytes) -> bool:
    return media_type.startswith(b"text/") and media_type not in _DATA_AS_TEXT


def opened_as(media_type: bytes, name: bytes) -> bytes:
    """A file that is saved and opened goes by its name, whatever type it was sent as."""
    if name:
        name = name.lower().rstrip(b". ")
        if name == b"winmail.dat":
            return b"application/ms-tnef"
        if b"." in name and (by_ending := _BY_ENDING.get(name.rpartition(b".")[2])):
            return by_ending
    return _SYNONYMS.get(media_type, media_type)
