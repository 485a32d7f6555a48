"""`spamfilter review`"""

import signal
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from spamfilter.cli import options as shared
from spamfilter.cli.output import note, show
from spamfilter.errors import SpamFilterError
from spamfilter.mail.context import Context

if TYPE_CHECKING:
    from spamfilter.review.mail import Mail

Browser = Annotated[bool, Option(help="Open the page in your browser, or only print its address.")]


def review(
    sources: Annotated[
        list[str] | None,
        Argument(metavar="[SOURCE]...", help="Messages, mailboxes, folders, archives or tables."),
    ] = None,
    spam: shared.Spam = None,
    ham: shared.Ham = None,
    model: shared.ModelPath = None,
    port: Annotated[int, Option(min=0, max=65535, metavar="N", help="0 takes a free one.")] = 0,
    browser: Browser = True,
    text_column: shared.TextColumn = None,
    label_column: shared.LabelColumn = None,
    authserv_id: shared.AuthservId = None,
) -> None:
    """Open a local page on which to label the most useful mail first."""
    from spamfilter.review.mail import FileMail

    named = (None, sources), ("spam", spam), ("ham", ham)
    labelled = [(label, path) for label, paths in named for path in paths or ()]
    if not labelled:
        raise SpamFilterError("Give the mail to review, or run `spamfilter imap --review`.")
    mail = FileMail(labelled, text_column, label_column)
    open_page(mail, model, shared.context(authserv_id), port, browser)


def open_page(mail: "Mail", model: Path | None, given: Context, port: int, browser: bool) -> None:
    from spamfilter.delivery.judgement import load_filter
    from spamfilter.review.server import Server
    from spamfilter.review.session import Session

    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with Session(mail, load_filter(model), given) as session, suppress(KeyboardInterrupt):
        server = Server(session, port)
        show([server.address])
        note("The review page is at that address. Lessons are saved at once; Ctrl-C ends it.")
        if browser:
            server.open_in_browser()
        server.run()
