"""Read labelled mail into vectors, with each message once and under one label."""

import itertools
import math
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from email.utils import parsedate_to_datetime
from functools import partial
from typing import NamedTuple

import numpy as np

from spamfilter.errors import TrainingError
from spamfilter.features.document import Document
from spamfilter.features.featurizer import Featurizer, Vectors, in_batches
from spamfilter.features.settings import FeatureSettings
from spamfilter.mail.identity import fingerprint
from spamfilter.mail.message import Message
from spamfilter.parallel import map_parts
from spamfilter.sources import Part, Skipped, StoredMessage
from spamfilter.sources.labels import class_name
from spamfilter.training.data.matrix import Matrix, Rows
from spamfilter.training.data.stemming import learn_stems, stemmer_for
from spamfilter.training.options import TrainingOptions

FEWEST_PER_CLASS = 5
MOST_CLASSES = 100


class Example(NamedTuple):
    source: str
    subject: str
    label: str
    fingerprint: bytes
    time: float
    document: Document


_Read = tuple[list[Example | None], list[Vectors]]


@dataclass(frozen=True)
class Dataset:
    examples: list[Example]
    matrix: Matrix
    featurizer: Featurizer
    classes: list[str]
    spam_classes: list[str]
    labels: Rows
    conflicts: list[tuple[str, str]]
    """The sources of copies of one message that had different labels. They are left out."""


def load_dataset(
    parts: Iterable[Part],
    options: TrainingOptions,
    skipped: Skipped,
    corrections: list[StoredMessage] | None = None,
    jobs: int | None = 1,
    scheduler: str | None = None,
) -> Dataset:
    stem = stemmer_for(options.stem) if options.stem else None
    settings = options.feature_settings(counts=True)
    examples: list[Example] = []
    batches: list[Vectors] = []

    rows: list[int] = []  # Each example's row in the batches.
    row_numbers = itertools.count()

    def add(found: list[Example | None], vectors: list[Vectors]) -> None:
        batches.extend(vectors)
        for example, row in zip(found, row_numbers, strict=False):
            if example:
                examples.append(example)
                rows.append(row)
            else:
                skipped.add("message(s) that could not be read")

    for result in map_parts(partial(_read_part, settings), parts, jobs, scheduler):
        add(*result)
    from_sources = len(examples)
    labels = {example.label for example in examples}
    # A correction says only spam or ham, which must not become new classes among a user's own.
    if labels <= {"spam", "ham"} or labels >= {"spam", "ham"}:
        add(*_read(settings, corrections or []))
    elif corrections:
        skipped.add("correction(s), since spam and ham are not both classes", len(corrections))

    kept, conflicts = _distinct(examples, from_sources, skipped)
    classes = _classes(Counter(examples[at].label for at in kept), skipped)
    kept = [at for at in kept if examples[at].label in classes]
    examples = [examples[at] for at in kept]
    featurizer = Featurizer(settings)
    if stem:  # The stems come from the whole vocabulary, so the vectors are made again.
        documents = [example.document for example in examples]
        featurizer = Featurizer(settings, learn_stems(documents, stem))
        matrix = Matrix.stack(vectorise(featurizer, documents))
    else:
        matrix = Matrix.stack(batches)
        batches.clear()
        matrix = matrix.select(np.array(rows)[kept])
    numbers = np.array([classes.index(example.label) for example in examples])
    spam_classes = _spam_classes(classes, options)
    return Dataset(examples, matrix, featurizer, classes, spam_classes, numbers, conflicts)


def vectorise(featurizer: Featurizer, documents: list[Document]) -> list[Vectors]:
    return list(map(featurizer.transform, in_batches(documents)))


def _read_part(settings: FeatureSettings, part: Part) -> _Read:
    return _read(settings, part.read())


def _read(settings: FeatureSettings, stored: list[StoredMessage]) -> _Read:
    """A message that cannot be read keeps its row, with None for its example."""
    featurizer = Featurizer(settings)
    examples: list[Example | None] = []
    vectors = []
    for some in in_batches(stored):
        batch = featurizer.read([message.raw for message in some])
        examples += map(_example, some, batch.messages, batch.documents)
        vectors.append(batch.vectors)
    return examples, vectors


def _example(stored: StoredMessage, message: Message, document: Document) -> Example | None:
    source, raw, label, error = stored
    if not label or error or message.error:
        return None
    return Example(source, message.subject[:200], label, fingerprint(raw), _time(message), document)


def _time(message: Message) -> float:
    """When it arrived, by the receiving server's clock where there is one: spam lies in Date."""
    stamps = [value.rpartition(b";")[2] for name, value in message.fields if name == b"received"]
    for stamp in stamps[:1] + [value for name, value in message.fields if name == b"date"][:1]:
        try:
            return parsedate_to_datetime(stamp[:100].decode("latin-1")).timestamp()
        except (ValueError, OverflowError, OSError):
            continue
    return math.nan


def _distinct(
    examples: list[Example], from_sources: int, skipped: Skipped
) -> tuple[list[int], list[tuple[str, str]]]:
    """Keep one copy of each message. A correction settles its label; a conflict leaves it out."""
    chosen: dict[bytes, int] = {}
    conflicts: dict[bytes, tuple[str, str]] = {}
    for at, example in enumerate(examples):
        first = examples[chosen.setdefault(example.fingerprint, at)]
        if at >= from_sources:
            conflicts.pop(example.fingerprint, None)
            chosen[example.fingerprint] = at
        elif first.label != example.label:
            conflicts.setdefault(example.fingerprint, (first.source, example.source))
        elif first is not example:
            skipped.add("duplicate(s)")
    return [at for key, at in chosen.items() if key not in conflicts], list(conflicts.values())


def _classes(counts: Counter[str], skipped: Skipped) -> list[str]:
    if not counts:
        raise TrainingError(
            "There is no usable mail: it is unreadable, or every message is under two labels. "
            "Check that the spam and the ham are different sources."
        )
    if len(counts) == 1:
        raise TrainingError(
            f"All {counts.total():,} messages are {next(iter(counts))}, and training needs two "
            "classes. Give both --spam and --ham."
        )
    if len(counts) > MOST_CLASSES:
        raise TrainingError(
            f"There are {len(counts):,} different labels, and the limit is {MOST_CLASSES}. "
            "If this is a table, check --label-column."
        )
    classes = sorted(name for name, count in counts.items() if count >= FEWEST_PER_CLASS)
    if len(classes) < 2:
        found = " and ".join(f"{count:,} {name}" for name, count in counts.most_common(3))
        raise TrainingError(
            f"Too few messages: {found}, not counting duplicates. Give at least "
            f"{FEWEST_PER_CLASS} of each class; a few hundred make a useful filter."
        )
    for name in sorted(counts.keys() - classes):
        skipped.add(f"message(s) labelled {name!r}, too few for a class", counts[name])
    return classes


def _spam_classes(classes: list[str], options: TrainingOptions) -> list[str]:
    named = {class_name(label) for label in options.spam_labels}
    if unknown := sorted(named.difference(classes)):
        raise TrainingError(
            f"--spam-label {unknown[0]} is not a class. The classes are {', '.join(classes)}."
        )
    spam_classes = [name for name in classes if name in named or name == "spam"]
    if spam_classes == classes:
        raise TrainingError("Every class counts as spam. Leave one out of --spam-label.")
    if options.max_false_positives and not spam_classes:
        raise TrainingError("--max-false-positives needs a spam class. Name one with --spam-label.")
    return spam_classes
