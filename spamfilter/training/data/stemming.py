"""Stem the training vocabulary with NLTK, so that scoring needs only a table of hashes."""

from collections.abc import Callable, Sequence

import numpy as np

from spamfilter.errors import TrainingError
from spamfilter.features.document import Document
from spamfilter.features.featurizer import Stems
from spamfilter.features.tokens import PADDING, Hashes, find_words, hash_words


def stemmer_for(language: str) -> Callable[[str], str]:
    from nltk.stem.snowball import SnowballStemmer

    if language.lower() not in SnowballStemmer.languages:
        raise TrainingError(
            f"There is no stemmer for {language!r}. Choose from: "
            f"{', '.join(SnowballStemmer.languages)}."
        )
    stem: Callable[[str], str] = SnowballStemmer(language.lower()).stem
    return stem


def learn_stems(documents: Sequence[Document], stem: Callable[[str], str]) -> Stems:
    vocabulary: set[bytes] = set()
    for at in range(0, len(documents), 1000):
        text = _join([piece for d in documents[at : at + 1000] for piece in (d.subject, d.body)])
        starts, ends = find_words(text)
        _, firsts = np.unique(hash_words(text, starts, ends), return_index=True)
        vocabulary.update(text[a:b] for a, b in zip(starts[firsts], ends[firsts], strict=True))
    words = sorted(word.decode(errors="replace") for word in vocabulary)
    stems = {word: stem(word) for word in words if word.isalpha() and len(word) < 40}
    changed = {word: root for word, root in stems.items() if root and root != word}
    hashes, firsts = np.unique(_hash_each(list(changed)), return_index=True)
    return Stems(hashes, _hash_each(list(changed.values()))[firsts])


def _join(pieces: list[bytes]) -> bytes:
    return PADDING + b" ".join(pieces) + PADDING


def _hash_each(words: list[str]) -> Hashes:
    encoded = [word.encode() for word in words]
    lengths = np.array(list(map(len, encoded)), np.intp)
    ends = len(PADDING) + np.cumsum(lengths + 1) - 1
    return hash_words(_join(encoded), ends - lengths, ends)
