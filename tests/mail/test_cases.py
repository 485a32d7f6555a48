"""Each file in tests/cases stands for a kind of input that broke another filter."""

import json

import pytest

from spamfilter import SpamFilter
from spamfilter.mail.identity import attached_messages, fingerprint
from spamfilter.mail.message import read_message
from spamfilter.sources import read
from tests.support import CASES, json_rows

EXPECTED = json.loads((CASES / "expected.json").read_text(encoding="utf-8"))


@pytest.mark.parametrize("name", EXPECTED)
def test_inspect_gives_the_expected_words(name):
    rows = json_rows("inspect", CASES / name, "--json")
    words = "\n".join(f"{row['subject']}\n{row['text']}" for row in rows)
    assert len(rows) == EXPECTED[name]["messages"]
    assert [word for word in EXPECTED[name]["must_contain"] if word not in words] == []
    assert [word for word in EXPECTED[name]["must_not_contain"] if word in words] == []


def test_takeout_gives_its_labels():
    rows = json_rows("inspect", CASES / "gmail-takeout.mbox", "--json")
    assert [row["label"] for row in rows] == ["ham", "spam", "spam", "ham"]


def test_delivery_headers_do_not_make_a_new_message_and_a_shared_id_does_not_join_two():
    first, second, third = (fingerprint(m.raw) for m in read([CASES / "duplicate-relearn.mbox"]))
    assert first == second != third


def test_a_forwarded_message_can_be_taken_out():
    (inner,) = attached_messages((CASES / "forwarded-attachment.eml").read_bytes())
    message = read_message(inner)
    assert (message.subject, message.text) == ("Crypto giveaway", "double your bitcoin overnight.")


def test_an_attachment_is_noted():
    message = read_message((CASES / "tnef.eml").read_bytes())
    assert message.attachments == [("winmail.dat", "application/ms-tnef")]


def test_a_message_with_only_an_image_can_be_learned(model):
    raw = (CASES / "image-only.eml").read_bytes()
    assert read_message(raw).links == ["https://offers.example.com/go"]
    spam_filter = SpamFilter.load(model)
    spam_filter.learn([raw], "spam")
    assert spam_filter.classify(raw.replace(b"/go", b"/go2")).verdict == "spam"
