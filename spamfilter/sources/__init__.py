"""Where mail lies: message files, mailboxes, folders, archives, tables and index files.

`plan` cuts sources into small parts that any process can read, and `read` gives their messages.
Nothing is ever written. The module for a format is imported when that format is met, because
classifying one message should not pay for the others.
"""

from spamfilter.sources.parts import Part
from spamfilter.sources.planning import plan, read
from spamfilter.sources.records import ReadOptions, Skipped, StoredMessage

__all__ = ["Part", "ReadOptions", "Skipped", "StoredMessage", "plan", "read"]
