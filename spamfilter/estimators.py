"""scikit-learn estimators over texts or raw messages. They wrap our featurizer and training."""

import math
import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin, TransformerMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_consistent_length, check_is_fitted, column_or_1d

from spamfilter.errors import ModelError, TrainingError
from spamfilter.features.document import Document
from spamfilter.features.featurizer import Featurizer, in_batches
from spamfilter.features.settings import FeatureSettings
from spamfilter.filter import SpamFilter
from spamfilter.mail.context import NO_CONTEXT
from spamfilter.model.file import check_replaceable, save_model
from spamfilter.sources import StoredMessage
from spamfilter.sources.labels import class_name
from spamfilter.training.api import fit_model
from spamfilter.training.data.dataset import vectorise
from spamfilter.training.data.matrix import Matrix
from spamfilter.training.data.stemming import learn_stems, stemmer_for
from spamfilter.training.options import TrainingOptions

Messages = Iterable[str | bytes]


class _OverMessages(BaseEstimator):  # type: ignore[misc]
    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.two_d_array = True, False
        return tags


class MailVectorizer(TransformerMixin, _OverMessages):  # type: ignore[misc]
    """Turn messages into a sparse matrix of word presence or word counts.

    There is a column for each feature that at least `min_messages` of the fitted messages have.
    `pairs`, `ngrams` and `stem` are as for `spamfilter train`.
    """

    def __init__(
        self,
        *,
        features: Literal["presence", "count"] = "presence",
        pairs: bool = True,
        ngrams: bool = True,
        stem: str | None = None,
        min_messages: int = 1,
    ) -> None:
        self.features, self.pairs, self.ngrams = features, pairs, ngrams
        self.stem, self.min_messages = stem, min_messages

    def fit(self, X: Messages, y: object = None) -> Self:
        self.fit_transform(X)
        return self

    def fit_transform(self, X: Messages, y: object = None) -> sparse.csr_matrix:
        if self.features not in ("presence", "count"):
            raise ValueError(f"features must be 'presence' or 'count', not {self.features!r}")
        settings = FeatureSettings(True, self.pairs, self.ngrams, self.stem)
        documents = _documents(Featurizer(settings), X)
        stems = learn_stems(documents, stemmer_for(self.stem)) if self.stem else None
        self.featurizer_ = Featurizer(settings, stems)
        matrix = Matrix.stack(vectorise(self.featurizer_, documents))
        frequencies = matrix.frequencies(np.arange(len(documents)))
        self.buckets_ = np.flatnonzero(frequencies >= max(self.min_messages, 1))
        rows = self._columns_of(matrix)
        by_column = rows.tocsc()
        # Buckets are hashes, so each is named from the first message that has it.
        first_rows = by_column.indices[by_column.indptr[:-1]]
        names: dict[int, str] = {}
        order = np.argsort(first_rows, kind="stable")
        named_by, starts = np.unique(first_rows[order], return_index=True)
        for row, buckets in zip(named_by, np.split(self.buckets_[order], starts[1:]), strict=False):
            names |= self.featurizer_.full_names(documents[row], buckets)
        self.names_ = _distinct([names[bucket] for bucket in self.buckets_.tolist()])
        return rows

    def transform(self, X: Messages) -> sparse.csr_matrix:
        check_is_fitted(self)
        vectors = vectorise(self.featurizer_, _documents(self.featurizer_, X))
        return self._columns_of(Matrix.stack(vectors))

    def get_feature_names_out(self, input_features: object = None) -> NDArray[np.object_]:
        """Such as `body:free`, `subject pair:you won`, `body 3-gram:_fr` and `sign:form`."""
        check_is_fitted(self)
        return np.array(self.names_, object)

    def _columns_of(self, matrix: Matrix) -> sparse.csr_matrix:
        counts = sparse.csr_matrix(matrix.counts[:, self.buckets_], dtype=np.float64)
        return counts if self.features == "count" else counts.sign()


