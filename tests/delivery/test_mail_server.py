"""Postfix and Dovecot with our milter, set up as docs/recipes.md says."""

import email
import os
import signal
import smtplib
from contextlib import contextmanager

import pytest

from spamfilter import SpamFilter
from spamfilter.profile.profile import Profile
from tests.delivery.helpers import FORGED, GTUBE, crlf, needs, newsletter, recipe
from tests.delivery.postfix import postfix, send, smtp_client, take_delivered
from tests.delivery.servers import LOOPBACK, dovecot, public_folder, spamd, wait_until
from tests.support import HAM, SPAM

ANN, BOB, CAT = (f"{name}@example.com" for name in ("ann", "bob", "cat"))
SCRIPTS = ("file-spam.sieve", "learn-spam.sieve", "learn-ham.sieve", "learn", "judge")
FOR_POSTFIX = """
disable_plaintext_auth = no
service auth {
  unix_listener auth-postfix {
    mode = 0666
  }
}
"""
LAZY_EXPUNGE = """
protocol imap {
  mail_plugins = $mail_plugins lazy_expunge
}
plugin {
  lazy_expunge = Expunged
}
"""
pytestmark = needs("postfix", "dovecot", "sievec", "spamc", "openssl", root=True)


def our_server(*more):
    unit = recipe("/etc/systemd/system/spamfilter.service")
    options = unit.partition(" serve ")[2].partition("\n")[0].replace(":7831", ":0")
    return spamd(*options.split(), *more)


def milter_settings(server):
    return recipe("/etc/postfix/main.cf").replace("7831", str(server.ports["milter"]))


@contextmanager
def dovecot_with_sieve(server, more):
    with public_folder() as scripts:
        for name in SCRIPTS:
            text = recipe(f"/etc/dovecot/sieve/{name}")
            ours = f"spamc -d {LOOPBACK} -p {server.port}"
            (scripts / name).write_text(text.replace("spamc", ours))
            (scripts / name).chmod(0o755)
        settings = recipe("/etc/dovecot/conf.d/95-spamfilter.conf")
        settings = settings.replace("/etc/dovecot/sieve", str(scripts))
        with dovecot(settings + more, protocols="imap lmtp") as mail:
            yield mail


@pytest.fixture
def site():
    with (
        our_server() as server,
        dovecot_with_sieve(server, FOR_POSTFIX) as mail,
        public_folder() as folder,
    ):
        settings = (
            f"virtual_transport = lmtp:unix:{mail.folder}/run/lmtp\nsmtpd_sasl_auth_enable = yes\n"
            f"smtpd_sasl_type = dovecot\nsmtpd_sasl_path = {mail.folder}/run/auth-postfix\n"
        )
        with postfix(folder, milter_settings(server) + settings) as port:
            yield server, mail, port


def find(client, raw):
    """Wait for it to arrive. Return its folder, which is then selected, and its number there."""
    message_id = email.message_from_bytes(raw)["Message-ID"]

    def look():
        for folder in ("INBOX", "Junk"):
            client.select_folder(folder)
            if found := client.search(["HEADER", "Message-ID", message_id]):
                return folder, found[0]
        return None

    return wait_until(look)


def test_two_users_who_disagree_about_a_newsletter_each_get_it_as_they_taught(site):
    server, mail, port = site
    with mail.client(ANN) as ann, mail.client(BOB) as bob:
        send(port, newsletter(1), [ANN, BOB])
        ann.move(find(ann, newsletter(1))[1], "Junk")
        for destination in ("Junk", "INBOX"):
            bob.move(find(bob, newsletter(1))[1], destination)
        for recipient in ("Ann@Example.com", BOB):
            send(port, newsletter(2), recipient)
        send(port, newsletter(3), [ANN, BOB])
        for issue in (2, 3):
            assert [find(one, newsletter(issue))[0] for one in (ann, bob)] == ["Junk", "INBOX"]
    (line,) = [line for line in server.log().splitlines() if "reason recipients-differ" in line]
    assert f"user {ANN}|{BOB}," in line and "<issue-3@" in line and "queue-id -" not in line


