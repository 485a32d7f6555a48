"""The effect of lessons on scores: certain for a taught message, gradual for similar ones."""

import zlib
from functools import cached_property
from itertools import accumulate, pairwise

import numpy as np

from spamfilter.array_file import Arrays
from spamfilter.features.featurizer import Batch, in_batches
from spamfilter.features.slots import Slots, join_rows, slots_of, split_rows
from spamfilter.mail.context import NO_CONTEXT
from spamfilter.mail.identity import author_key, fingerprint, short_key
from spamfilter.mail.message import Message
from spamfilter.model.model import Model
from spamfilter.model.verdicts import Doubles
from spamfilter.profile.adjustment import Adjustment, Taught, fit_adjustment
from spamfilter.profile.lessons import Label
from spamfilter.profile.record import Record
from spamfilter.profile.small_table import SmallTable, anchors_of, shrink

_VERSION = 4
"""Raise it with any change to the arithmetic or to features, so that snapshots are made again."""

_BYTES_PER_KEY = 130  # In a dict, and its author in a set.

MOST_FITTED_PER_CLASS = 400
"""Those that the model gets most wrong. It bounds the time of a lesson, and fitting all of 2,000
made the same errors."""


class Corrections:
    def __init__(self, model: Model, derived: Arrays) -> None:
        self._model = model
        self._keys, self._sides = derived["keys"], derived["is_spam"]
        self._author_keys = derived["authors"]
        self._has_unread = bool(np.isnan(derived["scores"]).any())
        self._table = derived["table"] if "table" in derived else SmallTable(model, derived)
        self._ignored_pull = float(derived["ignored_pull"][0])
        self.nbytes = self._table.nbytes + _BYTES_PER_KEY * len(self._keys)
        self.damaged: list[int] = derived["damaged"].tolist()
        """The ids of lessons whose message is lost. They still decide that very message."""

    @cached_property
    def _is_spam(self) -> dict[int, bool]:
        return dict(zip(self._keys.tolist(), self._sides.tolist(), strict=True))

    @cached_property
    def _authors(self) -> frozenset[int]:
        return frozenset(self._author_keys.tolist())

    @cached_property
    def checksum(self) -> str:
        """The same for as long as the lessons are."""
        return f"{zlib.crc32(repr(self._is_spam).encode()):08x}"

    def adjustments(self, batch: Batch) -> Doubles:
        """The batch must have every feature."""
        return self.of(rows_of(self._model, batch))

    def of(self, rows: list[Slots]) -> Doubles:
        if not isinstance(self._table, SmallTable):
            return Adjustment(self._table, self._ignored_pull).of(rows)
        table = self._table.rows(np.concatenate(rows))
        edges = pairwise(accumulate(map(len, rows), initial=0))
        places = [np.arange(start, end, dtype=np.uint32) for start, end in edges]
        return Adjustment(table, self._ignored_pull).of(places)

    def label_of(self, raw: bytes, message: Message) -> Label | None:
        author = author_key(message)
        if author and author not in self._authors and not self._has_unread:
            return None
        is_spam = self._is_spam.get(short_key(fingerprint(raw)))
        return None if is_spam is None else "spam" if is_spam else "ham"


def made_for(model: Model) -> str:
    return f"{_VERSION}:{model.checksum}"


def derive(
    model: Model,
    scope: str,
    record: Record,
    earlier: Arrays | None,
    beneath: Corrections | None = None,
    is_small: bool = False,
) -> Arrays:
    """`earlier` spares reading again the messages whose scores and features it holds.

    A user's lessons are fitted on top of the site's, `beneath`, and so can overrule them.
    """
    if not (lessons := record.labels(scope)):
        return {}
    numbers, fingerprints, labels = zip(*lessons, strict=True)
    ids, is_spam = np.array(numbers, np.uint64), np.array([label == "spam" for label in labels])
    keys = np.frombuffer(b"".join(fingerprints), ">u8")[::2].astype(np.uint64)
    names = (ids ^ keys).tolist()  # An id alone may mean another message after a restore.
    scores: dict[int, float] = {}
    authors: dict[int, int] = {}
    rows: dict[int, Slots] = {}
    damaged: set[int] = set()
    if earlier:
        damaged.update(earlier["damaged"].tolist())
        earlier_names = earlier["names"].tolist()
        scores.update(zip(earlier_names, earlier["scores"].tolist(), strict=True))
        authors.update(zip(earlier_names, earlier["authors"].tolist(), strict=True))
        rows.update(
            zip(earlier["names"][earlier["fitted"]].tolist(), split_rows(earlier), strict=True)
        )

    def read(places: list[int]) -> None:
        for some in in_batches(places):
            sound = {x.id: x.raw for x in record.lessons(numbers[at] for at in some)}
            damaged.update(numbers[at] for at in some if numbers[at] not in sound)
            raws = [sound.get(numbers[at], b"") for at in some]
            batch = model.read(raws, NO_CONTEXT, every_feature=True)
            by_model = model.scores(model.narrowed(batch))
            found = zip(some, batch.messages, by_model, rows_of(model, batch), strict=True)
            for at, message, score, row in found:
                is_read = numbers[at] in sound and not message.error
                scores[names[at]], rows[names[at]] = score if is_read else np.nan, row
                authors[names[at]] = author_key(message)

    # A damaged lesson is tried again, since the record may have been restored.
    retried, damaged = damaged, set()
    read([at for at, name in enumerate(names) if name not in scores or numbers[at] in retried])
    by_model = np.array([scores[name] for name in names], np.float32)
    wrongest_first = np.argsort(np.where(is_spam, by_model, -by_model), kind="stable")
    wrongest_first = wrongest_first[~np.isnan(by_model[wrongest_first])]
    spam, ham = (
        wrongest_first[is_spam[wrongest_first] == side][:MOST_FITTED_PER_CLASS]
        for side in (True, False)
    )
    fitted = np.concatenate([spam, ham])
    read([at for at in fitted.tolist() if names[at] not in rows])
    taught = [Taught([rows[names[at]] for at in side], by_model[side]) for side in (spam, ham)]
    if beneath:
        taught = [Taught(r, s + np.float32(beneath.of(r)) if r else s) for r, s in taught]
    adjustment = fit_adjustment(taught[0], taught[1], anchors_of(model), model.thresholds)
    joined, table = join_rows(taught[0].rows + taught[1].rows), adjustment.table
    return {
        **joined,
        **(shrink(table, model, joined["slots"]) if is_small else {"table": table}),
        "damaged": np.array(sorted(damaged), np.int64),
        "keys": keys,
        "is_spam": is_spam,
        "ignored_pull": np.array([adjustment.ignored_pull]),
        "names": ids ^ keys,
        "scores": by_model,
        "authors": np.array([authors[name] for name in names], np.uint32),
        "fitted": fitted,
    }


def rows_of(model: Model, batch: Batch) -> list[Slots]:
    vectors = model.featurizer.standard_vectors(batch)
    return slots_of(vectors, [message.sender for message in batch.messages])
