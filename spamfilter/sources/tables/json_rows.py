"""Cut JSON Lines, or a JSON array, into its values, without holding them all."""

import json
import re
from collections.abc import Iterator
from itertools import chain

from spamfilter.errors import SourceError
from spamfilter.mail.limits import MAX_MESSAGE_BYTES
from spamfilter.sources.tables.text import lines_of

_DECODER = json.JSONDecoder(strict=False)
_NO_ROW = re.compile(r"\s*+(?:$|#|//|```)")  # blank, a comment, or the fence of pasted Markdown
_BETWEEN_ITEMS = re.compile(r"(?:[\s,]|\](?:\s*\[)?)*+")

# The number of a line or of an array's item, and its value, which is None if it is broken.
Value = tuple[int, object]


def json_values(blocks: Iterator[str], source: str) -> Iterator[Value]:
    first = next(blocks, "")
    if first.lstrip().startswith("["):
        return enumerate(_items(first.lstrip()[1:], blocks, source), start=1)
    return _lines(chain([first], blocks), ends_in_cr="\n" not in first)


def _lines(blocks: Iterator[str], ends_in_cr: bool) -> Iterator[Value]:
    number, line = 0, ""
    for piece in chain(lines_of(blocks), ["\n"]):
        line += piece
        if line.endswith(("\n", "\r") if ends_in_cr else "\n"):
            number += 1
            if not _NO_ROW.match(line):
                yield number, _parse(line.strip().rstrip(", "))
            line = ""


def _parse(text: str) -> object:
    try:
        return _DECODER.decode(text)
    except (ValueError, RecursionError):
        return None


def _items(text: str, blocks: Iterator[str], source: str) -> Iterator[object]:
    position = count = 0
    while True:
        gap = _BETWEEN_ITEMS.match(text, position)
        assert gap
        try:
            item, position = _DECODER.raw_decode(text, gap.end())
        except (ValueError, RecursionError):
            block = next(blocks, None)
            if block is None and gap.end() == len(text):
                return
            if block is None or len(text) - position > 2 * MAX_MESSAGE_BYTES:
                raise SourceError(
                    f"Item {count + 1} of the array in {source} is not valid JSON. "
                    "Mend it, or export the table again."
                ) from None
            text, position = text[position:] + block, 0
        else:
            count += 1
            yield item