def test_a_reply_to_an_outgoing_message_is_ham_for_its_author_alone(site):
    _, mail, port = site
    outgoing = b"From: %b\nTo: %b\nMessage-ID: <question-1@example.com>\nSubject: Well?\n\n%b"
    outgoing %= (ANN.encode(), CAT.encode(), GTUBE)
    reply = b"In-Reply-To: <question-1@example.com>\n" + SPAM
    SpamFilter.load().learn([SPAM + b"Again.\n"], "spam")
    send(port, outgoing, CAT, login=ANN)
    assert b"X-Spam" not in take_delivered(mail.maildir(CAT))
    wait_until(SpamFilter.load(user=ANN).profile.correspondents)
    for recipient in (ANN, BOB):
        send(port, reply, recipient)
    assert b"SPAMFILTER_HAM,SPAMFILTER_CORRESPONDENT" in take_delivered(mail.maildir(ANN))
    assert b"X-Spam-Flag: YES" in take_delivered(mail.maildir(BOB) / ".Junk")


def test_postfix_stamps_rejects_and_loses_nothing_when_the_server_is_killed():
    body = b"\n\n" + b"Line after line of it.\n" * 20_000
    long = HAM.partition(b"\n\n")[0] + body
    with (
        our_server("--reject-from", 99) as server,
        public_folder() as folder,
        postfix(folder, milter_settings(server)) as port,
    ):
        maildir = folder / "mail/Maildir"
        send(port, FORGED + b"X-Spam-Flag: YES\n" + long, ANN)
        stamped = take_delivered(maildir)
        names = [name for name in email.message_from_bytes(stamped) if "spam" in name.lower()]
        assert names == ["X-Spam-Level", "X-Spam-Status"]
        assert stamped.endswith(long) and b"FORGEDRULE" not in stamped
        with pytest.raises(smtplib.SMTPDataError, match=r"550.*judged to be spam"):
            send(port, HAM + GTUBE, ANN)

        # With its workers stopped, the server has the whole message and cannot answer.
        for worker in (workers := server.worker_ids()):
            os.kill(worker, signal.SIGSTOP)
        with smtp_client(port) as judging, smtp_client(port) as uploading:
            for smtp, end in ((judging, b".\r\n"), (uploading, b"")):
                smtp.ehlo(), smtp.mail("sender@example.org"), smtp.rcpt(ANN), smtp.docmd("DATA")
                smtp.send(crlf(long) + end)
            for pid in (server.process.pid, *workers):
                os.kill(pid, signal.SIGKILL)
            for smtp, end in ((judging, b""), (uploading, b".\r\n")):
                smtp.sock.sendall(end)
                assert smtp.getreply()[0] == 250
                arrived = take_delivered(maildir)
                assert arrived.endswith(long) and b"X-Spam" not in arrived


def test_only_a_move_to_where_wanted_mail_is_kept_teaches_ham(home):
    unwanted = ["Trash", "Papierkorb", "Phishing", "Learn Spam", "INBOX.Trash", "Archive.Spam"]
    wanted = ["INBOX", "Archive", "Archives.2025"]
    with (
        our_server() as server,
        dovecot_with_sieve(server, LAZY_EXPUNGE) as mail,
        mail.client(ANN) as ann,
    ):
        for number, folder in enumerate([None, *unwanted, *wanted]):
            ann.append("Junk", crlf(newsletter(number)))
            ann.select_folder("Junk")
            if folder is None:
                ann.delete_messages(ann.search())
                ann.expunge()
                assert ann.folder_status("Expunged")[b"MESSAGES"] == 1
                continue
            if not ann.folder_exists(folder):
                ann.create_folder(folder)
            ann.move(ann.search(), folder)
    taught = [(lesson.label, lesson.raw) for lesson in Profile(home, user=ANN).lessons()]
    assert taught == [("ham", crlf(newsletter(number))) for number in (7, 8, 9)]
