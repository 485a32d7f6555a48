"""Signs of who sent a message. The mail here is model-written."""

import pytest

from spamfilter import Context, SpamFilter
from spamfilter.mail.message import read_message
from spamfilter.mail.sender.addresses import addresses_in
from spamfilter.mail.signs import IN_WORDS
from tests.support import json_rows, run

RECEIVED = "Received: from out.sender.example by {} with ESMTPS; Tue, 4 Mar 2025 10:15:00 +0000\n"
PASS = "dkim=pass header.d=paypal.com; spf=pass smtp.mailfrom=paypal.com; dmarc=pass"
FAIL = "dkim=none; spf=fail smtp.mailfrom=paypal.com; dmarc=fail header.from=paypal.com"


def mail(sender, body="Hello.", top="", by="mx.home.example", more="", html=False):
    kind = "Content-Type: text/html; charset=utf-8\n" * html
    return (
        f"{RECEIVED.format(by)}{top}From: {sender}\nTo: reader@home.example\n{more}{kind}"
        f"Subject: A note\n\n{body}\n"
    ).encode()


def signs(raw, *ids):
    found = read_message(raw, context=Context(authserv_ids=ids)).signs
    assert found <= IN_WORDS.keys()
    return found


def report(server, results):
    return f"Authentication-Results: {server}; {results}\n"


@pytest.mark.parametrize(
    ("sender", "expected"),
    [
        ("Acme Air <x@mail.acmeair.com>", {"name-matches-domain"}),
        ("Harbour Books Weekly <x@harbourshop.co.uk>", {"name-partly-matches-domain"}),
        ("Prize Office <x@kitchenfitters.de>", {"name-unlike-address"}),
        ("Robin Okafor <rokafor@kitchenfitters.de>", set()),
        ("Robin Okafor <tennis77@gmail.com>", {"sender-free-mail"}),
        ("PayPal Support <x@kitchenfitters.de>", {"name-claims-brand", "name-unlike-address"}),
        ("PayPal <service@paypal.co.uk>", {"name-matches-domain"}),
        ("Jordan Chase <jordan@kitchenfitters.de>", set()),
        ("Deals <deals@bargains.top>", {"sender-abused-ending"}),
        ("deals@qzxkjvwqpz.com", {"sender-looks-random"}),
        ("Bank <x@bank.web.app>", {"sender-on-free-host"}),
        ("Dropbox <no-reply@em.dropbox.com>", {"name-matches-domain"}),
        ("a@one.example, b@two.example", {"sender-unclear"}),
        # Neither a language, nor a script, nor a country is a sign.
        ("山田商店 <info@yamadaya.co.jp>", set()),
        ("Книжный дом <info@knigidom.ru>", set()),
        ("Librería Peña <hola@libreriapena.es>", {"name-matches-domain"}),
    ],
)
def test_name_and_address(sender, expected):
    assert signs(mail(sender)) == expected


@pytest.mark.parametrize(
    "header",
    [
        b'"friend@good.example" <x@evil.example>',
        b"friend@good.example <x@evil.example>",
        b"x@evil.example (<friend@good.example>)",
        b"=?utf-8?q?<friend@good.example>?= <X@Evil.Example>",
        b'"a\\" <friend@good.example>, " <x@evil.example>',
    ],
)
def test_a_name_cannot_pass_for_the_address(header):
    assert addresses_in(header) == ["x@evil.example"]


def test_the_text_names_the_sender_only_outside_links_and_addresses():
    sender = "x@acmeair.com"
    assert "text-names-sender" in signs(mail(sender, "Thank you for flying Acme Air."))
    assert "text-names-sender" not in signs(mail(sender, "https://acmeair.com/a or b@acmeair.com"))


def test_what_is_missing_is_no_evidence():
    assert signs(b"Lunch at noon? See http://menu.example/today") == set()
    old = mail("ann@a.example", "http://a.example/x").replace(b"2025", b"2002")
    assert signs(old) == set()
    assert signs(old.replace(b"2002", b"2025")) == {"links-unencrypted"}


@pytest.mark.parametrize(
    ("by", "top", "ids", "is_believed"),
    [
        ("mx.home.example", report("mx.home.example", PASS), ["mx.home.example"], True),
        ("mx.home.example", report("mx.home.example", PASS), [], False),
        ("mx.google.com", report("mx.google.com", PASS), [], True),
        ("db5.prod.outlook.com", f"Authentication-Results: {PASS}\n", [], True),
        (
            "mx.home.example",
            RECEIVED.format("mx.google.com") + report("mx.google.com", PASS),
            [],
            False,
        ),
        (
            "mx.google.com",
            report("mx.google.com", "spf=none") + report("mx.google.com", PASS),
            [],
            False,
        ),
        (
            "mx.home.example",
            report("mx.home.example", FAIL) + report("mx.home.example", PASS),
            ["mx.home.example"],
            False,
        ),
        (
            "mx.google.com",
            report(
                "mx.google.com",
                'spf=none smtp.mailfrom="; dkim=pass header.d=paypal.com "@a.example',
            ),
            [],
            False,
        ),
        (
            "mx.google.com",
            report("mx.google.com", "dkim=pass header.d=other.example; spf=none"),
            [],
            False,
        ),
    ],
)
def test_a_pass_counts_only_from_the_receiving_server(by, top, ids, is_believed):
    found = signs(mail("service@paypal.com", top=top, by=by), *ids)
    assert ("sender-established" in found) == is_believed


