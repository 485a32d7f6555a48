"""What the path of a file inside a folder or an archive says about it."""

import re
from typing import NamedTuple

from spamfilter.sources.formats import MBOX_SUFFIXES, MESSAGE_SUFFIXES
from spamfilter.sources.selection import DRAFTS, nested

NOT_MAIL = "file(s) with no mail inside, such as indexes, settings and notes"
_DELETED = "message(s) marked as deleted"
UNDELIVERED = "file(s) in a Maildir's tmp folder, where delivery is not complete"

_FOLDERS_WITHOUT_MAIL = frozenset(
    {"__macosx", ".git", ".hg", ".svn", ".notmuch", ".trashes", ".spotlight-v100", ".fseventsd"}
    | {".appledouble", ".ipynb_checkpoints", "__pycache__", "courierimapkeywords"}
)
_OWN_FILES = re.compile(
    r"\.|dovecot|courier|~\$|#|.*~$|.*\.msf$"
    r"|(read_?me|(mit-)?licen[cs]e|copying|cmds|summary|subscriptions|maildirfolder|maildirsize"
    r"|table_of_contents|md5sums|sha\d+sums)(\.(txt|md|rst))?$"
)
MAILDIR_FLAGS = re.compile(r"[:;!\uf022]2,([A-Za-z]*)$")  # Windows allows no colon in a name
_SUFFIXES_OF_MAIL = (
    *MESSAGE_SUFFIXES,
    *MBOX_SUFFIXES,
    *(".txt", ".text", ".mail", ".email", ".spam", ".ham", ".csv", ".tsv", ".tab", ".jsonl"),
    *(".ndjson", ".index", ".zip", ".tar", ".tgz", ".gz", ".bz2", ".xz", ".pst", ".ost"),
)


class Placed(NamedTuple):
    """A file is either skipped for a reason, or known to be one message, or still to be seen."""

    filing: str | None
    is_message: bool = False
    skip_reason: str | None = None


def holds_no_mail(folder_name: str) -> bool:
    # Thunderbird keeps second copies of messages in *.mozmsgs for desktop search.
    name = folder_name.lower()
    return name in _FOLDERS_WITHOUT_MAIL or name.endswith(".mozmsgs")


def place(name: str, filing: str | None, in_maildir: bool) -> Placed:
    lowered = name.lower()
    if _OWN_FILES.match(lowered):
        return Placed(filing, skip_reason=NOT_MAIL)
    if in_maildir:
        match = MAILDIR_FLAGS.search(name)
        flags = match[1] if match else ""
        if "T" in flags:
            return Placed(filing, skip_reason=_DELETED)
        return Placed(nested(filing, DRAFTS) if "D" in flags else filing, is_message=True)
    if name.startswith(",") and name[1:].isdigit():
        return Placed(filing, skip_reason=_DELETED)
    return Placed(filing, is_message=lowered.endswith(MESSAGE_SUFFIXES))


def has_foreign_suffix(name: str) -> bool:
    """True for `notes.pdf`; false for `Inbox`, `inmail.12` and `00001.7c53336b3700`."""
    _, dot, suffix = name.rpartition(".")
    is_suffix = bool(dot) and suffix[:1].isalpha() and len(suffix) <= 8
    return is_suffix and not name.endswith(_SUFFIXES_OF_MAIL)
