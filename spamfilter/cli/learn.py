"""`spamfilter learn` and `spamfilter forget`"""

import getpass
import re
from collections import Counter
from collections.abc import Iterator
from typing import Annotated

from typer import Argument, Option

from spamfilter import home
from spamfilter.cli.lessons import By, Ids, Since, choice_of
from spamfilter.cli.options import Ham, LabelColumn, ModelPath, Spam, TextColumn, User
from spamfilter.cli.output import note, show
from spamfilter.errors import SourceError
from spamfilter.filter import SpamFilter
from spamfilter.mail.identity import attached_messages
from spamfilter.mail.sent import Sent, read_sent, written_by_few
from spamfilter.model.file import load_model
from spamfilter.profile.lessons import EVERY_LESSON, Label, Outcome
from spamfilter.profile.profile import Profile
from spamfilter.sources import ReadOptions, Skipped, StoredMessage, read
from spamfilter.sources.selection import SENT

_Attached = Annotated[
    bool, Option("--attached", help="Take the message attached to a forwarded one.")
]
_Sent = Annotated[
    list[str] | None, Option(metavar="SOURCE", help="Mail that you sent. May be repeated.")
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
    sent: _Sent = None,
    attached: _Attached = False,
    refresh: Annotated[
        bool, Option("--refresh", help="Teach nothing, but fit the lessons to the model in use.")
    ] = False,
    model: ModelPath = None,
    user: User = None,
    text_column: TextColumn = None,
    label_column: LabelColumn = None,
) -> None:
    """Teach the filter, with effect from the next message. `-` is standard input."""
    kinds = sum(map(bool, (spam, ham, sent)))
    if not (kinds or refresh) or (more and kinds != 1):
        raise SourceError("Say what each source is: --spam SOURCE, --ham SOURCE or --sent SOURCE.")
    profile, skipped = Profile(home.folder(), model, user), Skipped()
    in_use = load_model(profile.model_in_use())
    written = _read_sent(sent + (more or []), skipped) if sent else []
    lessons: dict[Label, Iterator[StoredMessage]] = {}
    named: dict[Label, list[str] | None] = {"spam": spam, "ham": ham}
    for label, sources in named.items():
        if sources:
            options = ReadOptions(text_column, label_column, "one_class", label, True, True)
            lessons[label] = read(sources + (more or []), options, skipped)
    met: list[Sent] = []
    for label, messages in lessons.items():
        raws = _raws(_received(messages, met), attached, skipped)
        outcomes = profile.teach(in_use, raws, label, _login_name())
        show([f"{label.capitalize()}: {_count(outcomes)}."])
    if written := written + (met if written_by_few(met) else []):
        profile.set_sent(written)
        known = len(profile.correspondents())
        show([f"Sent: {len(written):,} read. Addresses that you wrote to: {known:,}."])
    if refresh:
        for fault in profile.refresh_all(in_use):
            skipped.warn(fault)
    for fault in SpamFilter(in_use, profile, tolerant=True).faults:
        skipped.warn(fault)
    note(*skipped.lines())


def forget(
    sources: Annotated[
        list[str] | None, Argument(metavar="[SOURCE]...", help="What was taught.")
    ] = None,
    ids: Ids = None,
    by: By = None,
    since: Since = None,
    sent: _Sent = None,
    attached: _Attached = False,
    model: ModelPath = None,
    user: User = None,
    text_column: TextColumn = None,
) -> None:
    """Undo `learn`: for these messages, or by id, teacher or date."""
    # `train` and `lessons` print "lesson 17" where they would print a file.
    as_listed = {name: re.fullmatch(r"lesson (\d+)(?: of (.+))?", name) for name in sources or ()}
    files = [name for name, match in as_listed.items() if not match]
    ids = (ids or []) + [match[1] for match in as_listed.values() if match]
    owners = {match[2] or user for match in as_listed.values() if match}
    if len(owners | ({user} if user else set())) > 1:
        raise SourceError("These lessons are of several profiles. Forget one profile's at a time.")
    user = owners.pop() if owners else user
    choice = choice_of(ids, by, since)
    if sum(map(bool, (files, sent, choice != EVERY_LESSON))) != 1:
        raise SourceError("Give either the messages, or --sent SOURCE, or --id, --by and --since.")
    profile, skipped = Profile(home.folder(), model, user), Skipped()
    in_use = load_model(profile.model_in_use())
    if files:
        messages = read(files, ReadOptions(text_column, stdin_is_one_message=True), skipped)
        show([f"{_count(profile.teach(in_use, _raws(messages, attached, skipped), None))}."])
    elif sent:
        written = _read_sent(sent, skipped)
        profile.set_sent(written, is_known=False)
        show([f"Forgot whom you wrote to in {len(written):,} sent messages."])
    else:
        count = profile.forget(in_use, choice)
        show([f"{count:,} forgotten."])
        if count < len(choice.ids):
            skipped.warn("Some ids name no such lesson. `spamfilter lessons` lists them.")
    note(*skipped.lines())


def _read_sent(sources: list[str], skipped: Skipped) -> list[Sent]:
    """Of a source that has a Sent folder, only that. Of any other, all that it does not file."""
    written: list[Sent] = []
    for source in sources:
        found: dict[str | None, list[Sent]] = {SENT: [], None: []}
        for message in read(
            [source], ReadOptions(purpose="sent", stdin_is_one_message=True), skipped
        ):
            found[SENT if message.label == SENT else None].append(read_sent(message.raw))
        if found[SENT] and found[None]:
            skipped.add("message(s) outside the Sent folder", len(found[None]))
        written += found[SENT] or found[None]
    if not any(sent.recipients for sent in written):
        raise SourceError("None of these messages has a recipient. Give --sent your sent mail.")
    if not written_by_few(written):
        raise SourceError(
            "This mail is from many people, so it is not sent mail. Check the folder."
        )
    return written


def _received(messages: Iterator[StoredMessage], sent: list[Sent]) -> Iterator[StoredMessage]:
    for message in messages:
        if message.label == SENT:
            sent.append(read_sent(message.raw))
        else:
            yield message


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
