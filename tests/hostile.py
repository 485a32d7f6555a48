"""Messages made to exhaust a parser. Each shows its reader the word "lure"."""

import base64
import zlib

HTML = b"Content-Type: text/html\n\n"


def nested_multiparts(depth, innermost=b"\nthe lure\n"):
    opening = b"Content-Type: multipart/mixed; boundary=b%d\n\n--b%d\n"
    return b"".join(opening % (level, level) for level in range(depth)) + innermost


def wrapped(raw):
    head = b"Content-Type: message/rfc822\nContent-Transfer-Encoding: base64\n\n"
    return head + base64.encodebytes(raw)


def with_parts(part, count):
    return b"Content-Type: multipart/mixed; boundary=b\n\n" + b"--b\n%b\n" % part * count


def attached(media_type, content, name=b"file"):
    head = b"Content-Type: %b; name=%b\nContent-Transfer-Encoding: base64\n" % (media_type, name)
    return head + b"Content-Disposition: attachment\n\n" + base64.encodebytes(content)


def pdf(drawing, link=b"https://example.com/"):
    stream = zlib.compress(drawing)
    return (
        b"%%PDF-1.4\n1 0 obj<</Type/Catalog/Pages 2 0 R>>endobj\n"
        b"2 0 obj<</Type/Pages/Kids[3 0 R]/Count 1>>endobj\n"
        b"3 0 obj<</Type/Page/Parent 2 0 R/MediaBox[0 0 612 792]/Contents 4 0 R"
        b"/Annots[<</Subtype/Link/Rect[0 0 99 99]/A<</S/URI/URI(%b)>>>>]"
        b"/Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>>>endobj\n"
        b"4 0 obj<</Length %d/Filter/FlateDecode>>stream\n%b\nendstream endobj\n"
        b"trailer<</Root 1 0 R>>\n%%%%EOF" % (link, len(stream), stream)
    )


def pdf_line(text):
    return b"BT /F 12 Tf 20 700 Td (%b) Tj ET\n" % text


def styled(sheet, body):
    return HTML + b"<style>%b</style>%b<p>the lure" % (sheet, body)


def numbered(pattern, count):
    return b"".join(pattern % number for number in range(count))


def past_a_limit():
    yield nested_multiparts(70)
    yield nested_multiparts(14_000)
    yield wrapped(nested_multiparts(14_000))
    yield b"Content-Type: message/rfc822\n\n" * 14_000 + b"\nthe lure"
    yield with_parts(b"\nx", 3_000) + b"--b\n\nthe lure\n" + b"--b\n\nx\n" * 3_000
    yield with_parts(b"", 99_000) + b"--b\n\nthe lure"
    yield b"Subject: " + b"=?utf-8?B?c3BhbQ==?= " * 70_000 + b"\n\nthe lure"
    yield b"X-Pad: x\n" * 70_000 + HTML + b"the lu<b>re"
    yield HTML + b"<table><tr><td>" * 100_000 + b"the lure"
    yield styled(b"i{color:red}" * 5000, b"<i>x</i>" * 20_000)
    yield HTML + b'<p><b style="%b">' % (b"x" * 60_000) + b"<p>x" * 10_000 + b" the lure"


def costly():
    """Each is under 500 kB, and aims at one cost of reading."""
    deep = b"<div>" * 500
    unclosed = b'<p><font %b="' + b"a " * 50_000 + b'">' + b"<p>x" * 40_000
    for attribute in (b"class", b"color", b"style", b"dir", b"title"):
        yield styled(b'.b,[title*="a a b"],[title~=b]{display:none}', unclosed % attribute)
    yield styled(
        numbered(b".c%d,", 35_000) + b"a{opacity:1}", b'<p class="%b">' % numbered(b"c%d ", 30_000)
    )
    yield styled(b"/*" + b"{" * 400_000 + b"*/", b"")
    for filler in (b"{", b"a{", b"@media all{", b"(", b"[", b'"', b"url(", b"/*", b"a,", b"\\"):
        yield styled(filler * (400_000 // len(filler)) + b"{color:red}", b"")
    for selector in (
        *(b"x p", b"x>div div>div p", b"x~p", b"x div~p", b"div:has(x) p", b":is(:is(x *) *) *"),
        *(b"p:lang(x)", b"p:nth-last-of-type(n)", b":nth-child(2 of x *)", b"p:has(~x)", b"*"),
        *(b"div" + b" div" * 300, b":not(" * 150 + b"x" + b")" * 150, b"p" * 9_000 + b" "),
    ):
        yield styled(b"%b{color:red}" % selector * 20, deep + b"<p>x" * 60_000)
    yield styled(b"", numbered(b"<p style=color:#%06x>x", 20_000))
    yield styled(b"", numbered(b"<font color=%06x>x", 24_000))
    yield styled(b"*{font-size:101%;margin-left:100px}", numbered(b"<t%d>x<p>", 40_000))
    yield styled(b"", b'<p style="%b">' % numbered(b"margin:%d 1;", 30_000))
    yield styled(b"", b"<p>" + numbered(b"<b id=%d>", 500) + b"<p>x" * 95_000)
    yield styled(b"", b"<a href=x><div>" * 30_000)
    yield styled(b"", b"<bdo dir=rtl>ab" * 25_000 + b" erul")
    yield styled(b"", b"<pre>" + b"<b>\n</b>" * 45_000)
    yield styled(b"", b"<base href=//%b>" % (b"a/" * 100_000) + b"<a href=../x>" * 20_000)
    yield styled(b"", b"<" * 490_000 + b">")
    yield styled(b"", b"<p>x" * 99_000)
    for filler in (
        "\u202e",
        "\u202ea\n",
        "\u202eא",
        "a b c d e f  ",
        "e.d.c.b.a ",
        "x \n",
        "\n" * 24 + "x",
    ):
        text = filler.encode() * (490_000 // len(filler.encode()))
        yield b"Content-Type: text/plain; format=flowed; delsp=yes\n\n" + text + b"\nthe lure"
    yield b"begin 644 a.pdf\n`\nend\n" * 20_000 + b"the lure"
    yield with_parts(HTML + b"<style>p{color:red}</style><p>" + b"<i>" * 60, 1_990) + b"--b\n\nlure"
    yield (
        with_parts(attached(b"application/pdf", pdf(pdf_line(b"x") * 900_000)), 3) + b"--b\n\nlure"
    )
    bomb = attached(b"application/pdf", pdf(pdf_line(b"x") * 900_000))
    kinds = (b"text/calendar", b"application/ms-tnef", b"application/pkcs7-mime", b"text/rtf")
    page = styled(
        b"p{color:red}" * 2, numbered(b"<p style=color:#%06x>x", 9_000) + b"<p>x" * 20_000
    )
    parts = (*(attached(kind, b"x") for kind in kinds), bomb, bomb, page)
    yield with_parts(b"\n--b\n".join(parts), 1)
    rtf = b"{\\rtf1" + b"{\\field{\\*\\fldinst{HYPERLINK " * 3_000
    yield with_parts(attached(b"text/rtf", rtf), 3) + b"--b\n\nlure"


def large_but_fine():
    """Each ends with the word "last"."""
    yield b"Subject: long\n\n" + b"x" * 60_000_000 + b" last"
    yield with_parts(attached(b"application/pdf", bytes(37_500_000)), 1) + b"--b\n\nlast\n--b--"
    yield HTML + b"<table><tr><td>" * 5_000 + b"last"
    yield with_parts(b"\nx", 1_500) + b"--b\n\nlast"
