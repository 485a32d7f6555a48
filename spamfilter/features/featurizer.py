"""Turn messages into sparse word-presence or word-count vectors.

Each occurrence of a feature becomes a 32-bit key: its message's row above its bucket. One
sort then groups, deduplicates and counts a whole batch. No feature runs across the edge of a
message, so a vector is the same in any batch.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, islice
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from spamfilter.features.bucket_set import BucketSet
from spamfilter.features.document import TEXT_LIMIT, Document, to_document
from spamfilter.features.groups import (
    BUCKET_BITS,
    BUCKETS,
    GROUPS,
    NO_BUCKET,
    TEXT_BUCKETS,
    Group,
    group_numbers,
)
from spamfilter.features.settings import FeatureSettings
from spamfilter.features.tokens import (
    JOINER,
    MIX,
    PADDING,
    REMIX,
    Hashes,
    Positions,
    find_words,
    hash_words,
)
from spamfilter.mail.context import NO_CONTEXT, Context
from spamfilter.mail.message import Message, read_messages

BATCH_SIZE = 128
"""Documents to transform at once. Their arrays stay in the processor's cache."""

SEQUENCE_WORDS = 256

_Item = TypeVar("_Item")
Keys = NDArray[np.uint32]

_GAP = b"   "  # As long as the rest of any character that a piece may end in the middle of.
_DISCARD = np.uint32(0xFFFFFFFF)
_MAX_BATCH = (1 << 32 - BUCKET_BITS) - 1


class Stems(NamedTuple):
    """The hashes of known words, sorted, and those of their stems. Using it needs no NLTK."""

    words: Hashes
    stems: Hashes


class Vectors(NamedTuple):
    """Sparse rows: row `i` holds `buckets[offsets[i]:offsets[i + 1]]`, in ascending order."""

    offsets: Positions
    buckets: Keys
    counts: NDArray[np.uint8] | None
    """How often each occurs in the text, up to 255, or 1 for a header's. None for presence."""
    sequences: Keys | None

    def only(self, wanted: BucketSet) -> "Vectors":
        kept = np.flatnonzero(wanted.has(self.buckets))
        counts = None if self.counts is None else self.counts.take(kept)
        return Vectors(
            kept.searchsorted(self.offsets), self.buckets.take(kept), counts, self.sequences
        )


class Batch(NamedTuple):
    """The same messages at each step from bytes to a vector."""

    messages: list[Message]
    documents: list[Document]
    vectors: Vectors


class _Occurrences(NamedTuple):
    group: Group
    keys: Keys
    text: bytes
    starts: Positions | None  # None where there is a feature at every byte.
    ends: Positions | None


class Featurizer:
    def __init__(self, settings: FeatureSettings, stems: Stems | None = None) -> None:
        self.settings = settings
        self.stems = stems
        enabled = {"word": True, "pair": settings.pairs, "ngram": settings.ngrams}
        self._groups = [group for group in GROUPS if enabled[group.kind]]
        self.is_standard = settings.pairs and settings.ngrams and stems is None
        self._headers = frozenset(name.encode() for name in settings.headers)
        self._signs = frozenset(settings.signs)

    def read(
        self,
        raws: Sequence[bytes],
        context: Context = NO_CONTEXT,
        only: BucketSet | None = None,
    ) -> Batch:
        """The one way from bytes to vectors, for training, lessons and judging alike."""
        return self.batch_of(read_messages(raws, TEXT_LIMIT, context), only)

    def batch_of(self, messages: list[Message], only: BucketSet | None = None) -> Batch:
        documents = [to_document(message, self._headers, self._signs) for message in messages]
        return Batch(messages, documents, self.transform(documents, only))

    def standard_vectors(self, batch: Batch) -> Vectors:
        """Presence of unstemmed words, pairs and n-grams, which the starter and lessons read."""
        if self.is_standard:
            return batch.vectors._replace(counts=None)
        return Featurizer(FeatureSettings()).transform(batch.documents)

    def transform(self, documents: Sequence[Document], only: BucketSet | None = None) -> Vectors:
        """`only` marks the buckets wanted. A model knows about a third of a message's."""
        if not 0 < len(documents) <= _MAX_BATCH:
            raise ValueError(f"a batch holds 1 to {_MAX_BATCH} documents, not {len(documents)}")
        found = list(self._occurrences(documents))
        # One group's keys at a time stay in the processor's cache.
        keys = np.concatenate(
            [o.keys.compress(only.has(o.keys)) if only else o.keys for o in found]
        )
        keys.sort()
        is_first = np.empty(len(keys), np.bool_)
        is_first[0] = True
        np.not_equal(keys[1:], keys[:-1], out=is_first[1:])
        firsts = np.flatnonzero(is_first)
        distinct = keys.take(firsts)
        offsets = distinct.searchsorted(_row_keys(len(documents) + 1))
        buckets = distinct[: offsets[-1]]
        buckets &= np.uint32(BUCKETS - 1)
        counts = None
        if self.settings.counts:
            counts = _counts(firsts, len(keys), buckets)
        sequences = _sequences(found, len(documents)) if self.settings.sequences else None
        return Vectors(offsets, buckets, counts, sequences)

    def full_names(self, document: Document, buckets: NDArray[np.integer]) -> dict[int, str]:
        """With their groups: `body:free`, `subject pair:you won`, `body 3-gram:_fr`."""
        names = self.names(document, buckets)
        groups = (GROUPS[at] for at in group_numbers(np.array(list(names), np.intp)))
        named = zip(names.items(), groups, strict=True)
        return {bucket: f"{group.name}:{text}" for (bucket, text), group in named}

    def names(self, document: Document, buckets: NDArray[np.integer]) -> dict[int, str]:
        """Give back the text behind those of `buckets` that occur in the document."""
        names: dict[int, str] = {}
        for group, keys, text, starts, ends in self._occurrences([document]):
            for at in np.flatnonzero(np.isin(keys, buckets))[::-1].tolist():
                start = at if starts is None else starts[at]
                end = at + group.ngram_bytes if ends is None else ends[at]
                name = text[start:end].decode(errors="ignore").replace(JOINER, "-")
                is_ngram = starts is None
                names[int(keys[at])] = (
                    re.sub(r"\s", "_", name) if is_ngram else " ".join(name.split())
                )
        return names

    def _occurrences(self, documents: Sequence[Document]) -> Iterator[_Occurrences]:
        row_keys = _row_keys(len(documents))
        by_origin = dict(zip(Document._fields, zip(*documents, strict=True), strict=True))
        pieces = [piece for texts in by_origin.values() for piece in texts]
        text = _GAP.join([PADDING, *pieces, PADDING])
        starts, ends = find_words(text)
        hashes = hash_words(text, starts, ends)
        edges = accumulate([len(piece) + len(_GAP) for piece in pieces], initial=len(PADDING))
        first_words = starts.searchsorted(list(edges))
        rows = np.repeat(np.tile(row_keys, len(by_origin)), first_words[1:] - first_words[:-1])
        if self.stems is not None:  # Subjects and bodies come first.
            _stem(hashes[: first_words[2 * len(documents)]], self.stems)

        for group in self._groups:
            if group.kind == "ngram":
                yield _ngrams(group, by_origin, row_keys)
                continue
            at = Document._fields.index(group.origin) * len(documents)
            first, last = first_words[at], first_words[at + len(documents)]
            if first == last:
                continue
            if group.kind == "word":
                keys = _keys(group, hashes[first:last] * MIX, rows[first:last])
                yield _Occurrences(group, keys, text, starts[first:last], ends[first:last])
            else:
                left, right = slice(first, last - 1), slice(first + 1, last)
                pairs = hashes[left] * REMIX
                pairs += hashes[right]
                pairs *= MIX
                keys = _keys(group, pairs, rows[left])
                keys[rows[left] != rows[right]] = _DISCARD
                yield _Occurrences(group, keys, text, starts[left], ends[right])


