"""Rebuild an Outlook .msg file as an RFC 822 message."""

import re
from email.header import Header
from email.message import EmailMessage, MIMEPart
from email.utils import format_datetime
from itertools import count

import oxmsg
from oxmsg.domain.constants import PID_TRANSPORT_MESSAGE_HEADERS

from spamfilter.errors import SourceError
from spamfilter.mail.limits import MAX_PACKED_SECONDS
from spamfilter.mail.packed.unpacking import unpack
from spamfilter.sources.records import cause

_PID_RTF_COMPRESSED = 0x1009


def to_rfc822(data: bytes) -> bytes:
    try:
        item = oxmsg.Message.load(data)
        if not item.message_class and not item.subject and not item.body:
            raise ValueError("it holds no message")
        return _header(item) + _content(item).as_bytes()
    except Exception as error:  # oxmsg and olefile raise whatever the damage leads to
        raise SourceError(f"not a readable Outlook message: {cause(error)}") from error


def _header(item: oxmsg.Message) -> bytes:
    """The headers as delivered, where Outlook kept them, less those of the old MIME structure."""
    delivered = item.properties.str_prop_value(PID_TRANSPORT_MESSAGE_HEADERS) or ""
    fields = re.findall(r"(?m)^[\w-]+:.*(?:\n[ \t].*)*", delivered.replace("\r", ""))
    fields = [field for field in fields if not field.lower().startswith(("content-", "mime-"))]
    present = {field.partition(":")[0].lower() for field in fields}
    rebuilt = {
        "From": item.sender,
        "To": ", ".join(recipient.email_address for recipient in item.recipients),
        "Subject": item.subject,
        "Date": item.sent_date and format_datetime(item.sent_date),
    }
    for name, value in rebuilt.items():
        if value and name.lower() not in present:
            value = " ".join(value.split())
            is_encoded = name == "Subject" and not value.isascii()
            fields.append(f"{name}: {Header(value, 'utf-8').encode() if is_encoded else value}")
    return "".join(f"{field}\n" for field in fields).replace("\0", "").encode(errors="replace")


def _content(item: oxmsg.Message) -> EmailMessage:
    content = EmailMessage()
    text, html = (item.body or "").rstrip("\0"), (item.html_body or "").rstrip("\0")
    if not text and not html:
        text = _rich_text(item)
    content.set_content(text or html, subtype="html" if html and not text else "plain")
    if text and html:
        content.add_alternative(html, subtype="html")
    for attachment in item.attachments:
        media_type = re.match(
            r"(?a)(?!multipart|message)(\w+)/([\w.+-]+)", attachment.mime_type or ""
        )
        maintype, subtype = media_type.groups() if media_type else ("application", "octet-stream")
        name = " ".join((attachment.file_name or "").replace("\0", "").split())
        content.add_attachment(
            attachment.file_bytes or b"", maintype, subtype, filename=name or None
        )
    _fix_boundaries(content)
    return content


def _rich_text(item: oxmsg.Message) -> str:
    if not (compressed := item.properties.binary_prop_value(_PID_RTF_COMPRESSED)):
        return ""
    pieces = unpack("compressed-rtf", compressed, MAX_PACKED_SECONDS).pieces
    return "".join(content.decode() for _, _, content in pieces)


def _fix_boundaries(content: MIMEPart) -> None:
    """Random ones would give one file a different score each time."""
    numbers = count(1)
    for part in content.walk():
        if part.is_multipart():
            part.set_boundary(f"=_outlook_part_{next(numbers)}_=")
