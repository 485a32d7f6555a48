"""Logging in, and choosing the junk folder."""

import os
import pty
import subprocess
from datetime import datetime, timedelta

import pytest

from tests.delivery.accounts import NO_SPECIAL_USE, commands_of
from tests.delivery.helpers import delivery, needs
from tests.delivery.servers import PASSWORD
from tests.support import COMMAND, HAM, SPAM, run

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


without_special_use = pytest.mark.parametrize(
    "imap_server", [NO_SPECIAL_USE], indirect=True, ids=["no SPECIAL-USE"]
)


def test_we_say_who_we_are_before_opening_a_folder(mailbox):
    verbs = [line.split()[1:2] for line in commands_of(mailbox.sort, mailbox)]
    assert verbs.index([b"ID"]) < verbs.index([b"EXAMINE"])


def test_the_old_contents_of_another_junk_folder_are_no_lessons(mailbox):
    mailbox.add(HAM, "Bulk", received=datetime.now() - timedelta(days=9))
    mailbox.add(delivery(HAM, 2))
    mailbox.sort()
    assert mailbox.sort(junk="Bulk") == {}
    mailbox.drag(delivery(HAM, 2), "INBOX", "Bulk")
    assert mailbox.sort() == {"learn spam": 1}


@without_special_use
def test_the_junk_folder_is_chosen_once_and_printed(mailbox):
    mailbox.create("Work.Bulk", "Work.Spam", "Junk Email")
    mailbox.add(HAM, "Newsletters", received=datetime.now() - timedelta(days=9))
    mailbox.add(SPAM)
    assert b" is Junk Email.\n" in mailbox.command("--move").stderr
    mailbox.command("--junk", "Work.Spam")  # A dry run only tries it.
    mailbox.client.rename_folder("Newsletters", "Bulk")
    mailbox.create("Spam")
    mailbox.add(delivery(SPAM, 2))
    assert mailbox.sort() == {"move": 1}
    assert (len(mailbox.contents("Junk Email")), mailbox.lessons()) == (2, [])


@without_special_use
def test_in_doubt_nothing_is_moved_until_the_user_has_chosen(mailbox):
    mailbox.add(SPAM)
    mailbox.create("Bulk")
    assert b"--junk one of these: Bulk" in mailbox.command("--move", status=2).stderr
    mailbox.create("Junk", "Spam")
    assert b"Say which with --junk" in mailbox.command("--move", status=2).stderr
    keyboard, terminal = pty.openpty()
    os.write(keyboard, b"Spam\n")
    subprocess.run([*COMMAND, *map(str, mailbox.arguments())], stdin=terminal, check=True)
    os.close(keyboard), os.close(terminal)
    assert mailbox.sort() == {"move": 1}
    assert mailbox.contents("Spam") == [SPAM]
