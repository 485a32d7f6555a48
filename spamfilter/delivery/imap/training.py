"""Train a model on an account: its Inbox as ham, and its junk folder as spam."""

from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING

from spamfilter import home
from spamfilter.delivery.imap.account import INBOX, Account, Summary
from spamfilter.delivery.imap.state import State
from spamfilter.errors import TrainingError
from spamfilter.model.file import load_model
from spamfilter.sources import StoredMessage
from spamfilter.training.api import train

if TYPE_CHECKING:
    from spamfilter.training.results import TrainingResult
    from spamfilter.training.selection.study import Progress

_TRAINED_MODEL = "checksum of the trained model"


def check_is_ours_to_replace(model: Path | None, state: State) -> None:
    path = model or home.own_model(home.folder())
    if path.exists() and load_model(path).checksum != state.fact(_TRAINED_MODEL):
        raise TrainingError(
            f"{path} was not trained on this account. Give --replace-model to overwrite it, or "
            "--model FILE to keep both."
        )


def train_on_account(
    account: Account, state: State, model: Path | None, limit: int, progress: "Progress"
) -> "TrainingResult":
    result = train(messages=_labelled_mail(account, state, limit), model=model, progress=progress)
    state.set_fact(_TRAINED_MODEL, load_model(Path(result.model)).checksum)
    state.commit()
    return result


def _labelled_mail(account: Account, state: State, limit: int) -> Iterator[StoredMessage]:
    """Leave out what lies where it does only because this filter said so."""

    def placed_by_filter(message: Summary) -> bool:
        record = state.record(message.key)
        return record is not None and record.decider == "filter"

    inbox, junk = (_newest(account, folder, limit) for folder in (INBOX, account.junk))
    ham = [message for message in inbox if message.is_read]
    if 2 * len(ham) < len(inbox):  # Where little is read, being unread says nothing.
        ham = [message for message in inbox if message.is_read or not placed_by_filter(message)]
    spam = [one for one in junk if not one.stamped_as_spam and not placed_by_filter(one)]
    for folder, messages, label in ((INBOX, ham, "ham"), (account.junk, spam, "spam")):
        if not messages:
            raise TrainingError(
                f"{folder} has no mail to train on, apart from what this filter put there. "
                "Sort some mail yourself first, or leave out --train."
            )
        for message, raw in chain.from_iterable(account.bodies(folder, messages)):
            yield StoredMessage(f"{folder} UID {message.uid}", raw, label)


def _newest(account: Account, folder: str, limit: int) -> list[Summary]:
    _, uids = account.listing(folder)
    return list(chain.from_iterable(account.summaries(folder, sorted(uids)[-limit:])))
