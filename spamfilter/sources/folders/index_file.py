"""Index files: lines of `LABEL path`, each naming one message relative to the index."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from spamfilter.errors import SourceError
from spamfilter.mail.charsets import decode
from spamfilter.sources.labels import ANSWERS, CLASS_WORDS, class_name
from spamfilter.sources.message_file import MessageFile
from spamfilter.sources.records import shown_path
from spamfilter.sources.selection import Selection

_ENTRY = re.compile(r'"?([^\s,;"]+)"?[\s,;]+"?(.*[^\s,;"])[\s,;"]*')
_HEADING = re.compile(r"(file|path|file_?name|file_?path)s?", re.I)
_SAMPLE_LINES = 20


def looks_like_index(lines: list[str], folder: Path | None) -> bool:
    """Prose can have the form of an index, so most lines must also name a file."""
    entries = [_ENTRY.fullmatch(line) for line in lines if not line.startswith("#")][:_SAMPLE_LINES]
    named = 0
    for entry in filter(None, entries):
        label, name = entry[1].lower(), entry[2].replace("\\", "/")
        is_class = label in CLASS_WORDS or label in ANSWERS
        is_path = " " not in name and ":" not in name and ("/" in name or name.endswith(".eml"))
        if (is_class and is_path) or (
            (is_class or len(entries) > 1) and folder and _size(f"{folder / name}") is not None
        ):
            named += 1
    return named * 2 > len(entries)


def index_pieces(
    data: bytes, source: str, folder: Path, selection: Selection
) -> Iterator[MessageFile]:
    entries = _entries(decode(data), source)
    shown_folder = source[: max(source.rfind("/"), source.rfind(os.sep)) + 1]

    def locate(name: str) -> str:
        return os.path.join(folder, name)  # noqa: PTH118 - pathlib costs as much as the read

    if entries and all(_size(locate(name)) is None for _, name in entries):
        raise SourceError(
            f"{source} lists files that are not there, such as {entries[0][1]}. "
            "Paths in an index start from the folder that holds it."
        )
    for label, name in entries:
        if selection.admits(label):
            path = locate(name)
            shown = shown_path(name if path == name else shown_folder + name)
            yield MessageFile(shown, path, _size(path) or 0, selection.label(label))


def _entries(text: str, source: str) -> list[tuple[str, str]]:
    entries: list[tuple[str, str]] = []
    for number, line in enumerate(text.splitlines(), start=1):
        line = line.strip()
        if not line.strip(",;") or line.startswith("#"):
            continue
        entry = _ENTRY.fullmatch(line) if len(line) < 5000 and "\0" not in line else None
        if entry is None:
            raise SourceError(
                f"Line {number} of {source} is {line[:60]!r}. "
                "Each line of an index needs a label and a path, as in `spam mail/1.eml`."
            )
        if entries or not _HEADING.fullmatch(entry[2]):
            entries.append((class_name(entry[1]), entry[2].replace("\\", "/")))
    return entries


def _size(path: str) -> int | None:
    try:
        return os.stat(path).st_size  # noqa: PTH116
    except (OSError, ValueError):  # Prose need not be a possible file name.
        return None