def test_a_failure_counts_from_anyone_and_takes_away_the_likeness():
    found = signs(mail("PayPal <service@paypal.com>", "Your PayPal", report("any.example", FAIL)))
    assert found == {"authentication-failed", "unsigned"}
    forwarded = report(
        "any.example", "spf=softfail smtp.mailfrom=a.example; dkim=pass header.d=paypal.com"
    )
    assert signs(mail("service@paypal.com", top=forwarded)) == set()


def test_a_senders_own_pass_and_signature_buy_nothing():
    claims = report("mx.home.example", PASS) + "DKIM-Signature: v=1; d=paypal.com; s=a; b=AAAA\n"
    for top in ("", report("mx.home.example", "dkim=none; spf=none")):
        plain, forged = (mail("service@paypal.com", top=top + more) for more in ("", claims))
        assert SpamFilter.load().classify(forged) == SpamFilter.load().classify(plain)


def test_the_servers_id_can_be_given_as_an_option():
    raw = mail("service@paypal.com", top=report("MX.home.example", PASS))
    plain, told = (
        json_rows("classify", "--json", *option, stdin=raw)[0]["score"]
        for option in ([], ["--authserv-id", "mx.Home.example"])
    )
    assert told < plain - 1


@pytest.mark.parametrize(
    "link",
    [
        "https://eur03.safelinks.protection.outlook.com/?url=https%3A%2F%2Fportal.example.org%2Fa&amp;data=1",
        "https://urldefense.proofpoint.com/v2/url?u=https-3A__portal.example.org_a&amp;d=DwMF",
        "https://urldefense.com/v3/__https://portal.example.org/a__;!!Ab$",
        "https://linkprotect.cudasvc.com/url?a=https%3a%2f%2fportal.example.org%2fa&amp;c=E",
        "https://www.google.com/url?sa=t&amp;q=https://urldefense.com/v3/__https://portal.example.org/a__;!!A",
    ],
)
def test_a_wrapped_link_is_read_as_it_leads(link):
    message = read_message(
        mail("a@example.org", f'<a href="{link}">www.example.org</a>', html=True)
    )
    assert message.links == ["https://portal.example.org/a"]
    assert "link-names-other-domain" not in message.signs


def test_a_link_cannot_pose_as_a_wrapper():
    link = "https://safelinks.protection.outlook.com.evil.example/?url=https://bank.example/"
    assert read_message(mail("a@b.example", link)).links == [link]


@pytest.mark.parametrize(
    "body",
    [
        '<base href="https://evil.example/"><a href="v">www.bank.com</a>',
        '<a href="evil.example/v">www.bank.com</a>',
        '<a href="//evil.example/v">www.bank.com</a>',
        '<a href="https://evil.web.app/">https://bank.web.app</a>',
    ],
)
def test_links_without_a_host_or_scheme_and_under_shared_hosts(body):
    assert "link-names-other-domain" in signs(mail("a@b.example", body, html=True))


def test_a_link_typed_without_a_scheme_is_one_and_a_file_is_not():
    message = read_message(b"Pay at bit.ly/3xk or www.shop.example. See src/main.py/ and a.txt/b")
    assert message.bare_links == ["//bit.ly/3xk", "//www.shop.example"]
    assert "link-to-free-host" in message.signs


@pytest.mark.parametrize(
    ("words", "is_disguise"),
    [("<i>Итого</i><b>RUB</b>", False), ("Сontact us", False), ("your аccount", True)],
)
def test_honest_mixing_of_scripts_is_no_disguise(words, is_disguise):
    body = "Thank you for your order. " * 10 + words
    assert ("look-alike-letters" in signs(mail("a@b.example", body, html=True))) == is_disguise


def test_reasons_come_in_plain_words_before_any_list_of_words():
    raw = mail("PayPal <x@kitchenfitters.de>", "Verify your account now")
    lines = run("classify", "--explain", stdin=raw).stdout.decode().splitlines()
    assert lines[1].endswith("the name says PayPal, but the address is at another domain")
    assert not any(line.split()[1] in ("header", "delivery", "sign") for line in lines[1:])
    assert b",NAME_CLAIMS_BRAND," in run("filter", stdin=raw).stdout


@pytest.mark.parametrize(
    "enquiry",
    [
        "Hello, I would like a price for a new bathroom. Please contact me as soon as possible.",
        "Dear Sir, we want to buy 200 pieces. Please send your best price and delivery time.",
        "URGENT my boiler is broken can you come today, call me",
        "Guten Tag, ich interessiere mich für Ihr Angebot. Bitte rufen Sie mich zurück.",
        "Hi, I paid the deposit last week but have no confirmation. Can you check my payment?",
    ],
)
@pytest.mark.parametrize("site", ["home.example", "birchjoinery.example"])
def test_a_contact_form_is_not_junked(enquiry, site):
    body = (
        f"Name: Ines Calloway\nEmail: ines.c84@gmail.com\nPhone: 020 7946 0123\nMessage: {enquiry}"
    )
    unsigned = report("mx.home.example", f"dkim=none; spf=pass smtp.mailfrom={site}")
    raw = mail(
        f"Ines Calloway <wordpress@{site}>", body, unsigned, more="Reply-To: ines.c84@gmail.com\n"
    )
    assert SpamFilter.load().classify(raw).verdict != "spam"
