"""What the path of a file inside an archive says about it."""

import re

from spamfilter.sources.folders.file_roles import (
    NOT_MAIL,
    UNDELIVERED,
    Placed,
    holds_no_mail,
    place,
)
from spamfilter.sources.folders.names import folder_filing
from spamfilter.sources.labels import HAM
from spamfilter.sources.selection import nested


def place_member(path: str, filing: str | None) -> Placed:
    """As for a file in a folder, but from its path alone: a tar cannot be looked around in."""
    *folders, name = (level for level in f"./{path}".split("/") if level)
    if any(map(holds_no_mail, folders)) or (
        "Attachments" in folders and any(folder.endswith(".mbox") for folder in folders)
    ):
        return Placed(filing, skip_reason=NOT_MAIL)
    for folder in folders:
        filing = nested(filing, folder_filing(folder))
    in_maildir = folders[-1] == "cur" or (
        folders[-1] in ("new", "tmp") and re.match(r"\d+\.(?!eml$|txt$|mbox$)", name) is not None
    )
    if in_maildir and folders[-1] == "tmp":
        return Placed(filing, skip_reason=UNDELIVERED)
    if in_maildir and folders[-2].lower() in (".", "maildir", ".maildir"):
        filing = filing or HAM
    return place(name, filing, in_maildir)
