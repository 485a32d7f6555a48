"""Train and diagnose, from sources to results."""

import os
from collections.abc import Iterable, Mapping
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING

from spamfilter import home
from spamfilter.errors import TrainingError
from spamfilter.labelled import Labelled, Source
from spamfilter.model.file import check_replaceable, load_model, save_model
from spamfilter.profile.profile import Profile
from spamfilter.profile.status import FEWEST_CORRECTIONS_ALONE
from spamfilter.sources import Skipped, StoredMessage
from spamfilter.sources.parts import Carried, pack
from spamfilter.training.data.dataset import load_dataset
from spamfilter.training.options import TrainingOptions

if TYPE_CHECKING:
    from spamfilter.training.diagnosis.analysis import Diagnosis
    from spamfilter.training.refit import TrainingResult
    from spamfilter.training.selection.study import Progress, Study

Sources = Source | Iterable[Source]


def train(
    sources: Sources | Labelled = (),
    *,
    spam: Sources = (),
    ham: Sources = (),
    labels: Mapping[str, Sources] | None = None,
    messages: Iterable[StoredMessage] | None = None,
    model: Source | None = None,
    options: TrainingOptions | None = None,
    jobs: int | None = 1,
    scheduler: str | None = None,
    progress: "Progress" = lambda _: None,
) -> "TrainingResult":
    """Train on labelled mail and the corrections made to `model`, and save the result there.

    `sources` carry their own labels, and `messages` are labelled mail held in memory. With no
    mail at all, the model's last training is repeated. `model` defaults to the user's own.
    """
    profile = Profile(home.folder(), None if model is None else Path(model))
    path = profile.model_path
    check_replaceable(path)
    corrections = [
        StoredMessage(f"correction {lesson.id}", lesson.raw, lesson.label)
        for lesson in profile.lessons()
    ]
    labelled = _labelled(sources, spam, ham, labels)
    options = options or TrainingOptions()
    if not labelled.sources and messages is None:
        labelled, options = _last_training(path, options, corrections)
    study = _study(labelled, messages, corrections, options, jobs, scheduler, progress)

    from spamfilter.training.refit import finish

    progress("Refitting on all the mail.")
    card = labelled.absolute()._asdict() | {"from_memory": messages is not None}
    trained, result = finish(study, str(path), card)
    if model is None:
        home.create(profile.folder)
    save_model(trained, path)
    profile.refresh(trained)
    return result


def diagnose(
    sources: Sources | Labelled = (),
    *,
    spam: Sources = (),
    ham: Sources = (),
    labels: Mapping[str, Sources] | None = None,
    options: TrainingOptions | None = None,
    jobs: int | None = 1,
    progress: "Progress" = lambda _: None,
) -> "Diagnosis":
    """Run the loop as `train` would, and say what limits the result. Nothing is saved."""
    labelled = _labelled(sources, spam, ham, labels)
    if not labelled.sources:
        raise TrainingError("There is no mail to diagnose. Give --spam and --ham sources.")
    study = _study(labelled, None, [], options or TrainingOptions(), jobs, None, progress)

    from spamfilter.training.diagnosis.analysis import analyse

    return analyse(study, progress)


def _study(
    labelled: Labelled,
    messages: Iterable[StoredMessage] | None,
    corrections: list[StoredMessage],
    options: TrainingOptions,
    jobs: int | None,
    scheduler: str | None,
    progress: "Progress",
) -> "Study":
    skipped = Skipped()
    parts = chain(labelled.parts(skipped), pack(map(Carried, messages or ())))
    dataset = load_dataset(parts, options, skipped, corrections, jobs, scheduler)
    included = f" ({len(corrections):,} stored as corrections)" if corrections else ""
    for line in (f"Read {len(dataset.examples):,} messages{included}.", *skipped.lines()):
        progress(line)

    # TensorFlow loads only now: bad input has been refused, and the workers have been forked.
    from spamfilter.training.selection.study import run_study

    return run_study(dataset, options, progress)


def _labelled(
    sources: Sources | Labelled, spam: Sources, ham: Sources, labels: Mapping[str, Sources] | None
) -> Labelled:
    if isinstance(sources, Labelled):
        return sources
    named = [(None, sources), ("spam", spam), ("ham", ham), *(labels or {}).items()]
    return Labelled(
        [
            (label, os.fspath(path))
            for label, paths in named
            for path in ([paths] if isinstance(paths, str | os.PathLike) else paths)
        ]
    )


def _last_training(
    path: Path, options: TrainingOptions, corrections: list[StoredMessage]
) -> tuple[Labelled, TrainingOptions]:
    if not path.exists():
        spam = sum(message.label == "spam" for message in corrections)
        if min(spam, len(corrections) - spam) < FEWEST_CORRECTIONS_ALONE:
            raise TrainingError(
                "There is no earlier training to repeat, and training on corrections alone takes "
                f"{FEWEST_CORRECTIONS_ALONE} of each class. Give --spam and --ham sources."
            )
        return Labelled([]), options
    card = load_model(path).card
    sources = [(label, source) for label, source in card.get("sources", ())]
    if card.get("from_memory", True) or any(source == "-" for _, source in sources):
        raise TrainingError(
            "The last training did not read its mail from files, so it cannot be repeated. Give "
            "the sources again, or for an IMAP account run `spamfilter imap --train`."
        )
    labelled = Labelled(sources, card["text_column"], card["label_column"])
    return labelled, options.over(card["options"])
