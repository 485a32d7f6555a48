"""A user's own rows, whole, with the results added: CSV or JSON Lines."""

import json
from collections.abc import Iterable
from itertools import count
from typing import Any

from spamfilter.errors import SourceError
from spamfilter.filter import Classification
from spamfilter.model.model import Model
from spamfilter.reports import rows
from spamfilter.reports.safety import spreadsheet_cell

KeptRow = tuple[dict[str, object], str, Classification]
"""The cells by their keys, the row's name, and its result."""

_SAID_BY_THE_ROW = ("subject", "text_start")


class KeptColumns:
    def __init__(
        self, form: rows.Format, headings: list[str], keys: list[str], model: Model
    ) -> None:
        self._form, self._headings, self._keys, self._model = form, headings, keys, model
        self._results = [name for name in rows.columns(model) if name not in _SAID_BY_THE_ROW]
        self._prefix = _free_prefix(keys)

    def heading(self) -> bytes:
        if self._form != "csv":
            return b""
        added = [self._prefix + name for name in self._results]
        return rows.csv_lines([[*self._headings, *added]], spreadsheet_cell)

    def render(self, kept: Iterable[KeptRow]) -> bytes:
        if self._form == "csv":
            return rows.csv_lines((self._cells(*row) for row in kept), spreadsheet_cell)
        return b"".join([self._json_line(*row) for row in kept])

    def _cells(self, own: dict[str, object], source: str, result: Classification) -> list[Any]:
        if late := own.keys() - self._keys:
            raise _late_key(source, min(late))
        added = rows.cells(rows.as_fields(source, result, self._model), self._results)
        return [*(_as_cell(own.get(key)) for key in self._keys), *added]

    def _json_line(self, own: dict[str, object], source: str, result: Classification) -> bytes:
        fields = rows.as_fields(source, result, self._model)
        added = {
            self._prefix + name: fields[name] for name in fields if name not in _SAID_BY_THE_ROW
        }
        if late := own.keys() & added.keys():
            raise _late_key(source, min(late))
        # orjson refuses long integers and lone surrogates, which a user's rows may hold.
        return rows.escaped_line(json.dumps(own | added, ensure_ascii=False, separators=(",", ":")))


def _free_prefix(keys: list[str]) -> str:
    """A table that was scored before has the first already. SQL ignores the case of names."""
    names = [key.strip().lower() for key in keys]
    prefixes = (f"spamfilter{number if number > 1 else ''}_" for number in count(1))
    return next(prefix for prefix in prefixes if not any(n.startswith(prefix) for n in names))


def _as_cell(value: object) -> object:
    return json.dumps(value, ensure_ascii=False) if isinstance(value, bool | list | dict) else value


def _late_key(source: str, key: str) -> SourceError:
    return SourceError(
        f"{source} has the key {key[:30]!r}, which the first rows lack. Save the table as a "
        "plain file and give that, so that its keys can be gathered first."
    )
