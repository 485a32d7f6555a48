import contextlib
import gzip
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from spamfilter.errors import SourceError
from spamfilter.sources import plan, read
from tests.sources.mail_samples import LABELLED, SCORE, SEPARATOR, mbox, message, raws, write


@pytest.mark.parametrize("name", ["email.txt", "note"])
@pytest.mark.parametrize(
    "text",
    [
        "From the desk of the director\nSubject: an award\n\nFrom now on you are rich.\n",
        "From 10:00 on Monday\nWhere: the hall\n",
        "spam is bad\nham is good\n",
        "spam and/or eggs\n",
        "spam, eggs\nham, cheese\nspam, chips\n",
        "Item\tPrice\nTea\t1\nCake\t2\n",
        "1\tBuy milk\n2\tCall Sam\n3\tSleep\n",
        "see https://example.com/a\nsee https://example.com/b\n",
        "{name}, you have won",
        "Message\nCall me\n",
    ],
)
def test_typed_text_is_one_message_and_untouched(tmp_path: Path, name: str, text: str) -> None:
    for encoding in ("utf-8", "utf-8-sig", "utf-16", "utf-16-le"):
        data = text.encode(encoding)
        assert raws(write(tmp_path / name, data)) == [data]


def test_a_message_has_the_same_bytes_however_it_is_stored(tmp_path: Path) -> None:
    raw = message("Hello\n\nFrom here it is downhill")
    paths = [
        write(tmp_path / "a.eml", raw),
        write(tmp_path / "b.eml", SEPARATOR + raw),
        write(tmp_path / "c.mbox", mbox(raw.replace(b"\nFrom here", b"\n>From here"))),
        write(tmp_path / "d.eml.gz", gzip.compress(raw)),
        write(tmp_path / "e.emlx", b"%d\n%s<plist/>" % (len(raw), raw)),
        write(tmp_path / "f.emlx.gz", gzip.compress(b"%d\n%s<plist/>" % (len(raw), raw))),
    ]
    assert [stored.raw for stored in read(paths)] == [raw] * 6


def test_a_missing_path_is_reported_before_anything_is_read(tmp_path: Path) -> None:
    with pytest.raises(SourceError, match=r"gone\.eml does not exist"):
        plan([write(tmp_path / "a.eml", message("one")), tmp_path / "gone.eml"])


def test_an_empty_message_among_others_gets_a_row(tmp_path: Path) -> None:
    paths = [write(tmp_path / "a.eml", b""), write(tmp_path / "b.eml", message("one"))]
    assert [stored.error for stored in read(paths)] == ["the file is empty", None]


@pytest.mark.parametrize(
    ("name", "content", "complaint"),
    [
        ("a.eml", b"", "is empty"),
        ("a.mbox", b"\n\n", "is empty"),
        ("a.mbox", b"<html>Sign in</html>", "does not start with"),
        ("backup", b"!BDN\0\0\0\0", "readpst"),
        ("a.xlsx", b"PK\3\4", "Save it as CSV"),
        ("a.7z", b"7z\xbc\xaf\x27\x1c", "Unpack it"),
        ("a.png", b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "not mail or text"),
    ],
)
def test_what_is_not_mail_says_so(
    tmp_path: Path, name: str, content: bytes, complaint: str
) -> None:
    with pytest.raises(SourceError, match=complaint):
        raws(write(tmp_path / name, content))


def run(code: str, stdin: bytes = b"") -> str:
    command = [sys.executable, "-c", f"import sys\nfrom spamfilter.sources import *\n{code}"]
    return subprocess.run(command, input=stdin, capture_output=True, check=True).stdout.decode()


@pytest.mark.parametrize("name", ["-", "/dev/stdin"])
def test_a_pipe_can_bring_a_mailbox(name: str) -> None:
    output = run(f"print([m.source for m in read([{name!r}])])", mbox(message("a"), message("b")))
    assert output == f"['{name}#1', '{name}#2']\n"


def test_a_sender_cannot_split_a_delivered_message() -> None:
    raw = message("one") + b"\n" + SEPARATOR + message(">From two")
    code = "print([m.raw for m in read(['-'], ReadOptions(stdin_is_one_message=True))])"
    assert run(code, SEPARATOR + raw) == f"{[raw]}\n"


def test_one_message_loads_no_other_format(tmp_path: Path) -> None:
    path = write(tmp_path / "a.eml", message("one"))
    others = {"csv", "gzip", "json", "oxmsg", "tarfile", "spamfilter.sources.mbox"}
    assert run(f"list(read([{str(path)!r}])); print({others} & set(sys.modules))") == "set()\n"


FRAGMENTS = st.binary(max_size=12) | st.sampled_from(
    [
        *(b"\n", b"\r", b"\t", b",", b";", b'"', b" ", b"\0", b"0", b"1", b"2", b"spam", b"ham"),
        *(b"text", b"label", b"subject", b"sep=", b"a/b", b'{"text": "x"}', b"[", b"]", b"{}"),
        *(SEPARATOR, b"Content-Length: 3\n", b"X-Gmail-Labels: =?x?q?", b"Subject: "),
        *(b"\xff\xfe", b"\x1f\x8b", b"PK\3\4", b"PK\5\6", b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"),
    ]
)


@settings(derandomize=True, deadline=None, max_examples=100, database=None)
@given(st.lists(FRAGMENTS, max_size=25).map(b"".join))
def test_any_bytes_give_messages_or_a_clear_error(
    tmp_path_factory: pytest.TempPathFactory, data: bytes
) -> None:
    for name in ("any", "any.mbox", "any.csv", "any.jsonl", "any.index", "any.emlx"):
        path = write(tmp_path_factory.getbasetemp() / name, data)
        for options in (SCORE, LABELLED):
            with contextlib.suppress(SourceError):
                assert raws(path, options)
