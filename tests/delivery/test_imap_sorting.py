import shutil
import sqlite3
from contextlib import closing
from datetime import datetime, timedelta

import pytest

from spamfilter.delivery.imap.state import Copy, Record, open_state, state_path
from spamfilter.delivery.imap.summary import message_key
from spamfilter.model.file import load_model, save_model
from spamfilter.model.verdicts import Thresholds
from tests.delivery.accounts import BARE, LAZY_EXPUNGE, WITHOUT_MOVE
from tests.delivery.helpers import crlf, delivery, needs
from tests.delivery.servers import LOOPBACK
from tests.support import HAM, ROOT, SPAM, run

pytestmark = needs("dovecot", "openssl", root=True)

LAST_WEEK = datetime.now() - timedelta(days=7)


@pytest.fixture
def sorted_once(mailbox):
    mailbox.add(SPAM)
    mailbox.add(HAM)
    assert mailbox.sort() == {"move": 1, "leave": 1}
    return mailbox


def test_spam_is_moved_and_nothing_is_marked_read_or_learned(mailbox):
    mailbox.add(SPAM)
    mailbox.add(HAM)
    done = mailbox.command("--move")
    assert done.stdout.startswith(b"moved spam (") and done.stdout.endswith(b"$2,500,000!!!\n")
    assert done.stderr.endswith(b"Left 1, moved 1.\n")
    assert mailbox.command("--move").stderr.endswith(b"Nothing new.\n")
    assert mailbox.contents("INBOX") == mailbox.contents("INBOX", "UNSEEN") == [HAM]
    assert mailbox.contents(mailbox.junk, "UNSEEN") == [SPAM]
    assert mailbox.lessons() == []


def test_a_dry_run_changes_nothing_and_spoils_nothing(sorted_once):
    mailbox = sorted_once
    mailbox.drag(HAM, "INBOX", mailbox.junk)
    mailbox.add(delivery(SPAM, 2))
    before = mailbox.contents("INBOX"), mailbox.contents(mailbox.junk)
    report = mailbox.command().stdout
    assert b"would learn spam: Re: notes" in report and b"would move spam (" in report
    assert (mailbox.contents("INBOX"), mailbox.contents(mailbox.junk)) == before
    assert mailbox.lessons() == []
    assert mailbox.sort() == {"learn spam": 1, "move": 1}


def test_unsure_mail_stays(mailbox):
    doubtful = load_model(mailbox.model)
    doubtful.thresholds = Thresholds(-1e6, 1e6)
    save_model(doubtful, mailbox.model)
    mailbox.add(SPAM)
    assert mailbox.command("--move").stdout.startswith(b"left unsure (")
    assert mailbox.contents() == [SPAM]


def test_mail_that_the_user_has_read_or_marked_stays(mailbox):
    for number, flag in enumerate([r"\Seen", r"\Flagged", "$NotJunk", r"\Deleted"]):
        mailbox.add(delivery(SPAM, number), flags=[flag])
    assert mailbox.sort() == {}
    assert len(mailbox.contents()) == 4


def test_a_move_back_is_learned_and_not_undone(sorted_once):
    mailbox = sorted_once
    mailbox.drag(SPAM, mailbox.junk, "INBOX")
    assert mailbox.sort() == {"learn ham": 1}
    assert mailbox.lessons() == [("ham", SPAM)]
    run("forget", "-", "--model", mailbox.model, stdin=SPAM)
    assert mailbox.sort() == {}
    assert mailbox.contents() == [HAM, SPAM]


def test_a_move_into_junk_is_learned_and_can_be_taken_back(sorted_once):
    mailbox = sorted_once
    mailbox.drag(HAM, "INBOX", mailbox.junk)
    assert (mailbox.sort(), mailbox.lessons()) == ({"learn spam": 1}, [("spam", HAM)])
    mailbox.drag(HAM, mailbox.junk, "INBOX")
    assert (mailbox.sort(), mailbox.lessons()) == ({"learn ham": 1}, [("ham", HAM)])


@pytest.mark.parametrize(
    ("folder", "lessons"),
    [
        *((folder, [("ham", SPAM)]) for folder in ("Archive", "Archive.2025", "Not spam")),
        *((folder, []) for folder in ("Trash", "Trash.Old", "Papierkorb", "Šiukšlinė")),
        *((folder, []) for folder in ("Phishing", "Learn Spam", "Archive.Scams", "Receipts")),
    ],
)
def test_only_a_move_to_a_place_for_wanted_mail_teaches_ham(sorted_once, folder, lessons):
    mailbox = sorted_once
    mailbox.create(folder)
    mailbox.drag(SPAM, mailbox.junk, folder)
    mailbox.sort()
    assert mailbox.lessons() == lessons


