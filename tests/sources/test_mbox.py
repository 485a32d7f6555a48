import gzip
import json
import pickle
import re
import tracemalloc
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from spamfilter.errors import SourceError
from spamfilter.mail.from_line import REACH
from spamfilter.mail.limits import MAX_MESSAGE_BYTES
from spamfilter.sources import Skipped, plan, read
from spamfilter.sources.mbox.splitting import BLOCK_BYTES
from tests.corpora import Corpora
from tests.sources.mail_samples import (
    AS_HAM,
    AS_SPAM,
    SEPARATOR,
    labels,
    mbox,
    message,
    raws,
    write,
)
from tests.support import CASES

EXPECTED = json.loads((CASES / "expected.json").read_bytes())
LINES = st.sampled_from(
    [b"", b"From ", b"From -", b">From here", b">>From there", b"Note: x", SEPARATOR.strip()]
) | st.binary(max_size=30)


@pytest.mark.parametrize("name", sorted(EXPECTED))
def test_each_case_has_its_number_of_live_messages(name: str) -> None:
    assert len(raws(CASES / name)) == EXPECTED[name]["messages"]


@settings(derandomize=True, deadline=None, max_examples=150, database=None)
@given(st.lists(st.lists(LINES, max_size=6), min_size=1, max_size=5), st.booleans())
def test_an_mbox_written_and_read_back_gives_the_same_messages(
    tmp_path_factory: pytest.TempPathFactory, bodies: list[list[bytes]], compress: bool
) -> None:
    messages = [b"\n".join(lines) + b"\n" for lines in bodies]
    data = mbox(*(re.sub(rb"(?m)^(>*From )", rb">\1", raw) for raw in messages))
    path = tmp_path_factory.getbasetemp() / "round-trip"
    assert raws(write(path, gzip.compress(data) if compress else data)) == messages


@pytest.mark.parametrize(
    "separator",
    [
        "From - Tue Mar 04 10:15:00 2025",
        "From 123@xxx Tue Mar 04 10:15:00 +0000 2025",
        "From pat at example.com  Tue Mar  4 10:15:00 2025",
        "From MAILER-DAEMON Tue, 4 Mar 2025 10:15:00 +0000",
        "From pat Tue Mar  4 10:15 EST 2025",
        "From  Tue Mar  4 10:15:00 2025",
        "From pat@example.com",
        "From -",
        "From ",
    ],
)
@pytest.mark.parametrize("line_end", [b"\n", b"\r\n"])
def test_every_form_of_separator_splits(tmp_path: Path, separator: str, line_end: bytes) -> None:
    messages = [message("kayak"), message("From 10:00 to 11:00\nWhere: the quay")]
    data = mbox(*messages, separator=f"{separator}\n".encode()).replace(b"\n", line_end)
    assert raws(write(tmp_path / "box", data)) == [m.replace(b"\n", line_end) for m in messages]


@pytest.mark.parametrize("edge", [2 * BLOCK_BYTES - REACH, 2 * BLOCK_BYTES])
def test_the_edge_of_a_block_changes_nothing(tmp_path: Path, edge: int) -> None:
    quoted = b"Old mail:\n\n" + SEPARATOR + b"Subject: old\n\nparchment\n"
    counted = b"Content-Length: %d\n\n%s" % (len(quoted), quoted)
    for size in range(edge - 330, edge, 3):
        first = message("x" * size + "\n>From afar")
        path = write(tmp_path / "box", mbox(first, counted, message("last")))
        assert raws(path) == [first.replace(b">From", b"From"), counted, message("last")]


def test_content_length_holds_across_many_blocks_and_to_the_end(tmp_path: Path) -> None:
    body = mbox(*[message("y" * 5000)] * 200)
    counted = b"Content-Length: %d\n\n%s" % (len(body), body)
    assert raws(write(tmp_path / "box", mbox(counted, counted))) == [counted, counted]


def test_numbers_count_deleted_messages_too() -> None:
    path, skipped = CASES / "thunderbird-expunged.mbox", Skipped()
    assert [stored.source for stored in read([path], skipped=skipped)] == [f"{path}#1", f"{path}#3"]
    assert skipped.lines() == ["Skipped 1 message that Thunderbird has deleted or moved."]


def test_deleted_on_the_server_and_dovecots_record_are_not_mail(tmp_path: Path) -> None:
    data = mbox(
        message("record", "X-IMAP: 1 2\n"),
        message("gone", "X-Mozilla-Status: 0001\nX-Mozilla-Status2: 00200000\n"),
        message("kept", "X-IMAPbase: 1 2\n"),
    )
    assert labels(write(tmp_path / "box", data), AS_HAM) == {"kept": "ham"}


