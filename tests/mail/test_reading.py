import base64
import quopri

import pytest
from hypothesis import given
from hypothesis import strategies as st

from spamfilter import SpamFilter
from spamfilter.mail.identity import fingerprint
from spamfilter.mail.message import read_message
from tests.support import CASES, HAM, SPAM, STORED

FILTER = SpamFilter.load(STORED / "format-1.model")
RUSSIAN = "Здравствуйте, ваша посылка уже прибыла в отделение почты."
CHINESE = "您好，我们公司可以代开各类发票，价格优惠，欢迎来电咨询。"


def words(raw):
    message = read_message(raw)
    assert message.error is None
    return f"{message.subject_text} {message.text}".split()


def html(markup):
    return read_message(b"Content-Type: text/html; charset=utf-8\n\n" + markup.encode())


def multipart(*parts, declared="cut", kind="mixed", end=b"--cut--\n"):
    head = f'Content-Type: multipart/{kind}; boundary="{declared}"\n\n'.encode()
    return head + b"".join(b"--cut\n%b\n" % part for part in parts) + end


@pytest.mark.parametrize(
    "typed",
    [
        "Note: bring the gloves\nand the spade",
        "Note: bring the gloves\nAlso: the spade\n\nThanks",
        "To: whom it may concern\n\nthe rent is due",
        "Date: next Friday works\nsee you",
        "From the desk of Pat, 10:30\nPlease call",
        "https://example.com/offer is the place",
        "X-ray: results are in",
        "  indented start\n\n\nlater",
        "Status: urgent\nreply today",
    ],
)
def test_typed_text_loses_no_word(typed):
    assert words(typed.encode()) == typed.lower().split()


def test_a_typed_subject_is_a_subject_and_the_next_line_is_text():
    message = read_message(b"Subject: Garden plans\nReminder: tulips on Friday\nBring gloves")
    assert message.subject == "Garden plans"
    assert message.text == "reminder: tulips on friday\nbring gloves"


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        *((RUSSIAN, name) for name in ("cp1251", "koi8-r", "utf-8", "utf-8-sig", "utf-16")),
        *((CHINESE, name) for name in ("gbk", "gb18030")),
        ("Félicitations, vous avez gagné un séjour à Genève.", "cp1252"),
    ],
)
def test_any_editors_file_reads_like_the_clean_one(text, encoding, newline):
    typed = f"Subject: {text[:4]}\n{text}\n"
    assert words(typed.replace("\n", newline).encode(encoding)) == words(typed.encode())


@pytest.mark.parametrize(
    "hidden",
    [
        '<div style="display:none">secret</div>',
        '<div style="display:/* */ NONE !important"><b>secret</b></div>',
        '<div style="' + " " * 3000 + 'display:none">secret</div>',
        '<span style="visibility: hidden">secret</span>',
        '<span style="opacity:0">secret</span>',
        '<span style="font-size:1px">secret</span>',
        '<span style="font: 0/0 a">secret</span>',
        '<span style="font-size:0"><i style="font-size:2em">secret</i></span>',
        '<span style="color:transparent">secret</span>',
        '<span style="color:rgb(254, 254, 254)">secret</span>',
        '<font color="FFFFFF">secret</font>',
        '<table bgcolor="#000080"><tr><td><font color="navy">secret</font></table>',
        '<div style="background:#000">secret</div>',
        '<div style="max-height:0;overflow:hidden">secret</div>',
        '<div style="position:absolute;left:-9999px">secret</div>',
        '<style>@media screen{#a,.b{display:none}}</style><p class="x b">secret</p>',
        "<style>div > i {color:white}</style><div><i>secret</i></div>",
        "<!-- secret --><script>secret</script><title>secret</title>",
    ],
)
def test_hidden_text_is_left_out(hidden):
    assert html(f"<p>before</p>{hidden}<p>after</p>").text == "before after"


@pytest.mark.parametrize(
    "shown",
    [
        '<td bgcolor="#0044cc"><a style="color:#fff">shown</a></td>',
        '<td background="hero.png"><font color="white">shown</font></td>',
        '<td style="font-size:0"><p style="font-size:14px">shown</p></td>',
        '<td style="visibility:hidden"><p style="visibility:visible">shown</p></td>',
        '<td style="height:0">shown</td>',
        '<style>@media (max-width:480px){.w{display:none}}</style><td class="w">shown</td>',
        '<style>.w{display:none}</style><td class="w" style="display:block">shown</td>',
        '<style>.b{background:#123}</style><td class="b" style="color:white">shown</td>',
    ],
)
def test_ordinary_layout_is_not_taken_for_hiding(shown):
    message = html(f"<table><tr>{shown}</tr></table>")
    assert (message.text, message.signs) == ("shown", set())


@pytest.mark.parametrize(
    ("written", "read", "sign"),
    [
        ("pa\u200bss\u2060word", "password", "invisible-characters"),
        ("𝗙𝗥𝗘𝗘 ⓖⓘⓕⓣ 🅽🅾🆆", "free gift now", "styled-letters"),
        ("РауPal Μicrοsοft", "paypal microsoft", "look-alike-letters"),
        ("w\u0336i\u0336n\u0336", "win", "stray-marks"),
    ],
)
def test_a_disguise_is_undone_and_noted(written, read, sign):
    message = read_message(written.encode())
    assert (message.text, message.signs) == (read, {sign})


