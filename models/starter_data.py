"""The starter's training mail, by source, with the marks of each source taken out."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import py3langid
from numpy.typing import NDArray

from spamfilter.evaluation.families import find_families
from spamfilter.features.document import Document
from spamfilter.features.featurizer import Featurizer, in_batches
from spamfilter.features.settings import FeatureSettings
from spamfilter.sources import read
from spamfilter.training.data.strangers import without_reserved_names

DATA = Path(__file__).parent.parent / "data"
MODEL_WRITTEN = "model-written"

_SCRUBBED_HEADER = re.compile(rb"(?im)^(?:from|to|reply-to):[ \t]*(?:\[removed\])?\r?\n")
_PLACEHOLDERS = re.compile(rb"redacted(?:[@ ]redacted)?(?:[. ]+com)?|\[removed\]")


@dataclass(frozen=True)
class Mail:
    raws: list[bytes]
    documents: list[Document]
    sources: NDArray[np.str_]
    labels: NDArray[np.intp]
    """1 for spam."""
    families: NDArray[np.intp]
    """A campaign keeps its number across sources."""
    languages: NDArray[np.str_]

    def is_from(self, *beginnings: str) -> NDArray[np.bool_]:
        return np.array([source.startswith(beginnings) for source in self.sources.tolist()])


def load(corpora: Path) -> Mail:
    sources, labels, raws = map(list, zip(*_messages(corpora), strict=True))
    documents = []
    for batch in map(Featurizer(FeatureSettings()).read, in_batches(raws)):
        documents += map(_words_alone, batch.documents)
    openings = ((d.subject + b" " + d.body[:600]).decode(errors="ignore") for d in documents)
    languages = np.array([py3langid.classify(opening)[0] for opening in openings])
    families = find_families(documents)
    return Mail(raws, documents, np.array(sources), np.array(labels), families, languages)


def _messages(corpora: Path) -> Iterator[tuple[str, int, bytes]]:
    for folder in sorted([*corpora.glob("recent/*/"), *corpora.glob("modern/*/")]):
        for file in sorted(folder.rglob("*.eml")):
            raw = file.read_bytes().replace(b"hxxp", b"http").replace(b"[.]", b".")
            is_spam = file.parent.name.endswith("spam")
            yield (
                f"{folder.parent.name}/{folder.name}",
                int(is_spam),
                _SCRUBBED_HEADER.sub(b"", raw),
            )
    for message in read([DATA / "sample"]):
        yield f"{MODEL_WRITTEN}/sample", int(message.label == "spam"), message.raw
    for mbox in sorted((DATA / "wanted").glob("*.mbox")):
        yield from ((f"{MODEL_WRITTEN}/{mbox.stem}", 0, message.raw) for message in read([mbox]))


def _words_alone(document: Document) -> Document:
    """Whole sources lack their headers, which a model would take for a sign of their class."""
    document = without_reserved_names(document)
    subject, body, link = (
        _PLACEHOLDERS.sub(b"", text) for text in (document.subject, document.body, document.link)
    )
    return Document(subject, body, b"", b"", link, document.attachment, b"unread")
