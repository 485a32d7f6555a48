"""The review page in Chromium. The benchmark uses this too. The mail is model-written."""

import base64
import shutil
import subprocess
from contextlib import contextmanager

from playwright.sync_api import sync_playwright

from tests.delivery.servers import running
from tests.support import COMMAND

_QUIET = (
    "--disable-gpu --disable-quic --no-first-run --disable-background-networking "
    "--disable-component-update --disable-sync"
)

HOSTILE_SUBJECT = "<img src=/pixel onerror=alert(1)></li><script>alert(2)</script>{{7*7}}"
HOSTILE = b"""\
From: "<b onmouseover=alert(3)>Bank</b>" <desk@hostile.example>
Subject: =?utf-8?b?%b?=
Message-ID: <hostile-1@hostile.example>
Date: <script>alert(4)</script>
Content-Type: text/html

<link rel=stylesheet href="/style"><img src="/pixel"><script>alert(5)</script>
<p>Claim your prize money &lt;iframe src=/frame&gt; <a href="https://hostile.example/go">now</a>
""" % base64.b64encode(f"{HOSTILE_SUBJECT}\u202e\x1b".encode())


@contextmanager
def chromium():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=_QUIET.split()
        )


@contextmanager
def reviewing(*arguments, **options):
    """Run a command that serves the page, and yield its address."""
    with running([*COMMAND, *arguments], stdout=subprocess.PIPE, text=True, **options) as process:
        yield next(line for line in process.stdout if line.startswith("http")).strip()
    assert process.returncode == 0
