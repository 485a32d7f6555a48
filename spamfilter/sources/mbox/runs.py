"""Turn an mbox into runs of messages that a worker can read."""

import re
from collections.abc import Iterator
from io import BufferedIOBase
from typing import NamedTuple
from zlib import crc32

from spamfilter.errors import SourceError
from spamfilter.mail.limits import MAX_MESSAGE_BYTES
from spamfilter.sources.mbox.client_notes import NOTES_ON_TOP, THUNDERBIRD_SEPARATORS, ClientNotes
from spamfilter.sources.mbox.splitting import Splitter
from spamfilter.sources.opened_file import OpenedFile, as_opened
from spamfilter.sources.parts import PART_BYTES, Carried, Piece
from spamfilter.sources.records import ChangedError, StoredMessage, cause
from spamfilter.sources.selection import Selection

_RUN_MESSAGES = 128
_RUN_BYTES = PART_BYTES // 4

_ESCAPED_FROM = re.compile(rb"\n>(?=>*+From )")

# The message's number in the mailbox, its first and last offsets, its label, and whether it
# has escaped lines.
_Entry = tuple[int, int, int, str | None, bool]


class _Place(NamedTuple):
    """Where a run's bytes lay, and their checksum, to tell whether they still do."""

    path: str
    checksum: int


class MboxRun:
    """Neighbouring messages of an mbox. `origin` is their place in a file, or else their bytes."""

    __slots__ = ("count", "entries", "origin", "size", "source")

    def __init__(self, source: str, origin: _Place | bytes, entries: list[_Entry]) -> None:
        self.source = source
        self.origin = origin
        self.entries = entries
        self.size = entries[-1][2] - entries[0][1]
        self.count = len(entries)

    def read(self) -> list[StoredMessage]:
        first = self.entries[0][1]
        data = self.origin if isinstance(self.origin, bytes) else self._load(self.origin, first)
        messages = []
        for number, start, end, label, has_escapes in self.entries:
            raw = data[start - first : end - first]
            if has_escapes:
                raw = _ESCAPED_FROM.sub(b"\n", b"\n" + raw)[1:]
            messages.append(StoredMessage(self._name(number), raw, label))
        return messages

    def _name(self, number: int) -> str:
        return f"{self.source}#{number}" if number else self.source

    def _load(self, place: _Place, offset: int) -> bytes:
        try:
            with open(place.path, "rb") as file:  # noqa: PTH123
                file.seek(offset)
                data = file.read(self.size)
        except OSError as error:
            raise SourceError(
                f"{self.source} could not be read to its end: {cause(error)}. Check that it is "
                "still there, at the same path for every worker, and run the command again."
            ) from error
        if len(data) < self.size or crc32(data) != place.checksum:
            raise ChangedError.of(self.source)
        return data


def mbox_pieces(
    stream: BufferedIOBase,
    source: str,
    path: str | None,
    filing: str | None,
    selection: Selection,
    number_if_alone: bool,
) -> Iterator[Piece]:
    """Give runs that refer to `path`, or that carry their bytes if there is none."""
    stream = as_opened(stream, source)
    splitter = Splitter(stream)
    data = splitter.data
    notes = ClientNotes(data, filing)
    number = 0

    def run(entries: list[_Entry]) -> MboxRun:
        offset = splitter.offset
        with memoryview(data)[entries[0][1] - offset : entries[-1][2] - offset] as content:
            origin = _Place(path, crc32(content)) if path else bytes(content)
        return MboxRun(source, origin, entries)

    for spans in splitter:
        offset = splitter.offset
        if spans and spans[-1][2] == len(data) and _ends_mid_delivery(stream):
            spans.pop()
            selection.skipped.add("message(s) still being delivered")
        is_alone = not number and len(spans) == 1 and spans[0][2] == len(data)
        entries: list[_Entry] = []
        for separator, start, end, has_escapes in spans:
            number += 1
            own_filing = filing
            too_large = end - start > MAX_MESSAGE_BYTES
            if not too_large and (
                number == 1
                or notes.is_takeout
                or data.startswith(NOTES_ON_TOP, start)
                or data.startswith(THUNDERBIRD_SEPARATORS, separator)
            ):
                dead, own_filing = notes.read(separator, start, end, is_first=number == 1)
                if dead:
                    selection.skipped.add(dead)
                    continue
            if not selection.admits(own_filing):
                continue
            label = selection.label(own_filing)
            if entries and (
                len(entries) == _RUN_MESSAGES or offset + end - entries[0][1] > _RUN_BYTES
            ):
                yield run(entries)
                entries = []
            if too_large:
                raw = splitter.start_of_too_large(start)
                yield Carried(StoredMessage(f"{source}#{number}", raw, label))
                continue
            # The blank line before the next separator belongs to the mailbox.
            if data.endswith(b"\n\n", start - 1, end):
                end -= 1
            elif data.endswith(b"\n\r\n", start - 1, end):
                end -= 2
            shown = 0 if is_alone and not number_if_alone else number
            entries.append((shown, offset + start, offset + end, label, has_escapes))
        if entries:
            yield run(entries)
    if notes.is_takeout and not notes.knows_language and selection.options.purpose != "score":
        selection.skipped.warn(
            f"No Gmail label in {source} is a known name for Inbox, Spam, Sent or Trash. "
            "If it holds a whole account, export it again with Gmail set to English."
        )


def _ends_mid_delivery(stream: BufferedIOBase) -> bool:
    """Whether the last message has gone on growing since the mailbox was opened."""
    appended = stream.appended(100) if isinstance(stream, OpenedFile) else b""
    return not b"From ".startswith(appended.lstrip(b"\r\n")[:5])
