"""Wanted mail from strangers, to train on beside the user's own.

A network that has seen only one mailbox takes whatever is new to it for spam: the first receipt,
the first newsletter. The model-written mail that ships with the filter shows it otherwise.
"""

import re

from spamfilter import home
from spamfilter.features.document import Document
from spamfilter.features.featurizer import Featurizer, in_batches
from spamfilter.sources import read

_EVERY = 3  # A third protects nearly as well as all, which made 40% more errors on a mailbox's own.
_RESERVED_NAMES = re.compile(
    rb"(?:\b[a-z0-9-]+[. ])?example[. ](?:com|org|net)|[. ](?:example|invalid|test)\b"
)


def strangers_documents(featurizer: Featurizer) -> list[Document]:
    """Without their delivery headers, which are those of a mailbox that does not exist."""
    stored = list(read(sorted(home.shipped("data/wanted").glob("*.mbox"))))[::_EVERY]
    batches = map(featurizer.read, in_batches(message.raw for message in stored))
    return [without_reserved_names(d)._replace(delivery=b"") for b in batches for d in b.documents]


def without_reserved_names(document: Document) -> Document:
    """They mark the mail as model-written, and a network would learn that in place of its words."""
    return Document(*(_RESERVED_NAMES.sub(b"", text) for text in document))
