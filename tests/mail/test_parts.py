"""Which parts are judged, and what is read of attachments. The sample mail is model-written."""

import binascii
import os
import signal

import pytest

from spamfilter import Context
from spamfilter.mail.message import read_message
from spamfilter.mail.packed import unpacking
from tests.hostile import attached, pdf, pdf_line
from tests.support import CASES, HAM, SPAM

LURE = b"call our refund department"
PDF = attached(b"application/pdf", pdf(pdf_line(LURE), b"https://pay.example/now"))
TNEF = (CASES / "packed" / "tnef-body.eml").read_bytes().split(b"--sep-mixed")[2].strip()
REPORT = b"\nSpam detection software, running on the system mx, has identified this"
STAMP = b"Received: from localhost by mx\n\twith SpamAssassin (version 4.0.0); 4 Mar 2025\n"


def multipart(kind, *parts):
    cut = b"--" + kind[:5]
    head = b"Content-Type: multipart/%b; boundary=%b\n\n" % (kind, kind[:5])
    return head + b"".join(b"%b\n%b\n" % (cut, part) for part in parts) + cut + b"--"


def html(markup):
    return b"Content-Type: text/html\n\n" + markup


def mixed(*parts):
    return read_message(multipart(b"mixed", *parts), 2400)


@pytest.mark.parametrize(
    "parts",
    [
        (html(b"innocent"), html(b"lure")),
        (b"\ninnocent", b"\nlure"),
        (b"\nlure", b"Content-Type: text/x-unknown\n\ninnocent"),
        (html(b"innocent"), multipart(b"related", html(b"lure"))),
    ],
)
def test_of_alternatives_the_one_that_clients_show_counts(parts):
    assert read_message(multipart(b"alternative", *parts)).text == "lure"


@pytest.mark.parametrize(
    "other", [b"Content-Type: text/rtf\n\n{\\rtf1 an innocent text to read}", TNEF]
)
def test_a_format_that_few_clients_show_cannot_replace_the_body(other):
    message = read_message(multipart(b"alternative", b"\nlure", other))
    assert message.text[: message.attached_at] == "lure" != message.text


def test_a_plain_alternative_that_says_something_else_is_left_out():
    lure, innocent = (raw.partition(b"\n\n")[2] for raw in (SPAM, HAM))
    message = read_message(multipart(b"alternative", b"\n" + innocent, html(lure)))
    assert "agenda" not in message.text and "alternatives-differ" in message.signs


def test_the_root_of_related_parts_comes_first():
    root = b"Content-ID: <root>\n" + html(b"lure")
    raw = multipart(b'related; start="<root>"', html(b"innocent " * 900), root)
    text = read_message(raw, 2400).text
    assert text.startswith("lure") and len(text) < 700


def test_only_a_report_that_the_users_server_can_have_made_is_unwrapped():
    report = multipart(b"mixed", REPORT, b"Content-Type: message/rfc822\n\n" + HAM)
    local = b"Received: from localhost ([127.0.0.1]) by mx with LMTP\n"
    remote = b"Received: from localhost (localhost [203.0.113.9]) by mx\n"

    def is_unwrapped(head, **context):
        return bool(read_message(head + report, context=Context(**context)).subject)

    assert is_unwrapped(STAMP) and is_unwrapped(local + STAMP)
    assert not is_unwrapped(b"") and not is_unwrapped(remote + STAMP)
    assert not is_unwrapped(STAMP, mail_from="agent@lucky-draw.example")


@pytest.mark.parametrize(
    "attachment",
    [
        PDF,
        attached(b"application/octet-stream", pdf(pdf_line(LURE)), b"Receipt.PDF"),
        attached(b"application/octet-stream", b"<p>%b</p>" % LURE, b"open.htm"),
        attached(b"text/plain", LURE.decode().encode("utf-16"), b"note.txt"),
        attached(b"application/rtf", b"{\\rtf1{\\fonttbl{\\f0 Arial;}}%b}" % LURE),
        attached(b"application/ics", b"BEGIN:VEVENT\nDESCRIPTION:<b>%b</b>" % LURE),
        b"\nbegin 644 note.txt\n%b`\nend" % binascii.b2a_uu(LURE),
    ],
)
def test_a_lure_in_an_attachment_counts_beside_a_long_body(attachment):
    assert LURE.decode() in mixed(b"\n" + b"bland " * 9000, attachment).text


def test_the_text_says_where_its_attachments_begin():
    message = mixed("Content-Type: text/plain; charset=utf-8\n\nSee\u200b ﬁle".encode(), PDF)
    assert message.text[: message.attached_at] == "see file"
    assert message.opening == len(message.text) > message.attached_at


def test_a_pdf_gives_its_links():
    assert mixed(PDF).links == ["https://pay.example/now"]


def test_an_attached_page_gives_the_target_of_its_form():
    page = attached(b"text/html", b"<form action=https://pay.example/>", b"a.html")
    assert mixed(b"\nSee attached", page).links == ["https://pay.example/"]


def test_long_attachments_drown_neither_the_body_nor_each_other():
    long = attached(b"text/plain", b"minutes " * 9000)
    text = mixed(
        long, b"\n" + b"pills " * 290, b"Content-Type: message/rfc822\n\n" + HAM * 9, PDF
    ).text
    assert text.count("pills") == 290 and LURE.decode() in text


def test_words_between_begin_and_end_stay_words():
    assert "pills" in read_message(b"Hello\nbegin 644 a.txt\nbuy pills\nend\n").text


@pytest.mark.parametrize(
    "broken", [b"%PDF-1.4 nothing", pdf(pdf_line(b"x") * 900_000)], ids=["damaged", "bomb"]
)
def test_a_pdf_that_cannot_be_read_costs_only_itself(broken):
    message = mixed(b"\nthe body", attached(b"application/pdf", broken), PDF)
    assert message.text == f"the body\n{LURE.decode()}" and "unreadable-part" in message.signs


def test_a_crash_of_the_helper_costs_one_part(monkeypatch):
    running = unpacking._Helper._running

    def crashing(helper):
        monkeypatch.undo()
        process = running(helper)
        os.kill(process.pid, signal.SIGKILL)
        return process

    monkeypatch.setattr(unpacking._Helper, "_running", crashing)
    message = mixed(b"\nthe body", PDF, PDF)
    assert message.text == f"the body\n{LURE.decode()}" and "unreadable-part" in message.signs


def test_flowed_text_joins_only_at_soft_breaks():
    head = b"Content-Type: text/plain; format=Flowed; DelSp=Yes\n\n"
    assert (
        read_message(head + b"> via \n> gra\n> \nno\n-- \npat").text == "> viagra\n> \nno\n-- \npat"
    )
