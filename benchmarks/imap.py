"""Time `imap --move`, and measure what `imap --train` gains. This needs root and Dovecot."""

import os
import statistics
import tempfile
import time
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any
from unittest.mock import patch

from benchmarks.bench import Bench, Row
from spamfilter import SpamFilter
from spamfilter.sources import read
from tests.delivery.servers import NOBODY, PASSWORD, dovecot
from tests.support import ROOT, run

COLUMNS = ("What", "Ours", "Peer", "Ratio")

_UIDS_PER_FETCH = 128
_RUNS = 3
_IN_JUNK, _UNREAD_SPAM, _IN_INBOX = 22, 25, 30
_UNSEEN_BY_THE_STARTER = ("list-2019", "spamassassin", "enron1")


def rows(bench: Bench) -> Iterator[Row]:
    with dovecot() as server:
        yield from speed_rows(server, [message.raw for message in bench.mail("spamassassin")])
        yield from training_rows(server, bench)


def speed_rows(server: Any, raws: list[bytes]) -> Iterator[Row]:
    timings = []
    for user in map("reader-{}".format, range(_RUNS)):
        with _fresh_home(), server.client(user) as client:
            _deliver(server, client, user, "INBOX", raws)
            _download(client)  # Dovecot indexes new mail when it is first read.
            downloading, sorting = _download(client), _imap(server, user, "--move")
            moved = client.folder_status(server.junk)[b"MESSAGES"]
            _imap(server, user, "--move")  # Takes note of where the moved mail landed.
            timings.append((downloading, sorting, _imap(server, user, "--move")))
    downloading, sorting, idle = map(statistics.median, zip(*timings, strict=True))
    yield (
        f"`imap --move` against Dovecot, {len(raws):,} new messages, {moved:,} moved",
        f"{len(raws) / sorting:,.0f} a second",
        f"only downloading them with IMAPClient, {len(raws) / downloading:,.0f} a second",
        f"{sorting / downloading:.1f}x the time",
    )
    yield "`imap --move` on that account with nothing new", f"{idle:.2f} s", "", ""


def training_rows(server: Any, bench: Bench) -> Iterator[Row]:
    """A small Inbox with unread spam in it, most mail archived, and a nearly empty Junk.

    The corpora have little mail from companies, so model-written alerts and invoices are mixed in.
    The starter has seen those, so they show only whether training does them harm.
    """
    notices = [m.raw for m in read(ROOT / f"data/wanted/{n}.mbox" for n in ("alerts", "invoices"))]
    for corpus in _UNSEEN_BY_THE_STARTER:
        user, earlier = corpus, bench.mail(corpus, "train")
        ham, spam = ([m.raw for m in earlier if m.label == label] for label in ("ham", "spam"))
        later = [(m.raw, m.label) for m in bench.mail(corpus, "test")]
        later += [(raw, "ham") for raw in notices[1::2]]
        with _fresh_home(), server.client(user) as client:
            _deliver(server, client, user, "Archive", ham[-400:-_IN_INBOX] + notices[::2], "S")
            _deliver(server, client, user, "INBOX", ham[-_IN_INBOX:], "S")
            _deliver(server, client, user, "INBOX", spam[-_UNREAD_SPAM:])
            _deliver(server, client, user, server.junk, spam[:-_UNREAD_SPAM][-_IN_JUNK:])
            by_starter = _outcome(later)
            _imap(server, user, "--train")
            yield f"`imap --train`, on later mail of {user}", _outcome(later), by_starter, ""


@contextmanager
def _fresh_home() -> Iterator[None]:
    with (
        tempfile.TemporaryDirectory() as folder,
        patch.dict(os.environ, SPAMFILTER_HOME=folder, SPAMFILTER_IMAP_PASSWORD=PASSWORD),
    ):
        yield


def _deliver(
    server: Any, client: Any, user: str, folder: str, raws: Iterable[bytes], flags: str = ""
) -> None:
    client.select_folder(folder)
    place = server.maildir(user) / ("" if folder == "INBOX" else f".{folder}") / "cur"
    for number, raw in enumerate(raws):
        path = place / f"{number}{flags}:2,{flags}"
        path.write_bytes(raw)
        os.chown(path, NOBODY, NOBODY)


def _download(client: Any) -> float:
    started = time.perf_counter()
    client.select_folder("INBOX", readonly=True)
    uids = client.search()
    for start in range(0, len(uids), _UIDS_PER_FETCH):
        client.fetch(uids[start : start + _UIDS_PER_FETCH], ["BODY.PEEK[]"])
    return time.perf_counter() - started


def _imap(server: Any, user: str, option: str) -> float:
    started = time.perf_counter()
    run("imap", *server.options(user), "--security", "none", option)
    return time.perf_counter() - started


def _outcome(mail: list[tuple[bytes, Any]]) -> str:
    spam_filter, labels = SpamFilter.load(), [label for _, label in mail]
    results = zip(spam_filter.classify_many(raw for raw, _ in mail), labels, strict=True)
    junked, totals = (
        Counter(label for one, label in results if one.verdict == "spam"),
        Counter(labels),
    )
    return (
        f"{'the starter, ' if spam_filter.model.is_starter else ''}{junked['spam']:,} of "
        f"{totals['spam']:,} spams caught, {junked['ham']:,} of {totals['ham']:,} hams junked"
    )
