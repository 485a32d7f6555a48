"""What Thunderbird, Gmail and Dovecot note about a message in its headers."""

import re

from spamfilter.mail.headers import decode_words
from spamfilter.sources.folders.names import gmail_filing
from spamfilter.sources.labels import HAM
from spamfilter.sources.mbox.splitting import header_end
from spamfilter.sources.selection import nested

# getmail writes X-GMAIL-LABELS, in which spam has no label.
_GMAIL_LABELS = re.compile(rb"\n(?-i:(?!X-GMAIL))X-Gmail-Labels:(.*(?:\n[ \t].*)*)", re.I)
_MOZILLA_STATUS = re.compile(rb"\nX-Mozilla-Status: *([0-9a-f]{4})", re.I)
_MOZILLA_STATUS2 = re.compile(rb"\nX-Mozilla-Status2: *([0-9a-f]{8})", re.I)
_EXPUNGED = 0x0008
_DELETED_ON_SERVER = 0x00200000

# A sender can write any header, but delivery puts others above it. So a client's notes count
# only at the top of a message, or where the mailbox is plainly that client's.
NOTES_ON_TOP = (b"X-Mozilla-", b"X-Account-Key:", b"X-UIDL:", b"X-GM-THRID:", b"X-Gmail-Labels:")
THUNDERBIRD_SEPARATORS = (b"From - ", b"From -\n", b"From -\r", b"From \n", b"From \r")


class ClientNotes:
    """Reads the headers in which a mail program keeps a message's state."""

    def __init__(self, data: bytearray, filing: str | None) -> None:
        self._data = data
        self._filing = filing
        self.is_takeout = False
        self.knows_language = False

    def read(
        self, separator: int, start: int, end: int, is_first: bool
    ) -> tuple[str | None, str | None]:
        """Give the reason why the message is not live mail, if it is not, and its filing."""
        header = bytes(self._data[start - 1 : header_end(self._data, start, end)])
        on_top = header.startswith(NOTES_ON_TOP, 1)
        if is_first and b"\nX-IMAP:" in header:
            return "record(s) that a mail server keeps for itself", None
        if (on_top or self._data.startswith(THUNDERBIRD_SEPARATORS, separator)) and (
            _has_flag(_MOZILLA_STATUS, header, _EXPUNGED)
            or _has_flag(_MOZILLA_STATUS2, header, _DELETED_ON_SERVER)
        ):
            return "message(s) that Thunderbird has deleted or moved", None
        labels = _GMAIL_LABELS.search(header) if on_top or is_first or self.is_takeout else None
        if labels is None and not header.startswith(b"\nX-GM-THRID:"):
            return None, self._filing
        self.is_takeout = True
        labelled = gmail_filing(decode_words(labels[1])) if labels else None
        self.knows_language = self.knows_language or labelled is not None
        return None, nested(self._filing, labelled) or HAM


def _has_flag(pattern: re.Pattern[bytes], header: bytes, flag: int) -> bool:
    match = pattern.search(header)
    return match is not None and bool(int(match[1], 16) & flag)
