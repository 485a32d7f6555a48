import itertools
import shutil
import subprocess
from contextlib import suppress

import pytest

from spamfilter.delivery.imap.connection import ImapError
from tests.delivery.accounts import WITHOUT_MOVE, Mailbox, faulty_link
from tests.delivery.helpers import delivery, needs
from tests.delivery.servers import running, wait_until
from tests.support import COMMAND, HAM, SPAM

pytestmark = needs("dovecot", "openssl", root=True)

JUNKED = (
    b"From: shop@example.net\nSubject: Zebra lamps\nMessage-ID: <z@example.net>\n\nZebra lamps.\n"
)


@pytest.mark.parametrize("imap_server", ["", WITHOUT_MOVE], indirect=True, ids=["MOVE", "COPY"])
def test_a_cut_after_any_command_loses_doubles_and_mislearns_nothing(imap_server, model):
    for fatal in range(100):
        mailbox = Mailbox(imap_server, shutil.copy(model, model.with_name(f"{fatal}.model")))
        mailbox.add(JUNKED, flags=[r"\Seen"])
        mailbox.sort()
        mailbox.drag(JUNKED, "INBOX", mailbox.junk)
        mailbox.add(SPAM)
        mailbox.add(HAM, flags=[r"\Seen"])
        sent = itertools.count()
        with (
            faulty_link(imap_server.port, lambda _, at=fatal, sent=sent: next(sent) == at) as port,
            suppress(ImapError),
        ):
            mailbox.sort(port)
        mailbox.sort()
        assert mailbox.contents("INBOX", "UNDELETED") == [HAM]
        assert mailbox.contents(mailbox.junk, "UNDELETED") == [JUNKED, SPAM]
        assert mailbox.lessons() == [("spam", JUNKED)]
        mailbox.client.logout()
        mailbox.model.unlink()
        if next(sent) <= fatal:
            break
    assert 15 < fatal < 99


def killed_after(mailbox, word):
    with faulty_link(mailbox.server.port, lambda line: word in line, lambda: run.kill()) as port:
        run = subprocess.Popen([*COMMAND, *map(str, mailbox.arguments("--move", port=port))])
        assert run.wait(60) == -9


@pytest.mark.parametrize(
    ("imap_server", "word"),
    [("", b" SELECT "), ("", b" MOVE "), (WITHOUT_MOVE, b" COPY "), (WITHOUT_MOVE, b" STORE ")],
    indirect=["imap_server"],
    ids=["SELECT", "MOVE", "COPY", "STORE"],
)
def test_a_kill_in_mid_move_loses_doubles_and_mislearns_nothing(mailbox, word):
    mailbox.add(SPAM)
    mailbox.add(HAM)
    killed_after(mailbox, word)
    mailbox.sort()
    assert mailbox.contents("INBOX", "UNDELETED") == [HAM]
    assert (mailbox.contents(mailbox.junk), mailbox.lessons()) == ([SPAM], [])


def test_a_move_back_after_a_kill_is_respected(mailbox):
    mailbox.add(SPAM)
    killed_after(mailbox, b" MOVE ")
    mailbox.drag(SPAM, mailbox.junk, "INBOX")
    assert mailbox.sort() == {"learn ham": 1}


def test_a_look_alike_in_junk_is_not_taken_for_our_copy(mailbox):
    mailbox.add(SPAM)
    killed_after(mailbox, b" SELECT ")
    mailbox.add(SPAM + b"Same headers, other text.\n", mailbox.junk)
    mailbox.sort()
    assert mailbox.contents("INBOX", "UNDELETED") == [SPAM]


def test_watch_sorts_new_mail_reconnects_and_keeps_a_second_run_out(mailbox, tmp_path):
    log = tmp_path / "log"
    command = [*COMMAND, *mailbox.arguments("--move", "--watch")]
    with log.open("w") as output, running(command, stderr=output) as watcher:
        wait_until(lambda: "Watching" in log.read_text())
        assert b"Another `spamfilter imap`" in mailbox.command("--move", status=2).stderr
        mailbox.add(SPAM)
        wait_until(lambda: mailbox.contents(mailbox.junk) == [SPAM])

        kick = ["doveadm", "-c", mailbox.server.folder / "conf", "kick", mailbox.user]
        subprocess.run(kick, check=True, capture_output=True)
        wait_until(lambda: "Reconnecting" in log.read_text())
        mailbox.client = mailbox.server.client(mailbox.user)
        mailbox.add(delivery(SPAM, 2))
        wait_until(lambda: len(mailbox.contents(mailbox.junk)) == 2)
        mailbox.drag(SPAM, mailbox.junk, "INBOX")
        wait_until(lambda: mailbox.lessons() == [("ham", SPAM)])
    assert watcher.returncode == 0
