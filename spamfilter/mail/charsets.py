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
_ESCAPE = 0x1B  # Shifts between the character sets of ISO 2022.


def decode(data: bytes, declared: str | None = None) -> str:
    """Decode by the declared charset or, where there is none that we know, by detection."""
    return data.decode(_declared_codec(declared) or detect(data), "replace").removeprefix("\ufeff")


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
