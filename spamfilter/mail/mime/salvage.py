"""Find parts without following the structure, for a message whose structure is past a limit."""

import heapq
import re
from itertools import islice

# Any line like a boundary, or the blank line before an attached message's headers.
_DIVIDER = (
    rb"(?i)\n--[!-=?-~][^\n]{0,200}+(?=\n(?:[\w-]{1,60}+:|\n|--)|\n?\Z)"
    rb"|\n(?=\ncontent-type:)"
)
_MOST_DIVIDERS = 200_000
_FIRST, _LARGEST = 5, 25  # Padding is many small parts, so the large ones hold the message.


def likely_parts(data: bytes) -> list[tuple[int, int]]:
    """The spans of the first and the largest parts, in their order."""
    edges = [0]
    for divider in islice(re.finditer(_DIVIDER, data), _MOST_DIVIDERS):
        edges += divider.span()
    edges.append(len(data))
    sizes = {}
    for start, end in zip(edges[::2], edges[1::2], strict=True):
        if (blank := data.find(b"\n\n", start, end)) >= 0 and end - blank > 2:
            sizes[start, end] = end - blank
    return sorted({*islice(sizes, _FIRST), *heapq.nlargest(_LARGEST, sizes, key=sizes.__getitem__)})
