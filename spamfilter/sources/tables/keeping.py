"""Plan tables whose rows are to be written out again, under one header."""

from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import cast

from spamfilter.errors import SourceError
from spamfilter.sources.parts import KeptRow, Layout, Part
from spamfilter.sources.planning import plan
from spamfilter.sources.records import ReadOptions, Skipped


def plan_kept(
    sources: list[str], options: ReadOptions, skipped: Skipped
) -> tuple[Layout, Iterator[Part]]:
    """The columns that all the sources share, and parts that hold only `KeptRow`s."""
    parts = plan(sources, options, skipped)
    first = next(parts)
    layout = kept_rows(first)[0].layout
    # Look ahead where that uses nothing up, so that a mismatch is reported before any output.
    for source in sources[1:]:
        if Path(source).is_file() and not source.startswith("/dev/"):
            _checked(next(plan([source], options)), layout)
    return layout, (_checked(part, layout) for part in chain([first], parts))


def kept_rows(part: Part) -> list[KeptRow]:
    return cast(list[KeptRow], part.pieces)


def _checked(part: Part, first: Layout) -> Part:
    for layout in {row.layout.source: row.layout for row in kept_rows(part)}.values():
        if unshared := sorted(set(layout.keys) ^ set(first.keys)):
            raise SourceError(
                f"{first.source} and {layout.source} have different columns: only one of them has "
                f"{', '.join(repr(key[:30]) for key in unshared[:6])}. "
                "Score them one at a time, or leave out --keep-columns."
            )
    return part
