"""`spamfilter lessons`"""

import re
from datetime import datetime
from typing import Annotated

from typer import Option

from spamfilter import home
from spamfilter.cli.options import Json, ModelPath, User
from spamfilter.cli.output import note, show, write
from spamfilter.errors import SpamFilterError
from spamfilter.mail.message import read_message
from spamfilter.profile.lessons import Choice
from spamfilter.profile.profile import Profile
from spamfilter.reports.rows import json_line

Ids = Annotated[
    list[str] | None, Option("--id", metavar="N", help="A lesson's id. May be repeated.")
]
By = Annotated[str | None, Option(metavar="USER", help="Those that this user taught.")]
Since = Annotated[
    str | None, Option(metavar="DATE", help="Those from 2025-03-04, or '2025-03-04 10:15', on.")
]


def lessons(
    ids: Ids = None,
    by: By = None,
    since: Since = None,
    model: ModelPath = None,
    user: User = None,
    as_json: Json = False,
) -> None:
    """List what was taught, oldest first."""
    count = 0
    for count, lesson in enumerate(
        Profile(home.folder(), model, user).lessons(choice_of(ids, by, since)), 1
    ):
        message = read_message(lesson.raw, text_limit=100)
        when = datetime.fromtimestamp(lesson.learned_at).astimezone()
        if as_json:
            who = {"taught_by": lesson.taught_by, "learned_at": when.isoformat(timespec="seconds")}
            what = {"sender": message.sender.address, "subject": message.subject}
            write(json_line({"id": lesson.id, "label": lesson.label} | who | what))
            continue
        if count == 1:
            show([_line("ID", "LABEL", "TAUGHT", "BY", "FROM", "SUBJECT")])
        shown = message.subject or " ".join(message.text.split())
        teacher, sender = lesson.taught_by or "-", message.sender.address or "-"
        show([_line(lesson.id, lesson.label, f"{when:%Y-%m-%d %H:%M}", teacher, sender, shown)])
    if not count:
        note("There are no such lessons." if ids or by or since else "Nothing has been taught.")


def choice_of(ids: list[str] | None, by: str | None, since: str | None) -> Choice:
    numbers = [number for given in ids or () for number in re.split(r"[,\s]+", given.strip(", "))]
    if not all(number.isdecimal() for number in numbers):
        raise SpamFilterError("--id takes a number that `spamfilter lessons` lists.")
    try:
        start = 0.0 if since is None else datetime.fromisoformat(since.strip()).timestamp()
    except (ValueError, OverflowError):
        raise SpamFilterError(
            f"--since takes a date such as 2025-03-04 or '2025-03-04 10:15', not {since!r}."
        ) from None
    return Choice(tuple(set(map(int, numbers))), by, start)


def _line(number: object, label: str, when: str, teacher: str, sender: str, subject: str) -> str:
    who = f"{teacher[:12]:<12}  {sender[:32]:<32}"
    return f"{number:>6}  {label:<5}  {when:<16}  {who}  {subject[:60]}"
