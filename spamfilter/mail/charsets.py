"""Bytes to text, taking charset labels as mail clients do."""

import codecs
from functools import lru_cache

import webencodings

# Where mail differs from the web, whose standard `webencodings` follows. Senders put
# "us-ascii" on anything, so it counts as no label.
_MAIL_CODECS = {
    "us-ascii": None,
    "ascii": None,
    "gb2312": "gb18030",
    "gbk": "gb18030",
    "hz-gb-2312": "hz",
    "iso-2022-jp": "iso2022_jp_ext",
    "iso-2022-kr": "iso2022_kr",
    "utf-7": "utf_7",
    "unicode-1-1-utf-7": "utf_7",
    "utf-16": "utf_16",
    "utf-8-sig": "utf_8",
    "cp850": "cp850",
}
_SINGLE_BYTE = ("iso8859", "cp125", "cp850", "cp866", "cp874", "koi8", "mac")
CONTINUATION_BYTES = bytes(range(0x80, 0xC0))  # Of UTF-8.
_ESCAPE = 0x1B  # Shifts between the character sets of ISO 2022.


def decode(data: bytes, declared: str | None = None) -> str:
    """Decode by the declared charset or, where there is none that we know, by detection."""
    return data.decode(_declared_codec(declared) or detect(data), "replace").removeprefix("\ufeff")


def whole_start(data: bytes, length: int) -> bytes:
    """About `length` bytes, ending between characters: half of one would spoil the detection."""
    following = data[length : length + 3]
    return data[: length + len(following) - len(following.lstrip(CONTINUATION_BYTES))]


def true_label(data: bytes, declared: str) -> str:
    """Programs put a single-byte label on UTF-8, and real single-byte text is not valid UTF-8."""
    if data.isascii() or not (_declared_codec(declared) or "").startswith(_SINGLE_BYTE):
        return declared
    return "utf-8" if data.decode(errors="ignore").encode() == data else declared


@lru_cache(maxsize=256)
def _declared_codec(label: str | None) -> str | None:
    if not label:
        return None
    label = label.lower().removeprefix("whatwg-")
    if label in _MAIL_CODECS:
        return _MAIL_CODECS[label]
    encoding = webencodings.lookup(label)
    if encoding is None or encoding.name in ("replacement", "x-user-defined"):
        return None
    return str(encoding.codec_info.name)


def detect(data: bytes) -> str:
    """Guess a charset, as a label for `decode`."""
    if data.isascii() and _ESCAPE not in data:  # Spares most commands a 30 ms import.
        return "ascii"
    import turbohtml.detect

    return turbohtml.detect.detect(data).codec or "utf-8"


def stream_decoder(start: bytes) -> codecs.IncrementalDecoder:
    """For text that comes in blocks, of which `start` is the first."""
    return codecs.getincrementaldecoder(_declared_codec(detect(start)) or "utf-8")("replace")
