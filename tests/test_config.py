import json
import subprocess
import sys

import pytest

from tests.delivery.accounts import Mailbox
from tests.delivery.helpers import needs
from tests.delivery.servers import LOOPBACK, PASSWORD, dovecot, running, wait_until
from tests.support import COMMAND, ROOT, SPAM, run, write_mbox

with_dovecot = needs("dovecot", "openssl", root=True)


@pytest.fixture
def configure(home):
    def write(text, encoding="utf-8"):
        home.mkdir(exist_ok=True)
        (home / "config.toml").write_text(text, encoding)

    return write


@pytest.fixture
def accounts(configure, model):
    with dovecot() as server:
        mailboxes = {name: Mailbox(server, model) for name in ("home", "work")}
        text = f"model = '{model}'\n[imap]\nmove = true\n"
        for name, mailbox in mailboxes.items():
            mailbox.add(SPAM)
            text += (
                f"[accounts.{name}]\nhost = '{LOOPBACK}'\nport = {server.port}\nsecurity = 'none'\n"
                f"user = '{mailbox.user}'\npassword-command = 'echo {PASSWORD}'\n"
            )
        configure(text)
        yield mailboxes


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_it_gives_defaults_that_the_command_line_overrides(configure, home, model, encoding):
    configure("model = 'mine.model'\n[status]\njson = true\n[score]\nformat = 'csv'\n", encoding)
    model.rename(home / "mine.model")
    assert json.loads(run("status").stdout)["model"] == str(home / "mine.model")
    assert b"(the starter)" in run("--no-config", "status").stdout
    mbox = write_mbox(home / "mail.mbox", [SPAM])
    assert json.loads(run("score", mbox, "--format", "jsonl").stdout)["verdict"] == "spam"


@pytest.mark.parametrize(
    ("text", "says"),
    [
        ("[imap]\nhost = imap.example.com", b"line 2"),
        ("[imap]\nmax_ago = 3", b"Did you mean `max-age`?"),
        ("[imaps]", b"Did you mean `imap`?"),
        ("host = 'a'", b"before any table"),
        ("[imap]\nmove = 'false'", b"true or false"),
        ("[imap]\nport = 0", b"bad `port`"),
        ("[accounts]\nhost = 'a'", b"[accounts.NAME]"),
        ("[accounts.a]\npassword = 'hunter2'", b"must hold no password"),
    ],
)
def test_a_fault_is_one_line_that_names_it(configure, text, says):
    configure(text)
    (line,) = run("imap", status=2).stderr.splitlines()
    assert b"config.toml" in line and says in line and b"hunter2" not in line


@pytest.mark.parametrize("text", ["[filter", "[filter]\nmodl = 'a'", "model = 3.5\n\0"])
def test_a_fault_does_not_keep_filter_from_judging(configure, text):
    configure(text)
    done = run("filter", stdin=SPAM)
    assert b"X-Spam-Status: Yes" in done.stdout and done.stdout.endswith(SPAM[-200:])
    assert b"config.toml" in done.stderr


def test_a_missing_model_does_not_cost_filter_the_message(configure):
    configure("model = 'gone.model'")
    assert run("filter", stdin=SPAM).stdout == SPAM


def test_without_a_file_nothing_that_reads_one_is_imported():
    command = [sys.executable, "-v", *COMMAND[1:], "status"]
    imports = subprocess.run(command, capture_output=True, check=True).stderr
    assert b"import 'spamfilter.cli.status'" in imports and b"import 'tomllib'" not in imports


def test_a_command_is_not_taken_from_a_file_that_anyone_can_change(configure, home):
    configure("[imap]\npassword-command = 'true'")
    (home / "config.toml").chmod(0o666)
    assert b"chmod o-w" in run("imap", status=2).stderr


def test_the_documented_example_is_accepted(configure):
    configure((ROOT / "docs/config.md").read_text().split("```toml\n")[1].split("```")[0])
    assert b"It has: home, work." in run("imap", "--account", "other", status=2).stderr


@with_dovecot
def test_a_bare_imap_sorts_every_account_and_one_may_be_chosen(accounts):
    assert run("imap", "--no-move").stdout.count(b"would move spam") == 2
    assert b"--account one of these: home, work" in run("imap", "--train", status=2).stderr
    run("imap", "--account", "work")
    assert [len(one.contents("Junk")) for one in accounts.values()] == [0, 1]
    run("imap")
    assert [len(one.contents("Junk")) for one in accounts.values()] == [1, 1]


@with_dovecot
def test_one_watch_serves_every_account_and_takes_its_runs_with_it(accounts):
    with running([*COMMAND, "imap", "--watch"]) as watcher:
        wait_until(lambda: all(one.contents("Junk") for one in accounts.values()))
    assert watcher.returncode == 0
    run("imap")  # No account is still locked.


def test_an_accounts_password_is_not_sent_to_another_server(configure, monkeypatch):
    monkeypatch.delenv("SPAMFILTER_IMAP_PASSWORD", raising=False)
    configure("[imap]\nhost = 'localhost'\nuser = 'me'\npassword-command = 'false'")
    assert b"password command exited 1" in run("imap", status=2).stderr
    other = run("imap", "--host", LOOPBACK, "--user", "me", status=2)
    assert b"There is no password" in other.stderr