@pytest.mark.parametrize(
    "text", ["москва и сор", "น้ำส่วนลด", "می\u200cخواهم", "tiếng việt", "καλημέρα", "שָׁלוֹם 10 μs"]
)
def test_real_writing_is_left_alone(text):
    message = read_message(text.encode())
    assert (sorted(message.text), message.signs) == (sorted(text), set())


def test_misleading_links_and_senders_are_signs():
    assert html('<a href="https://evil.test/">www.bank.com</a>').signs == {
        "link-names-other-domain"
    }
    assert html('<a href="https://login.bank.co.uk/">www.bank.co.uk</a>').signs == set()
    assert "reply-to-differs" in read_message(SPAM).signs
    assert read_message(HAM).signs == set()


@pytest.mark.parametrize(
    "raw",
    [
        multipart(b"Content-Type: text/plain\n\nfound it", declared="other"),
        multipart(b"Content-Transfer-Encoding: base64\n\nZm91bmQgaXQ=", declared=""),
        multipart(b"\nfound it", end=b""),
        multipart(b"Content-Type: text/plain\nfound it"),
        b"Content-Type: multipart/mixed; boundary=cut\n\nfound it",
        b"Content-Transfer-Encoding: base64\n\nZm91!bmQg\n*aXQ",
        b"Content-Transfer-Encoding: base64\n\nfound it",
        b"Received: by a\nbroken line\nContent-Type: text/html\n\n<b>found</b> it",
        multipart(
            b"Content-Type: message/rfc822\nContent-Transfer-Encoding: base64\n\n"
            + base64.encodebytes(b"Subject: found\r\n\r\nit")
        ),
    ],
)
def test_broken_mime_still_gives_its_text(raw):
    assert words(raw) == ["found", "it"]


def test_a_plain_alternative_cannot_drown_the_html():
    raw = multipart(
        b"\n" + b"garden " * 5000, b"Content-Type: text/html\n\npills", kind="alternative"
    )
    text = read_message(raw).text
    assert text.startswith("pills") and len(text) < 600


@pytest.mark.parametrize("padding", [" ", "\n", "&nbsp;", "&zwnj;&nbsp;"])
def test_blanks_cannot_push_words_out_of_reach(padding):
    raw = f"Content-Type: text/html\n\na{padding * 9000}pills{padding * 9000}z".encode()
    assert "pills" in read_message(raw, text_limit=2400).text


@pytest.mark.parametrize(
    "stamped",
    [
        b"X-Spam-Flag: YES\nX-Bogosity: Spam\nStatus: RO\nX-Gmail-Labels: Spam\n" + HAM,
        b"X-Some-Future-Filter: junk\n" + HAM,
        HAM.replace(b"Subject: ", b"Subject: *****SPAM***** "),
        HAM.replace(b"Subject: ", b"Subject: [SPAM] "),
        b"From - \n" + HAM,
        HAM.replace(b"\n", b"\r\n"),
    ],
)
def test_verdicts_and_mailbox_marks_change_neither_score_nor_identity(stamped):
    assert FILTER.classify(stamped).score == FILTER.classify(HAM).score
    assert fingerprint(stamped) == fingerprint(HAM)


def test_spamassassins_report_is_read_past():
    report = b"\nSpam detection software, running on the system mx, has identified this"
    stamp = b"Received: from localhost by mx with SpamAssassin (version 4.0.0)\n"
    wrapped = stamp + multipart(report, b"Content-Type: message/rfc822\n\n" + HAM)
    assert FILTER.classify(wrapped).score == FILTER.classify(HAM).score


FRAGMENTS = st.sampled_from(
    sorted(
        {
            line + b"\n"
            for path in CASES.glob("*.eml")
            for line in path.read_bytes()[:2000].split(b"\n")
        }
    )
)


@given(st.lists(st.binary(max_size=30) | FRAGMENTS, max_size=40).map(b"".join))
def test_any_bytes_get_a_verdict(raw):
    result = FILTER.classify(raw)
    assert result.error is None
    assert 0 <= result.spam_probability <= 1


@given(st.text(st.characters(codec="utf-8", exclude_characters="\r"), max_size=300))
def test_line_endings_and_transfer_encodings_leave_the_words_the_same(text):
    body = text.encode()
    encoded = {
        b"8bit": body,
        b"base64": base64.encodebytes(body),
        b"quoted-printable": quopri.encodestring(body),
    }
    head = b"Content-Type: text/plain; charset=utf-8\nContent-Transfer-Encoding: %b\n\n"
    raws = [head % name + content for name, content in encoded.items()]
    raws += [raw.replace(b"\n", b"\r\n") for raw in raws]
    assert [words(raw) for raw in raws] == [words(raws[0])] * 6


@pytest.mark.parametrize("shift", range(3))
def test_clipping_a_long_text_does_not_hide_its_charset(shift):
    raw = ("x" * shift + " é" * 20_000).encode()
    assert set(read_message(raw, text_limit=2400).text.split()) <= {"x" * shift, "é"}
