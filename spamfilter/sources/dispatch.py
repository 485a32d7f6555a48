"""Send each file of a source, however deep in folders and archives, to its format's reader."""

from __future__ import annotations

from collections.abc import Iterator
from io import BufferedIOBase
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from spamfilter.errors import SourceError
from spamfilter.mail.limits import MAX_MESSAGE_BYTES
from spamfilter.sources import formats
from spamfilter.sources.formats import Format
from spamfilter.sources.message_file import MessageFile, from_file
from spamfilter.sources.parts import Carried, Piece
from spamfilter.sources.records import ChangedError, StoredMessage, cause, shown_path
from spamfilter.sources.selection import Selection, nested

if TYPE_CHECKING:
    from spamfilter.sources.archives.limits import Allowance

MAX_INDEX_BYTES = 1_000_000_000


class Item(NamedTuple):
    """A file or stream. `path` is set if a worker could open it and find the same bytes."""

    source: str
    name: str
    path: str | None = None
    size: int = 0
    filing: str | None = None
    is_named: bool = False  # by the user, rather than found in a folder or an archive
    allowance: Allowance | None = None
    depth: int = 0


class Rewound(BufferedIOBase):
    """A stream with the bytes already taken from it put back, since a pipe cannot seek."""

    def __init__(self, head: bytes, rest: BufferedIOBase) -> None:
        self._head = head
        self._rest = rest

    def read(self, size: int | None = -1, /) -> bytes:
        if size is None or size < 0:
            head, self._head = self._head, b""
            return head + self._rest.read()
        head, self._head = self._head[:size], self._head[size:]
        return head + self._rest.read(size - len(head))

    def fileno(self) -> int:
        return self._rest.fileno()

    def tell(self) -> int:
        return self._rest.tell() - len(self._head)


