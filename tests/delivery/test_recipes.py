"""The configurations in docs/recipes.md, run by the real programs."""

import email
import os
import shlex
import shutil
import smtplib
import subprocess
from contextlib import contextmanager

import pytest

from spamfilter import SpamFilter
from tests.delivery.helpers import FORGED, apart_from_verdicts, crlf, needs, recipe
from tests.delivery.servers import (
    LOOPBACK,
    NOBODY,
    dovecot,
    free_port,
    is_listening,
    mail_folder,
    public_folder,
    running,
    spamd,
    wait_until,
)
from tests.support import COMMAND, HAM, SPAM

INSTALLED = "/usr/local/bin/spamfilter"
MAIN_CF = """
compatibility_level = 3.6
queue_directory = {folder}/queue
data_directory = {folder}/data
maillog_file = {folder}/log
maillog_file_prefixes = {folder}
myhostname = mail.example.com
inet_interfaces = 127.0.0.1
inet_protocols = ipv4
mydestination =
alias_maps =
default_transport = error:no relaying
relay_transport = error:no relaying
smtpd_relay_restrictions = reject_unauth_destination
smtp_dns_support_level = disabled
smtpd_peername_lookup = no
virtual_mailbox_domains = example.com
virtual_mailbox_base = {folder}/mail
virtual_mailbox_maps = static:Maildir/
virtual_uid_maps = static:{nobody}
virtual_gid_maps = static:{nobody}
"""
MASTER_CF = """
127.0.0.1:{port} inet n - n - - smtpd
cleanup unix n - n - 0 cleanup
qmgr unix n - n 300 1 qmgr
rewrite unix - - n - - trivial-rewrite
bounce unix - - n - 0 bounce
defer unix - - n - 0 bounce
trace unix - - n - 0 bounce
error unix - - n - - error
virtual unix - n n - - virtual
anvil unix - - n - 1 anvil
proxymap unix - - n - - proxymap
postlog unix-dgram n - n - 1 postlogd
"""


def delivered(maildir):
    return [path.read_bytes() for path in maildir.glob("new/*")]


@needs("procmail")
class TestProcmail:
    def deliver(self, raw, folder, command):
        (folder / "Maildir").mkdir(exist_ok=True)
        rules = recipe("~/.procmailrc").replace(INSTALLED, command).replace("$HOME", str(folder))
        settings = f"DEFAULT={folder}/Maildir/\nSPAMFILTER_HOME={os.environ['SPAMFILTER_HOME']}\n"
        (folder / "rc").write_text(f"SHELL=/bin/sh\n{settings}{rules}")
        return subprocess.run(["procmail", "-m", folder / "rc"], input=raw, check=False).returncode

    @pytest.fixture
    def command(self, home, model):
        home.mkdir()
        shutil.copy(model, home / "filter.model")
        return shlex.join(COMMAND)

    def test_spam_and_ham_are_filed_apart(self, tmp_path, command):
        assert self.deliver(FORGED + SPAM, tmp_path, command) == 0
        assert self.deliver(b"X-Spam-Flag: YES\n" + HAM, tmp_path, command) == 0
        (spam,), (ham,) = (delivered(tmp_path / name) for name in ("Maildir/.Junk", "Maildir"))
        # procmail ends what it gives a filter with a blank line.
        assert [apart_from_verdicts(raw) for raw in (spam, ham)] == [SPAM + b"\n", HAM + b"\n"]

    def test_a_bad_option_still_delivers(self, tmp_path, command):
        assert self.deliver(FORGED + SPAM, tmp_path, f"{command} --bad") == 0
        assert delivered(tmp_path / "Maildir") == [SPAM + b"\n"]

    def test_a_failed_write_defers(self, tmp_path, command):
        assert self.deliver(SPAM, tmp_path, f"> /dev/full {command}") == 75
        assert delivered(tmp_path / "Maildir") == []


