"""`spamfilter inspect`"""

from typing import Any

from spamfilter.cli.options import AuthservId, Json, LabelColumn, Sources, TextColumn, context
from spamfilter.cli.output import note, show, write
from spamfilter.mail.context import Context
from spamfilter.mail.headers import decode_words
from spamfilter.mail.message import read_message
from spamfilter.reports.rows import json_line
from spamfilter.sources import ReadOptions, Skipped, StoredMessage, read


def inspect(
    sources: Sources,
    as_json: Json = False,
    text_column: TextColumn = None,
    label_column: LabelColumn = None,
    authserv_id: AuthservId = None,
) -> None:
    """Show what the filter reads in each message."""
    skipped = Skipped()
    for stored in read(sources, ReadOptions(text_column, label_column), skipped):
        fields = _fields(stored, context(authserv_id))
        if as_json:
            write(json_line(fields))
            continue
        text = fields.pop("text")
        fields["attachments"] = [f"{a['name']} ({a['type']})" for a in fields["attachments"]]
        for name, value in fields.items():
            show(f"{name}: {item}" for item in (value if isinstance(value, list) else [value]))
        show(["", *(f"    {line}" for line in text.splitlines()), ""])
    note(*skipped.lines())


def _fields(stored: StoredMessage, given: Context) -> dict[str, Any]:
    message = read_message(stored.raw, context=given)
    optional = {"label": stored.label, "error": stored.error or message.error}
    return {
        "source": stored.source,
        "subject": message.subject_text,
        "text": message.text,
        "headers": [
            f"{name.decode()}: {decode_words(value)}"
            for name, value in message.fields
            if name not in (b"subject", b"date", b"dkim-signature")
        ],
        "links": message.links + message.bare_links,
        "attachments": [{"name": name, "type": kind} for name, kind in message.attachments],
        "signs": sorted(message.signs),
    } | {name: value for name, value in optional.items() if value}