class Dispatcher:
    def __init__(self, selection: Selection) -> None:
        self._selection = selection
        self._skipped = selection.skipped

    def folder(self, source: str, path: Path) -> Iterator[Piece]:
        from spamfilter.sources.folders.walk import Walk

        for found in Walk(self._skipped).files(source, path):
            if not found.is_message:
                item = Item(found.source, found.name, found.path, found.size, found.filing)
                try:
                    with Path(found.path).open("rb") as stream:
                        yield from self.stream(stream, item)
                except ChangedError:
                    raise
                except (OSError, SourceError) as error:
                    yield from self._unreadable(item, error)
            elif self._selection.admits(found.filing):
                label = self._selection.label(found.filing)
                yield MessageFile(found.source, found.path, found.size, label)

    def stream(self, stream: BufferedIOBase, item: Item) -> Iterator[Piece]:
        head = stream.read(formats.HEAD_BYTES)
        stream = Rewound(head, stream)
        name = item.name.lower()
        file_format = formats.format_of(name, head)
        if not item.is_named and self._skip_if_not_mail(name, head, file_format):
            return
        if not head:
            return
        if advice := formats.refusal(name, head):
            raise SourceError(f"{item.source} {advice}")
        if file_format is Format.MESSAGE:
            yield from self._message(stream, item)
        elif file_format is Format.TEXT:
            yield from self._text(stream, item, head)
        elif file_format is Format.MBOX:
            from spamfilter.sources.mbox.runs import mbox_pieces

            # A saved message may keep its `From ` line, and is still not a mailbox.
            numbered = name.endswith(formats.MBOX_SUFFIXES)
            filing = _own_filing(item)
            yield from mbox_pieces(
                stream, item.source, item.path, filing, self._selection, numbered
            )
        elif file_format is Format.BINARY:
            raise SourceError(
                f"{item.source} is not mail or text. "
                "Give a message, a mailbox, a folder, an archive, a table or an index file."
            )
        else:
            yield from self._packed(stream, item, head, file_format)

    def _skip_if_not_mail(self, name: str, head: bytes, file_format: Format) -> bool:
        from spamfilter.sources.folders.file_roles import NOT_MAIL, has_foreign_suffix

        is_office_file = head.startswith(formats.OLE_MAGIC)
        is_mail = file_format in (Format.MESSAGE, Format.MBOX) and not is_office_file
        is_binary = file_format is Format.BINARY and not formats.refusal(name, head)
        skip = not head or is_binary or (has_foreign_suffix(name) and not is_mail)
        if skip:
            self._skipped.add(NOT_MAIL)
        return skip

    def _message(self, stream: BufferedIOBase, item: Item) -> Iterator[Piece]:
        if self._selection.admits(item.filing):
            label = self._selection.label(item.filing)
            if item.path:
                yield MessageFile(item.source, item.path, item.size, label)
            else:
                yield Carried(from_file(item.source, stream.read(MAX_MESSAGE_BYTES + 1), label))

    def _text(self, stream: BufferedIOBase, item: Item, head: bytes) -> Iterator[Piece]:
        from spamfilter.sources.text_formats import is_index, is_table, opening_text

        name, opening = item.name.lower(), opening_text(head)
        if formats.starts_as_mbox(opening.encode()):
            raise SourceError(
                f"{item.source} is an mbox that was saved again as UTF-16 or with CR line ends. "
                "Export it afresh, or save it as UTF-8 with LF or CRLF line ends."
            )
        if name.endswith(formats.MBOX_SUFFIXES) and head.strip():
            raise SourceError(
                f"{item.source} does not start with a `From ` line or a header, as an mbox does. "
                "Export it again, or rename it if it is something else."
            )
        folder = Path(item.path).parent if item.path else Path.cwd()
        if is_index(name, opening, folder if item.path or item.is_named else None):
            if item.is_named:
                from spamfilter.sources.folders.index_file import index_pieces

                yield from index_pieces(_whole(stream, item), item.source, folder, self._selection)
            else:
                self._skipped.add("index file(s); to use the labels in one, give it as the source")
        elif is_table(name, opening, self._selection.options):
            from spamfilter.sources.tables.reading import table_pieces

            filing = _own_filing(item)
            yield from table_pieces(stream, item.source, filing, self._selection)
        elif not name.endswith(formats.MBOX_SUFFIXES):
            yield from self._message(stream, item)

    def _packed(
        self, stream: BufferedIOBase, item: Item, head: bytes, file_format: Format
    ) -> Iterator[Piece]:
        from spamfilter.sources.archives import limits, member_roles, unpacking

        allowance = item.allowance or limits.Allowance(item.source, item.size)
        allowance.check_depth(item.depth)
        inside = item._replace(path=None, size=0, allowance=allowance, depth=item.depth + 1)
        if file_format is Format.COMPRESSED:
            inside = inside._replace(name=unpacking.unpacked_name(item.name))
            yield from self.stream(unpacking.decompressed(stream, head, allowance), inside)
            return
        if file_format is Format.ZIP:
            members = unpacking.zip_members(item.path or stream, allowance)
        else:
            members = unpacking.tar_members(stream, allowance)
        filing = _own_filing(item)
        for member_path, content in members:
            placed = member_roles.place_member(member_path, filing)
            member = inside._replace(
                source=f"{item.source}/{shown_path(member_path.removeprefix('./'))}",
                name=member_path.rpartition("/")[2],
                filing=placed.filing,
                is_named=False,
            )
            if placed.skip_reason:
                self._skipped.add(placed.skip_reason)
            elif placed.is_message:
                yield from self._message(content, member)
            else:
                try:
                    yield from self.stream(content, member)
                except limits.ArchiveError:
                    raise
                except SourceError as error:
                    yield from self._unreadable(member, error)

    def _unreadable(self, item: Item, error: Exception) -> Iterator[Piece]:
        """One bad file among many costs only itself."""
        if self._selection.options.purpose == "score":
            yield Carried(StoredMessage(item.source, b"", None, cause(error)))
        elif isinstance(error, SourceError):
            self._skipped.warn(f"Skipped a file: {error}")
        else:
            self._skipped.warn(f"Skipped {item.source}: {cause(error)}.")


def _own_filing(item: Item) -> str | None:
    """A mailbox found in a folder is a folder itself: Thunderbird's `Junk`, or `spam.mbox`."""
    if item.is_named:
        return item.filing
    from spamfilter.sources.folders.names import folder_filing

    return nested(item.filing, folder_filing(item.name))


def _whole(stream: BufferedIOBase, item: Item) -> bytes:
    blocks = []
    for block in iter(lambda: stream.read(1_000_000), b""):
        blocks.append(block)
        if len(blocks) * 1_000_000 > MAX_INDEX_BYTES:
            raise SourceError(f"{item.source} is larger than 1 GB. Split it into several files.")
    return b"".join(blocks)
