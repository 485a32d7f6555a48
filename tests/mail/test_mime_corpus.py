"""Against the expected output of mail-parser's own test messages."""

import json
import re

from spamfilter.mail.disguises import normalise
from spamfilter.mail.message import read_message


def words(text):
    return set(re.findall(r"\w+", text))


def test_subjects_and_text_match_mail_parsers(corpora):
    compared = 0
    for path in sorted((corpora / "mime").glob("stalwart/*/*.eml")):
        expected = json.loads(path.with_suffix(".json").read_bytes())
        message = read_message(path.read_bytes())
        subjects = [h["value"] for h in expected["parts"][0]["headers"] if h["name"] == "subject"]
        assert message.subject.split() == (subjects[0]["Text"].split() if subjects else []), path
        numbers = expected["text_body"] + expected["html_body"]
        if path.match("thirdparty/00[01].eml"):  # Plain alternatives, of which clients show one.
            numbers = [max(numbers)]
        for number in numbers:
            body = expected["parts"][number]["body"]
            # mail-parser gives HTML as markup, where we give the text that it shows.
            shown = body.get("Text") or re.sub(r"<[^>]*>|&#?\w+;", " ", body.get("Html", ""))
            assert words(normalise(shown, set())) - words(message.text) == set(), path
            compared += len(words(shown))
    assert compared > 500
