"""Each layout is tried as a folder and inside archives, which must agree."""

import os
import shutil
from collections.abc import Callable
from pathlib import Path

import pytest

from spamfilter.errors import SourceError
from spamfilter.sources import Skipped, read
from tests.sources.mail_samples import (
    AS_HAM,
    AS_SPAM,
    SCORE,
    SEPARATOR,
    labels,
    mbox,
    message,
    raws,
    write,
    write_tree,
)

Store = Callable[[dict[str, bytes]], Path]

MAILDIR = {
    "Maildir/cur/1700000001.M1P1.host:2,S": message("seen"),
    "Maildir/cur/1700000002.M1P1.host:2,ST": message("deleted"),
    "Maildir/new/1700000003.M1P1.host": message("fresh"),
    "Maildir/tmp/1700000004.M1P1.host": message("partial"),
    "Maildir/dovecot-uidlist": b"3 V1 N5\n",
    "Maildir/subscriptions": b"Junk\n",
    "Maildir/.Junk/maildirfolder": b"",
    "Maildir/.Junk/cur/1700000005.M1P1.host:2,": message("junk"),
    "Maildir/.Junk.Old/cur/1700000006.M1P1.host:2,": message("stale"),
    "Maildir/.Sent/cur/1700000007.M1P1.host:2,S": message("sent"),
    "Maildir/.Entw&APw-rfe/cur/1700000008.M1P1.host:2,": message("draft"),
    "Maildir/.Trash.Inbox/cur/1700000009.M1P1.host:2,": message("binned"),
    "Maildir/.Work/cur/1700000010.M1P1.host:2,": message("work"),
}


@pytest.fixture(params=["folder", "zip", "gztar"])
def store(request: pytest.FixtureRequest, tmp_path: Path) -> Store:
    def make(files: dict[str, bytes]) -> Path:
        folder = write_tree(tmp_path / "export", files)
        if request.param == "folder":
            return folder
        return Path(shutil.make_archive(str(folder), request.param, folder))

    return make


def test_a_maildir_carries_its_own_labels(store: Store) -> None:
    skipped = Skipped()
    found = labels(store(MAILDIR), skipped=skipped)
    assert found == {"seen": "ham", "fresh": "ham", "junk": "spam", "stale": "spam"}
    assert sorted(skipped.lines()) == [
        "Skipped 1 draft, since only received mail is learnt from.",
        "Skipped 1 file in a Maildir's tmp folder, where delivery is not complete.",
        "Skipped 1 message in the trash, which may hold both spam and ham.",
        "Skipped 1 message marked as deleted.",
        "Skipped 1 message with no label; give such mail with --spam or --ham.",
        "Skipped 1 sent message, since only received mail is learnt from.",
        "Skipped 3 files with no mail inside, such as indexes, settings and notes.",
    ]


def test_a_maildir_given_as_ham_leaves_out_junk_trash_drafts_and_sent(store: Store) -> None:
    assert labels(store(MAILDIR), AS_HAM) == {"seen": "ham", "fresh": "ham", "work": "ham"}


def test_scoring_leaves_out_no_live_message(store: Store) -> None:
    words = {"seen", "fresh", "junk", "stale", "sent", "draft", "binned", "work"}
    assert set(labels(store(MAILDIR), SCORE)) == words


def test_a_folder_named_by_the_user_is_read_as_they_say(tmp_path: Path) -> None:
    maildir = write_tree(tmp_path, MAILDIR) / "Maildir"
    assert labels(maildir / ".Sent", AS_HAM) == {"sent": "ham"}
    assert labels(maildir / ".Work", AS_SPAM) == {"work": "spam"}
    with pytest.raises(SourceError, match="--spam or --ham"):
        labels(maildir / ".Junk")


def test_thunderbird_folders(store: Store) -> None:
    files = {
        "Local Folders/Inbox": mbox(message("one"), message("two")),
        "Local Folders/Inbox.msf": b'// <!-- <mdb:mork:z v="1.4"/> -->',
        "Local Folders/Inbox.sbd/lists.python": mbox(message("three")),
        "Local Folders/Inbox.sbd/Junk": mbox(message("four")),
        "Local Folders/Trash": b"",
        "Local Folders/Trash.sbd/Old": mbox(message("five")),
        "Local Folders/msgFilterRules.dat": b'version="9"\n',
        "Local Folders/filterlog.html": b"<p>Applied a filter</p>",
    }
    path = store(files)
    assert labels(path) == {"one": "ham", "two": "ham", "three": "ham", "four": "spam"}
    assert len(raws(path)) == 5


def test_only_the_mail_of_a_thunderbird_profile_is_read(tmp_path: Path) -> None:
    files = {"prefs.js": b"//", "pkcs11.txt": b"library=", "Mail/a/Junk": mbox(message("one"))}
    assert labels(write_tree(tmp_path, files), SCORE) == {"one": "spam"}


def test_apple_mail(store: Store) -> None:
    raw = message("apple")
    files = {
        "INBOX.mbox/Data/Messages/1.emlx": b"%-10d\n%s<?xml?><plist/>" % (len(raw), raw),
        "INBOX.mbox/Data/Attachments/1/2/notes.txt": b"attached",
        "INBOX.mbox/Info.plist": b"<?xml?>",
        "Junk.mbox/mbox": mbox(message("exported")),
        "Junk.mbox/table_of_contents": b"\0\x0d\xbb\xa0",
        ".DS_Store": b"\0\0\0\1Bud1",
        "__MACOSX/Junk.mbox/._mbox": b"\0\5\x16\7",
    }
    assert labels(store(files), SCORE) == {"apple": "ham", "exported": "spam"}


def test_a_corpus_with_its_litter(store: Store) -> None:
    files = {
        "easy_ham_2/00001.7c53336b37003a92": SEPARATOR + message("first"),
        "easy_ham_2/cmds": b"mv 1 00001.7c53336b37003a92\n",
        "easy_ham_2/README.txt": b"About this corpus\n",
        "Spam/0002.txt": b"typed second",
        "Spam/logo.png": b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR",
        "Spam research/3.eml": message("third"),
    }
    assert labels(store(files), SCORE) == {"first": "ham", "second": "spam", "third": None}


def test_mh_is_read_in_the_order_of_its_numbers(tmp_path: Path) -> None:
    files = {name: message(name) for name in ("10", "2", "1", ",3", ".mh_sequences")}
    assert list(labels(write_tree(tmp_path, files), SCORE)) == ["1", "2", "10"]


def test_loops_pipes_and_broken_links_do_not_stop_a_folder(tmp_path: Path) -> None:
    write(tmp_path / "b.eml", message("real"))
    (tmp_path / "a.eml").symlink_to("nowhere")
    (tmp_path / "loop").symlink_to(".")
    os.mkfifo(tmp_path / "pipe")
    assert [(stored.raw, stored.error) for stored in read([tmp_path])] == [
        (b"", "No such file or directory"),
        (message("real"), None),
    ]


def test_one_unusable_file_gets_a_row_of_its_own(store: Store) -> None:
    rows = list(read([store({"a.pst": b"!BDN\0\0\0", "b.eml": message("fine")})]))
    errors = {Path(row.source).name: row.error for row in rows}
    assert errors["b.eml"] is None
    assert "readpst" in str(errors["a.pst"])


def test_a_name_that_is_not_utf8_can_be_printed(tmp_path: Path) -> None:
    write(tmp_path / os.fsdecode(b"caf\xe9.eml"), message("one"))
    [stored] = read([tmp_path])
    assert (stored.source, stored.raw) == (f"{tmp_path}/caf\\xe9.eml", message("one"))