@contextmanager
def postfix(folder, spamd_port):
    port, milter_port = free_port(), free_port()
    for name in ("etc", "queue"):
        (folder / name).mkdir()
    mail_folder(folder / "mail")
    milter = recipe("/etc/postfix/main.cf").replace(
        "unix:/spamass/spamass.sock", f"inet:{LOOPBACK}:{milter_port}"
    )
    (folder / "etc/main.cf").write_text(MAIN_CF.format(folder=folder, nobody=NOBODY) + milter)
    (folder / "etc/master.cf").write_text(MASTER_CF.format(port=port))
    options = recipe("/etc/default/spamass-milter").split('"')[1].split()
    command = ["spamass-milter", "-p", f"inet:{milter_port}@{LOOPBACK}", *options]
    control = ["postfix", "-c", folder / "etc"]
    with running([*command, "-d", LOOPBACK, "-p", spamd_port]) as milter_process:
        subprocess.run([*control, "start"], check=True)
        try:
            wait_until(lambda: is_listening(port) and is_listening(milter_port))
            yield port
        finally:
            subprocess.run([*control, "stop"], check=False)
            milter_process.kill()  # It takes five seconds to notice a SIGTERM.


@needs("postfix", "spamass-milter", "spamc", root=True)
def test_mail_sent_to_postfix_reaches_a_maildir_with_the_right_headers(model):
    # Taught, because the headers that Postfix adds would move a small model's scores.
    SpamFilter.load(model).learn([SPAM], "spam")
    SpamFilter.load(model).learn([HAM], "ham")
    with (
        public_folder() as folder,
        spamd("--model", model) as server,
        postfix(folder, server.port) as port,
    ):

        def send(raw):
            with smtplib.SMTP(LOOPBACK, port, "client.example.org", timeout=60) as smtp:
                smtp.sendmail("sender@example.org", "reader@example.com", crlf(raw))
            (path,) = wait_until(lambda: list(folder.glob("mail/Maildir/new/*")))
            arrived = path.read_bytes()
            path.unlink()
            assert arrived.split(b"\n\n", 1)[1] == raw.split(b"\n\n", 1)[1]
            return email.message_from_bytes(arrived)

        spam = send(b"X-Spam-Flag: NO\nX-Spam-Status: No, score=-9.0\n" + SPAM)
        assert spam.get_all("X-Spam-Flag") == ["YES"]
        (status,) = spam.get_all("X-Spam-Status")
        assert status.startswith("Yes, score=") and status.endswith("verdict=spam")
        assert spam["X-Spam-Level"].startswith("*****")

        ham = send(b"X-Spam-Flag: YES\n" + HAM)
        assert ham["X-Spam-Flag"] is None
        assert ham["X-Spam-Status"].endswith("verdict=ham")

        server.process.terminate()
        server.process.wait()
        assert send(SPAM)["X-Spam-Status"] is None


@needs("dovecot", "sievec", "spamc", "openssl", root=True)
def test_sieve_files_spam_and_teaches_what_the_user_moves(model):
    with public_folder() as scripts, spamd("--model", model, "--allow-tell") as server:
        for name in ("file-spam.sieve", "learn-spam.sieve", "learn-ham.sieve", "learn"):
            text = recipe(f"/etc/dovecot/sieve/{name}")
            (scripts / name).write_text(
                text.replace("spamc", f"spamc -d {LOOPBACK} -p {server.port}")
            )
            (scripts / name).chmod(0o755)
        settings = recipe("/etc/dovecot/conf.d/95-spamfilter.conf")
        settings = settings.replace("/etc/dovecot/sieve", str(scripts))
        with dovecot(settings, protocols="imap lmtp") as mail, mail.client("reader") as client:
            with smtplib.LMTP(str(mail.folder / "run/lmtp"), local_hostname="mail") as lmtp:
                for raw in (SPAM, SPAM, HAM):
                    lmtp.sendmail("a@example.org", "reader", crlf(server.spamc(message=raw).stdout))

            def move_one(source, destination):
                client.select_folder(source)
                client.move(client.search()[0], destination)

            move_one("Junk", "Trash")
            assert "TELL" not in server.log()
            move_one("INBOX", "Junk")
            assert server.spamc("-y", message=HAM).stdout == b"SPAMFILTER_SPAM,SPAMFILTER_TAUGHT"
            move_one("Junk", "Archive")
            assert server.spamc("-y", message=SPAM).stdout == b"SPAMFILTER_HAM,SPAMFILTER_TAUGHT"
