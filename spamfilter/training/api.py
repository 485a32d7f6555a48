"""Train and diagnose, from sources to results."""

import time
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import asdict
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any

from spamfilter import home
from spamfilter.errors import ModelError, TrainingError
from spamfilter.labelled import Labelled, Source, Sources, name_sources
from spamfilter.mail.context import Context
from spamfilter.mail.sent import written_by_few
from spamfilter.model.file import check_replaceable, load_model
from spamfilter.model.model import Model
from spamfilter.parallel import available_cores
from spamfilter.profile.kept_models import KeptModels
from spamfilter.profile.lessons import Lesson
from spamfilter.profile.profile import Profile
from spamfilter.profile.status import FEWEST_CORRECTIONS_ALONE
from spamfilter.sources import Skipped, StoredMessage
from spamfilter.sources.parts import Carried, Part, pack
from spamfilter.training.data.dataset import FEWEST_PER_CLASS, Dataset, load_dataset
from spamfilter.training.data.examples import Reader
from spamfilter.training.options import TrainingOptions
from spamfilter.training.results import TrainingResult, WorseModelError

# TensorFlow loads late: once bad input has been refused, and the workers have been forked.
if TYPE_CHECKING:
    from spamfilter.training.diagnosis.analysis import Diagnosis
    from spamfilter.training.selection.study import Progress


def train(
    sources: Sources | Labelled = (),
    *,
    spam: Sources = (),
    ham: Sources = (),
    labels: Mapping[str, Sources] | None = None,
    messages: Iterable[StoredMessage] | None = None,
    model: Source | None = None,
    options: TrainingOptions | None = None,
    force: bool = False,
    starter: Source | None = None,
    jobs: int | None = 1,
    scheduler: str | None = None,
    progress: "Progress" = lambda _: None,
) -> TrainingResult:
    """Train on labelled mail and the lessons taught to `model`, and save the result there.

    `sources` carry their own labels, and `messages` are labelled mail held in memory. With no
    mail at all, the model's last training is repeated. `model` defaults to the user's own,
    and `starter` to the one that ships. Without `force`, a model that is clearly worse than the
    one in use raises `WorseModelError`.
    """
    profile = Profile(home.folder(), None if model is None else Path(model))
    path = profile.model_path
    check_replaceable(path)
    labelled, options = name_sources(sources, spam, ham, labels), options or TrainingOptions()
    if not labelled.sources and messages is None:
        labelled, options = _last_training(profile, options)
    shipped = load_model(home.starter_model() if starter is None else Path(starter))
    current = None
    with suppress(ModelError):  # Training again is the cure for a damaged model.
        current = None if force else load_model(path)
    skipped = Skipped()
    parts = chain(labelled.parts(skipped, with_sent=True), pack(map(Carried, messages or ())))
    reader = _reader(options, shipped, current)
    dataset = _load(
        parts, reader, options, skipped, profile.training_lessons(), jobs, scheduler, progress
    )

    trained, result = _fit(dataset, options, shipped, str(path), progress, jobs)
    trained.card = _card(result, options, labelled, from_memory=messages is not None)
    if dataset.sent and written_by_few(dataset.sent):
        profile.set_sent(dataset.sent)
        progress(f"Noted whom you wrote to in {len(dataset.sent):,} sent messages.")
    from spamfilter.training.guard import why_worse

    if current and (reason := why_worse(trained, current, dataset)):
        raise WorseModelError(reason, result)
    KeptModels(profile).replace_current(trained)
    return result


def fit_model(
    messages: Iterable[StoredMessage], options: TrainingOptions
) -> tuple[Model, TrainingResult]:
    """Train as `train` does, on these messages alone. The user's profile plays no part."""
    shipped, parts = load_model(home.starter_model()), pack(map(Carried, messages))
    reader = _reader(options, shipped, None)
    dataset = _load(parts, reader, options, Skipped(), (), 1, None, lambda _: None)
    model, result = _fit(dataset, options, shipped, "", lambda _: None, 1)
    model.card = _card(result, options, Labelled([]), from_memory=True)
    return model, result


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
    labelled = name_sources(sources, spam, ham, labels)
    if not labelled.sources:
        raise TrainingError("There is no mail to diagnose. Give --spam and --ham sources.")
    options, skipped = options or TrainingOptions(), Skipped()
    reader = _reader(options, load_model(home.starter_model()), None)
    dataset = _load(labelled.parts(skipped), reader, options, skipped, (), jobs, None, progress)
    if dataset.lacks_spam:
        raise TrainingError(
            f"Too few messages: a diagnosis needs two classes, with {FEWEST_PER_CLASS} spams or "
            "more. `spamfilter train` works on ham alone."
        )
    from spamfilter.training.diagnosis.analysis import analyse
    from spamfilter.training.selection.study import run_study

    return analyse(run_study(dataset, options, progress, jobs or available_cores()), progress)


