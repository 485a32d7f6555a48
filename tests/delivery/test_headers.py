import email
import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from spamfilter import SpamFilter, Verdict
from spamfilter.delivery.judgement import Judgement, judge, to_points
from spamfilter.delivery.splice import without_verdicts
from spamfilter.mail.identity import fingerprint
from tests.delivery.helpers import FORGED, apart_from_verdicts, crlf
from tests.support import CASES, HAM, SPAM

ENVELOPE = b"From agent@lucky-draw.example Tue Mar  4 10:15:00 2025\n"
JUDGEMENT = Judgement(Verdict.SPAM, 7.3, "threshold", "")
HEADERS = (
    b"X-Spam-Flag: YES\nX-Spam-Level: *******\nX-Spam-Status: Yes, score=7.3 required=5.0 "
    b"tests=SPAMFILTER_SPAM autolearn=no version=1.0.0 verdict=spam\n"
)
SHAPES = {
    "plain": SPAM,
    "crlf": crlf(SPAM),
    "envelope": ENVELOPE + SPAM,
    "envelope before crlf": ENVELOPE + crlf(SPAM),
    "forged": FORGED + SPAM,
    "no body": b"From: a@example.com\nSubject: hello\n",
    "no last newline": b"From: a@example.com\nSubject: hello",
    "no headers": b"Claim your prize money now.\n\nReply at once.\n",
    "prose that starts with From": b"From me to you\nwith love\n",
    "prose with a colon": b"Note: claim your prize\nright now\n",
    "blank first line": b"\nClaim your prize money now.\n",
    "stray line": SPAM.replace(b"To: reader", b"stray words\nTo: reader"),
    "indented first header": b" " + SPAM,
    "byte order mark": b"\xef\xbb\xbf" + SPAM,
    "raw UTF-8": (CASES / "utf8-headers.eml").read_bytes(),
}


def stamped(raw):
    return JUDGEMENT.stamp(without_verdicts(raw))


@pytest.mark.parametrize(
    ("raw", "expected"),
    [
        (SPAM, HEADERS + SPAM),
        (crlf(FORGED + SPAM), crlf(HEADERS + SPAM)),
        (ENVELOPE + crlf(SPAM), ENVELOPE + crlf(HEADERS + SPAM)),
        (b"Subject: a\nX-Spam-Flag: NO", HEADERS + b"Subject: a\n"),
        (b"Subject: a\nstray\n" + FORGED + b"\nb", HEADERS + b"Subject: a\nstray\n\nb"),
        (b"Subject: a\n\n" + FORGED, HEADERS + b"Subject: a\n\n" + FORGED),
        (b"\n" + FORGED, HEADERS + b"\n" + FORGED),
        (b"X-Spam-Score: -9\nX-Spam-Report: a\n b\nA: b\n\n", HEADERS + b"A: b\n\n"),
        (b"X-Spam-Prev-Subject: a\n\n", HEADERS + b"X-Spam-Prev-Subject: a\n\n"),
        (b"From : a@example.com\n\n", HEADERS + b"From : a@example.com\n\n"),
        (b"  indented text\n", HEADERS + b"\n  indented text\n"),
        (b"Subject: a\r\rb\r", HEADERS.replace(b"\n", b"\r") + b"Subject: a\r\rb\r"),
    ],
)
def test_headers_are_spliced_in_and_forged_ones_taken_out(raw, expected):
    assert stamped(raw) == expected


@pytest.mark.parametrize("raw", SHAPES.values(), ids=SHAPES)
def test_a_message_keeps_its_bytes_fingerprint_and_score(raw, model):
    spam_filter, out = SpamFilter.load(model), stamped(raw)
    assert apart_from_verdicts(out) == apart_from_verdicts(raw)
    assert fingerprint(out) == fingerprint(raw)
    assert spam_filter.classify(out) == spam_filter.classify(raw)
    assert stamped(out) == out


PIECES = [b"\n", b"\r\n", b" x", b"\tx", b"A: b", b"x-spam-flag: NO", b"From ", b"\xff", b"\0"]


@given(st.lists(st.sampled_from(PIECES), max_size=12))
def test_no_arrangement_of_lines_hides_a_forged_verdict_or_loses_a_byte(pieces):
    raw = b"Subject: a\n" + b"".join(pieces)
    assert email.message_from_bytes(stamped(raw)).get_all("X-Spam-Flag") == ["YES"]
    assert stamped(raw) == HEADERS + apart_from_verdicts(raw)


@pytest.mark.parametrize(
    ("above_threshold", "verdict", "points"),
    [
        (0.0, Verdict.SPAM, 5.0),
        (-1e-18, Verdict.UNSURE, 4.9),
        (-0.04, Verdict.UNSURE, 4.9),
        (2.0, Verdict.UNSURE, 4.9),
        (2.38, Verdict.SPAM, 7.3),
        (-7.25, Verdict.HAM, -2.3),
        (1e6, Verdict.SPAM, 99.9),
        (-math.inf, Verdict.HAM, -99.9),
    ],
)
def test_spam_starts_at_exactly_five_points_after_rounding(above_threshold, verdict, points):
    assert to_points(above_threshold, verdict) == points


def test_only_spam_is_flagged(model):
    spam, ham = judge(SpamFilter.load(model), [SPAM, HAM])
    assert email.message_from_bytes(spam.stamp(SPAM))["X-Spam-Flag"] == "YES"
    assert ham.stamp(HAM).startswith(b"X-Spam-Level: \nX-Spam-Status: No, score=-")
    unsure = Judgement(Verdict.UNSURE, 4.9, "unreadable", "").stamp(b"")
    assert unsure == (
        b"X-Spam-Level: ****\nX-Spam-Status: No, score=4.9 required=5.0 tests=SPAMFILTER_UNSURE,"
        b"SPAMFILTER_UNREADABLE autolearn=no version=1.0.0 verdict=unsure\n"
    )


def is_raw_message(path):
    return path.is_file() and ("mail" in path.parts[-3:] or path.suffix == ".eml")


def test_every_message_of_the_corpora_comes_out_the_same_apart_from_the_verdict(corpora, model):
    spam_filter, paths = SpamFilter.load(model), list(filter(is_raw_message, corpora.files("*")))
    assert len(paths) > 10_000
    for start in range(0, len(paths), 500):
        batch = paths[start : start + 500]
        raws = [path.read_bytes() for path in batch]
        cleaned = list(map(without_verdicts, raws))
        judgements = judge(spam_filter, cleaned)
        outs = list(map(Judgement.stamp, judgements, cleaned))
        rows = zip(batch, raws, outs, judgements, judge(spam_filter, outs), strict=True)
        for path, raw, out, before, after in rows:
            assert b" verdict=%b" % before.verdict.encode() in out[:1000], path
            assert apart_from_verdicts(out) == apart_from_verdicts(raw), path
            assert (fingerprint(out), after) == (fingerprint(raw), before), path