def test_the_user_may_name_a_place_for_wanted_mail(sorted_once):
    sorted_once.create("Receipts")
    sorted_once.drag(SPAM, sorted_once.junk, "Receipts")
    assert b"learned ham" in sorted_once.command("--move", "--ham-folder", "Receipts").stdout


@pytest.mark.parametrize("imap_server", [LAZY_EXPUNGE], indirect=True, ids=["lazy_expunge"])
def test_emptying_junk_is_no_lesson_where_the_server_keeps_what_is_expunged(sorted_once):
    sorted_once.sort()
    sorted_once.empty(sorted_once.junk)
    assert SPAM in sorted_once.contents("Kept")
    assert sorted_once.sort() == {}


def test_old_mail_is_left_and_counted_until_it_is_asked_for(mailbox):
    mailbox.add(SPAM, received=datetime(2021, 5, 1))
    assert b"over 14 days old: 1." in mailbox.command("--move").stderr
    assert mailbox.contents() == [SPAM]
    mailbox.command("--move", "--max-age", "99999")
    assert mailbox.contents(mailbox.junk) == [SPAM]


def test_thunderbirds_verdicts_are_not_the_users_word(mailbox):
    mailbox.add(SPAM, flags=["NonJunk"])
    mailbox.add(HAM)
    mailbox.add(delivery(HAM, 2) + b"More.\n")
    assert mailbox.sort() == {"move": 1, "leave": 2}
    mailbox.client.select_folder("INBOX")
    by_its_filter, by_the_user = mailbox.client.search()
    mailbox.client.add_flags([by_its_filter], ["Junk"])
    mailbox.client.add_flags([by_the_user], ["Junk", r"\Seen"])
    mailbox.client.move([by_its_filter, by_the_user], mailbox.junk)
    mailbox.sort()
    assert mailbox.lessons() == [("spam", delivery(HAM, 2) + b"More.\n")]


def test_a_rescan_mends_both_kinds_of_mistake_and_respects_the_user(mailbox):
    sound, bad = mailbox.model.read_bytes(), load_model(mailbox.model)
    bad.calibration = bad.calibration._replace(slope=-bad.calibration.slope)
    save_model(bad, mailbox.model)
    junked_by_user = delivery(HAM, 2).replace(b"Tuesday", b"Monday")
    mailbox.add(SPAM)
    mailbox.add(HAM)
    mailbox.add(junked_by_user, flags=[r"\Seen"])
    mailbox.sort()
    assert mailbox.contents(mailbox.junk) == [HAM]
    mailbox.drag(junked_by_user, "INBOX", mailbox.junk)
    mailbox.sort()
    run("forget", "-", "--model", mailbox.model, stdin=junked_by_user)
    mailbox.model.write_bytes(sound)
    assert mailbox.sort() == {}
    assert b"would bring back ham" in mailbox.command("--rescan").stdout
    assert mailbox.sort(rescan=True) == {"bring back": 1, "move": 1}
    assert (mailbox.sort(), mailbox.lessons()) == ({}, [])
    assert mailbox.contents("INBOX", "UNDELETED") == [HAM]
    assert mailbox.contents(mailbox.junk) == [junked_by_user, SPAM]


def test_a_move_back_long_after_a_review_is_the_users_word(sorted_once, monkeypatch):
    mailbox = sorted_once
    with monkeypatch.context() as last_week:
        last_week.setattr("time.time", LAST_WEEK.timestamp)
        mailbox.access().notes.announce_move(message_key(crlf(HAM)), Record("junk", "user"))
    mailbox.drag(HAM, "INBOX", mailbox.junk)
    mailbox.drag(HAM, mailbox.junk, "INBOX")
    assert mailbox.sort() == {"learn ham": 1}
    assert mailbox.access().notes.announced_moves() == {}


def test_a_rescue_by_way_of_the_trash_is_learned(sorted_once):
    mailbox = sorted_once
    mailbox.drag(SPAM, mailbox.junk, "Trash")
    assert mailbox.sort() == {}
    mailbox.drag(SPAM, "Trash", "INBOX")
    assert mailbox.sort() == {"learn ham": 1}


