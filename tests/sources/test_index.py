from pathlib import Path

import pytest

from spamfilter.errors import SourceError
from spamfilter.sources import read
from tests.corpora import Corpora
from tests.sources.mail_samples import LABELLED, labels, message, write, write_tree

FILES = {"data/inmail.1": message("one"), "data/my mail.eml": message("two")}


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("index", b"spam ../data/inmail.1\nham ../data/my mail.eml\n"),
        ("list.txt", b"\xef\xbb\xbfSPAM\t..\\data\\inmail.1\r\n\r\nHam  ../data/my mail.eml \r\n"),
        ("wide", "# March\n1 ../data/inmail.1\n0 ../data/my mail.eml".encode("utf-16")),
        ("files.csv", b'label,path\nspam,../data/inmail.1\nham,"../data/my mail.eml"\n'),
    ],
)
def test_every_form_of_an_index(tmp_path: Path, name: str, content: bytes) -> None:
    path = write(write_tree(tmp_path, FILES) / "full" / name, content)
    assert labels(path) == {"one": "spam", "two": "ham"}


def test_other_classes_keep_their_names(tmp_path: Path) -> None:
    path = write(write_tree(tmp_path, FILES) / "list", "Work data/inmail.1\nsent data/my mail.eml")
    assert labels(path) == {"one": "work", "two": "sent"}


def test_a_missing_message_gets_its_own_row(tmp_path: Path) -> None:
    path = write(write_tree(tmp_path, FILES) / "a.index", "ham gone.eml\nspam data/inmail.1\n")
    assert [tuple(stored) for stored in read([path], LABELLED)] == [
        (f"{tmp_path}/gone.eml", b"", "ham", "No such file or directory"),
        (f"{tmp_path}/data/inmail.1", message("one"), "spam", None),
    ]


@pytest.mark.parametrize(
    ("content", "complaint"),
    [("ham a/1\nspam a/2\n", "not there, such as a/1"), ("ham a/1\nham a/3\nspam\n", "Line 3 of")],
)
def test_a_faulty_index_names_the_cause(tmp_path: Path, content: str, complaint: str) -> None:
    with pytest.raises(SourceError, match=complaint):
        labels(write(tmp_path / "list", content))


def test_a_public_index_with_many_classes(corpora: Corpora) -> None:
    found = [stored.label for stored in read([corpora / "folders" / "train.index"], LABELLED)]
    assert (len(found), len(set(found))) == (1418, 8)