def test_a_sender_cannot_hide_or_label_a_message(tmp_path: Path) -> None:
    forged = "Received: by mx\nX-Mozilla-Status: 0008\nX-Gmail-Labels: Inbox\n"
    path = write(tmp_path / "box", mbox(message("first"), message("forged", forged)))
    assert labels(path, AS_SPAM) == {"first": "spam", "forged": "spam"}


def takeout(path: Path, **words: str) -> Path:
    headers = "X-GM-THRID: 1\nX-Gmail-Labels: {}\n"
    return write(path, mbox(*(message(word, headers.format(on)) for word, on in words.items())))


def test_takeout_labels_are_decoded_and_matched_whole() -> None:
    found = [stored.label for stored in read([CASES / "gmail-takeout.mbox"])]
    assert found == ["ham", "spam", "spam", "ham"]


def test_takeout_gives_each_purpose_its_own_mail(tmp_path: Path) -> None:
    path = takeout(
        tmp_path / "all.mbox",
        inbox="Posteingang,Wichtig",
        filed='Archiviert,"Eggs,Spam"',
        junk="=?UTF-8?B?6L+35oOR44Oh44O844Or?=",
        binned="Corbeille,Ouvert",
        sent="Inbox,Sent",
        draft="Borradores",
    )
    assert labels(path) == {"inbox": "ham", "filed": "ham", "junk": "spam"}
    assert labels(path, AS_HAM) == {"inbox": "ham", "filed": "ham"}
    assert labels(path, AS_SPAM) == {"junk": "spam"}
    assert len(raws(path)) == 6


def test_an_export_named_for_its_label_is_read_when_asked_for(tmp_path: Path) -> None:
    assert labels(takeout(tmp_path / "Sent.mbox", reply="Sent"), AS_HAM) == {"reply": "ham"}
    assert labels(takeout(tmp_path / "spam.mbox", missed="Inbox"), AS_SPAM) == {"missed": "spam"}


def test_takeout_in_an_unknown_language_brings_a_warning(tmp_path: Path) -> None:
    skipped = Skipped()
    labels(takeout(tmp_path / "all.mbox", one="Rämpspost"), AS_HAM, skipped)
    assert "set to English" in skipped.lines()[0]


def test_a_plain_mailbox_has_no_labels_to_train_on(tmp_path: Path) -> None:
    with pytest.raises(SourceError, match=r"has no labels.*--spam or --ham"):
        labels(write(tmp_path / "inbox.mbox", mbox(message("one"))))


def test_an_mbox_saved_as_utf16_is_not_taken_for_one_message(tmp_path: Path) -> None:
    path = write(tmp_path / "box", mbox(message("a"), message("b")).decode().encode("utf-16"))
    with pytest.raises(SourceError, match="UTF-16"):
        raws(path)


def test_parts_are_small_and_carry_no_mail(tmp_path: Path) -> None:
    messages = [message(f"n{n}") for n in range(1500)] + [message("z" * 9000)] * 500
    messages.insert(700, message("w" * 3_000_000))
    parts = list(plan([write(tmp_path / "box", mbox(*messages))]))
    pickles = [pickle.dumps(part) for part in parts]
    assert [stored.raw for data in pickles for stored in pickle.loads(data).read()] == messages
    assert max(map(len, pickles)) < 20_000
    assert max(part.count for part in parts) == 512
    assert [part.count for part in parts if part.size > 2_000_000] == [1]


def test_a_message_past_the_size_limit_is_cut_just_past_it(tmp_path: Path) -> None:
    path = tmp_path / "box"
    with path.open("wb") as file:
        file.write(mbox(message("before" * 2000)) + SEPARATOR + b"Subject: huge\n\n")
        file.seek(MAX_MESSAGE_BYTES + 1_000_000, 1)
        file.write(b"\n\n" + mbox(message("after")))
    before, huge, after = (stored.raw for stored in read([path]))
    assert (before, after) == (message("before" * 2000), message("after"))
    assert (huge[:14], len(huge)) == (b"Subject: huge\n", MAX_MESSAGE_BYTES + 1)


def test_memory_does_not_grow_with_a_compressed_mailbox(tmp_path: Path) -> None:
    path = write(tmp_path / "box.gz", gzip.compress(mbox(message("v" * 10_000)) * 100) * 60)
    tracemalloc.start()
    count = sum(1 for _ in read([path]))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert count == 6000
    assert peak < 15_000_000


@pytest.mark.parametrize(
    ("name", "count"), [("content-length", 29), ("simple", 3), ("unmunged", 2)]
)
def test_mimekits_mailboxes(corpora: Corpora, name: str, count: int) -> None:
    assert len(raws(corpora / "mime" / "mimekit" / f"{name}.mbox.txt")) == count
