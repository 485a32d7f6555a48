"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

ModelPath = Annotated[
    Path | None,
    Option("--model", metavar="FILE", help="The model file. [default: your own, else the starter]"),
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
