"""Train a model on an account."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from spamfilter import home
from spamfilter.delivery.imap.harvest import Harvest
from spamfilter.delivery.imap.state import State
from spamfilter.errors import ModelError, TrainingError
from spamfilter.model.file import load_model
from spamfilter.sources import StoredMessage
from spamfilter.training.api import train
from spamfilter.training.data.dataset import FEWEST_PER_CLASS
from spamfilter.training.options import TrainingOptions

if TYPE_CHECKING:
    from spamfilter.training.results import TrainingResult
    from spamfilter.training.selection.study import Progress

_TRAINED_MODELS = "checksum of the trained model"
"""Several, with spaces between: after a rollback an earlier one is in use."""


def train_on_account(
    harvest: Harvest,
    state: State,
    model: Path | None,
    options: TrainingOptions,
    progress: "Progress",
    force: bool,
    may_replace: bool,
) -> "TrainingResult":
    path = model or home.own_model(home.folder())
    if path.exists() and not _was_trained_here(path, state):
        if not may_replace:
            raise TrainingError(
                f"{path} was not trained on this account. Give --replace-model to overwrite it, "
                "or --model FILE to keep both."
            )
        force = True  # A model of other mail is no measure for this one.
    mail = _with_enough_ham(harvest.mail())
    result = train(messages=mail, model=model, options=options, force=force, progress=progress)
    ours = {*_trained(state), load_model(Path(result.model)).checksum}
    state.set_fact(_TRAINED_MODELS, " ".join(ours))
    state.commit()
    return result


def _with_enough_ham(mail: Iterator[StoredMessage]) -> Iterator[StoredMessage]:
    ham = 0
    for message in mail:
        ham += message.label == "ham"
        yield message
    if ham < FEWEST_PER_CLASS:
        raise TrainingError(
            f"Training takes {FEWEST_PER_CLASS} messages that you have read, answered or archived, "
            f"and found {ham}. Give --ham-folder a folder that holds no spam, or leave out --train."
        )


def _was_trained_here(path: Path, state: State) -> bool:
    try:
        return load_model(path).checksum in _trained(state)
    except ModelError:
        return False


def _trained(state: State) -> list[str]:
    return (state.fact(_TRAINED_MODELS) or "").split()
