"""Decide, from how a source files a message, whether it is read and with what label.

A *filing* is what the source says of a message: a class name, one of the three kinds of mail
below that belong to no class, or None.
"""

from spamfilter.sources.labels import HAM, SPAM, class_name
from spamfilter.sources.records import ReadOptions, Skipped

# Class names are lower case, so these cannot be mistaken for a class called "sent".
TRASH = "Trash"
DRAFTS = "Drafts"
SENT = "Sent"

_NO_CLASS = {
    TRASH: "message(s) in the trash, which may hold both spam and ham",
    DRAFTS: "draft(s), since only received mail is learnt from",
    SENT: "sent message(s), since only received mail is learnt from",
}


def nested(outer: str | None, inner: str | None) -> str | None:
    """The filing of something inside a folder. Junk in Inbox is spam; Inbox in Trash is trash."""
    return outer if outer in _NO_CLASS else inner or outer


class Selection:
    """The rules for one source, whose own name may have the filing `named`."""

    def __init__(self, options: ReadOptions, skipped: Skipped, named: str | None = None) -> None:
        self.options = options
        self.skipped = skipped
        self.unlabelled = 0
        self._named = named
        self._given = None if options.label is None else class_name(options.label)

    def admits(self, filing: str | None) -> bool:
        """Say whether to read one message, and count it if not."""
        if self.options.purpose == "score":
            return True
        if self._is_sent(filing) or (self.options.purpose == "sent" and filing is None):
            return True
        if self.options.purpose == "sent":
            self.skipped.add("message(s) filed as something other than sent")
            return False
        if self._given is not None and filing in (None, self._given, self._named):
            return True
        if self._given == self._named == SPAM and filing == HAM:  # spam that reached the inbox
            return True
        if filing is None:
            self.unlabelled += 1
            reason = "message(s) with no label; give such mail with --spam or --ham"
        elif filing in _NO_CLASS:
            reason = _NO_CLASS[filing]
        elif self._given is not None and SPAM in (filing, self._given) and filing in (SPAM, HAM):
            reason = f"message(s) filed as {filing} inside a source given as {self._given}"
        else:
            return True
        self.skipped.add(reason)
        return False

    def label(self, filing: str | None) -> str | None:
        if self._is_sent(filing):
            return SENT
        return self._given or (None if filing in _NO_CLASS else filing)

    def _is_sent(self, filing: str | None) -> bool:
        is_wanted = self.options.with_sent or self.options.purpose == "sent"
        return is_wanted and filing == SENT != self._named
