import resource

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from spamfilter import SpamFilter
from spamfilter.mail.html import page
from spamfilter.mail.limits import MAX_MESSAGE_BYTES
from spamfilter.mail.message import read_message
from spamfilter.sources import read
from tests import hostile
from tests.support import HAM, SPAM, json_rows, write_mbox


def test_large_mail_is_read_to_its_last_word():
    assert {read_message(raw).text[-4:] for raw in hostile.large_but_fine()} == {"last"}


def test_past_a_limit_the_text_is_still_read_and_the_limit_is_a_sign():
    for number, raw in enumerate(hostile.past_a_limit()):
        message = read_message(raw)
        assert (message.error, "lure" in message.text) == (None, True), number
        assert "past-a-limit" in message.signs, number


def test_headers_past_the_limit_keep_the_subject():
    raw = b"X-Pad: x\n" * 70_000 + SPAM
    assert read_message(raw).subject == read_message(SPAM).subject


def test_a_file_past_the_size_limit_is_read_by_its_start(tmp_path):
    with (tmp_path / "big.eml").open("wb") as file:
        file.write(SPAM)
        file.truncate(2 * MAX_MESSAGE_BYTES)
    (stored,) = read([tmp_path / "big.eml"])
    message = read_message(stored.raw, 2400)
    assert "lottery" in message.text and "past-a-limit" in message.signs


def test_padding_does_not_change_the_verdict(model):
    head, _, text = SPAM.partition(b"\n\n")
    padded = [
        hostile.nested_multiparts(70, b"\n" + text),
        hostile.with_parts(b"", 3_000) + b"--b\n\n" + text,
        hostile.HTML + b"<i></i>" * 60_000 + text,
        hostile.HTML + b"<style>/*" + b"{" * 40_000 + b"*/</style>" + text,
    ]
    results = SpamFilter.load(model).classify_many(head + b"\n" + raw for raw in padded)
    assert [result.verdict for result in results] == ["spam"] * 4


def test_a_failure_of_the_parser_costs_only_the_styles_of_its_part(monkeypatch):
    monkeypatch.setattr(page, "lay_out", None)
    message = read_message(hostile.HTML + b"<p>the lu<b>re</b> <a href=https://a.example/>x</a>")
    assert (message.text, message.links) == ("the lure x", ["https://a.example/"])
    assert message.signs == {"unreadable-part"}


def test_a_hostile_mailbox_gives_a_row_for_each_message_in_2_gb(tmp_path, model):
    raws = [*hostile.past_a_limit(), *hostile.costly(), *hostile.large_but_fine()]
    mailbox = write_mbox(tmp_path / "hostile.mbox", [HAM, *raws, SPAM])

    def cap_memory():
        resource.setrlimit(resource.RLIMIT_AS, (2 << 30, 2 << 30))

    first, *rows, last = json_rows(
        "score", mailbox, "--model", model, "--format", "jsonl", "--jobs", 1, preexec_fn=cap_memory
    )
    assert (first["verdict"], len(rows), last["verdict"]) == ("ham", len(raws), "spam")
    assert not any("error" in row for row in rows)


PROPERTIES = (
    "display font font-size color background margin inset padding opacity transform clip clip-path "
    "overflow height max-width zoom filter text-indent position left unicode-bidi white-space all"
).split()
VALUES = (
    "0 -1 1e99 . % px em 50% none auto inherit calc( rgb( hsl( rect( scale( translatey( matrix( "
    "url( var( ) , / ! !important \\ \\6e #fff # ' \" /* */ { } ; absolute hidden pre \0 é"
).split(" ")
SELECTORS = "p * .a #a [a] [a*=' ] :not( :has( ) > ~ + , & :: @media \\ | { }".split(" ")


def soup(words):
    return st.lists(st.sampled_from([*words, " "]), max_size=6).map("".join)


BLOCKS = st.lists(st.tuples(st.sampled_from(PROPERTIES), soup(VALUES)).map(":".join)).map(";".join)


@pytest.mark.parametrize("tag", ["p", "td", "img"])
@settings(derandomize=True, max_examples=100, deadline=None)
@given(soup(SELECTORS), BLOCKS, BLOCKS)
def test_no_style_makes_the_reader_fail(tag, selector, rule, inline):
    inline = inline.replace('"', "&quot;")
    markup = f'<style>{selector}{{{rule}}}</style><table><{tag} class=a style="{inline}">text'
    assert read_message(hostile.HTML + markup.encode()).signs.isdisjoint(["unreadable-part"])
