"""Write the subject and text of a row as a message."""

import re

from spamfilter.sources.formats import starts_as_mbox

_LONGEST_SUBJECT = 200

_HEADER_BLOCK = re.compile(r"(?:[A-Za-z][\w-]*+:.*+\n(?:[ \t].++\n)*+){2,}+\r?\n")
_MAIL_HEADER = re.compile(r"(?im)^(from|subject|received|message-id):")
_CHARSET = re.compile(r"""(?im)(^content-type:.*(?:\n[ \t].*)*?charset=["']?)[\w-]+""")


def as_message(subject: str, text: str) -> bytes:
    subject = " ".join(subject.split())
    if _is_whole_message(text):
        # The cell's characters are about to be written as UTF-8, whatever they first were.
        is_8bit = not text.isascii() and not re.search(r"(?i)encoding: *(base64|quoted)", text)
        text = _CHARSET.sub(r"\1utf-8", text) if is_8bit else text
    elif not subject and text[:8].lower() == "subject:":
        first_line, _, body = text[8:].partition("\n")
        if len(first_line) > _LONGEST_SUBJECT and not body.strip():  # line ends were flattened
            text = f"\n{first_line.strip()}"
        else:
            text = f"Subject: {first_line.strip()}\n\n" + body.lstrip("\r\n")
    else:
        text = f"Subject: {subject}\n\n{text}" if subject else f"\n{text}"
    return text.encode(errors="replace")


def _is_whole_message(text: str) -> bool:
    if text.startswith("From "):
        return starts_as_mbox(text[:2048].encode(errors="replace"))
    header = _HEADER_BLOCK.match(text)
    return header is not None and _MAIL_HEADER.search(header[0]) is not None
