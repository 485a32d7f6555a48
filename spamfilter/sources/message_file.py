"""Files that hold one message: plain, with an mbox `From ` line, Apple's .emlx, Outlook's .msg."""

from io import BytesIO

from spamfilter.errors import SourceError
from spamfilter.mail import from_line
from spamfilter.mail.limits import MAX_MESSAGE_BYTES
from spamfilter.sources.formats import COMPRESSED_MAGIC, OLE_MAGIC
from spamfilter.sources.records import StoredMessage, cause

_MOST_READ = MAX_MESSAGE_BYTES + 10_000  # Still past the limit once a `From ` line is gone.


class MessageFile:
    """A message that is read from its absolute path when it is needed."""

    __slots__ = ("label", "path", "size", "source")
    count = 1

    def __init__(self, source: str, path: str, size: int, label: str | None) -> None:
        self.source = source
        self.path = path
        self.size = size
        self.label = label

    def read(self) -> list[StoredMessage]:
        try:
            with open(self.path, "rb", buffering=0) as file:  # noqa: PTH123
                is_whole = self.size <= MAX_MESSAGE_BYTES
                data = file.readall() if is_whole else file.read(_MOST_READ)
        except OSError as error:
            from spamfilter.sources.folders.maildir import moved_to

            if moved := moved_to(self.path):
                return MessageFile(self.source, moved, self.size, self.label).read()
            return [StoredMessage(self.source, b"", self.label, cause(error))]
        return [from_file(self.source, data, self.label)]


def from_file(source: str, data: bytes, label: str | None) -> StoredMessage:
    """The message in a file's bytes, whichever way it is wrapped."""
    try:
        if data.startswith(COMPRESSED_MAGIC):  # Dovecot compresses messages without renaming them
            from spamfilter.sources.archives.limits import Allowance
            from spamfilter.sources.archives.unpacking import decompressed

            stream = decompressed(BytesIO(data), data, Allowance(source, len(data)))
            data = stream.read(_MOST_READ)
        if len(data) <= MAX_MESSAGE_BYTES:
            if data.startswith(OLE_MAGIC):
                from spamfilter.sources.outlook import to_rfc822

                data = to_rfc822(data)
            elif source.lower().endswith((".emlx", ".emlx.gz", ".emlx.bz2", ".emlx.xz")):
                data = _from_emlx(data)
    except SourceError as error:
        return StoredMessage(source, b"", label, str(error))
    return from_delivery(source, data, label)


def from_delivery(source: str, data: bytes, label: str | None) -> StoredMessage:
    """The message as it is, but for a leading `From ` line."""
    return StoredMessage(source, data[from_line.separator_length(data) :], label)


def _from_emlx(data: bytes) -> bytes:
    count, _, rest = data.partition(b"\n")
    if len(count) > 20 or not count.strip().isdigit():
        raise SourceError("the .emlx file does not start with the length of its message")
    return rest[: int(count)]
