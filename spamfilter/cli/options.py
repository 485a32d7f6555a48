"""Options that several commands share."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from spamfilter.errors import SpamFilterError
from spamfilter.mail.context import Context

_TRAINING_LIBRARIES = ("keras", "nltk", "scipy", "sklearn", "tensorflow")

ModelPath = Annotated[
    Path | None,
    Option("--model", metavar="FILE", help="The model file. [default: your own, else the starter]"),
]
User = Annotated[
    str | None,
    Option("--user", metavar="NAME", help="This user's profile, on top of the site's."),
]
Json = Annotated[bool, Option("--json", help="Print JSON.")]
Sources = Annotated[
    list[str],
    Argument(metavar="SOURCE...", help="Messages, mailboxes, folders, archives or tables."),
]
SelfLabelled = Annotated[
    list[str] | None, Argument(metavar="[SOURCE]...", help="Mail that carries its own labels.")
]
Spam = Annotated[list[str] | None, Option(metavar="SOURCE", help="Spam. May be repeated.")]
Ham = Annotated[list[str] | None, Option(metavar="SOURCE", help="Wanted mail. May be repeated.")]
Labels = Annotated[
    list[str] | None,
    Option("--label", metavar="NAME=SOURCE", help="Mail of any class. May be repeated."),
]
TextColumn = Annotated[str | None, Option(metavar="NAME", help="A table's column of text.")]
LabelColumn = Annotated[str | None, Option(metavar="NAME", help="A table's column of labels.")]
Jobs = Annotated[
    int | None, Option(min=1, metavar="N", help="Processes to use. [default: all cores]")
]
Scheduler = Annotated[
    str | None, Option(metavar="ADDRESS", help="Read the mail on this Dask cluster.")
]
AuthservId = Annotated[
    list[str] | None,
    Option(
        metavar="ID",
        envvar="SPAMFILTER_AUTHSERV_ID",
        help="Trust passes in Authentication-Results of this id. [default: learned by train]",
    ),
]


def context(authserv_ids: list[str] | None, user: str | None = None) -> Context:
    return Context(user, authserv_ids=tuple(name.strip().lower() for name in authserv_ids or ()))


@contextmanager
def needing_training_libraries(command: str) -> Iterator[None]:
    """Say what is missing, where a small install or a platform without TensorFlow left it out."""
    try:
        yield
    except ModuleNotFoundError as error:
        if (library := (error.name or "").partition(".")[0]) not in _TRAINING_LIBRARIES:
            raise
        raise SpamFilterError(
            f"`{command}` needs {library}, which is not installed. Run `pip install '.[train]'` in "
            "the checkout or, where TensorFlow has no wheel, train on another machine and copy "
            "filter.model here."
        ) from error


def rate(name: str, given: str, example: str = "0.1% or 0.001") -> float:
    try:
        return float(given.removesuffix("%")) / (100 if given.endswith("%") else 1)
    except ValueError:
        raise SpamFilterError(f"{name} takes a rate such as {example}, not {given!r}.") from None
