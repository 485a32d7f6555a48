import os
import shutil
import subprocess

import pytest

import spamfilter
from spamfilter.reports.page import render_page
from tests.reports.hostile import mislabelled_messages
from tests.reports.shown import Shown
from tests.support import SAMPLE, write_mbox

QUIET_CHROMIUM = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


@pytest.fixture(scope="session")
def diagnosis(tmp_path_factory):
    """Of the sample, and of junk labelled ham, which puts its subjects among the worst errors."""
    junk = write_mbox(tmp_path_factory.mktemp("mail") / "<i>junk.mbox", mislabelled_messages())
    return spamfilter.diagnose(spam=SAMPLE / "spam.mbox", ham=[SAMPLE / "ham.mbox", junk])


@pytest.fixture
def in_browser(tmp_path):
    """Render a diagnosis, and return what Chromium made of the page."""
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if not chromium:
        pytest.skip("chromium is not on PATH")
    as_root = ["--no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []

    def show(result):
        page = tmp_path / "report.html"
        page.write_text(render_page(result), encoding="utf-8")
        options = [*QUIET_CHROMIUM, *as_root, f"--user-data-dir={tmp_path / 'profile'}"]
        done = subprocess.run(
            [chromium, *options, "--enable-logging=stderr", "--dump-dom", page.as_uri()],
            capture_output=True,
            check=True,
            timeout=120,
        )
        assert b"Content Security Policy" not in done.stderr
        return Shown(done.stdout.decode())

    return show
