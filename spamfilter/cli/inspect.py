"""`spamfilter inspect`"""

from pathlib import Path
from typing import Annotated, Any

from typer import Option

from spamfilter.cli.options import AuthservId, Json, LabelColumn, Sources, TextColumn, context
from spamfilter.cli.output import note, show, write
from spamfilter.errors import SpamFilterError
from spamfilter.mail.context import Context
from spamfilter.mail.headers import decode_words
from spamfilter.mail.message import read_message
from spamfilter.model.file import load_model
from spamfilter.model.named_vector import named_vector
from spamfilter.reports.rows import json_line
from spamfilter.sources import ReadOptions, Skipped, StoredMessage, read


def inspect(
    sources: Sources,
    vector: Annotated[
        bool, Option("--vector", help="List its features by name and, with --model, their weights.")
    ] = False,
    model: Annotated[Path | None, Option(metavar="FILE", help="For --vector.")] = None,
    as_json: Json = False,
    text_column: TextColumn = None,
    label_column: LabelColumn = None,
    authserv_id: AuthservId = None,
) -> None:
    """Show what the filter reads in each message."""
    if model and not vector:
        raise SpamFilterError("--model goes with --vector. To judge a message, use classify.")
    skipped, loaded = Skipped(), load_model(model) if model else None
    for stored in read(sources, ReadOptions(text_column, label_column), skipped):
        fields = _fields(stored, context(authserv_id))
        if vector:
            fields["vector"] = named_vector(stored.raw, context(authserv_id), loaded)
        if as_json:
            write(json_line(fields))
            continue
        if vector:
            show([f"source: {stored.source}", *map(_feature_line, fields["vector"]), ""])
            continue
        text = fields.pop("text")
        fields["attachments"] = [f"{a['name']} ({a['type']})" for a in fields["attachments"]]
        for name, value in fields.items():
            show(f"{name}: {item}" for item in (value if isinstance(value, list) else [value]))
        show(["", *(f"    {line}" for line in text.splitlines()), ""])
    note(*skipped.lines())


def _feature_line(feature: dict[str, Any]) -> str:
    weight = f"{feature['weight']:+8.3f}  " if "weight" in feature else ""
    return f"{weight}{feature['value']:>3}  {feature['name']}"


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
