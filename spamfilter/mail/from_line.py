"""Tell the `From sender date` line of an mbox from a header and from prose.

How much proof is needed depends on what a mistake would cost, so there are three questions:
whether a message may start with the line, whether it surely does, and whether a line in a
mailbox separates two messages.

Only the standard library is used, because the pipe needs this when nothing else can be imported.
"""

import re
from functools import cache

REACH = 2048  # bytes that are enough to judge a separator by
_LONGEST_SURE_LINE = 1000

# "From : a@b" is a header in an obsolete form, and "From me to you" is prose.
_OPENING = rb">?From (?! *:)"
_NO_COLON = rb"(?![ \t]*:)"  # Stored fingerprints were made without this wider test.
_TIME_OR_ADDRESS = rb"(?=[^\n]*?(?:\d:\d\d|@))"
_NO_SENDER = rb"(?=-? ?\n)"
_REST_OF_LINE = rb"[^\n]*+\n"
_NAME = rb"[!-9;-~]++"
FIELD_NAME = _NAME + rb"[ \t]*+:"

_POSSIBLE = re.compile(
    rb"%s(?:%s|(?=%s))%s"
    % (_OPENING + _NO_COLON, _TIME_OR_ADDRESS, _REST_OF_LINE + FIELD_NAME, _REST_OF_LINE)
)
_SURE = re.compile(
    rb"%s(?:%s|%s)%s(?=%s:)" % (_OPENING, _TIME_OR_ADDRESS, _NO_SENDER, _REST_OF_LINE, _NAME)
)

_DAY = rb"(?:[A-Z][a-z][a-z],? +)?"
_CLOCK = rb"\d\d?:\d\d?(?::\d\d)?"
_ZONES = rb"(?: +(?:[A-Z]{1,5}|[+-]\d{2}:?\d{0,2}|\([A-Za-z ]{1,40}\))){0,3}"
_DATE = (
    rb"%(day)s(?:[A-Z][a-z][a-z] +\d\d? +%(clock)s%(zones)s +\d{2,4}"
    rb"|(?:\d\d? [A-Z][a-z][a-z] \d{4} |\d{4}-\d\d-\d\d[ T])%(clock)sZ?)%(zones)s"
    rb"(?: remote from \S{1,256})?"
) % {b"day": _DAY, b"clock": _CLOCK, b"zones": _ZONES}
_WORD = rb"\S{1,256}+ {1,40}+"
_END = rb"[ \t]{0,40}+\r?\n"
_HEADER_NEXT = rb"(?=>?[A-Za-z][\w.-]{0,76}+:)"
_AFTER_BLANK_LINE = rb"(?:(?<=\n\nFrom )|(?<=\n\r\nFrom ))"

# Writers do not all escape "From " in bodies, so a separator needs two signs out of three: the
# usual form, a blank line before it, and a header after it.
SEPARATOR_AFTER_FROM = (
    rb"(?<=\nFrom )"
    rb"(?:%(blank)s(?:%(word)s%(date)s%(end)s|[^\s@]{1,256}+@\S{1,256}+%(end)s%(header)s)"
    rb"|(?: {0,40}+(?:%(word)s){0,4}%(date)s|-|MAILER-DAEMON|)%(end)s%(header)s)"
) % {
    b"blank": _AFTER_BLANK_LINE,
    b"word": _WORD,
    b"date": _DATE,
    b"end": _END,
    b"header": _HEADER_NEXT,
}


def possible_length(message: bytes) -> int:
    """The length of a first line with a time or an address, or with a header after it; or 0."""
    match = _POSSIBLE.match(message)
    return match.end() if match else 0


def sure_length(message: bytes) -> int:
    """As `possible_length`, but needing both signs, as typed text must keep its first line.

    Lines end in LF. Fingerprints depend on this, so a change to it needs a migration.
    """
    match = _SURE.match(message, 0, _LONGEST_SURE_LINE)
    return match.end() if match else 0


def separator_length(data: bytes) -> int:
    """The length of the separator that `data` starts with, or 0."""
    if not data.startswith(b"From "):
        return 0
    match = separator_pattern().match(b"\n\n" + data[:REACH], 2)
    return match.end() - 2 if match else 0


@cache
def separator_pattern() -> re.Pattern[bytes]:
    """Compiled on first use, which most single messages never come to."""
    return re.compile(b"From " + SEPARATOR_AFTER_FROM)
