"""Keep track of Maildir messages, whose files are renamed when a client sees or flags them."""

import os
import time
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from spamfilter.sources.folders.file_roles import MAILDIR_FLAGS

# Messages move from new to cur, so a listing in this order cannot miss one that is moving.
DELIVERED = ("new", "cur")
_COARSEST_CLOCK_NS = 2_000_000_000


def lasting_name(name: str) -> str:
    return MAILDIR_FLAGS.sub("", name)


def moved_to(path: str) -> str | None:
    """Where the message is now, if `path` was in a Maildir and has been renamed within it."""
    old = Path(path)
    if old.parent.name not in DELIVERED or os.path.lexists(path):
        return None
    maildir, name = old.parent.parent, lasting_name(old.name)
    paths = _known_paths(maildir)
    if name not in paths.by_name or not os.path.lexists(paths.by_name[name]):
        paths.refresh()
    return paths.by_name.get(name)


class _Paths:
    """One listing serves many messages, since a client often renames a whole folder's at once."""

    def __init__(self, maildir: Path) -> None:
        self._folders = [maildir / part for part in DELIVERED]
        self._settled_times: list[int] | None = None
        self.by_name: dict[str, str] = {}

    def refresh(self) -> None:
        times = [folder.stat().st_ctime_ns for folder in self._folders if folder.is_dir()]
        if times == self._settled_times:
            return
        is_settled = max(times, default=0) < time.time_ns() - _COARSEST_CLOCK_NS
        by_name = {}
        # A listing can pass over a file that is renamed during it, so a busy folder gets two.
        for folder in self._folders * (1 if is_settled else 2):
            with suppress(OSError), os.scandir(folder) as entries:
                by_name.update({lasting_name(entry.name): entry.path for entry in entries})
        self.by_name, self._settled_times = by_name, times if is_settled else None


_known_paths = lru_cache(maxsize=4)(_Paths)
