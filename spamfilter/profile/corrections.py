"""The effect of lessons on scores: certain for a taught message, gradual for similar ones."""

import numpy as np

from spamfilter import home
from spamfilter.array_file import Arrays
from spamfilter.features.featurizer import Batch, in_batches
from spamfilter.features.slots import Slots, join_rows, slots_of, split_rows
from spamfilter.mail.context import NO_CONTEXT
from spamfilter.mail.identity import fingerprint, short_key
from spamfilter.model.file import load_model
from spamfilter.model.model import Model
from spamfilter.model.verdicts import Doubles
from spamfilter.profile.adjustment import Adjustment, Taught, fit_adjustment
from spamfilter.profile.lessons import Label
from spamfilter.profile.record import Record

_VERSION = 2
"""Raise it with any change to the arithmetic or to features, so that snapshots are made again."""

MOST_FITTED_PER_CLASS = 400
"""Those that the model gets most wrong. It bounds the time of a lesson, and fitting all of 2,000
made the same errors."""


class Corrections:
    def __init__(self, model: Model, derived: Arrays) -> None:
        self._model = model
        keys, is_spam = derived["keys"].tolist(), derived["is_spam"].tolist()
        self._is_spam: dict[int, bool] = dict(zip(keys, is_spam, strict=True))
        self._adjustment = Adjustment(derived["table"], float(derived["ignored_pull"][0]))

    def adjustments(self, batch: Batch) -> Doubles:
        """The batch must have every feature."""
        return self._adjustment.of(_rows(self._model, batch))

    def label_of(self, raw: bytes) -> Label | None:
        is_spam = self._is_spam.get(short_key(fingerprint(raw)))
        return None if is_spam is None else "spam" if is_spam else "ham"


def made_for(model: Model) -> str:
    return f"{_VERSION}:{model.checksum}"


def derive(model: Model, scope: str, record: Record, earlier: Arrays | None) -> Arrays:
    """`earlier` spares reading again the messages whose scores and features it holds."""
    if not (lessons := record.labels(scope)):
        return {}
    numbers, fingerprints, labels = zip(*lessons, strict=True)
    ids, is_spam = np.array(numbers, np.uint64), np.array([label == "spam" for label in labels])
    keys = np.frombuffer(b"".join(fingerprints), ">u8")[::2].astype(np.uint64)
    names = (ids ^ keys).tolist()  # An id alone may mean another message after a restore.
    scores: dict[int, float] = {}
    rows: dict[int, Slots] = {}
    if earlier:
        scores.update(zip(earlier["names"].tolist(), earlier["scores"].tolist(), strict=True))
        rows.update(
            zip(earlier["names"][earlier["fitted"]].tolist(), split_rows(earlier), strict=True)
        )

    def read(places: list[int]) -> None:
        for some in in_batches(places):
            raws = [lesson.raw for lesson in record.lessons(numbers[at] for at in some)]
            batch = model.read(raws, NO_CONTEXT, every_feature=True)
            found = zip(some, batch.messages, model.scores(batch), _rows(model, batch), strict=True)
            for at, message, score, row in found:
                scores[names[at]], rows[names[at]] = np.nan if message.error else score, row

    read([at for at, name in enumerate(names) if name not in scores])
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
    anchors = model.anchors or load_model(home.starter_model()).anchors  # Format 1 has none.
    assert anchors
    adjustment = fit_adjustment(taught[0], taught[1], anchors, model.thresholds)
    return join_rows(taught[0].rows + taught[1].rows) | {
        "keys": keys,
        "is_spam": is_spam,
        "table": adjustment.table,
        "ignored_pull": np.array([adjustment.ignored_pull]),
        "names": ids ^ keys,
        "scores": by_model,
        "fitted": fitted,
    }


def _rows(model: Model, batch: Batch) -> list[Slots]:
    vectors = model.featurizer.standard_vectors(batch)
    return slots_of(vectors, [message.sender for message in batch.messages])
