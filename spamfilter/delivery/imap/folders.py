"""What each folder of an account is for, and which one takes the spam."""

import re
from collections.abc import Callable, Iterable
from enum import Enum, auto
from typing import NamedTuple

from spamfilter.errors import SpamFilterError
from spamfilter.sources.folders.names import folder_filing
from spamfilter.sources.labels import HAM, SPAM
from spamfilter.sources.selection import DRAFTS, SENT, TRASH

INBOX = "INBOX"

_ROOTS = ("inbox", "[gmail]", "[google mail]")
_ARCHIVE = re.compile(
    r"(archives?|archived|archief|archiv|archivo|archivio|archiwum|arquivo( morto)?|arkiv|arkisto"
    r"|archív(um)?|arşiv|архив|архів|アーカイブ|归档|存档|封存|보관함)\W*\d*",
    re.I,
)
_UNWANTED_WORD = re.compile(
    r"spam|junk|phish|scam|fraud|virus|malware|quarant|suspicious|blocked|blacklist|trash|delete"
    r"|expunge|recoverable",
    re.I,
)
_NOT_MAIL = ("calendar", "contacts", "journal", "notes", "tasks", "sync issues", "rss feeds")
_VIEWS = frozenset(rb"\all \flagged \important".split())
_MOST_OFFERED = 30


class Use(Enum):
    INBOX = auto()
    JUNK = auto()
    SENT = auto()
    WANTED = auto()
    """Known to hold wanted mail: an Archive, or a folder that the user named."""
    UNKNOWN = auto()
    """Probably the user's own filing. It may be a Trash or a spam folder under any name."""
    NONE = auto()


class Folder(NamedTuple):
    name: str
    flags: frozenset[bytes]
    """In lower case."""
    separator: str

    @property
    def levels(self) -> list[str]:
        """Without the root under which some servers put every folder."""
        levels = self.name.split(self.separator) if self.separator else [self.name]
        return levels[1:] if len(levels) > 1 and levels[0].lower() in _ROOTS else levels

    @property
    def can_be_opened(self) -> bool:
        return self.flags.isdisjoint((rb"\noselect", rb"\nonexistent"))

    def is_within(self, names: Iterable[str]) -> bool:
        return any(
            self.name == name
            or (name != INBOX and self.separator and self.name.startswith(name + self.separator))
            for name in names
        )


class FolderChoices(NamedTuple):
    """What the user said."""

    junk: str | None = None
    wanted: tuple[str, ...] = ()
    skipped: tuple[str, ...] = ()


Ask = Callable[[list[str]], str | None]
"""Has the user choose the junk folder among these, if there is a user to ask."""


def check_exist(folders: list[Folder], choices: FolderChoices) -> None:
    names = [folder.name for folder in folders]
    for name in (*choices.wanted, *choices.skipped):
        if name not in names:
            raise SpamFilterError(f"Found no folder named {name}. There are: {_listed(names)}.")


def choose_junk(folders: list[Folder], settled: str | None, used: str | None, ask: Ask) -> str:
    """`settled` is the user's or an earlier choice. `used` only decides between likely folders."""
    folders = [folder for folder in folders if folder.can_be_opened and folder.name != INBOX]
    names = [folder.name for folder in folders]
    if settled:
        if settled in names:
            return settled
        raise SpamFilterError(
            f"Found no junk folder named {settled}. Create it, or give --junk one of these: "
            f"{_listed(names)}."
        )
    named = [folder for folder in folders if folder_filing(folder.levels[-1]) == SPAM]
    # People keep newsletters in "Bulk", and anything at all in a subfolder.
    usual = [f.name for f in named if len(f.levels) == 1 and f.levels[0].lower() != "bulk"]
    likely = [folder.name for folder in folders if rb"\junk" in folder.flags] or usual
    if len(likely) == 1:
        return likely[0]
    if used and used in (likely or [folder.name for folder in named]):
        return used
    offered = list(dict.fromkeys([*likely, *(folder.name for folder in named), *names]))
    if offered and (answer := ask(offered[:_MOST_OFFERED])):
        return answer
    if likely:
        raise SpamFilterError(
            f"Spam could go to {' or '.join(likely)}. Say which with --junk; it is remembered."
        )
    raise SpamFilterError(
        f"Found no junk folder. Create one, or give --junk one of these: {_listed(offered)}."
    )


def uses_of(
    folders: list[Folder], junk: str, choices: FolderChoices, shared_roots: tuple[str, ...]
) -> dict[str, Use]:
    def flagged(*flags: bytes) -> list[str]:
        return [folder.name for folder in folders if not folder.flags.isdisjoint(flags)]

    unwanted, archives = [junk, *flagged(rb"\junk", rb"\trash", rb"\drafts")], flagged(rb"\archive")
    sent = flagged(rb"\sent")

    def use_of(folder: Folder) -> Use:
        levels = folder.levels
        filings = set(map(folder_filing, levels))
        if folder.name in (INBOX, junk):
            return Use.INBOX if folder.name == INBOX else Use.JUNK
        if folder.name in choices.wanted:
            return Use.WANTED
        if (
            folder.is_within([*choices.skipped, *unwanted])
            or folder.name.startswith(shared_roots)
            or filings & {SPAM, TRASH, DRAFTS}
            or any(_UNWANTED_WORD.search(one) and folder_filing(one) != HAM for one in levels)
            or levels[0].lower() in _NOT_MAIL
        ):
            return Use.NONE
        if folder.is_within(sent) or SENT in filings:
            return Use.SENT
        if folder.flags & _VIEWS:  # Only Gmail's All Mail is known to leave out Junk and Trash.
            is_gmails = rb"\all" in folder.flags and folder.name.lower().startswith(_ROOTS[1:])
            return Use.UNKNOWN if is_gmails else Use.NONE
        if folder.is_within([*choices.wanted, *archives]) or _ARCHIVE.fullmatch(levels[0]):
            return Use.WANTED
        return Use.WANTED if list(map(folder_filing, levels)) == [HAM] else Use.UNKNOWN

    return {folder.name: use_of(folder) for folder in folders if folder.can_be_opened}


def _listed(names: list[str]) -> str:
    return ", ".join(names[:_MOST_OFFERED]) or "(none)"