def _reader(options: TrainingOptions, starter: Model, current: Model | None) -> Reader:
    settings, context = options.feature_settings(True), Context(authserv_ids=options.authserv_ids)
    return Reader(settings, starter if options.starter else None, current, context)


def _load(
    parts: Iterable[Part],
    reader: Reader,
    options: TrainingOptions,
    skipped: Skipped,
    lessons: Iterable[Lesson],
    jobs: int | None,
    scheduler: str | None,
    progress: "Progress",
) -> Dataset:
    dataset = load_dataset(parts, reader, options, skipped, lessons, jobs, scheduler)
    taught = sum(example.lesson_id is not None for example in dataset.examples)
    included = f" ({taught:,} of them lessons)" if taught else ""
    for line in (f"Read {len(dataset.examples):,} messages{included}.", *skipped.lines()):
        progress(line)
    if not (filed := sum(example.is_filter_filed for example in dataset.examples)):
        return dataset
    from spamfilter.training.selection.screening import without_doubtful_verdicts

    screened = without_doubtful_verdicts(dataset, options.seed)
    doubtful = len(dataset.examples) - len(screened.examples)
    progress(
        f"Left out {doubtful:,} of the {filed:,} spams that this filter filed itself, since they "
        "may be its mistakes. To confirm one, teach it with `spamfilter learn --spam`."
    )
    if screened.lacks_spam and not screened.starter:
        raise TrainingError("Too little spam is left. Confirm some, or leave out --no-starter.")
    return screened


def _fit(
    dataset: Dataset,
    options: TrainingOptions,
    shipped: Model,
    path: str,
    progress: "Progress",
    jobs: int | None,
) -> tuple[Model, TrainingResult]:
    from spamfilter.training import foundation

    scores: Any
    if dataset.lacks_spam:
        model, result, scores = foundation.without_network(dataset, options, path)
    else:
        from spamfilter.training.refit import finish
        from spamfilter.training.selection.study import run_study

        study = run_study(dataset, options, progress, jobs or available_cores())
        progress("Refitting on all the mail.")
        model, result, scores = finish(study, path)
    foundation.complete(model, dataset, scores, shipped)
    return model, result


def _card(
    result: TrainingResult, options: TrainingOptions, labelled: Labelled, from_memory: bool
) -> dict[str, Any]:
    # Warnings and suspects quote mail, which has no place in a file that may be shared.
    recorded = ("chosen", "recipe", "classes", "j_train", "j_cv", "j_test", "diagnosis", "test")
    facts = {name: value for name, value in asdict(result).items() if name in recorded}
    how = {"trained_at": time.time(), "options": options.chosen(), "from_memory": from_memory}
    return how | facts | labelled.absolute()._asdict()


def _last_training(profile: Profile, options: TrainingOptions) -> tuple[Labelled, TrainingOptions]:
    if (last := KeptModels(profile).last_trained()) is None:
        if min(profile.training_counts().values()) < FEWEST_CORRECTIONS_ALONE:
            raise TrainingError(
                "There is no earlier training to repeat, and training on corrections alone takes "
                f"{FEWEST_CORRECTIONS_ALONE} of each class. Give --spam and --ham sources."
            )
        return Labelled([]), options
    card = last.card
    sources = [(label, source) for label, source in card.get("sources", ())]
    if card.get("from_memory", True) or any(source == "-" for _, source in sources):
        raise TrainingError(
            "The last training did not read its mail from files, so it cannot be repeated. Give "
            "the sources again, or for an IMAP account run `spamfilter imap --train`."
        )
    labelled = Labelled(sources, card["text_column"], card["label_column"])
    return labelled, options.over(card["options"])
