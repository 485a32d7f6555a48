"""Labelled mail, as the user names it: any mix of one-class and self-labelled sources."""

import os
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from spamfilter.sources import Part, ReadOptions, Skipped, plan
from spamfilter.sources.labels import class_name

Source = str | os.PathLike[str]
Sources = Source | Iterable[Source]


class Labelled(NamedTuple):
    sources: list[tuple[str | None, str]]
    """Pairs of a label and a path. A source with no label carries its own."""
    text_column: str | None = None
    label_column: str | None = None

    def parts(self, skipped: Skipped, with_sent: bool = False) -> Iterator[Part]:
        plans = [
            plan([path], self._options(label, with_sent), skipped) for label, path in self.sources
        ]
        return chain.from_iterable(plans)

    def absolute(self) -> "Labelled":
        """The same sources from any folder, so that a training can be repeated."""
        paths = [(label, p if p == "-" else str(Path(p).absolute())) for label, p in self.sources]
        return self._replace(sources=paths)

    def _options(self, label: str | None, with_sent: bool) -> ReadOptions:
        columns = self.text_column, self.label_column
        if label is None:
            return ReadOptions(*columns, "labelled", with_sent=with_sent)
        return ReadOptions(*columns, "one_class", class_name(label), with_sent=with_sent)


def name_sources(
    sources: Sources | Labelled, spam: Sources, ham: Sources, labels: Mapping[str, Sources] | None
) -> Labelled:
    if isinstance(sources, Labelled):
        return sources
    named = [(None, sources), ("spam", spam), ("ham", ham), *(labels or {}).items()]
    return Labelled(
        [
            (label, os.fspath(path))
            for label, paths in named
            for path in ([paths] if isinstance(paths, str | os.PathLike) else paths)
        ]
    )
