"""Turn the options that name labelled mail into `Labelled`."""

from pathlib import Path

from spamfilter.errors import SourceError
from spamfilter.labelled import Labelled


def from_options(
    sources: list[str] | None,
    spam: list[str] | None,
    ham: list[str] | None,
    labels: list[str] | None,
    text_column: str | None,
    label_column: str | None,
) -> Labelled:
    named = [(None, sources), ("spam", spam), ("ham", ham)]
    pairs = [(label, path) for label, paths in named for path in paths or ()]
    for given in labels or ():
        name, _, path = given.partition("=")
        if not name.strip() or not path:
            raise SourceError(f"--label takes NAME=SOURCE, such as news=news.mbox, not {given!r}.")
        # A shell expands ~ only at the start of a word.
        pairs.append((name, str(Path(path).expanduser()) if path.startswith("~/") else path))
    return Labelled(pairs, text_column, label_column)