def test_emptying_junk_is_no_correction_even_with_a_copy_elsewhere(mailbox):
    mailbox.add(SPAM)
    mailbox.add(SPAM, "Archive")
    mailbox.sort()
    mailbox.empty(mailbox.junk)
    mailbox.add(HAM, "Archive")
    assert mailbox.sort() == {}


def test_the_same_spam_sent_again_is_not_taken_for_a_move_back(sorted_once):
    mailbox = sorted_once
    mailbox.empty(mailbox.junk)
    mailbox.add(b"Received: by mail.example.com; Wed, 05 Mar 2025 08:00:00 +0000\n" + SPAM)
    assert "learn ham" not in mailbox.sort()
    assert mailbox.lessons() == []


def test_a_move_back_caught_between_its_copy_and_its_delete_is_respected(sorted_once):
    mailbox = sorted_once
    mailbox.copy(SPAM, mailbox.junk, "INBOX")
    assert mailbox.sort() == {}
    mailbox.empty(mailbox.junk)
    assert mailbox.sort() == {"learn ham": 1}


def test_old_mail_moved_to_junk_is_learned_and_mail_delivered_there_is_not(mailbox):
    mailbox.add(delivery(SPAM, 1), mailbox.junk, received=LAST_WEEK)
    mailbox.add(HAM, "Archive", received=LAST_WEEK)
    assert mailbox.sort() == {}
    mailbox.add(delivery(SPAM, 2), mailbox.junk)
    stamped = run("filter", "--model", mailbox.model, stdin=SPAM).stdout
    mailbox.add(stamped, mailbox.junk, received=LAST_WEEK)
    mailbox.drag(HAM, "Archive", mailbox.junk)
    mailbox.sort()
    assert mailbox.lessons() == [("spam", HAM)]


def test_after_a_change_of_uidvalidity_new_spam_is_moved_and_nothing_is_mislearned(sorted_once):
    mailbox = sorted_once
    mailbox.empty(mailbox.junk)
    mailbox.empty("INBOX")
    for raw in (delivery(SPAM, 2), HAM, SPAM):  # The backup still has the spam that was moved.
        mailbox.add(raw)
    mailbox.renumber()
    assert mailbox.sort() == {"move": 1}
    assert (mailbox.contents(), mailbox.lessons()) == ([HAM, SPAM], [])
    mailbox.drag(HAM, "INBOX", mailbox.junk)
    assert mailbox.sort() == {"learn spam": 1}


@pytest.mark.parametrize(
    ("imap_server", "marked_deleted"),
    [(WITHOUT_MOVE, [HAM]), (BARE, [HAM, SPAM])],
    indirect=["imap_server"],
    ids=["no MOVE", "no MOVE or UIDPLUS"],
)
def test_what_the_user_marked_deleted_is_never_expunged(mailbox, marked_deleted):
    mailbox.add(HAM, flags=[r"\Deleted"])
    mailbox.add(SPAM)
    assert (mailbox.sort(), mailbox.sort()) == ({"move": 1}, {})
    assert mailbox.contents() == mailbox.contents("INBOX", "DELETED") == marked_deleted
    assert mailbox.contents(mailbox.junk, "UNDELETED") == [SPAM]


def test_the_state_is_private_and_a_newer_schema_is_refused(sorted_once):
    path = state_path(LOOPBACK, sorted_once.user)
    assert path.stat().st_mode & 0o777 == 0o600
    assert b"lucky-draw" not in path.read_bytes()
    with closing(sqlite3.connect(path)) as database:
        database.execute("PRAGMA user_version = 99")
    assert b"Upgrade spamfilter" in sorted_once.command("--move", status=2).stderr


def test_a_state_of_schema_1_still_opens(tmp_path, home):
    assert state_path("imap.example.com", "reader") == home / "imap-f2c6f9ed424fb479.sqlite"
    stored = shutil.copy(ROOT / "tests/delivery/imap-state-1.sqlite", tmp_path / "state")
    spam, ham = (message_key(crlf(raw.split(b"\n\n")[0] + b"\n\n")) for raw in (SPAM, HAM))
    with open_state(stored) as state:
        assert state.record(spam) == Record("junk", "filter")
        assert state.record(ham) == Record("inbox", "filter")
        assert state.unsettled() == {spam: [Copy("inbox", 1, "moving", 0)]}
        assert state.marks() == {"Archive": (7, 3)}
        assert state.relist("inbox", "INBOX", 7, {1, 2, 3}) == {3}
