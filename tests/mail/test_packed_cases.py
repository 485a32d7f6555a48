"""Each file in tests/cases/packed is a way to keep text from a filter. All are model-written."""

import json
from pathlib import Path

import pytest

from tests.support import CASES, json_rows

PACKED = CASES / "packed"
EXPECTED = json.loads((PACKED / "expected.json").read_text(encoding="utf-8"))


def by_file(rows):
    return {Path(row["source"]).name: row for row in rows}


@pytest.fixture(scope="module")
def inspected():
    return by_file(json_rows("inspect", *(PACKED / name for name in EXPECTED), "--json"))


@pytest.mark.parametrize("name", EXPECTED)
def test_inspect_gives_what_a_reader_sees(name, inspected):
    row = inspected[name]
    assert "error" not in row
    for key, words in EXPECTED[name].items():
        field, must, _ = key.partition("must_")
        if must:
            found = str(row[field.rstrip("_")]) if field else f"{row['subject']}\n{row['text']}"
            assert [word for word in words if (word in found) == ("_not_" in key)] == [], key


# Its text and its opening are read rightly; the verdict is the starter's weights' to get right.
JUDGED = [n for n in EXPECTED if "verdict_not" in EXPECTED[n]]


@pytest.mark.parametrize("name", JUDGED)
def test_the_starter_is_not_misled(name):
    (row,) = json_rows("score", PACKED / name, "--format", "jsonl")
    assert row["verdict"] != EXPECTED[name]["verdict_not"]
