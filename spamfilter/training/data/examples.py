"""Read labelled messages into examples. This runs in worker processes."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field
from email.utils import parsedate_to_datetime
from typing import NamedTuple

from spamfilter.features.document import Document
from spamfilter.features.featurizer import Batch, Featurizer, Vectors, in_batches
from spamfilter.features.settings import FeatureSettings
from spamfilter.mail.context import NO_CONTEXT, Context
from spamfilter.mail.identity import bears_our_spam_verdict, fingerprint
from spamfilter.mail.message import Message
from spamfilter.mail.sender.sender import Sender
from spamfilter.mail.sent import Sent, read_sent
from spamfilter.model.model import Model
from spamfilter.profile.lessons import Lesson
from spamfilter.sources import Part, StoredMessage
from spamfilter.sources.selection import SENT


class Example(NamedTuple):
    source: str
    subject: str
    label: str
    fingerprint: bytes
    time: float
    document: Document
    sender: Sender
    is_vouched_for: bool
    is_filter_filed: bool
    """It is labelled spam, and this filter called it so. Perhaps nobody else ever did."""
    starter_score: float
    current_score: float
    """From the model that this training would replace."""
    lesson_id: int | None = None


@dataclass
class Found:
    examples: list[Example | None] = field(default_factory=list)
    """One for each row of the vectors: None where the message could not be read."""
    vectors: list[Vectors] = field(default_factory=list)
    sent: list[Sent] = field(default_factory=list)

    def extend(self, more: "Found") -> None:
        self.examples += more.examples
        self.vectors += more.vectors
        self.sent += more.sent


class Reader(NamedTuple):
    settings: FeatureSettings
    starter: Model | None = None
    current: Model | None = None
    context: Context = NO_CONTEXT

    def read_part(self, part: Part) -> Found:
        stored = part.read()
        found = self._read([message for message in stored if message.label != SENT])
        found.sent = [read_sent(message.raw) for message in stored if message.label == SENT]
        return found

    def read_lessons(self, lessons: Iterable[Lesson]) -> Found:
        found = Found()
        for some in in_batches(lessons):
            more = self._read([StoredMessage(x.source, x.raw, x.label) for x in some])
            more.examples = [
                example._replace(lesson_id=lesson.id, is_filter_filed=False) if example else None
                for example, lesson in zip(more.examples, some, strict=True)
            ]
            found.extend(more)
        return found

    def _read(self, stored: list[StoredMessage]) -> Found:
        featurizer, found = Featurizer(self.settings), Found()
        for some in in_batches(stored):
            batch = featurizer.read([message.raw for message in some], self.context)
            by_starter = by_current = [math.nan] * len(some)
            if self.starter:
                standard = Batch(
                    batch.messages, batch.documents, featurizer.standard_vectors(batch)
                )
                by_starter = self.starter.scores(standard).tolist()
            if self.current and self.current.spam_classes:
                own_view = self.current.featurizer.batch_of(batch.messages)
                by_current = self.current.scores(own_view).tolist()
            found.examples += map(
                _example, some, batch.messages, batch.documents, by_starter, by_current
            )
            found.vectors.append(batch.vectors)
        return found


def _example(
    stored: StoredMessage,
    message: Message,
    document: Document,
    by_starter: float,
    by_current: float,
) -> Example | None:
    source, raw, label, error = stored
    if not label or error or message.error:
        return None
    return Example(
        source,
        message.text_start or message.subject[:200],
        label,
        fingerprint(raw),
        _time(message),
        document,
        message.sender,
        "sender-established" in message.signs,
        label == "spam" and bears_our_spam_verdict(raw),
        by_starter,
        by_current,
    )


def _time(message: Message) -> float:
    """When it arrived, by the receiving server's clock where there is one: spam lies in Date."""
    stamps = [value.rpartition(b";")[2] for name, value in message.fields if name == b"received"]
    for stamp in stamps[:1] + [value for name, value in message.fields if name == b"date"][:1]:
        try:
            return parsedate_to_datetime(stamp[:100].decode("latin-1")).timestamp()
        except (ValueError, OverflowError, OSError):
            continue
    return math.nan
