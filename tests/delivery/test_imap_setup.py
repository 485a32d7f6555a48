"""Logging in, choosing folders, and training."""

import random

import pytest

from spamfilter import SpamFilter
from tests.delivery.helpers import needs
from tests.delivery.servers import PASSWORD
from tests.support import HAM, SPAM, run

pytestmark = needs("dovecot", "openssl", root=True)


def over(security, mailbox, *options, **keywords):
    server = mailbox.server
    place = server.options(mailbox.user, server.tls_port if security == "tls" else server.port)
    return run(
        "imap", *place, "--security", security, "--model", mailbox.model, *options, **keywords
    )


@pytest.mark.parametrize("security", ["tls", "starttls"])
def test_the_certificate_and_its_name_are_verified(mailbox, security):
    mailbox.add(SPAM)
    trust = ("--ca-file", mailbox.server.certificate)
    assert b"is not trusted: self" in over(security, mailbox, status=2).stderr
    other_name = over(security, mailbox, *trust, "--host", "localhost", status=2)
    assert b"Hostname mismatch" in other_name.stderr
    assert over(security, mailbox, *trust).stdout.startswith(b"would move spam")


def test_plain_text_is_refused_for_a_host_not_known_to_be_this_machine(mailbox):
    short_loopback = ("--host", "127.1")
    assert b"in the clear" in mailbox.command(*short_loopback, status=2).stderr
    mailbox.command(*short_loopback, "--allow-plaintext")


def test_the_secret_may_come_from_a_command_and_be_a_token(mailbox, monkeypatch):
    monkeypatch.delenv("SPAMFILTER_IMAP_PASSWORD")
    assert b"There is no password" in mailbox.command(status=2).stderr
    assert b"command exited 1" in mailbox.command("--password-command", "false", status=2).stderr
    mailbox.command("--oauth2", "--password-command", f"echo {PASSWORD}")
    assert f"<{mailbox.user}>, method=XOAUTH2" in (mailbox.server.folder / "log").read_text()


def test_a_wrong_password_is_one_line_that_does_not_show_it(mailbox, monkeypatch):
    monkeypatch.setenv("SPAMFILTER_IMAP_PASSWORD", "wrong-secret")
    error = mailbox.command("--move", "--watch", status=2).stderr.splitlines()[-1]
    assert b"refused the login" in error and b"wrong-secret" not in error


def test_the_junk_folder_may_be_named_but_must_exist_and_not_be_the_inbox(mailbox):
    mailbox.add(SPAM)
    for name in ("Missing", "INBOX"):
        assert b"Found no junk folder" in mailbox.command("--junk", name, status=2).stderr
    mailbox.command("--move", "--junk", "Archive")
    assert mailbox.contents("Archive") == [SPAM]


def made_of(sample, number):
    """A distinct message in the words of a sample."""
    choose, words = random.Random(number).choices, sample.split(b"\n\n")[1].split()
    subject, text = (b" ".join(choose(words, k=length)) for length in (4, 40))
    return b"From: s%d@example.org\nSubject: %b\n\n%b\n" % (number, subject, text)


def test_training_takes_the_users_sorting_and_not_the_filters(mailbox):
    for number in range(20):
        mailbox.add(made_of(HAM, number), flags=[r"\Seen"])
        mailbox.add(made_of(SPAM, 100 + number), mailbox.junk)
    mailbox.add(SPAM)
    assert mailbox.sort() == {"move": 1}
    stamped = run("filter", "--model", mailbox.model, stdin=SPAM + b"Again.\n").stdout
    mailbox.add(stamped.replace(b"<draw-1", b"<draw-2"), mailbox.junk)
    mailbox.add(made_of(SPAM, 200))

    before = mailbox.model.read_bytes()
    assert b"--replace-model" in mailbox.command("--train", status=2).stderr
    assert mailbox.model.read_bytes() == before
    mailbox.command("--train", "--replace-model")
    trained = SpamFilter.load(mailbox.model)
    assert trained.model.card["classes"] == {"ham": 20, "spam": 20}
    assert (
        trained.classify(made_of(SPAM, 300)).score > 0 > trained.classify(made_of(HAM, 301)).score
    )
    assert len(mailbox.contents()) == 21

    mailbox.empty(mailbox.junk)  # Now its own model, so only the lack of spam stops a new training.
    assert b"has no mail to train on" in mailbox.command("--train", status=2).stderr
