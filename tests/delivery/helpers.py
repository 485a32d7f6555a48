"""Sample mail, which is model-written, and what several of these tests check."""

import io
import os
import re
import shutil

import pytest

from tests.support import ROOT

FORGED = b"X-Spam-Status: No, score=-9.0\n\ttests=FORGEDRULE\nx-spam-flag: NO\nX-SPAM-LEVEL : *\n"
FORGED += b"X-Spam-Score: -9.0\n"
GTUBE = b"XJS*C4JDBQADN1.NSBN3*2IDNEN*GTUBE-STANDARD-ANTI-UBE-TEST-EMAIL*C.34X\n"


def needs(*programs, root=False):
    missing = [program for program in programs if not shutil.which(program)]
    if root and os.geteuid():
        missing.append("root")
    return pytest.mark.skipif(bool(missing), reason=f"needs {', '.join(missing)}")


def delivery(raw, number):
    """The same text, delivered as a message of its own."""
    return raw.replace(b"Message-ID: <", b"Message-ID: <%d." % number)


def newsletter(issue):
    """Issues that are alike, and never the same message."""
    return (
        b"From: Fern Garden Club <news@fernclub.example>\nTo: members@fernclub.example\n"
        b"Subject: Garden notes, issue %d\nMessage-ID: <issue-%d@fernclub.example>\n\n"
        b"Hello members, here is issue %d of the garden notes. This month we cover pruning roses,\n"
        b"dividing ferns and the spring plant sale at the village hall. Seed packets are on offer\n"
        b"in the club shop, and the committee meets on the first Monday. Happy gardening!\n"
    ) % (issue, issue, issue)


def crlf(raw):
    return raw.replace(b"\n", b"\r\n")


def apart_from_verdicts(raw):
    """Line by line, so as to share no mistake with the code under test."""
    kept, dropping, lines = [], False, io.BytesIO(raw)
    while (line := lines.readline()) not in (b"", b"\n", b"\r\n"):
        if not line.startswith((b" ", b"\t")):
            name = line.partition(b":")[0].rstrip().lower()
            dropping = name.startswith(b"x-spam-") and not name.startswith(b"x-spam-prev-")
        if not dropping:
            kept.append(line)
    return b"".join(kept) + line + lines.read()


def recipe(name):
    """The block of docs/recipes.md that begins with this file's name, so that it is what runs."""
    page = (ROOT / "docs" / "recipes.md").read_text()
    blocks = re.findall(r"^```\w+\n(.*?)^```", page, re.M | re.S)
    (block,) = [block for block in blocks if f"# {name}" in block.splitlines()[:2]]
    return block
