import gzip
import json
import tracemalloc
from pathlib import Path

import pytest

from spamfilter.errors import SourceError
from spamfilter.sources import read
from spamfilter.sources.tables import text
from tests.sources.mail_samples import LABELLED, SCORE, labels, raws, write

WORDS = "many plain words " * 60
TEXTS = ["Lunch at noon", 'Two lines,\r\nand "quotes"', "上午 😊 très bien", "Last"] * 3
QUOTED = "".join('"{}",ham\r\n'.format(cell.replace('"', '""')) for cell in TEXTS)
OBJECTS = [{"text": cell, "label": "ham"} for cell in TEXTS]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", "text,label\r\n" + QUOTED),
        ("a.jsonl", "\r\n".join(json.dumps(row, ensure_ascii=False) for row in OBJECTS)),
        ("a.json", json.dumps(OBJECTS, ensure_ascii=False, indent=1)),
    ],
    ids=["csv", "jsonl", "array"],
)
def test_a_block_may_end_anywhere(
    tmp_path: Path, monkeypatch: pytest.MonkeyPatch, name: str, content: str, encoding: str
) -> None:
    path = write(tmp_path / name, content.encode(encoding))
    whole = list(read([path]))
    assert [stored.raw for stored in whole] == [f"\n{cell}".encode() for cell in TEXTS]
    for size in range(8, 70):
        monkeypatch.setattr(text, "BLOCK_BYTES", size)
        assert list(read([path])) == whole


def test_the_encoding_may_show_only_late(tmp_path: Path) -> None:
    last = "La réunion est déplacée à jeudi près du café"
    path = write(tmp_path / "a.csv", ("text\n" + f"{WORDS}\n" * 2500 + last).encode("cp1252"))
    assert raws(path)[-1] == f"\n{last}".encode()


@pytest.mark.parametrize(
    ("name", "start", "row", "options"),
    [
        ("a.csv", "text,label\n", f'"{WORDS}\n",ham\n', SCORE),
        ("a.csv", "text,label\n", f"{WORDS},ham\n", LABELLED),
        ("a.csv.gz", "text,label\n", f"{WORDS},ham\n", SCORE),
        ("a.jsonl", "", f'{{"text": "{WORDS}"}}\n', SCORE),
        ("a.json", "[", f'{{"text": "{WORDS}"}},', SCORE),
    ],
    ids=["quoted", "labelled", "compressed", "jsonl", "array on one line"],
)
def test_memory_does_not_grow_with_the_table(tmp_path, name, start, row, options) -> None:
    peaks = []
    for count in (8_000, 24_000):
        data = (start + row * count).encode()
        path = write(tmp_path / name, gzip.compress(data, 1) if name.endswith("gz") else data)
        tracemalloc.start()
        assert sum(1 for _ in read([path], options)) == count
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < peaks[0] + 3_000_000


@pytest.mark.parametrize("name", ["a.jsonl", "a.jsonl.gz"])
def test_keys_that_come_late_are_used(tmp_path: Path, name: str) -> None:
    data = b'{"text": "a b"}\n' * 300 + b'{"text": "late", "Subject": "Hi", "label": "spam"}\n'
    path = write(tmp_path / name, gzip.compress(data) if name.endswith("gz") else data)
    assert raws(path)[-1] == b"Subject: Hi\n\nlate"
    assert labels(path) == {"late": "spam"}


def test_an_array_that_breaks_off_names_the_item(tmp_path: Path) -> None:
    with pytest.raises(SourceError, match="Item 2 of the array"):
        raws(write(tmp_path / "a.json", '[{"text": "a b"}, {"text": "cu'))
