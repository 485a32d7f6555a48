"""Mail that is compacted, replaced, appended to or renamed while it is read."""

import json
import os
import subprocess
from collections.abc import Callable
from pathlib import Path

import pytest

from spamfilter import SpamFilter
from spamfilter.errors import SourceError
from spamfilter.sources import Skipped, plan, read
from tests.cluster import dask_cluster
from tests.sources.mail_samples import AS_HAM, SEPARATOR, mbox, message, write, write_tree
from tests.support import COMMAND

# All of one length, so that a compaction leaves a separator at every offset that had one.
MAIL = [f"Subject: {n:05}\n\n{'word ' * 60}\n".encode() for n in range(24_000)]


def compact(path: Path, left: list[bytes] = MAIL[1:]) -> None:
    with path.open("r+b") as file:
        file.write(mbox(*left))
        file.truncate()


def compact_and_deliver(path: Path) -> None:
    compact(path, [*MAIL[1:], MAIL[0], MAIL[0]])


def start_compacting_far_ahead(path: Path) -> None:
    with path.open("r+b") as file:
        file.seek(len(mbox(*MAIL[:20_000])))
        file.write(mbox(*MAIL[20_001:21_000])[:-100])


def replace(path: Path) -> None:
    write(path.with_name("rewritten"), mbox(*MAIL[1:])).replace(path)


def truncate(path: Path) -> None:
    os.truncate(path, path.stat().st_size - 100)


def append(path: Path, data: bytes = mbox(message("late"))) -> None:
    with path.open("ab") as file:
        file.write(data)


@pytest.fixture
def mailbox(tmp_path: Path) -> Path:
    path = write(tmp_path / "mail" / "box", mbox(*MAIL))
    os.utime(path, (0, 0))
    return path


@pytest.mark.parametrize("in_folder", [False, True])
@pytest.mark.parametrize(
    "change",
    [compact, compact_and_deliver, start_compacting_far_ahead, replace, truncate, Path.unlink],
)
def test_a_rewrite_stops_the_reading_before_any_wrong_message(
    mailbox: Path, change: Callable[[Path], None], in_folder: bool
) -> None:
    messages = read([mailbox.parent if in_folder else mailbox])
    given = [next(messages).raw]
    change(mailbox)
    with pytest.raises(SourceError, match=r"box (was changed|could not be read to its end)"):
        given.extend(stored.raw for stored in messages)
    assert given == MAIL[: len(given)]


@pytest.mark.parametrize("late", [mbox(message("late")), b"\n" + SEPARATOR, b"Fro"])
def test_appended_mail_is_no_fault(mailbox: Path, late: bytes) -> None:
    messages = read([mailbox])
    first = next(messages)
    append(mailbox, late)
    assert [stored.raw for stored in (first, *messages)] == MAIL


def test_a_message_that_was_half_delivered_is_left_out(mailbox: Path) -> None:
    append(mailbox, SEPARATOR + b"Subject: late\n\nfirst ha")
    skipped = Skipped()
    messages = read([mailbox], skipped=skipped)
    first = next(messages)
    append(mailbox, b"lf, second half\n\n")
    assert [stored.raw for stored in (first, *messages)] == MAIL
    assert skipped.lines() == ["Skipped 1 message still being delivered."]


def test_a_table_that_is_rewritten_stops_the_reading(tmp_path: Path) -> None:
    path = write(tmp_path / "a.csv", "text\n" + "some words here\n" * 300_000)
    messages = read([path])
    next(messages)
    write(path, "text\n" + "other words\n" * 500_000)
    with pytest.raises(SourceError, match="was changed"):
        list(messages)


