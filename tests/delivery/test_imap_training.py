"""What `--train` takes from an account. The mail is model-written."""

import random
from collections import Counter

from spamfilter import Context, SpamFilter
from spamfilter.delivery.imap.harvest import Harvest
from spamfilter.delivery.imap.state import open_state
from spamfilter.mail.identity import bears_our_spam_verdict
from tests.delivery.helpers import delivery, needs
from tests.support import HAM, SPAM, run

pytestmark = needs("dovecot", "openssl", root=True)

READ = [r"\Seen"]
SENT = b"From: reader@example.com\nTo: kim@example.net\nMessage-ID: <lunch-1@example.com>\n\nHi.\n"


def harvest(mailbox, limit=5000, **choices):
    access = mailbox.access(**choices)
    with open_state(access.state_path) as state, access.open() as account:
        return list(Harvest(account, state, limit, Context()).mail())


def taken(mailbox, **options):
    return Counter((one.source.split(" UID")[0], one.label) for one in harvest(mailbox, **options))


def test_ham_comes_from_every_folder_that_is_for_it_and_the_user_may_choose(mailbox):
    folders = ["INBOX", "Archive", "Bank", "Trash", "Drafts", "Phishing", "Notes"]
    for number, folder in enumerate(folders):
        mailbox.add(delivery(HAM, number), folder, READ)
    mailbox.add(delivery(HAM, 0), "A label", READ)
    mailbox.add(SENT, "Sent", READ)
    assert taken(mailbox) == {("Sent", "Sent"): 1} | {(name, "ham"): 1 for name in folders[:3]}
    assert {"Bank: took 1 as ham.", "Sent: took whom you wrote to from 1."} < set(mailbox.said)
    chosen = taken(mailbox, wanted=("Notes",), skipped=("Bank", "Sent", "A label", "INBOX"))
    assert chosen == {("Archive", "ham"): 1, ("Notes", "ham"): 1}


def test_mail_that_nobody_vouched_for_is_not_ham(mailbox):
    for number, (raw, flags) in enumerate(
        [(SPAM, []), (SPAM, ["NonJunk"]), (SPAM, READ), (HAM, [])]
    ):
        mailbox.add(delivery(raw, number), flags=flags)
    mailbox.add(delivery(HAM, 10), "Lists")
    for number, raw in enumerate([SPAM, SPAM, HAM], 20):
        mailbox.add(delivery(raw, number), "Šlamštas", READ)
    assert b"found 0. Give --ham" in mailbox.command("--train", "--replace-model", status=2).stderr
    assert taken(mailbox) == {}
    assert "INBOX: took 0 as ham; left out 3 unread and 1 like spam." in mailbox.said
    mailbox.add(delivery(SPAM, 30), flags=[r"\Answered"])
    mailbox.add(delivery(SPAM, 31), "Archive", READ)
    mailbox.add(delivery(HAM, 32), "Archive")
    assert taken(mailbox) == {("INBOX", "ham"): 1, ("Archive", "ham"): 2}


def test_a_busy_folder_does_not_crowd_out_a_small_one(mailbox):
    for number in range(12):
        mailbox.add(delivery(HAM, number), "Bank" if number < 2 else "Archive", READ)
    assert taken(mailbox, limit=6) == {("Bank", "ham"): 2, ("Archive", "ham"): 4}


def test_spam_does_not_outnumber_ham_and_what_a_filter_junked_is_screened(mailbox):
    for number in range(3):
        mailbox.add(delivery(HAM, number), flags=READ)
    mailbox.add(delivery(SPAM, 1), mailbox.junk)
    mailbox.add(SPAM)
    mailbox.sort()
    mailbox.add(delivery(SPAM, 2), mailbox.junk, ["Junk"])
    mailbox.add(delivery(SPAM, 3), mailbox.junk)
    spam = [one.raw for one in harvest(mailbox) if one.label == "spam"]
    assert list(map(bears_our_spam_verdict, spam)) == [True, True, False]


def made_of(sample, number):
    """A distinct message in the words of a sample."""
    choose, words = random.Random(number).choices, sample.split(b"\n\n")[1].split()
    subject, text = (b" ".join(choose(words, k=length)) for length in (4, 40))
    return b"From: s%d@example.org\nSubject: %b\n\n%b\n" % (number, subject, text)


def test_training_replaces_only_its_own_model_and_works_with_an_empty_junk_folder(mailbox):
    for number in range(20):
        mailbox.add(made_of(HAM, number), "Archive", READ)
        mailbox.add(made_of(SPAM, 200 + number))
    mailbox.add(SENT, "Sent", READ)

    before = mailbox.model.read_bytes()
    assert b"--replace-model" in mailbox.command("--train", status=2).stderr
    assert mailbox.model.read_bytes() == before
    mailbox.command("--train", "--replace-model", "--authserv-id", "mx.example.com")
    trained = SpamFilter.load(mailbox.model)
    assert trained.model.card["classes"] == {"ham": 20, "spam": 0}
    assert trained.model.authserv_ids == ("mx.example.com",)
    assert trained.profile.correspondents() == {"kim@example.net"}
    assert trained.classify(SPAM).verdict == "spam"
    assert len(mailbox.contents()) == 20

    mailbox.command("--train")  # It is now the account's own.
    run("rollback", "--model", mailbox.model)
    mailbox.command("--train")
