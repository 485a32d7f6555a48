"""Tables in, tables out."""

import csv
import io
import json

import pytest

from tests.sources.mail_samples import write
from tests.support import HAM, SAMPLE, json_rows, run

ADDED = [
    f"spamfilter_{name}"
    for name in ("source", "verdict", "spam_probability", "score", "label", "error")
]
ROWS = [
    ["id", "label", "text", "score", "", "score"],
    ["007", "ham", 'Lunch at noon,\n"or" later? 👩\u200d💻', "-3.5", "a", "b"],
    ["008", "ham", "", "+1e-3", "", ""],
    ["", "", "", "", "", ""],
    ["009", "spam", "WIN a free cruise", "2", "", "c"],
]


def as_csv(rows, delimiter=","):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter).writerows(rows)
    return text.getvalue()


def csv_rows(*arguments, **options):
    return list(csv.reader(io.StringIO(run(*arguments, **options).stdout.decode())))


@pytest.mark.parametrize(
    ("name", "content", "errors"),
    [
        ("a.csv", "id,text\n1,a b\n2,\n,\n\n4\n5,c d\n", [None, *["no text"] * 3, None]),
        ("a.csv", 'text\na b\n""\n', [None, "no text"]),
        ("a.jsonl", '{"text":"a b"}\n{"te\n{"text":null}\n', [None, "broken JSON", "no text"]),
    ],
)
def test_every_row_gets_a_row(tmp_path, name, content, errors):
    done = run("score", write(tmp_path / name, content), "--format", "jsonl")
    rows = map(json.loads, done.stdout.splitlines())
    assert f"with no text: {errors.count('no text')}, the first at line 3.".encode() in done.stderr
    assert [row.get("error") for row in rows] == [e and f"the row has {e}" for e in errors]


def test_the_start_of_the_text_stands_in_for_a_subject(tmp_path):
    path = write(tmp_path / "a.csv", 'subject,text\n,"=Hello\nThere\x1b"\nHi,Other words\n')
    rows = json_rows("score", path, "--format", "jsonl")
    assert [(row["subject"], row.get("text_start")) for row in rows] == [
        ("", "=Hello There\x1b"),
        ("Hi", None),
    ]
    assert b"%  =Hello There  " in run("score", path).stdout
    assert csv_rows("score", path, "--format", "csv")[1][-1] == "'=Hello There "


@pytest.mark.parametrize("delimiter", ",\t;")
def test_each_row_is_kept_whole_with_its_results(tmp_path, delimiter):
    path = write(tmp_path / "a.csv", as_csv(ROWS, delimiter))
    kept = csv_rows("score", path, "--keep-columns")
    assert [row[:6] for row in kept] == ROWS
    assert kept[0][6:] == ADDED
    assert [row[6:] for row in kept[1:]] == [
        [row[0], *row[2:-1]] for row in csv_rows("score", path, "--format", "csv")[1:]
    ]


def test_json_gives_blank_and_repeated_headings_keys_of_their_own(tmp_path):
    path = write(tmp_path / "a.csv", as_csv(ROWS))
    row = json_rows("score", path, "--keep-columns", "--format", "jsonl")[0]
    assert list(row)[:6] == ["id", "label", "text", "score", "column_5", "score_6"]
    assert list(row.values())[:6] == ROWS[1]


def test_a_scored_table_can_be_scored_again(tmp_path):
    once = run("score", write(tmp_path / "a.csv", as_csv(ROWS)), "--keep-columns").stdout
    twice = csv_rows("score", write(tmp_path / "b.csv", once), "--keep-columns")
    assert twice[0][6:] == ADDED + [name.replace("_", "2_", 1) for name in ADDED]
    assert [row[9] for row in twice[1:]] == [row[15] for row in twice[1:]]


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("ham\tSee you\nspam\tWin now\n", [["column_1", "column_2"], ["ham", "See you"]]),
        ("Metin;Sınıf\nSee you;ham\nWin now;spam\n", [["Metin", "Sınıf"], ["See you", "ham"]]),
        ("text;label\nSee; you;ham\n", [["text", "label"], ["See; you", "ham"]]),
        ("text,label\nSee you,ham,note\n", [["text", "label"], ["See you", "ham,note"]]),
        ("v1,v2,,\nham,See, you,\n", [["v1", "v2", "", ""], ["ham", "See", " you", ""]]),
        (
            "text,label,n\nSee you,ham\nA b,ham,1\n",
            [["text", "label", "n"], ["See you", "ham", ""]],
        ),
    ],
)
def test_an_untidy_table_loses_no_cell(tmp_path, content, expected):
    kept = csv_rows("score", write(tmp_path / "a.csv", content), "--keep-columns")
    assert [row[: -len(ADDED)] for row in kept[:2]] == expected


def test_json_values_keep_their_types_and_late_keys_get_a_column(tmp_path):
    objects = [{"Text": "a b\x9b\ud800", "label": 1, "id": 2**70}] * 300
    objects.append({"Text": "c d", "spamfilter_label": {"x": [True, None]}})
    content = "".join(json.dumps(row) + "\n" for row in objects).encode()
    path = write(tmp_path / "a.jsonl", content)
    rows = json_rows("score", path, "--keep-columns")
    own = [{k: v for k, v in row.items() if not k.startswith("spamfilter2_")} for row in rows]
    assert own == objects
    kept = csv_rows("score", path, "--keep-columns", "--format", "csv")
    assert kept[-1][:4] == ["c d", "", "", '{"x": [true, null]}']
    for form in ("csv", "jsonl"):
        piped = run("score", "-", "--keep-columns", "--format", form, stdin=content, status=2)
        assert b"which the first rows lack" in piped.stderr


def test_kept_cells_stay_text(tmp_path):
    cells = ["=1+1", "\t@SUM(A1)", "a;=b", "a\n=b", "a\r=b", "-1+cmd|x", "a\x1b[2J\x9b\u202e"]
    path = write(tmp_path / "a.csv", as_csv([["text", "=x"], *(["a b", cell] for cell in cells)]))
    assert [row[1] for row in csv_rows("score", path, "--keep-columns")] == [
        *("'=x", "'=1+1", "'\t@SUM(A1)", "a;'=b", "a\n'=b", "a\n'=b", "'-1+cmd|x", "a [2J  ")
    ]
    assert run("score", path, "--keep-columns", "--format", "jsonl").stdout.isascii()


def test_tables_with_the_same_columns_share_a_header_with_any_jobs(tmp_path):
    first = write(tmp_path / "a.csv", "id,text\n" + "".join(f"{n},a b\n" for n in range(2000)))
    second = write(tmp_path / "b.tsv", "text\tid\nc d\t2000\n")
    alone, pooled = (csv_rows("score", first, second, "--keep-columns", "--jobs", n) for n in "12")
    assert [row[0] for row in alone] == ["id", *map(str, range(2001))]
    assert pooled == alone


def test_what_cannot_be_kept_is_refused_before_any_output(tmp_path):
    table = write(tmp_path / "a.csv", "id,text\n" + "1,a b\n" * 2000)
    for others, complaint in [
        ([SAMPLE / "ham.mbox"], "ham.mbox is not a table"),
        ([write(tmp_path / "a.eml", HAM)], "a.eml is not a table"),
        ([write(tmp_path / "b.csv", "day,text\n1,a b\n")], "only one of them has 'day', 'id'"),
        (["--format", "table"], "--format csv or jsonl"),
    ]:
        done = run("score", table, *others, "--keep-columns", status=2)
        assert (done.stdout, complaint in done.stderr.decode()) == (b"", True)
