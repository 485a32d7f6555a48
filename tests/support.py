"""What tests share. The sample mail is model-written."""

import json
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parent.parent
CASES = ROOT / "tests" / "cases"
STORED = ROOT / "tests" / "stored"
SAMPLE = ROOT / "data" / "sample"
COMMAND = [sys.executable, "-m", "spamfilter"]

SPAM = b"""\
From: Claims Agent <agent@lucky-draw.example>
Reply-To: claims.office@freemail.example
To: reader@example.com
Subject: CONGRATULATIONS YOU HAVE WON $2,500,000!!!
Message-ID: <draw-1@lucky-draw.example>
Date: Tue, 04 Mar 2025 10:15:00 +0000

Dear winner, your email address has won the sum of two million five hundred thousand
dollars in our lottery. To claim your prize money, reply immediately with your full name,
phone number and bank account details, and pay the transfer fee. Keep this strictly
confidential. This is 100% guaranteed and risk free. Click here now to claim your funds!
"""

HAM = b"""\
From: Robin Okafor <robin@example.org>
To: reader@example.com
Subject: Re: notes from Tuesday's meeting
Message-ID: <notes-2@example.org>
In-Reply-To: <notes-1@example.com>
Date: Tue, 04 Mar 2025 10:20:00 +0000

Thanks, I think that's about right. I moved the review to Thursday, since Sam is away,
and added the two questions we talked about to the agenda. Let me know if I missed anything.

> Could you look over the notes before I send them to the team?
"""


def run(*arguments, stdin=b"", status=0, **options):
    """Run the command line in a new process, and check its exit status."""
    done = subprocess.run(
        [*COMMAND, *map(str, arguments)], input=stdin, capture_output=True, check=False, **options
    )
    assert done.returncode == status, done.stderr.decode(errors="replace")
    return done


def json_rows(*arguments, **options):
    return [json.loads(line) for line in run(*arguments, **options).stdout.splitlines()]


def write_mbox(path, messages):
    with path.open("wb") as file:
        for raw in messages:
            body = raw.replace(b"\nFrom ", b"\n>From ").rstrip(b"\n")
            file.write(b"From sender@example.com Tue Mar  4 10:15:00 2025\n%b\n\n" % body)
    return path
