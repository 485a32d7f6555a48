"""Tell what a file holds from its name and its first bytes."""

from codecs import BOM_UTF8
from enum import Enum, auto

from spamfilter.mail import from_line
from spamfilter.mail.charsets import decode

HEAD_BYTES = 8192

OLE_MAGIC = b"\xd0\xcf\x11\xe0"
GZIP_MAGIC = b"\x1f\x8b"
XZ_MAGIC = b"\xfd7zXZ\0"
_BZIP2_MAGIC = tuple(
    b"BZh%d%s" % (level, block) for level in range(1, 10) for block in (b"1AY&SY", b"\x17rE8P")
)
ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"
LZ4_MAGIC = b"\x04\x22\x4d\x18"
DOVECOT_LZ4_MAGIC = b"Dovecot-LZ4\x0d\x2a\x9b\xc5"
COMPRESSED_MAGIC = (GZIP_MAGIC, XZ_MAGIC, ZSTD_MAGIC, LZ4_MAGIC, DOVECOT_LZ4_MAGIC, *_BZIP2_MAGIC)

MESSAGE_SUFFIXES = (".eml", ".emlx", ".msg")
MBOX_SUFFIXES = (".mbox", ".mbx", ".mbs", ".mbox.txt")
JSON_SUFFIXES = (".jsonl", ".ndjson", ".json")
TABLE_SUFFIXES = (".csv", ".tsv", ".tab", *JSON_SUFFIXES)

_MAIL_HEADERS = (
    *(b"from:", b"to:", b"subject:", b"received:", b"return-path:", b"message-id:"),
    *(b"delivered-to:", b"mime-version:"),
)

_SPREADSHEET = "is a spreadsheet. Save it as CSV, and give that file."
_OUTLOOK = (
    "is an Outlook data file. Convert it with `readpst -r -o FOLDER FILE` "
    "(from pst-utils or libpst), and give that folder."
)
_OTHER_ARCHIVE = "is an archive of a kind that is not read. Unpack it, and give the folder."
_REFUSED_SUFFIXES = {
    **dict.fromkeys((".xlsx", ".xlsm", ".xlsb", ".xls", ".ods", ".numbers"), _SPREADSHEET),
    **dict.fromkeys((".docx", ".doc", ".odt", ".rtf"), "is a document. Save it as plain text."),
    ".pst": _OUTLOOK,
    ".ost": _OUTLOOK,
    ".olm": "is an Outlook for Mac export. Import it into Apple Mail, and export it as mbox.",
    ".msf": "is Thunderbird's index of a folder. Give the file of the same name without .msf.",
}
_REFUSED_MAGIC = {
    b"!BDN": _OUTLOOK,
    b"7z\xbc\xaf": _OTHER_ARCHIVE,
    b"Rar!\x1a": _OTHER_ARCHIVE,
    b"PAR1\x15": "is a Parquet table. Save it as CSV or JSON Lines, and give that file.",
    b"%PDF-": "is a PDF. Save the message as .eml or as plain text, and give that file.",
}


class Format(Enum):
    MESSAGE = auto()
    MBOX = auto()
    COMPRESSED = auto()
    ZIP = auto()
    TAR = auto()
    TEXT = auto()  # typed text, a table or an index file
    BINARY = auto()


def format_of(name: str, head: bytes) -> Format:
    """`name` is in lower case."""
    if head.startswith(COMPRESSED_MAGIC):
        return Format.COMPRESSED
    if head.startswith((b"PK\x03\x04", b"PK\x05\x06")):
        return Format.ZIP
    if head.startswith((b"ustar\0", b"ustar  \0"), 257):
        return Format.TAR
    if name.endswith(MESSAGE_SUFFIXES) or head.startswith(OLE_MAGIC):
        return Format.MESSAGE
    if starts_as_mbox(head.removeprefix(BOM_UTF8)):
        return Format.MBOX
    if not name.endswith(TABLE_SUFFIXES) and _starts_as_mail(head):
        return Format.MBOX if name.endswith(MBOX_SUFFIXES) else Format.MESSAGE
    return Format.BINARY if _is_binary(decode(head)) else Format.TEXT


def refusal(name: str, head: bytes) -> str | None:
    """For a format that is not read, the rest of a sentence that says what to do instead."""
    for magic, advice in _REFUSED_MAGIC.items():
        if head.startswith(magic):
            return advice
    return _REFUSED_SUFFIXES.get(name[name.rfind(".") :])


def starts_as_mbox(head: bytes) -> bool:
    return from_line.separator_length(head.lstrip(b"\r\n")) > 0


def _is_binary(text: str) -> bool:
    """Wide text with no byte order mark keeps a NUL too, but in every other place only."""
    return "\0" in text[::2] and "\0" in text[1::2]


def _starts_as_mail(head: bytes) -> bool:
    name, colon, _ = head[:80].partition(b":")
    if not (colon and name.replace(b"-", b"").isalnum()):
        return False
    lowered = b"\n" + head.lower()
    return any(b"\n" + header in lowered for header in _MAIL_HEADERS)
