"""What Postfix does not happen to send. test_mail_server.py has the real thing."""

import struct

import pytest

from spamfilter import SpamFilter
from spamfilter.profile.profile import Profile
from tests.delivery.clients import (
    NEGOTIATION,
    exchange,
    milter_content,
    milter_envelope,
    milter_replies,
    packet,
    verdict,
    verdict_in,
)
from tests.delivery.helpers import GTUBE
from tests.delivery.servers import spamd, wait_until
from tests.support import HAM, SPAM


def session(server, *pieces):
    return exchange(server, "milter", b"".join([NEGOTIATION, *pieces, packet(b"Q")]))


def send(server, raw, *recipients, login=""):
    return session(server, milter_envelope(recipients, login), milter_content(raw))


def test_spam_is_never_rejected_by_default_nor_hidden_by_padding():
    with spamd("--milter", "inet:0@127.0.0.1", "--max-size", 10_000) as server:
        reply = send(server, HAM + GTUBE + b"padding\n" * 100_000, "ann")
        assert verdict_in(reply) == "spam" and milter_replies(reply)[-1] == (b"c", b"")


def test_one_recipient_s_lesson_never_decides_for_another():
    SpamFilter.load().block("lucky-draw.example")
    SpamFilter.load(user="ann").learn([SPAM], "ham")
    SpamFilter.load(user="ann").learn([HAM], "spam")
    options = ("--per-user", "--reject-from", 5, "--local-domain", "Example.com")
    with spamd("--milter", "0", *options) as server:
        assert verdict(server, "milter", SPAM, "Ann+shop@example.com") == "ham"
        for stranger in ("bob@example.com", "ann@example.org"):
            assert milter_replies(send(server, SPAM, stranger))[-1][0] == b"y"
        for raw, sites in ((SPAM, "spam"), (HAM, verdict(server, "milter", HAM, "bob"))):
            reply = send(server, raw, "ann@example.com", "bob@example.com")
            assert verdict_in(reply) == sites and b"RECIPIENTS_DIFFER" in reply
            assert b"ann" not in reply and b"TAUGHT" not in reply


def test_only_what_a_user_wrote_makes_a_correspondent_and_a_login_lasts_one_message(home):
    with spamd("--milter", "0", "--per-user") as server:
        for header in (b"Auto-Submitted: auto-replied\n", b"Resent-From: a@example.com\n"):
            send(server, header + HAM, "spammer@example.net", login="zoë")
        reply = session(
            server,
            milter_envelope(["Hidden@example.net"], "zoë"),
            milter_content(HAM),
            packet(b"M", b"<other@example.org>") + packet(b"R", b"<ann>"),
            milter_content(HAM + GTUBE),
        )
        assert reply.count(b"X-Spam-Status") == 1 and verdict_in(reply) == "spam"
        assert wait_until(Profile(home, user="zoë").correspondents) == {"hidden@example.net"}


def test_a_sender_cannot_pass_for_a_provider_whose_checks_we_trust():
    claimed = (
        b"Received: from a by mx.google.com; Tue, 04 Mar 2025 10:15:00 +0000\n"
        b"Authentication-Results: mx.google.com; dkim=pass header.d=paypal.com; dmarc=pass "
        b"header.from=paypal.com\n" + HAM.replace(b"robin@example.org", b"service@paypal.com")
    )
    vouched = SpamFilter.load().classify(claimed).signs
    vouched -= SpamFilter.load().classify(b"Received: by a.example; x\n" + claimed).signs
    assert vouched
    with spamd("--milter", "0") as server:
        reply = send(server, claimed, "ann").decode("latin-1")
    assert not [sign for sign in vouched if sign.upper().replace("-", "_") in reply]


def test_a_mail_server_that_wants_every_step_answered_gets_that():
    offer = packet(b"O", content=struct.pack("!LLL", 2, 0x3F, 0x7F))
    steps = [packet(b"M", b"<a@example.org>"), packet(b"L", b"Subject", b"a"), packet(b"A")]
    with spamd("--milter", "0") as server:
        reply = exchange(server, "milter", b"".join([offer, *steps, packet(b"Q")]))
    assert [command for command, _ in milter_replies(reply)] == [b"O", b"c", b"c"]


@pytest.mark.parametrize("data", [b"POST / HTTP/1.1\r\n\r\n", packet(b"O"), packet(b"?")])
def test_another_protocol_is_hung_up_on(data):
    with spamd("--milter", "0") as server:
        assert exchange(server, "milter", data) == b""
        assert "milter error: " in server.log()
