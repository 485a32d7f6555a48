"""Read JSON Lines, or one JSON array, as the rows of a table."""

import json
from collections import Counter

from spamfilter.errors import SourceError
from spamfilter.sources.labels import plain
from spamfilter.sources.tables.delimited import Row


def json_table(text: str, source: str) -> tuple[list[str], list[Row], list[int]]:
    """Give the column names, the rows, and the numbers of the lines that are not objects."""
    objects: list[tuple[int, dict[str, str]]] = []
    broken = []
    for number, value in _values(text):
        if isinstance(value, dict):
            objects.append((number, {plain(key): _cell(cell) for key, cell in value.items()}))
        else:
            broken.append(number)
    if len(broken) > len(objects):
        raise SourceError(
            f"Line {broken[0]} of {source} is not a JSON object. Put one object on each line, "
            'as in {"text": "...", "label": "spam"}.'
        )
    keys = Counter(key for _, fields in objects for key in fields)
    names = [key for key, _ in keys.most_common(200)]
    rows = [(number, [fields.get(name, "") for name in names]) for number, fields in objects]
    return names, rows, broken


def _values(text: str) -> list[tuple[int, object]]:
    if text.lstrip().startswith("[") and isinstance(array := _parse(text), list):
        return list(enumerate(array, start=1))
    lines = text.split("\n" if "\n" in text else "\r")
    return [
        (number, _parse(line.rstrip(", \r")))
        for number, line in enumerate(lines, start=1)
        if line.strip()
    ]


def _parse(text: str) -> object:
    try:
        return json.loads(text, strict=False)
    except (ValueError, RecursionError):
        return None


def _cell(value: object) -> str:
    if isinstance(value, list):
        return "\n".join(str(item) for item in value)
    return "" if value is None else str(value)
