"""Turn the values in a table's label column into class names."""

import re
from collections import Counter
from collections.abc import Iterable

from spamfilter.errors import SourceError
from spamfilter.sources.labels import HAM, SPAM, answer, class_name

_MISSING = frozenset(
    {"", "-", "--", "?", "na", "n/a", "#n/a", "nan", "null", "none", "\\n", "unknown", "unsure"}
    | {"unlabelled", "unlabeled"}
)
_NUMBER = re.compile(r"[+-]?\d+([.,]\d+)?")
_NAME = re.compile(r"[^#\0-\x1f][^\0-\x1f]{0,59}")  # a spreadsheet's errors start with #
_OPPOSITE = {SPAM: HAM, HAM: SPAM}


def classes_by_value(
    cells: Iterable[tuple[int, str]], source: str, means_ham: bool, must_be_clear: bool
) -> dict[str, str | None]:
    """Map each distinct value, given with its line, to a class, or to None if it names none."""
    counts: Counter[str] = Counter()
    first_lines: dict[str, int] = {}
    for line, value in cells:
        counts[value] += 1
        first_lines.setdefault(value, line)
    classes: dict[str, str | None] = {}
    sizes: Counter[str] = Counter()
    for value, count in counts.items():
        name = class_name(value)
        if means_ham and answer(value):
            name = _OPPOSITE[name]
        is_name = name not in _MISSING and _NAME.fullmatch(name) is not None
        classes[value] = name if is_name else None
        sizes[name] += count if is_name else 0

    # Among spam and ham, a rare other value is a slip or a total, and not a third class.
    two_classes = sizes[SPAM] + sizes[HAM]
    slips = {name for name, size in sizes.items() if size < 5 and size * 50 <= two_classes}
    numbers = {name for name in sizes if _NUMBER.fullmatch(name)}
    if sizes[SPAM] and sizes[HAM]:
        are_answers = any(map(answer, counts))
        slips |= {name for name in sizes if sizes[name] == 1 and (are_answers or name in numbers)}
    slips -= {SPAM, HAM}
    if numbers - slips and two_classes:
        # With -1 and 1, or 0, 1 and 2, nothing says that 1 is spam.
        if not must_be_clear:
            return dict.fromkeys(counts)
        value = next(value for value in counts if classes[value] in numbers - slips)
        raise SourceError(
            f"Line {first_lines[value]} of {source} has the label {value.strip()!r}, so it is not "
            "clear which number means spam. Use 1 for spam and 0 for ham, or write the names of "
            "the classes."
        )
    return {value: None if name in slips else name for value, name in classes.items()}
