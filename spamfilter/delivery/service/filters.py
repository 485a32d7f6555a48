"""A worker's filters: the site's, and those of the users whom it met last."""

from collections import OrderedDict
from typing import NamedTuple

from spamfilter.filter import SpamFilter

# Fifteen keen users, or scores of usual ones. Reading another takes half a millisecond.
_MOST_BYTES = 8_000_000
_BYTES_PER_USER = 4_000


class Notice(NamedTuple):
    """What reading a profile showed. Only the server may log, and only its teacher write."""

    user: str | None
    faults: tuple[str, ...]
    is_stale: bool


class Filters:
    def __init__(self, site: SpamFilter) -> None:
        self.site = site
        self._users: OrderedDict[str, SpamFilter] = OrderedDict()
        self._bytes = 0
        self._notices: list[Notice] = []

    def follow_site(self) -> None:
        if (newer := self.site.with_current_profile()) is not self.site:
            self.site, self._bytes = newer, 0
            self._users.clear()
            self._notice(None, newer)

    def of(self, user: str | None) -> SpamFilter:
        if user is None:
            return self.site
        if known := self._users.pop(user, None):
            self._bytes -= _size(known)
        newest = known.with_current_profile() if known else self.site.for_user(user)
        if newest is not known:
            self._notice(user, newest)
        self._users[user] = newest
        self._bytes += _size(newest)
        while self._bytes > _MOST_BYTES and len(self._users) > 1:
            self._bytes -= _size(self._users.popitem(last=False)[1])
        return newest

    def take_notices(self) -> list[Notice]:
        notices, self._notices = self._notices, []
        return notices

    def _notice(self, user: str | None, spam_filter: SpamFilter) -> None:
        layer = spam_filter.layers[0]
        if layer.faults or layer.is_stale:
            self._notices.append(Notice(user, layer.faults, layer.is_stale))


def _size(spam_filter: SpamFilter) -> int:
    return _BYTES_PER_USER + spam_filter.layers[0].nbytes
