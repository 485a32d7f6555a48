"""Time the review page in Chromium, with 10,000 messages."""

import os
import statistics
import tempfile
import time
from collections.abc import Iterator

from benchmarks.bench import Bench, Row
from tests.review.pages import chromium, reviewing

COLUMNS = ("What", "Time")

_MESSAGES = 10_000
_CLICKS = 20
_PAUSE_MS = 400  # A quick user, who does not wait for the rest to be scored again.
_CLICK_UNTIL_THE_ROW_HAS_GONE = """(action) => new Promise((resolve) => {
    const row = document.querySelector("#rows > li"), started = performance.now();
    new MutationObserver(() => row.isConnected || resolve(performance.now() - started))
        .observe(row.parentNode, { childList: true });
    row.querySelector(`[data-action=${action}]`).click();
})"""


def rows(bench: Bench) -> Iterator[Row]:
    mbox = bench.mbox("review", bench.raw_messages[:_MESSAGES])
    with tempfile.TemporaryDirectory() as home, chromium() as browser:
        page, environment = browser.new_page(), os.environ | {"SPAMFILTER_HOME": home}
        page.set_default_timeout(300_000)
        settled = page.get_by_text(f"{_MESSAGES:,} messages", exact=True)
        started = time.perf_counter()
        with reviewing("review", mbox, "--no-browser", env=environment) as address:
            page.goto(address)
            page.locator(".reasons li").first.wait_for()
            yield "From the command to rows with reasons", _since(started)
            settled.wait_for()
            yield f"From the command to all {_MESSAGES:,} scored", _since(started)
            clicks = []
            for action in ("ham", "spam") * (_CLICKS // 2):
                clicks.append(page.evaluate(_CLICK_UNTIL_THE_ROW_HAS_GONE, action))
                started = time.perf_counter()
                page.wait_for_timeout(_PAUSE_MS)
            yield (
                f"From a click to the lesson saved and its row gone, {_CLICKS} clicks",
                f"median {statistics.median(clicks):.0f} ms, slowest {max(clicks):.0f} ms",
            )
            settled.wait_for()
            yield "From the last click to all scored again", _since(started)


def _since(started: float) -> str:
    return f"{time.perf_counter() - started:.1f} s"
