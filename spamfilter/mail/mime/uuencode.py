"""Files that are uuencoded in the middle of a text."""

import binascii
import re

# Only lines of the right length count, so words between `begin` and `end` stay words.
_FILE = (
    rb"(?m)^begin [0-7]{3,4} ([^\n]{1,200})\n"
    rb"((?:M[ -`]{60,61}\n)*+(?:[!-L][ -`]{1,61}\n)?(?:[ `]?\n)?)end$"
)
_END = re.compile(rb"\nend")


def take_files(content: bytes) -> tuple[bytes, list[tuple[bytes, bytes]]]:
    """The text without the files, and the name and content of each."""
    if not _END.search(content):
        return content, []
    pieces = re.split(_FILE, content.replace(b"\r\n", b"\n"))
    files = [
        (name, b"".join(map(_decode_line, filter(None, lines.split(b"\n")))))
        for name, lines in zip(pieces[1::3], pieces[2::3], strict=True)
    ]
    return b"".join(pieces[::3]), files


def _decode_line(line: bytes) -> bytes:
    """The first character gives the length. Some encoders write a checksum after it."""
    return binascii.a2b_uu(line[: 1 + (((line[0] - 32) & 63) * 4 + 2) // 3])
