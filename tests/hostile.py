"""Messages made to exhaust a parser, each with words from the reason that it is refused."""

import base64

HTML = b"Content-Type: text/html\n\n"


def nested_multiparts(depth):
    opening = b"Content-Type: multipart/mixed; boundary=b%d\n\n--b%d\n"
    return b"".join(opening % (level, level) for level in range(depth)) + b"\ntext\n"


def wrapped(raw):
    head = b"Content-Type: message/rfc822\nContent-Transfer-Encoding: base64\n\n"
    return head + base64.encodebytes(raw)


def with_parts(part, count):
    return b"Content-Type: multipart/mixed; boundary=b\n\n" + b"--b\n%b\n" % part * count


def past_a_limit():
    yield nested_multiparts(14_000), "nested"
    yield wrapped(nested_multiparts(14_000)), "nested"
    yield b"Content-Type: message/rfc822\n\n" * 14_000, "nested"
    yield with_parts(b"\nx", 200_000), "parts"
    yield b"Subject: " + b"=?utf-8?B?c3BhbQ==?= " * 70_000 + b"\n\ntext", "headers"
    yield HTML + b"<table><tr><td>" * 100_000 + b"text", "HTML"
    yield HTML + b"<style>" + b"i{color:red}" * 5000 + b"</style>" + b"<i>x</i>" * 20_000, "styles"


def large_but_fine():
    """Each ends with the word "last"."""
    yield b"Subject: long\n\n" + b"x" * 60_000_000 + b" last"
    attachment = b"Content-Type: application/pdf\nContent-Transfer-Encoding: base64\n\n"
    yield with_parts(attachment + base64.encodebytes(bytes(37_500_000)), 1) + b"--b\n\nlast\n--b--"
    yield HTML + b"<table><tr><td>" * 5_000 + b"last"
    yield with_parts(b"\nx", 1_500) + b"--b\n\nlast"
