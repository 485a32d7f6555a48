"""Copy one message from standard input to standard output, whatever fails on the way.

Scoring is imported only once the message is safely in hand.
"""

import os
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from spamfilter.delivery.splice import without_verdicts
from spamfilter.mail.context import Context

DELIVERED = 0
TRY_AGAIN = 75
"""EX_TEMPFAIL. Postfix bounces the message on most other statuses."""


def deliver(model: Path | None, context: Context) -> int:
    """Pass the message on with its verdict, or failing that without. Return the exit status."""
    return _copy(lambda raw: _stamped_if_possible(raw, model, context))


def deliver_unjudged() -> int:
    return _copy(lambda raw: raw)


def mail_is_waiting() -> bool:
    """Whether standard input has something to read, found without waiting for a person."""
    from select import select

    try:
        return bool(select([sys.stdin], [], [], 0.2)[0] and sys.stdin.buffer.peek(1))  # type: ignore[union-attr]
    except OSError:
        return False


def complain(consequence: str, error: BaseException | str) -> None:
    cause = " ".join(str(error).split()) or type(error).__name__
    with suppress(Exception):  # A full log is no reason to hold up mail.
        sys.stderr.write(f"spamfilter: {consequence}: {cause}\n")


def _copy(change: Callable[[bytes], bytes]) -> int:
    try:
        if os.name == "posix":  # A read that does not block would cut the message short.
            os.set_blocking(sys.stdin.fileno(), True)
        message = change(without_verdicts(sys.stdin.buffer.read()))
        # With PYTHONUNBUFFERED, sys.stdout.buffer may write only a part and raise nothing.
        with open(sys.stdout.fileno(), "wb", closefd=False) as output:
            output.write(message)
    except BaseException as error:
        complain("the message was not passed on", error)
        return TRY_AGAIN
    return DELIVERED


def _stamped_if_possible(raw: bytes, model: Path | None, context: Context) -> bytes:
    try:
        from spamfilter.delivery.judgement import judge, load_filter

        spam_filter = load_filter(model, context.user, tolerant=True)
        for fault in spam_filter.faults:
            complain("judging with what is sound", fault)
        return judge(spam_filter, [raw], context)[0].stamp(raw)
    except BaseException as error:  # A panic in a Rust extension is not an Exception.
        if isinstance(error, KeyboardInterrupt):
            raise
        complain("the message goes on unjudged", error)
        return raw