class SpamClassifier(ClassifierMixin, _OverMessages):  # type: ignore[misc]
    """Our Keras networks, trained as by `spamfilter train`. The parameters are its options.

    One left as None is chosen by the develop-diagnose loop. Labels may be spam and ham in any
    usual spelling, 1 and 0, or any other classes. After `fit`, `result_` is the training's report.
    """

    def __init__(
        self,
        *,
        network: Literal["auto", "logistic", "dense", "conv"] = "auto",
        features: Literal["presence", "count"] | None = None,
        hidden: tuple[int, ...] | None = None,
        activation: Literal["relu", "sigmoid"] = "relu",
        l2: float | None = None,
        l1: float = 0.0,
        min_messages: int | None = None,
        pairs: bool = True,
        ngrams: bool = True,
        stem: str | None = None,
        starter: bool = True,
        max_false_positives: float | None = None,
        spam_labels: tuple[str, ...] = (),
        seed: int = 0,
    ) -> None:
        self.network, self.features, self.hidden = network, features, hidden
        self.activation, self.l2, self.l1 = activation, l2, l1
        self.min_messages, self.pairs, self.ngrams, self.stem = min_messages, pairs, ngrams, stem
        self.starter, self.max_false_positives = starter, max_false_positives
        self.spam_labels, self.seed = spam_labels, seed

    def fit(self, X: Messages, y: Any) -> Self:
        raws, y = _raws(X), column_or_1d(y, warn=True)
        check_consistent_length(raws, y)
        check_classification_targets(y)
        classes, numbers = np.unique(y, return_inverse=True)
        names = [class_name(str(label)) for label in classes]
        if classes.dtype.kind in "iuf" and sorted(names) != ["ham", "spam"]:
            names = list(map(str, classes))  # Among other numbers, 1 does not mean spam.
        if len(set(names)) != len(classes) or len(classes) < 2:
            raise ValueError(f"y needs two or more classes that differ, not {classes.tolist()}")
        labelled = zip(raws, numbers, strict=True)
        mail = (StoredMessage(f"row {at}", raw, names[n]) for at, (raw, n) in enumerate(labelled))
        try:
            # A search's grid may hold NumPy numbers, which the model file cannot.
            plain = {name: np.asarray(value).tolist() for name, value in self.get_params().items()}
            self.model_, self.result_ = fit_model(mail, TrainingOptions().over(plain))
        except TrainingError as error:
            raise ValueError(str(error)) from error
        self.classes_, self.class_names_ = classes, names
        return self

    def predict_proba(self, X: Messages) -> NDArray[np.float64]:
        """A column for each of `classes_`. One with too few messages to learn gets zeros."""
        check_is_fitted(self)
        model = self.model_
        batches = (model.assess(model.read(raws, NO_CONTEXT)) for raws in in_batches(_raws(X)))
        chances = np.exp(np.concatenate([batch.log_probabilities for batch in batches]))
        return np.asarray(chances @ np.equal.outer(model.classes, self.class_names_))

    def predict(self, X: Messages) -> NDArray[Any]:
        """The likeliest class. `verdicts` is more careful of wanted mail."""
        likeliest = self.predict_proba(X).argmax(axis=1)
        return np.asarray(self.classes_[likeliest])

    def verdicts(self, X: Messages) -> list[str]:
        """For each, "ham", "unsure" or "spam", as `spamfilter classify` would say."""
        check_is_fitted(self)
        self.model_.check_has_spam_class()
        return [str(result.verdict) for result in SpamFilter(self.model_).classify_many(_raws(X))]

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write an ordinary model file, for `--model` and `SpamFilter.load`."""
        check_is_fitted(self)
        check_replaceable(Path(path))
        save_model(self.model_, Path(path))


def network_inputs(messages: Messages, model: str | os.PathLike[str] | None = None) -> Any:
    """The rows to feed the network that `spamfilter export --keras` writes from that model."""
    loaded = SpamFilter.load(model).model
    if (network := loaded.network) is None:
        raise ModelError("This model has no network of its own. Train it with 5 spams or more.")
    batches = [loaded.read(raws, NO_CONTEXT).vectors for raws in in_batches(_raws(messages))]
    if network.embedding is not None:
        return np.concatenate(
            [network.columns(b.sequences) for b in batches if b.sequences is not None]
        )
    blocks = []
    for vectors in batches:
        columns, values = network.inputs(vectors)
        shape = len(vectors.offsets) - 1, len(network.scales)
        blocks.append(
            sparse.coo_matrix(sparse.csr_matrix((values, columns, vectors.offsets), shape))
        )
    return sparse.vstack(blocks).tocsr()


def _raws(messages: Any) -> list[bytes]:
    """Take a list, an array, a pandas column or a table of one column. A missing text is empty."""
    if isinstance(messages, str | bytes):
        raise ValueError("Give a list of messages, not one message.")
    if getattr(messages, "ndim", 1) == 2:
        messages = column_or_1d(np.asarray(messages, object))
    if hasattr(messages, "fillna"):
        messages = messages.fillna("")
    raws = []
    for message in messages:
        if message is None or (isinstance(message, float) and math.isnan(message)):
            message = ""
        if not isinstance(message, str | bytes):
            raise ValueError(f"A message must be str or bytes, not {type(message).__name__}.")
        raws.append(message.encode(errors="replace") if isinstance(message, str) else message)
    if not raws:
        raise ValueError("There are no messages.")
    return raws


def _documents(featurizer: Featurizer, messages: Messages) -> list[Document]:
    return [d for raws in in_batches(_raws(messages)) for d in featurizer.read(raws).documents]


def _distinct(names: list[str]) -> list[str]:
    """N-grams that cut a character in two can read alike."""
    seen: dict[str, int] = {}
    for at, name in enumerate(names):
        seen[name] = seen.get(name, 0) + 1
        names[at] = name if seen[name] == 1 else f"{name} #{seen[name]}"
    return names