def score_during(
    change: Callable[[Path], None], mailbox: Path, *arguments: object
) -> tuple[int, bytes, int]:
    """The status, the errors and the number of rows. A full pipe holds `score` back meanwhile."""
    command = [*COMMAND, "score", "--format", "jsonl", *map(str, arguments)]
    with (
        mailbox.open("rb") as stdin,
        subprocess.Popen(command, stdin=stdin, stdout=-1, stderr=-1) as scoring,
    ):
        lines = [scoring.stdout.readline()]
        change(mailbox)
        lines += scoring.stdout.readlines()
        errors = scoring.stderr.read()
    assert [int(json.loads(line)["subject"]) for line in lines] == list(range(len(lines)))
    return scoring.returncode, errors, len(lines)


@pytest.mark.parametrize("jobs", [1, 2])
def test_score_with_any_jobs(mailbox: Path, model: Path, jobs: int) -> None:
    arguments = (mailbox, "--model", model, "--jobs", jobs)
    assert score_during(append, mailbox, *arguments) == (0, b"", len(MAIL))
    status, errors, _ = score_during(compact, mailbox, *arguments)
    assert (status, b"was changed" in errors, errors.count(b"\n")) == (2, True, 1)


def test_score_of_a_mailbox_on_standard_input(mailbox: Path, model: Path) -> None:
    status, errors, _ = score_during(compact_and_deliver, mailbox, "-", "--model", model)
    assert (status, b"was changed" in errors) == (2, True)


def test_score_on_a_cluster(mailbox: Path, model: Path, tmp_path: Path) -> None:
    with dask_cluster(tmp_path, workers=1) as (address, _):
        arguments = (mailbox, "--model", model, "--scheduler", address)
        assert score_during(append, mailbox, *arguments) == (0, b"", len(MAIL))
        status, errors, _ = score_during(replace, mailbox, *arguments)
    assert (status, b"was changed" in errors, b"Traceback" in errors) == (2, True, False)


def test_learn_stores_no_fragment(mailbox: Path, model: Path) -> None:
    def compacted_meanwhile():
        for number, stored in enumerate(read([mailbox], AS_HAM)):
            if number == 0:
                compact(mailbox, [message("short"), *MAIL[1:]])
            yield stored.raw

    spam_filter = SpamFilter.load(model)
    with pytest.raises(SourceError, match="was changed"):
        spam_filter.learn(compacted_meanwhile(), "ham")
    SpamFilter.load(model).forget(MAIL[:512])
    listed = subprocess.run(
        [*COMMAND, "lessons", "--json", "--model", model], stdout=-1, check=True
    )
    assert listed.stdout.strip() in (b"", b"[]")


@pytest.mark.parametrize("named", ["", "new", "new/2.host"])
def test_a_maildir_file_is_followed(tmp_path: Path, named: str) -> None:
    write_tree(tmp_path, {"cur/1.host:2,": message("one"), "new/2.host": message("two")})
    [part] = plan([tmp_path / named])
    expected = [message("two")] if named else [message("one"), message("two")]
    (tmp_path / "cur/1.host:2,").rename(tmp_path / "cur/1.host:2,RS")
    (tmp_path / "new/2.host").rename(tmp_path / "cur/2.host:2,")
    assert [stored.raw for stored in part.read()] == expected
    (tmp_path / "cur/2.host:2,").rename(tmp_path / "cur/2.host:2,S")
    assert [stored.raw for stored in part.read()] == expected
    (tmp_path / "cur/2.host:2,S").unlink()
    assert part.read()[-1].error == "No such file or directory"


@pytest.mark.parametrize("by_file", [False, True])
def test_a_message_that_moves_to_cur_before_its_turn_is_read_once(
    tmp_path: Path, by_file: bool
) -> None:
    files = {f"cur/{n}.host:2,S": MAIL[n] for n in range(600)} | {"new/600.host": MAIL[600]}
    write_tree(tmp_path, files)
    messages = read([tmp_path / name for name in files] if by_file else [tmp_path])
    first = next(messages)
    (tmp_path / "new/600.host").rename(tmp_path / "cur/600.host:2,S")
    assert [stored.raw for stored in (first, *messages)] == MAIL[:601]
