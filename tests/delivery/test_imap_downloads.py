"""What is downloaded, and what happens when a message cannot be."""

import re
from email.parser import BytesParser
from email.policy import default

import pytest

from spamfilter import SpamFilter
from tests.delivery.accounts import commands_of
from tests.delivery.helpers import delivery, needs
from tests.support import HAM, SPAM, run

pytestmark = needs("dovecot", "openssl", root=True)


def with_photo(raw):
    message = BytesParser(policy=default).parsebytes(b"Content-Type: text/plain\n" + raw)
    message.add_attachment(bytes(range(256)) * 2000, "image", "jpeg", filename="photo.jpg")
    return message.as_bytes()


def fetched_whole(commands):
    found = re.findall(rb"UID FETCH (\S+) \(BODY.PEEK\[\]\)", b"".join(commands))
    return sorted(int(uid) for uids in found for uid in uids.split(b","))


def test_large_ham_is_judged_by_its_start_and_spam_is_moved_only_when_seen_whole(mailbox):
    taught = with_photo(delivery(SPAM, 2).replace(b"Dear winner", b"Dear friend"))
    for raw in (with_photo(HAM), with_photo(SPAM)):
        mailbox.add(raw)
    assert fetched_whole(commands_of(mailbox.sort, mailbox)) == [2]
    assert len(mailbox.contents(mailbox.junk)) == 1
    SpamFilter.load(mailbox.model).learn([taught], "ham")
    mailbox.add(taught)
    assert mailbox.sort() == {"leave": 1}


def test_what_a_dry_run_judged_is_fetched_again_only_once_the_filter_has_changed(mailbox):
    reports = []

    def fetched(*options):
        def sort(port):
            reports.append(run(*mailbox.arguments(*options, port=port)).stdout)

        return fetched_whole(commands_of(sort, mailbox))

    SpamFilter.load(mailbox.model).learn([SPAM], "spam")
    mailbox.add(SPAM)
    mailbox.add(HAM)
    assert (fetched(), fetched()) == ([1, 2], [])
    assert reports[0] == reports[1] != b""
    SpamFilter.load(mailbox.model).block("example.org")
    assert (fetched(), fetched("--move")) == ([1, 2], [])
    assert mailbox.contents(mailbox.junk) == [SPAM, HAM]


@pytest.mark.parametrize(
    "imap_server", ["", "imap_fetch_failure = no-after\n"], indirect=True, ids=["BYE", "NO"]
)
def test_a_message_that_the_server_will_not_send_is_skipped_until_it_will(mailbox):
    for number in range(5):
        mailbox.add(delivery(SPAM, number))
    files = mailbox.server.maildir(mailbox.user).glob("[cn]*/*")
    (broken,) = [file for file in files if b"<2.draw" in file.read_bytes()]
    broken.chmod(0)
    for _ in range(2):
        errors = mailbox.command("--move").stderr
        assert errors.count(b"Skipped UID 3 in INBOX") == 1 and b"--host" not in errors
        assert len(mailbox.contents(mailbox.junk)) == 4
    for file in mailbox.server.maildir(mailbox.user).glob("[cn]*/*"):
        file.chmod(0o600)
    assert mailbox.sort() == {"move": 1}


def test_spam_past_the_size_limit_is_judged_by_its_start(mailbox, monkeypatch):
    monkeypatch.setattr("spamfilter.delivery.imap.account.MAX_MESSAGE_BYTES", 300_000)
    monkeypatch.setattr("spamfilter.delivery.imap.account._BYTES_PER_FETCH", 300_000)
    mailbox.add(with_photo(SPAM))
    assert mailbox.sort() == {"move": 1}
