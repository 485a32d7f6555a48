"""Tell the `From sender date` line that starts a message in an mbox from a line of prose."""

import re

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
AFTER_FROM = (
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
SEPARATOR = re.compile(b"From " + AFTER_FROM)
REACH = 2048  # bytes that are enough to judge a separator by


def envelope_length(data: bytes) -> int:
    """The length of the separator that `data` starts with, or 0."""
    match = SEPARATOR.match(b"\n\n" + data[:REACH], 2)
    return match.end() - 2 if match else 0
