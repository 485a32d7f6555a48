from collections import Counter
from dataclasses import replace
from pathlib import Path

import pytest

from spamfilter.errors import SourceError
from spamfilter.sources import Skipped, read
from tests.corpora import Corpora
from tests.sources.mail_samples import AS_HAM, LABELLED, SCORE, labels, raws, write

CLEAN = [(b"\nLunch at noon, or later?", "ham"), (b"\nWin a free cruise", "spam")]
CSV = 'text,label\n"Lunch at noon, or later?",ham\nWin a free cruise,spam\n'
TSV = "ham\tLunch at noon, or later?\nspam\tWin a free cruise\n"
JSON_LINES = (
    '{"Text": "Lunch at noon, or later?", "spam": false}\n\n'
    '{"spam": true, "Text": "Win a free cruise"}\n'
)
FORMS: dict[str, str | bytes] = {
    "clean.csv": CSV,
    "windows.csv": CSV.replace("\n", "\r\n").encode("utf-8-sig"),
    "old-mac.csv": CSV.replace("\n", "\r"),
    "title.csv": "Messages\nExported in March,\n\n" + CSV + ",\n",
    "joined.csv": CSV.replace("\nWin", "\ntext,label\nWin"),
    "unquoted.csv": CSV.replace('"', ""),
    "padded.csv": 'label, text\nham, "Lunch at noon, or later?"\nspam, "Win a free cruise"\n',
    "excel.csv": "sep=;\nBody;Class\nLunch at noon, or later?;HAM\nWin a free cruise;Spam\n",
    "kaggle.csv": "v1,v2,,,\nham,Lunch at noon, or later?,,\nspam,Win a free cruise,,,\n",
    "pandas.csv": (
        ',label,text,label_num\n0,ham,"Lunch at noon, or later?",0\n1,spam,Win a free cruise,1\n'
    ),
    "inverse.csv": "message|is_ham\nLunch at noon, or later?|1.0\nWin a free cruise|0.0\n",
    "turkish.csv": "Metin;Sınıf\nLunch at noon, or later?;ham\nWin a free cruise;spam\n",
    "numbered.csv": '7,"Lunch at noon, or later?",0\n8,Win a free cruise,1\n',
    "headerless.csv": TSV.replace("\t", ","),
    "unicode.txt": TSV.encode("utf-16"),
    "header.txt": CSV,
    "Collection": TSV,
    "rows.jsonl": JSON_LINES,
    "rows": JSON_LINES,
    "pasted.jsonl": f"```json\n// Exported in March\n{JSON_LINES}```\n",
    "pasted.csv": f"```csv\n{CSV}```\n",
    "array.json": "[" + JSON_LINES.replace("\n\n", ",\n") + "]",
}


@pytest.mark.parametrize("name", FORMS)
def test_every_form_of_a_table_equals_the_clean_one(tmp_path: Path, name: str) -> None:
    path = write(tmp_path / name, FORMS[name])
    for options in (LABELLED, SCORE):
        assert [(stored.raw, stored.label) for stored in read([path], options)] == CLEAN


def test_a_windows_encoding(tmp_path: Path) -> None:
    text = "La réunion est déplacée à jeudi, près du café"
    path = write(tmp_path / "a.csv", f"label;text\nham;{text}\n".encode("cp1252"))
    assert raws(path) == [f"\n{text}".encode()]


def test_a_stray_quote_does_not_swallow_rows(tmp_path: Path) -> None:
    texts = ['"Hello there', "Win cash", 'She said bye"', '"Hi" said Sam', "Last"]
    path = write(tmp_path / "sms", "".join(f"ham\t{text}\n" for text in texts))
    assert raws(path) == [f"\n{text}".encode() for text in texts]


def test_a_long_field_with_line_breaks_is_one_message(tmp_path: Path) -> None:
    text = "many words,\n" * 20_000
    path = write(tmp_path / "a.csv", f'text,label\n"{text}",ham\nshort,spam\n')
    assert [(stored.source, stored.raw) for stored in read([path])] == [
        (f"{path}#2", f"\n{text}".encode()),
        (f"{path}#20003", b"\nshort"),
    ]


