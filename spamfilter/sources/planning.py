"""From the sources that the user named to parts of work."""

import os
import re
import stat
import sys
from collections.abc import Iterable, Iterator
from io import BufferedIOBase
from pathlib import Path
from typing import cast

from spamfilter.errors import SourceError
from spamfilter.mail.limits import MAX_MESSAGE_BYTES
from spamfilter.sources.dispatch import Dispatcher, Item
from spamfilter.sources.formats import MESSAGE_SUFFIXES
from spamfilter.sources.message_file import from_delivery
from spamfilter.sources.parts import Carried, KeptRow, Part, Piece, pack
from spamfilter.sources.records import ReadOptions, Skipped, StoredMessage, cause, shown_path
from spamfilter.sources.selection import Selection

STDIN = "-"
_DEFAULTS = ReadOptions()


def plan(
    sources: Iterable[str | os.PathLike[str]],
    options: ReadOptions = _DEFAULTS,
    skipped: Skipped | None = None,
) -> Iterator[Part]:
    """Cut the sources into parts, lazily and in order. A missing path is reported at once.

    Everything that is left out is decided here, so `skipped` is complete after the last part.
    """
    paths = [os.fspath(source) for source in sources]
    for path in paths:
        _check_exists(path)
    tally = Skipped() if skipped is None else skipped
    is_batch = len(paths) > 1
    return pack(piece for path in paths for piece in _checked(path, options, tally, is_batch))


def read(
    sources: Iterable[str | os.PathLike[str]],
    options: ReadOptions = _DEFAULTS,
    skipped: Skipped | None = None,
) -> Iterator[StoredMessage]:
    """Every message of the sources, in order."""
    return (message for part in plan(sources, options, skipped) for message in part.read())


def _check_exists(path: str) -> None:
    try:
        if path != STDIN:
            os.stat(path)  # noqa: PTH116 - Path("") would be the current folder
    except (FileNotFoundError, NotADirectoryError, ValueError):
        raise SourceError(
            f"{shown_path(path) or repr(path)} does not exist. Check the path."
        ) from None
    except OSError as error:
        raise _cannot_read(shown_path(path), error) from error


def _checked(path: str, options: ReadOptions, skipped: Skipped, is_batch: bool) -> Iterator[Piece]:
    """The pieces of one source, which must give at least one message."""
    source = shown_path(path)
    selection = Selection(options, Skipped(), _named_filing(path, options))
    is_empty = True
    failure = None
    try:
        for piece in _pieces(path, source, selection):
            if options.keep_columns and not isinstance(piece, KeptRow):
                raise _not_a_table(piece.read()[0])
            is_empty = False
            yield piece
    except OSError as error:
        failure = error
    finally:
        skipped.counts.update(selection.skipped.counts)
        skipped.warnings += selection.skipped.warnings
    if not is_empty and failure is None:
        return
    is_one_of_many = is_batch and path.lower().endswith((*MESSAGE_SUFFIXES, ".txt"))
    if is_one_of_many and is_empty and options.purpose != "labelled" and not options.keep_columns:
        reason = cause(failure) if failure else "the file is empty"
        yield Carried(StoredMessage(source, b"", selection.label(None), reason))
    else:
        raise _cannot_read(source, failure) if failure else _nothing_found(source, selection)


def _pieces(path: str, source: str, selection: Selection) -> Iterator[Piece]:
    dispatcher = Dispatcher(selection)
    one_message = selection.options.stdin_is_one_message
    if path == STDIN or (one_message and path == "/dev/stdin"):
        stdin = cast(BufferedIOBase, sys.stdin.buffer)
        if not one_message:
            yield from dispatcher.stream(stdin, Item(source, "", is_named=True))
        elif (data := stdin.read(MAX_MESSAGE_BYTES + 1)) and selection.admits(None):
            yield Carried(from_delivery(source, data, selection.label(None)))
        return
    location = Path(path).absolute()
    if not location.exists():
        from spamfilter.sources.folders.maildir import moved_to

        location = Path(moved_to(str(location)) or location)
    status = location.stat()
    if stat.S_ISDIR(status.st_mode):
        yield from dispatcher.folder(source, location)
        return
    # /dev/stdin and /dev/fd/N can be regular files, but mean something else in a worker.
    is_shared = stat.S_ISREG(status.st_mode) and not path.startswith(
        ("/dev/std", "/dev/fd/", "/proc/")
    )
    item = Item(source, location.name, str(location) if is_shared else None, status.st_size)
    with location.open("rb") as stream:
        yield from dispatcher.stream(stream, item._replace(is_named=True))


def _named_filing(path: str, options: ReadOptions) -> str | None:
    """`--ham Sent.mbox` asks for sent mail, so its Gmail labels must not exclude it."""
    if options.purpose != "one_class":
        return None
    from spamfilter.sources.folders.names import folder_filing

    return folder_filing(Path(path).name)


def _cannot_read(source: str, error: OSError) -> SourceError:
    return SourceError(f"{source} cannot be read: {cause(error)}. Check the path and permissions.")


def _not_a_table(message: StoredMessage) -> SourceError:
    name = re.sub(r"#\d+$", "", message.source)
    problem = f"cannot be read ({message.error})" if message.error else "is not a table"
    return SourceError(
        f"{'Standard input' if name == STDIN else name} {problem}, so it has no columns to keep. "
        "Give CSV, TSV or JSON, or leave out --keep-columns."
    )


def _nothing_found(source: str, selection: Selection) -> SourceError:
    name = "Standard input" if source == STDIN else source
    details = selection.skipped.lines()
    if selection.unlabelled:
        advice = f"{name} has no labels. Say what it holds with --spam or --ham."
        details = [line for line in details if "with no label" not in line]
    elif details:
        advice = f"{name} has no messages to use. Give another source, or a folder inside it."
    else:
        advice = f"{name} is empty. Give a source that holds mail."
    return SourceError(" ".join([advice, *details[:4]]))
