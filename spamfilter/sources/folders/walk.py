"""Walk a folder of mail: Maildir, MH, a Thunderbird or Apple Mail store, or loose files."""

import os
import stat
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from spamfilter.sources.folders.file_roles import NOT_MAIL, UNDELIVERED, holds_no_mail, place
from spamfilter.sources.folders.maildir import DELIVERED, lasting_name
from spamfilter.sources.folders.names import folder_filing
from spamfilter.sources.labels import HAM, SPAM
from spamfilter.sources.records import Skipped, cause, shown_path
from spamfilter.sources.selection import nested


class Found(NamedTuple):
    source: str
    path: str
    name: str
    size: int
    filing: str | None
    is_message: bool


class Walk:
    """Gives each folder's files in order of name, and then its subfolders."""

    def __init__(self, skipped: Skipped) -> None:
        self._skipped = skipped
        self._visited: set[tuple[int, int]] = set()

    def files(self, source: str, path: Path, filing: str | None = None) -> Iterator[Found]:
        is_delivered = path.name == "cur" or (path.name == "new" and (path.parent / "cur").is_dir())
        maildir_part = path.name if is_delivered else None
        return self._files(source, path, self._list(source, path), filing, maildir_part)

    def _files(
        self,
        source: str,
        path: Path,
        names: list[str],
        filing: str | None,
        maildir_part: str | None,
    ) -> Iterator[Found]:
        source_prefix = source if source.endswith(("/", os.sep)) else source + os.sep
        path_prefix = f"{path}{os.sep}"
        subfolders = []
        for name in names:
            try:
                status = os.stat(path_prefix + name)  # noqa: PTH116 - pathlib takes 3 times as long
            except OSError:
                mode, size = stat.S_IFREG, 0  # reading it will give the reason in its own row
            else:
                mode, size = status.st_mode, status.st_size
            if stat.S_ISDIR(mode):
                subfolders.append(name)
                continue
            placed = place(name, filing, in_maildir=maildir_part is not None)
            if maildir_part == "tmp":
                self._skipped.add(UNDELIVERED)
            elif placed.skip_reason or not stat.S_ISREG(mode):
                self._skipped.add(placed.skip_reason or NOT_MAIL)
            else:
                shown = source_prefix + shown_path(name)
                yield Found(shown, path_prefix + name, name, size, placed.filing, placed.is_message)

        is_maildir = "cur" in subfolders or {"new", "tmp"} <= set(subfolders)
        # The top of a Maildir++ is its inbox. A Maildir with no Junk beside it could be anything.
        is_inbox = is_maildir and any(folder_filing(name) == SPAM for name in subfolders)
        parts = self._list_maildir(source_prefix, path, subfolders) if is_maildir else {}
        for name in _with_mail(subfolders, names):
            shown = source_prefix + shown_path(name)
            if name in parts:
                own_filing = filing or (HAM if is_inbox else None)
                yield from self._files(shown, path / name, parts[name], own_filing, name)
            else:
                yield from self.files(shown, path / name, nested(filing, folder_filing(name)))

    def _list_maildir(
        self, source_prefix: str, path: Path, subfolders: list[str]
    ) -> dict[str, list[str]]:
        """List new and cur together, so that a message that moves between them is met once."""
        parts = {
            part: self._list(source_prefix + part, path / part)
            for part in (*DELIVERED, "tmp")
            if part in subfolders
        }
        if parts.get("new"):
            in_cur = set(map(lasting_name, parts.get("cur", ())))
            parts["new"] = [
                name
                for name in parts["new"]
                if lasting_name(name) not in in_cur or (path / "new" / name).exists()
            ]
        return parts

    def _list(self, source: str, path: Path) -> list[str]:
        try:
            status = path.stat()
            identity = (status.st_dev, status.st_ino)
            if status.st_ino and identity in self._visited:
                self._skipped.add("link(s) to a folder that had been read already")
                return []
            self._visited.add(identity)
            names = os.listdir(path)  # noqa: PTH208
        except OSError as error:
            self._skipped.warn(f"Skipped the folder {source}: {cause(error)}.")
            return []
        if "prefs.js" in names:  # a Thunderbird profile
            return [name for name in ("ImapMail", "Mail") if name in names]
        return sorted(names, key=_numbers_in_order)


def _with_mail(subfolders: list[str], names: list[str]) -> list[str]:
    # Apple Mail keeps the attachments of Messages/ in a folder beside it.
    unwanted = "Attachments" if "Messages" in names else None
    return [name for name in subfolders if name != unwanted and not holds_no_mail(name)]


def _numbers_in_order(name: str) -> tuple[int, str]:
    number = name.partition(".")[0]
    return (len(number) if number.isdigit() else 1000, name)
