"""Text as a reader meets it. The sample mail is model-written."""

import pytest

from spamfilter.mail.message import read_message

THREAD = "Thanks for the draft, I read it last night. " * 12


def html(markup, limit=500_000):
    return read_message(b"Content-Type: text/html; charset=utf-8\n\n" + markup.encode(), limit)


SHOWN = [
    *(
        f'<p style="{style}">word</p>'
        for style in (
            "font-size:0.2in",
            "font:700 1pc/0 serif",
            "font-size:-1px",
            "font-size:0;font-size:var(--size)",
            "top:-9999px",
            "clip:rect(0,0,0,0)",
            "height:0;min-height:2em;overflow:hidden",
            "color:#fff;background:no-repeat darkslateblue",
            "color:#fff;text-shadow:0 0 2px #000",
            "color:rgba(0,0,0,.6)",
            "display:none;display:block",
            "opacity:0;animation:appear 1s forwards",
        )
    ),
    '<span style="height:0;overflow:hidden">word</span>',
    '<span style="text-indent:-9999px">word</span>',
    '<p style="text-indent:-9999px"><br>word</p>',
    '<div style="margin-left:-2000px"><p style="margin-left:2000px">word</p></div>',
    '<div style="font-size:1px"><p style="font-size:1500%">word</p></div>',
    '<div style="font-size:0"><table><tr><td>word</table></div>',
    "<p hidden style=display:block>word</p>",
    "<style>#a{display:block}p.b{display:none}</style><p id=a class=b>word</p>",
    "<style>p{display:none}@media(max-width:600px){p{display:block}}</style><p>word</p>",
    "<style>p,:unknown{display:none}</style><p>word</p>",
    "<style>i{content:'}p{display:none}'}</style><p>word</p>",
    "<style type=text/plain>p{display:none}</style><p>word</p>",
]
HIDDEN = [
    *(
        f'<p style="{style}">word</p>'
        for style in (
            "display:none;display:bogus",
            "d\\69splay:n\\6f ne",
            "color:floralwhite",
            "color:rgb(100% 99% 100%)",
            "color:#0000",
            "color:teal;background:hsl(180deg 100% 25%)",
            "background:currentcolor",
            "font-size:calc(2px - 1px)",
            "font-size:0.2mm",
            "opacity:1%",
            "filter:opacity(0)",
            "transform:scaleY(0)",
            "transform:translateX(-200em)",
            "clip-path:inset(50%)",
            "position:absolute;clip:rect(1px,1px,1px,1px)",
            "position:absolute;right:9999px",
            "margin:0 0 0 -9999px",
            "max-width:0;overflow-x:clip",
        )
    ),
    '<div style="opacity:.2"><p style="opacity:.2">word</p></div>',
    "<style>body>p:first-of-type{display:none}</style><p>word</p>",
    "<style>p{display:none!important}</style><p style=display:block>word</p>",
    "<style>@media(min-width:1px){p{display:none}}</style><p>word</p>",
    "<style><!-- @import 'a'; p{display:none} --></style><p>word</p>",
]


@pytest.mark.parametrize("markup", SHOWN)
def test_text_that_some_client_shows_is_kept(markup):
    assert html(markup).text == "word"


@pytest.mark.parametrize("markup", HIDDEN)
def test_text_that_no_browser_shows_is_dropped(markup):
    message = html(markup)
    assert (message.text, message.signs) == ("", {"hidden-text"})


@pytest.mark.parametrize(
    ("markup", "sign"),
    [
        ("<bdo dir=rtl>won yu<b>b</b></bdo> pills", "reversed-text"),
        ("<p>\u202ewon yub<p>pills", "reversed-text"),
        ("<bdo dir=rtl>sllip <bdo dir=ltr>now</bdo> yub</bdo>", "reversed-text"),
        ("b u y &nbsp; n o w &nbsp; p i l l s", "spaced-letters"),
        ("buy now p.i.l.l.s", "spaced-letters"),
        ("<table><tr><td>" + "<td>".join("buy now pills"), "spaced-letters"),
    ],
)
def test_letters_are_read_in_the_order_and_the_words_that_are_shown(markup, sign):
    message = html(markup)
    assert (message.text, message.signs) == ("buy now pills", {sign})


@pytest.mark.parametrize(
    "text", ["a b c d e f g", "x = a + b * c - d", "1 2 3 5 8 4", "u.s.a. e.g."]
)
def test_lists_and_formulas_are_not_joined(text):
    message = read_message(text.encode())
    assert (message.text, message.signs) == (text, set())


def test_hebrew_under_an_override_is_not_turned_round():
    assert read_message("\u202eשלום\u202c".encode()).text == "שלום"


def test_a_subject_is_read_as_it_is_shown():
    for subject in ("\u202eargaiv", "v i a g r a"):
        assert read_message(f"Subject: {subject}\n\ntext".encode()).subject_text == "viagra"


@pytest.mark.parametrize(
    "gap",
    [
        "<br>" * 40,
        "<p>&nbsp;</p>" * 40,
        "<div>.</div>" * 40,
        "<div style=height:900px></div>",
        "<div style=margin-top:60em></div>",
        "<table><tr><td height=900></table>",
        "<img src=a.gif width=1 height=900>",
        "<pre>" + "\n" * 40 + "</pre>",
    ],
)
def test_a_screenful_of_blank_ends_the_opening(gap):
    message = html(f"<p>Ｖerify\u200b now</p>{gap}<p>{THREAD}</p>")
    assert message.text[: message.opening].strip(" .") == "verify now"
    assert "buried-text" in message.signs


@pytest.mark.parametrize(
    "spacing",
    [
        "<br>" * 8,
        "<div></div>" * 100,
        "<table><tr>" + "<td height=200></td>" * 5 + "</table>",
        "<img src=hero.png width=600 height=900>",
        "<div style=display:none>" + "<br>" * 40 + "</div>",
    ],
)
def test_layout_is_no_gap(spacing):
    message = html(f"<p>News</p>{spacing}<p>{THREAD}</p>")
    assert message.opening == len(message.text) and "buried-text" not in message.signs


@pytest.mark.parametrize("line", ["\n", " \t\n", "\xa0\n", ".\n"])
def test_blank_lines_end_the_opening_of_plain_text(line):
    message = read_message(f"Verify now\n{line * 5000}{THREAD * 20}".encode(), 2400)
    assert message.text[: message.opening] == "verify now" and "buried-text" in message.signs


def test_a_footer_after_a_gap_is_not_buried_text():
    message = read_message(b"See you" + b"\n" * 40 + b"Sent from my phone")
    assert (message.opening, message.signs) == (7, set())
