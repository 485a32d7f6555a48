"""Small messages, written by a model, and ways to store them."""

from pathlib import Path

from spamfilter.sources import ReadOptions, Skipped, read

SEPARATOR = b"From pat@example.com Tue Mar  4 10:15:00 2025\n"

SCORE = ReadOptions()
LABELLED = ReadOptions(purpose="labelled")
AS_HAM = ReadOptions(purpose="one_class", label="ham")
AS_SPAM = ReadOptions(purpose="one_class", label="spam")


def message(word: str, first_headers: str = "") -> bytes:
    return f"{first_headers}From: pat@example.com\nSubject: Note\n\n{word}\n".encode()


def mbox(*messages: bytes, separator: bytes = SEPARATOR) -> bytes:
    return b"".join(separator + raw + b"\n" for raw in messages)


def write(path: Path, content: bytes | str) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def write_tree(folder: Path, files: dict[str, bytes]) -> Path:
    for name, content in files.items():
        write(folder / name, content)
    return folder


def raws(path: Path | str, options: ReadOptions = SCORE) -> list[bytes]:
    return [stored.raw for stored in read([path], options)]


def labels(
    path: Path | str, options: ReadOptions = LABELLED, skipped: Skipped | None = None
) -> dict[str, str | None]:
    """The label of each message, by its last word."""
    messages = list(read([path], options, skipped))
    found = {stored.raw.split()[-1].decode(): stored.label for stored in messages}
    assert len(found) == len(messages)
    return found
