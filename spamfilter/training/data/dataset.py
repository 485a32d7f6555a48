"""Read labelled mail into vectors, with each message once and under one label."""

import math
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from spamfilter.errors import TrainingError
from spamfilter.features.document import Document
from spamfilter.features.featurizer import Featurizer, Vectors, in_batches
from spamfilter.heap import give_back_freed_memory
from spamfilter.mail.sent import Sent
from spamfilter.model.model import Model
from spamfilter.model.verdicts import Doubles
from spamfilter.parallel import map_parts
from spamfilter.profile.lessons import Lesson
from spamfilter.sources import Part, Skipped
from spamfilter.sources.labels import class_name
from spamfilter.training.data.examples import Example, Found, Reader
from spamfilter.training.data.matrix import Matrix, Rows
from spamfilter.training.data.servers import learn_server_ids, vouched_for
from spamfilter.training.data.stemming import learn_stems, stemmer_for
from spamfilter.training.data.strangers import strangers_documents
from spamfilter.training.options import TrainingOptions

FEWEST_PER_CLASS = 5
MOST_CLASSES = 100


@dataclass(frozen=True)
class Dataset:
    examples: list[Example]
    matrix: Matrix
    """A row for each example, and then one for each message from a stranger."""
    featurizer: Featurizer
    classes: list[str]
    spam_classes: list[str]
    labels: Rows
    conflicts: list[tuple[str, str]]
    """The sources of copies of one message that had different labels. They are left out."""
    starter: Model | None = None
    authserv_ids: tuple[str, ...] = ()
    sent: list[Sent] = field(default_factory=list)

    @cached_property
    def is_spam(self) -> NDArray[np.bool_]:
        return np.isin(self.classes, self.spam_classes)[self.labels]

    @cached_property
    def starter_scores(self) -> Doubles:
        return np.array([example.starter_score for example in self.examples])

    @property
    def spam_odds(self) -> float:
        """The log-odds of spam in what a network is trained on."""
        spam = int(self.is_spam.sum())
        return math.log((spam + 0.5) / (len(self.row_labels) - spam + 0.5))

    @property
    def lacks_spam(self) -> bool:
        """Whether there is too little to train a network on."""
        return bool(self.spam_classes) and int(self.is_spam.sum()) < FEWEST_PER_CLASS

    @property
    def strangers(self) -> Rows:
        """Wanted mail that every network learns from besides the user's, and is never judged on."""
        return np.arange(len(self.labels), self.matrix.counts.shape[0])

    @cached_property
    def row_labels(self) -> Rows:
        """For every row of the matrix."""
        return np.pad(self.labels, (0, len(self.strangers)))  # Ham is class 0.

    def class_counts(self) -> dict[str, int]:
        counts = np.bincount(self.labels, minlength=len(self.classes)).tolist()
        return dict(zip(self.classes, counts, strict=True))

    def select(self, rows: Rows) -> "Dataset":
        matrix = self.matrix.select(np.concatenate([rows, self.strangers]))
        examples = [self.examples[row] for row in rows.tolist()]
        return replace(self, examples=examples, matrix=matrix, labels=self.labels[rows])


def load_dataset(
    parts: Iterable[Part],
    reader: Reader,
    options: TrainingOptions,
    skipped: Skipped,
    lessons: Iterable[Lesson] = (),
    jobs: int | None = 1,
    scheduler: str | None = None,
) -> Dataset:
    stem = stemmer_for(options.stem) if options.stem else None
    found = Found()
    for more in map_parts(reader.read_part, parts, jobs, scheduler):
        found.extend(more)
    labels = {example.label for example in found.examples if example}
    # A lesson says only spam or ham, which must not become new classes among a user's own.
    if labels <= {"spam", "ham"} or labels >= {"spam", "ham"}:
        found.extend(reader.read_lessons(lessons))
    elif unused := sum(1 for _ in lessons):
        skipped.add("lesson(s), since spam and ham are not both classes", unused)

    readable = {row: example for row, example in enumerate(found.examples) if example}
    if unreadable := len(found.examples) - len(readable):
        skipped.add("message(s) that could not be read", unreadable)
    rows, conflicts = _distinct(readable, skipped)
    classes = _classes(Counter(readable[row].label for row in rows), bool(reader.starter), skipped)
    rows = [row for row in rows if readable[row].label in classes]
    examples = [readable[row] for row in rows]
    spam_classes = _spam_classes(classes, options)
    starter = reader.starter if spam_classes else None

    ham = [example for example in examples if example.label not in spam_classes]
    server_ids = options.authserv_ids or learn_server_ids(ham)
    if starter and server_ids:
        examples = [vouched_for(example, server_ids, starter) for example in examples]
    featurizer = Featurizer(reader.settings)
    has_strangers = starter and is_mailbox(examples, classes)
    strangers = strangers_documents(featurizer) if has_strangers else []
    if stem:  # The stems come from the whole vocabulary, so the vectors are made again.
        documents = [example.document for example in examples] + strangers
        featurizer = Featurizer(reader.settings, learn_stems(documents, stem))
        matrix = Matrix.stack(vectorise(featurizer, documents))
    else:
        matrix = Matrix.stack(found.vectors + vectorise(featurizer, strangers))
        found.vectors.clear()
        matrix = matrix.select(
            np.array([*rows, *range(len(found.examples), matrix.counts.shape[0])])
        )
    give_back_freed_memory()  # The batches' vectors leave holes too small for a fit to use.
    numbers = np.array([classes.index(example.label) for example in examples])
    return Dataset(
        examples,
        matrix,
        featurizer,
        classes,
        spam_classes,
        numbers,
        conflicts,
        starter,
        server_ids,
        found.sent,
    )


def is_mailbox(examples: list[Example], classes: list[str]) -> bool:
    """Ham and spam with their senders: not a table of texts, or mail cut to subject and body."""
    with_sender = sum(bool(example.sender.address) for example in examples)
    return classes == ["ham", "spam"] and 2 * with_sender > len(examples)


def vectorise(featurizer: Featurizer, documents: list[Document]) -> list[Vectors]:
    return list(map(featurizer.transform, in_batches(documents)))


def _distinct(
    examples: dict[int, Example], skipped: Skipped
) -> tuple[list[int], list[tuple[str, str]]]:
    """Keep one copy of each message. A lesson settles its label; a conflict leaves it out."""
    chosen: dict[bytes, int] = {}
    conflicts: dict[bytes, tuple[str, str]] = {}
    for row, example in examples.items():
        first = examples[chosen.setdefault(example.fingerprint, row)]
        # A copy that the user filed as ham outranks one that only the filter filed as spam.
        if example.lesson_id or (first.is_filter_filed and not example.is_filter_filed):
            conflicts.pop(example.fingerprint, None)
            chosen[example.fingerprint] = row
        elif first.label != example.label and not example.is_filter_filed:
            conflicts.setdefault(example.fingerprint, (first.source, example.source))
        elif first is not example:
            skipped.add("duplicate(s)")
    return [row for key, row in chosen.items() if key not in conflicts], list(conflicts.values())


def _classes(counts: Counter[str], has_starter: bool, skipped: Skipped) -> list[str]:
    if has_starter and counts.keys() <= {"ham", "spam"} and counts["ham"] >= FEWEST_PER_CLASS:
        return ["ham", "spam"]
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