def in_batches(items: Iterable[_Item]) -> Iterator[list[_Item]]:
    items = iter(items)
    while batch := list(islice(items, BATCH_SIZE)):
        yield batch


def _counts(firsts: Positions, keys: int, buckets: Keys) -> NDArray[np.uint8]:
    runs = np.empty(len(firsts), np.int32)
    np.subtract(firsts[1:], firsts[:-1], out=runs[:-1], casting="unsafe")
    runs[-1] = keys - firsts[-1]
    # A host named in five Received lines is one fact: counting them raised 1-AUC by a quarter.
    most = (buckets < TEXT_BUCKETS) * np.uint8(254) + np.uint8(1)
    return np.asarray(np.minimum(runs[: len(buckets)], most), np.uint8)


def _row_keys(rows: int) -> Keys:
    return np.arange(0, rows << BUCKET_BITS, BUCKETS, dtype=np.uint32)


def _keys(group: Group, hashes: Hashes, rows: Keys) -> Keys:
    hashes >>= np.uint64(64 - group.bits)
    keys = hashes.astype(np.uint32)
    keys += rows
    keys += np.uint32(group.start)
    return keys


def _ngrams(group: Group, by_origin: dict[str, tuple[bytes, ...]], row_keys: Keys) -> _Occurrences:
    span, size = group.ngram_span, group.ngram_bytes
    if group.origin == "subject":
        pieces = [b" %b " % subject[:span] for subject in by_origin["subject"]]
    else:  # Led by the subject, which is often the whole of a short spam.
        both = zip(by_origin["subject"], by_origin["body"], strict=True)
        pieces = [(b" %b %b" % (subject, body[:span]))[:span] for subject, body in both]
    lengths = np.array(list(map(len, pieces)))
    text = b"".join([*pieces, PADDING])
    windows = np.ndarray(len(text) - len(PADDING), "<u8", text, strides=(1,))
    # Shifting the multiplier drops the bytes past the n-gram out of the top of the product.
    hashes = windows * (MIX << np.uint64(64 - 8 * size))
    keys = _keys(group, hashes, np.repeat(row_keys, lengths))
    overrunning = lengths.cumsum()[:, None] - np.arange(1, size)
    keys[np.maximum(overrunning, 0)] = _DISCARD
    return _Occurrences(group, keys, text, None, None)


def _stem(hashes: Hashes, stems: Stems) -> None:
    if len(stems.words):
        at = np.minimum(stems.words.searchsorted(hashes), len(stems.words) - 1)
        np.copyto(hashes, stems.stems[at], where=stems.words[at] == hashes)


def _sequences(found: list[_Occurrences], documents: int) -> Keys:
    """The first words of each subject and body, in order."""
    words = {o.group.origin: o.keys for o in found if o.group.kind == "word"}
    nothing = np.empty(0, np.uint32)
    keys = np.concatenate([words.get("subject", nothing), words.get("body", nothing)])
    keys = keys[np.argsort(keys >> BUCKET_BITS, kind="stable")]
    rows = keys >> BUCKET_BITS
    positions = np.arange(len(keys)) - rows.searchsorted(rows)
    kept = positions < SEQUENCE_WORDS
    sequences = np.full((documents, SEQUENCE_WORDS), NO_BUCKET, np.uint32)
    sequences[rows[kept], positions[kept]] = keys[kept] & (BUCKETS - 1)
    return sequences
