"""The configurations in docs/recipes.md, run by the real programs."""

import email
import shlex
import shutil
import subprocess
from contextlib import contextmanager

import pytest

from spamfilter import SpamFilter
from tests.delivery.helpers import FORGED, apart_from_verdicts, needs, recipe
from tests.delivery.postfix import postfix, send, take_delivered
from tests.delivery.servers import (
    LOOPBACK,
    free_port,
    is_listening,
    public_folder,
    running,
    spamd,
    wait_until,
)
from tests.support import COMMAND, HAM, ROOT, SAMPLE, SPAM, json_rows, run

INSTALLED = "/usr/local/bin/spamfilter"


def delivered(maildir):
    return [path.read_bytes() for path in maildir.glob("new/*")]


@pytest.fixture
def command(home, model):
    """Delivery agents clear the environment."""
    home.mkdir()
    shutil.copy(model, home / "filter.model")
    return shlex.join(["env", f"SPAMFILTER_HOME={home}", f"PYTHONPATH={ROOT}", *COMMAND])


@needs("procmail")
class TestProcmail:
    def deliver(self, raw, folder, command):
        (folder / "Maildir").mkdir(exist_ok=True)
        rules = recipe("~/.procmailrc").replace(INSTALLED, command).replace("$HOME", str(folder))
        # As on a real system, mail goes to a spool file unless the recipe says otherwise.
        settings = f"DEFAULT={folder}/spool\n"
        (folder / "rc").write_text(f"SHELL=/bin/sh\n{settings}{rules}")
        return subprocess.run(["procmail", "-m", folder / "rc"], input=raw, check=False).returncode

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


@needs("maildrop")
def test_maildrop_makes_the_folders_that_it_files_into(tmp_path, command):
    rules = recipe("~/.mailfilter").replace(INSTALLED, command).replace("$HOME", str(tmp_path))
    (tmp_path / "rc").write_text(f'DEFAULT="{tmp_path}/spool"\n{rules}')
    (tmp_path / "rc").chmod(0o600)
    for raw, folder in ((SPAM, "Maildir/.Junk"), (HAM, "Maildir")):
        subprocess.run(["maildrop", tmp_path / "rc"], input=FORGED + raw, check=True)
        assert list(map(apart_from_verdicts, delivered(tmp_path / folder))) == [raw]


@contextmanager
def postfix_with_spamass_milter(folder, spamd_port):
    milter_port = free_port()
    settings = recipe("/etc/postfix/main.cf, with spamass-milter").replace(
        "unix:/spamass/spamass.sock", f"inet:{LOOPBACK}:{milter_port}"
    )
    options = recipe("/etc/default/spamass-milter").split('"')[1].split()
    command = ["spamass-milter", "-p", f"inet:{milter_port}@{LOOPBACK}", *options]
    with running([*command, "-d", LOOPBACK, "-p", spamd_port]) as milter:
        try:
            wait_until(lambda: is_listening(milter_port))
            with postfix(folder, settings) as port:
                yield port
        finally:
            milter.kill()  # It takes five seconds to notice a SIGTERM.


@needs("postfix", "spamass-milter", "spamc", root=True)
def test_mail_sent_to_postfix_reaches_a_maildir_with_the_right_headers(model):
    # Taught, because the headers that Postfix adds would move a small model's scores.
    SpamFilter.load(model).learn([SPAM], "spam")
    SpamFilter.load(model).learn([HAM], "ham")
    with (
        public_folder() as folder,
        spamd("--model", model) as server,
        postfix_with_spamass_milter(folder, server.port) as port,
    ):

        def deliver(raw):
            send(port, raw, "reader@example.com")
            arrived = take_delivered(folder / "mail/Maildir")
            assert arrived.split(b"\n\n", 1)[1] == raw.split(b"\n\n", 1)[1]
            return email.message_from_bytes(arrived)

        spam = deliver(b"X-Spam-Flag: NO\nX-Spam-Status: No, score=-9.0\n" + SPAM)
        assert spam.get_all("X-Spam-Flag") == ["YES"]
        (status,) = spam.get_all("X-Spam-Status")
        assert status.startswith("Yes, score=") and status.endswith("verdict=spam")
        assert spam["X-Spam-Level"].startswith("*****")

        ham = deliver(b"X-Spam-Flag: YES\n" + HAM)
        assert ham["X-Spam-Flag"] is None
        assert ham["X-Spam-Status"].endswith("verdict=ham")

        server.process.terminate()
        server.process.wait()
        assert deliver(SPAM)["X-Spam-Status"] is None


def run_script(name, *arguments, status=0):
    script = recipe(f"/usr/local/bin/spamfilter-{name}")
    script = script.replace(f"{INSTALLED} train", f"{INSTALLED} train --time-budget 0")
    script = script.replace(f"{INSTALLED} ", f"{shlex.join(COMMAND)} ")
    done = subprocess.run(["sh", "-c", script, "sh", *arguments], capture_output=True, check=False)
    assert done.returncode == status, done
    return done.stdout


@needs("sqlite3")
def test_a_backup_brings_back_the_model_and_every_profile(home, command, tmp_path):
    user, archive = "o'hara & søn/..@example.com", tmp_path / "backup.tar.gz"
    SpamFilter.load().block("example.org")
    SpamFilter.load(user=user).learn([SPAM], "ham")
    before = list(SpamFilter.load(user=user).classify_many([SPAM, HAM]))
    assert [result.reason for result in before] == ["taught", "blocked"]
    run_script("backup", archive)
    (home / "corrections.sqlite").write_bytes(HAM)
    assert b"Fault: " in run_script("backup", archive, status=1)
    shutil.rmtree(home)
    home.mkdir()
    run_script("restore", archive)
    assert list(SpamFilter.load(user=user).classify_many([SPAM, HAM])) == before
    assert json_rows("status", "--json")[0]["stale"] == 0


def test_the_nightly_script_trains_only_when_that_is_due(home):
    assert run_script("nightly") == b""
    assert not (home / "filter.model").exists()
    run("learn", "--spam", SAMPLE / "spam.mbox", "--ham", SAMPLE / "ham.mbox")
    SpamFilter.load(user="ann").learn([SPAM], "ham")
    run_script("nightly")
    (status,) = json_rows("status", "--json")
    assert (status["starter"], status["retraining_due"], status["stale"]) == (False, False, 0)
    assert SpamFilter.load(user="ann").classify(SPAM).verdict == "ham"
