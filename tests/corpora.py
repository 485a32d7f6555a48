"""The folder of public corpora. A test that asks for one that is not there is skipped."""

from pathlib import Path

import pytest

NAMES = (
    *("spamassassin", "enron1", "enron3", "enron5", "chinese", "list-2019", "folders"),
    *("tables", "recent", "modern", "mime"),
)


class Corpora:
    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def __truediv__(self, name: str) -> Path:
        assert name in NAMES, "a misspelt corpus would be skipped for ever"
        if not (self._folder / name).is_dir():
            pytest.skip(f"{self._folder} has no corpus {name}; see data/README.md")
        return self._folder / name

    def files(self, pattern: str) -> list[Path]:
        """From every corpus, so that all must be there."""
        folders = [self / name for name in NAMES]
        return sorted(path for folder in folders for path in folder.rglob(pattern))
