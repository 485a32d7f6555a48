"""Read JSON objects as the rows of a table."""

from collections import Counter
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import chain, islice

from spamfilter.errors import SourceError
from spamfilter.sources.labels import plain
from spamfilter.sources.parts import Layout
from spamfilter.sources.tables.column_names import SUBJECT_NAMES
from spamfilter.sources.tables.columns import Columns
from spamfilter.sources.tables.json_rows import Value, json_values
from spamfilter.sources.tables.table import SAMPLE_ROWS, Record
from spamfilter.sources.tables.text import TableText

_MOST_NAMES = 200
_plain_key = lru_cache(maxsize=1024)(plain)


class JsonTable:
    """Any object may bring a new key. So a file is surveyed first, and a pipe by its start."""

    def __init__(
        self, text: TableText, blocks: Iterator[str], source: str, keeps_cells: bool
    ) -> None:
        self._text, self._source, self._keeps_cells = text, source, keeps_cells
        values = json_values(blocks, source)
        opening = list(islice(values, SAMPLE_ROWS))
        self._values = chain(opening, values)
        keys = self._count_keys(self._values if text.can_repeat else opening)
        names = dict.fromkeys(plain(key) for key, _ in keys.most_common(_MOST_NAMES))
        self.names = list(names)
        objects = [_by_name(value) for _, value in opening if isinstance(value, dict)]
        self.sample = [[_cell(fields.get(name)) for name in names] for fields in objects]
        self.layout = Layout(source, list(keys), list(keys), is_json=True)

    def records(self, columns: Columns) -> Iterator[Record]:
        text, subject, label = (
            None if column is None else self.names[column]
            for column in (columns.text, columns.subject, columns.label)
        )
        subjects = [subject] if subject else sorted(SUBJECT_NAMES - {text, label})
        can_repeat = self._text.can_repeat
        values = json_values(self._text.blocks(), self._source) if can_repeat else self._values
        for line, value in values:
            if not isinstance(value, dict):
                yield Record(line, is_broken=True)
                continue
            fields = _by_name(value)
            yield Record(
                line,
                next((_cell(fields[name]) for name in subjects if name in fields), ""),
                _cell(fields.get(text)),
                _cell(fields.get(label)),
                value if self._keeps_cells else None,
            )

    def notes(self) -> list[str]:
        return []

    def _count_keys(self, values: Iterable[Value]) -> Counter[str]:
        keys: Counter[str] = Counter()
        objects = broken = first_broken = 0
        for line, value in values:
            if isinstance(value, dict):
                objects += 1
                keys.update(value.keys())
            else:
                broken += 1
                first_broken = first_broken or line
        if broken > objects:
            raise SourceError(
                f"Line {first_broken} of {self._source} is not a JSON object. Put one object on "
                'each line, as in {"text": "...", "label": "spam"}.'
            )
        return keys


def _by_name(value: dict[str, object]) -> dict[str | None, object]:
    return {_plain_key(key): cell for key, cell in value.items()}


def _cell(value: object) -> str:
    if isinstance(value, list):
        return "\n".join(str(item) for item in value)
    return "" if value is None else str(value)
