"""`spamfilter learn` and `spamfilter forget`"""

import getpass
from collections import Counter
from collections.abc import Iterator
from typing import Annotated

from typer import Argument, Option

from spamfilter.cli.options import Ham, LabelColumn, ModelPath, Spam, TextColumn
from spamfilter.cli.output import note, show
from spamfilter.errors import SourceError
from spamfilter.filter import SpamFilter
from spamfilter.mail.context import Context
from spamfilter.mail.identity import attached_messages
from spamfilter.profile.lessons import Label, Outcome
from spamfilter.sources import ReadOptions, Skipped, StoredMessage, read

_Attached = Annotated[
    bool, Option("--attached", help="Take the message attached to a forwarded one.")
]
_IN_WORDS = {
    Outcome.LEARNED: "learned",
    Outcome.RELABELLED: "relabelled",
    Outcome.ALREADY_LEARNED: "already known",
    Outcome.FORGOTTEN: "forgotten",
    Outcome.NOT_LEARNED: "never learned",
}


def learn(
    more: Annotated[
        list[str] | None, Argument(metavar="[SOURCE]...", help="More mail of the same class.")
    ] = None,
    spam: Spam = None,
    ham: Ham = None,
    attached: _Attached = False,
    model: ModelPath = None,
    text_column: TextColumn = None,
    label_column: LabelColumn = None,
) -> None:
    """Teach the filter, with effect from the next message. `-` is standard input."""
    if not (spam or ham) or (spam and ham and more):
        raise SourceError("Say which class each source is: --spam SOURCE or --ham SOURCE.")
    spam_filter, skipped = SpamFilter.load(model), Skipped()
    lessons: dict[Label, Iterator[StoredMessage]] = {}
    named: dict[Label, list[str] | None] = {"spam": spam, "ham": ham}
    for label, sources in named.items():
        if sources:
            options = ReadOptions(text_column, label_column, "one_class", label, True)
            lessons[label] = read(sources + (more or []), options, skipped)
    for label, messages in lessons.items():
        outcomes = spam_filter.learn(
            _raws(messages, attached, skipped), label, Context(_login_name())
        )
        show([f"{label.capitalize()}: {_count(outcomes)}."])
    note(*skipped.lines())


def forget(
    sources: Annotated[list[str], Argument(metavar="SOURCE...", help="What was taught.")],
    attached: _Attached = False,
    model: ModelPath = None,
    text_column: TextColumn = None,
) -> None:
    """Undo `learn` for these messages."""
    spam_filter, skipped = SpamFilter.load(model), Skipped()
    messages = read(sources, ReadOptions(text_column, stdin_is_one_message=True), skipped)
    show([f"{_count(spam_filter.forget(_raws(messages, attached, skipped)))}."])
    note(*skipped.lines())


def _raws(messages: Iterator[StoredMessage], attached: bool, skipped: Skipped) -> Iterator[bytes]:
    found, fault = False, "There are no messages."
    for source, raw, _, error in messages:
        raws = [] if error else attached_messages(raw) if attached else [raw]
        if not raws:
            skipped.add(f"message(s) {'that could not be read' if error else 'with none attached'}")
            fault = f"{source}: {error or 'no message is attached. Forward it as an attachment'}."
        found = found or bool(raws)
        yield from raws
    if not found:
        raise SourceError(fault)


def _login_name() -> str | None:
    try:
        return getpass.getuser()
    except (KeyError, OSError):  # Mail servers run programs under ids that have no name.
        return None


def _count(outcomes: list[Outcome]) -> str:
    return ", ".join(f"{count:,} {_IN_WORDS[did]}" for did, count in Counter(outcomes).items())
