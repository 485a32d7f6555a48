"""The starter's training mail, by source, with the marks of each source taken out."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from spamfilter.evaluation.families import find_families
from spamfilter.features.document import Document
from spamfilter.features.featurizer import Featurizer, in_batches
from spamfilter.features.settings import FeatureSettings
from spamfilter.features.tokens import JOINER
from spamfilter.labelled import Labelled
from spamfilter.sources import Skipped

SAMPLE = "model-written"
DISGUISED = "model-written, disguised"

_INDEXED = ("spamassassin", "enron1", "enron3", "enron5", "chinese", "list-2019")
_PLACEHOLDERS = re.compile(
    rb"redacted(?:[@ ]redacted)?(?:[. ]+com)?|\[removed\]"
    rb"|(?:\b[a-z0-9-]+[. ])?example[. ](?:com|org|net)|[. ](?:example|invalid|test)\b"
)
_COMMON_ENGLISH = frozenset(
    re.findall(
        rb"\w+", b"the and to of you your for is in this that we with our have are be will on it"
    )
)
# Signs that legitimate senders have no use for. The corpora hold too few of them to teach that.
_DISGUISES = (
    "much-hidden-text",
    "look-alike-letters",
    "invisible-characters",
    "stray-marks",
    "link-to-number",
    "link-with-user-name",
    "name-shows-other-address",
)


@dataclass(frozen=True)
class Mail:
    documents: list[Document]
    with_headers: list[Document]
    sources: NDArray[np.str_]
    labels: NDArray[np.intp]
    """1 for spam."""
    is_first_of_family: NDArray[np.bool_]
    is_english: NDArray[np.bool_]


def load(corpora: Path, without: list[str]) -> Mail:
    rows: list[tuple[Document, str, int, bool]] = []
    for name, labelled in _sources(corpora):
        if name in without:
            continue
        stored = [message for part in labelled.parts(Skipped()) for message in part.read()]
        batches = map(Featurizer(FeatureSettings()).read, in_batches(m.raw for m in stored))
        documents = [_without_marks(d) for batch in batches for d in batch.documents]
        firsts = set(np.unique(find_families(documents), return_index=True)[1].tolist())
        rows += [
            (document, name, int(message.label == "spam"), at in firsts or name == SAMPLE)
            for at, (document, message) in enumerate(zip(documents, stored, strict=True))
        ]
    sample_spam = [document for document, name, is_spam, _ in rows if name == SAMPLE and is_spam]
    for at, document in enumerate(sample_spam * 2):
        sign = _DISGUISES[at % len(_DISGUISES)].replace("-", JOINER).encode()
        rows.append((document._replace(sign=document.sign + b" " + sign), DISGUISED, 1, True))
    documents, *columns = map(list, zip(*rows, strict=True))
    sources, labels, is_first = map(np.array, columns)
    # Whole sources lack their headers, which a model would take for a sign of their class.
    bare = [document._replace(header=b"", delivery=b"") for document in documents]
    return Mail(bare, documents, sources, labels, is_first, np.array(list(map(_is_english, bare))))


def _sources(corpora: Path) -> Iterator[tuple[str, Labelled]]:
    for name in _INDEXED:
        indexes = (corpora / name / f"{part}.index" for part in ("train", "test"))
        yield name, Labelled([(None, str(index)) for index in indexes])
    yield "folders", Labelled([("ham", str(corpora / "folders" / "mail"))])
    for table in ("SMSSpamCollection", "trspam.csv"):
        yield table, Labelled([(None, str(corpora / "tables" / table))])
    for folder in sorted(filter(Path.is_dir, (corpora / "recent").iterdir())):
        label = "spam" if folder.name.endswith("-spam") else "ham"
        files = sorted(folder.glob("*.eml"))
        yield f"recent/{folder.name}", Labelled([(label, str(file)) for file in files])
    yield SAMPLE, Labelled([(None, str(Path(__file__).parent.parent / "data" / "sample"))])


def _without_marks(document: Document) -> Document:
    """Undo defanged links, and drop placeholders."""
    subject, body, link = (
        _PLACEHOLDERS.sub(b"", text.replace(b"hxxp", b"http").replace(b"[.]", b"."))
        for text in (document.subject, document.body, document.link)
    )
    return document._replace(subject=subject, body=body, link=link)


def _is_english(document: Document) -> bool:
    words, text = document.body.split(), document.subject + document.body
    is_latin = len(text.decode("ascii", "ignore")) > 0.9 * len(text)
    return is_latin and len(_COMMON_ENGLISH.intersection(words)) >= min(4, len(words) // 8)
