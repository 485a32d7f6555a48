"""Find near-duplicates: the copies of one campaign, and the messages of one thread."""

import re
from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from spamfilter.features.document import Document
from spamfilter.features.featurizer import BATCH_SIZE, Featurizer
from spamfilter.features.groups import GROUPS
from spamfilter.features.settings import FeatureSettings

_SKETCH_SIZE = 48
_BAND = 3
_ALIKE = 0.55
_REPLY_PREFIX = re.compile(rb"(?:(?:re|aw|sv|fwd?|wg) ?: ?)+")
_SHORTEST_THREAD_SUBJECT = 12


def find_families(documents: Sequence[Document]) -> NDArray[np.intp]:
    """Number the documents so that near-duplicates share a number."""
    links = np.concatenate([_similar_bodies(documents), _threads(documents)])
    graph = sparse.coo_array((np.ones(len(links)), links.T), shape=(len(documents),) * 2)
    return np.asarray(connected_components(graph, directed=False)[1], np.intp)


def _similar_bodies(documents: Sequence[Document]) -> NDArray[np.intp]:
    """Link bodies that share most of their word pairs, by MinHash with banding."""
    sketches = np.concatenate(list(_sketches(documents)))
    links = []
    for band in np.split(sketches, _SKETCH_SIZE // _BAND, axis=1):
        keys = band.astype(np.int64) @ (1 << 21 * np.arange(_BAND))
        _, firsts, inverse = np.unique(keys, return_index=True, return_inverse=True)
        others = firsts[inverse]
        alike = np.flatnonzero((sketches == sketches[others]).mean(axis=1) >= _ALIKE)
        links.append(np.column_stack([alike, others[alike]]))
    return np.concatenate(links)


def _sketches(documents: Sequence[Document]) -> Iterable[NDArray[np.uint32]]:
    """Buckets are hashes already, so the first in each slice of their range is a MinHash."""
    featurizer = Featurizer(FeatureSettings(ngrams=False))
    pairs = next(group for group in GROUPS if (group.origin, group.kind) == ("body", "pair"))
    slices = pairs.start + np.arange(_SKETCH_SIZE) * ((1 << pairs.bits) // _SKETCH_SIZE)
    for start in range(0, len(documents), BATCH_SIZE):
        # The markers give even an empty text some pairs.
        texts = [
            Document(b"", b"< %b >" % (d.body or d.subject + d.link), b"", b"", b"", b"", b"")
            for d in documents[start : start + BATCH_SIZE]
        ]
        offsets, buckets, _, _ = featurizer.transform(texts)
        sketches = np.empty((len(texts), _SKETCH_SIZE), np.uint32)
        for sketch, row in zip(sketches, np.split(buckets, offsets[1:-1]), strict=True):
            row = row[: row.searchsorted(pairs.start + (1 << pairs.bits))]
            sketch[:] = row.take(row.searchsorted(slices), mode="wrap")
        yield sketches


def _threads(documents: Sequence[Document]) -> NDArray[np.intp]:
    """Link each reply to the first message with its subject."""
    topics = [_REPLY_PREFIX.sub(b"", document.subject) for document in documents]
    replied_to = {
        topic
        for topic, document in zip(topics, documents, strict=True)
        if topic != document.subject and len(topic) >= _SHORTEST_THREAD_SUBJECT
    }
    first: dict[bytes, int] = {}
    links = [(at, first.setdefault(t, at)) for at, t in enumerate(topics) if t in replied_to]
    return np.array(links, np.intp).reshape(-1, 2)