@pytest.mark.parametrize(
    ("subject", "text", "raw"),
    [
        ("Two\nlines", "Body", "Subject: Two lines\n\nBody"),
        ("", "Subject: offer\nNote: buy", "Subject: offer\n\nNote: buy"),
        ("", "Note: a colon", "\nNote: a colon"),
        ("", "From: a@example.com\nTo: b\n\nHi", "From: a@example.com\nTo: b\n\nHi"),
        (
            "",
            "Subject: é\nContent-Type: text/plain; charset=koi8-r\n\né",
            "Subject: é\nContent-Type: text/plain; charset=utf-8\n\né",
        ),
    ],
)
def test_a_row_becomes_a_message(tmp_path: Path, subject: str, text: str, raw: str) -> None:
    path = write(tmp_path / "a.csv", f'subject,body\n"{subject}","{text}"\n')
    assert raws(path) == [raw.encode()]


def test_columns_can_be_chosen_by_name_or_number(tmp_path: Path) -> None:
    path = write(tmp_path / "a.csv", "Ordner,Notiz,Inhalt\nWork,a b,one\nFamily,c d,two\n")
    options = replace(LABELLED, text_column="inhalt", label_column="1")
    assert labels(path, options) == {"one": "work", "two": "family"}


def test_a_table_needs_no_labels_to_be_scored(tmp_path: Path) -> None:
    path = write(tmp_path / "a.csv", "text\nHello, world\nBye; now\n")
    assert raws(path) == [b"\nHello, world", b"\nBye; now"]
    assert labels(path, AS_HAM) == {"world": "ham", "now": "ham"}


def test_a_table_given_as_ham_keeps_its_spam_out(tmp_path: Path) -> None:
    assert labels(write(tmp_path / "a.csv", CSV), AS_HAM) == {"later?": "ham"}


def test_unusable_rows_are_counted(tmp_path: Path) -> None:
    content = "text,spam\none,0\n,1\ntwo,n/a\nthree,#REF!\nfour,1\nTotal,2\n"
    path, skipped = write(tmp_path / "a.csv", content), Skipped()
    assert labels(path, skipped=skipped) == {"one": "ham", "four": "spam"}
    assert skipped.lines() == [
        f"Skipped 1 row of {path} with no text, the first at line 3.",
        f"Skipped 3 rows of {path} with no usable label, the first at line 4.",
    ]


def test_broken_json_lines_are_counted(tmp_path: Path) -> None:
    path, skipped = write(tmp_path / "a.jsonl", JSON_LINES + '{"Text": "cut'), Skipped()
    assert len(labels(path, skipped=skipped)) == 2
    assert skipped.lines() == [f"Skipped 1 row of {path} with broken JSON, the first at line 4."]


@pytest.mark.parametrize(
    ("content", "complaint"),
    [
        ("text,body,label\na b,c d,ham\n", "'text', 'body' with --text-column"),
        ("text,label,class\na b,ham,spam\n", "'label', 'class'.*--label-column"),
        ("text,label\na,1\nb,-1\n", "Line 3 .* '-1'"),
        ("text,label\na,0\nb,1\nc,2\nd,2\n", "Line 4 .* '2'"),
        ("id,label\n17,ham\n18,spam\n", "no column that is plainly the text"),
        ("id,text\n1,hello\n", "no labels.*--label-column"),
        ("text,label\n", "is empty"),
    ],
)
def test_an_unclear_table_names_the_cause(tmp_path: Path, content: str, complaint: str) -> None:
    with pytest.raises(SourceError, match=complaint):
        raws(write(tmp_path / "a.csv", content), LABELLED)


def test_a_missing_column_lists_those_there_are(tmp_path: Path) -> None:
    with pytest.raises(SourceError, match=r"no column 'note'.*'text', 'label'"):
        raws(write(tmp_path / "a.csv", CSV), replace(SCORE, text_column="note"))


@pytest.mark.parametrize(
    ("name", "ham", "spam"), [("SMSSpamCollection", 4827, 747), ("trspam.csv", 495, 329)]
)
def test_public_tables(corpora: Corpora, name: str, ham: int, spam: int) -> None:
    found = Counter(stored.label for stored in read([corpora / "tables" / name], LABELLED))
    assert found == {"ham": ham, "spam": spam}
