"""Cut UTF-8 bytes into words and hash them, with array operations only.

A word is a run of letters and digits. A punctuation mark, a symbol, and each character
of a script written without spaces is a word by itself, so word pairs are the character pairs
of Chinese, Japanese and Thai.
"""

import numpy as np
from numpy.typing import NDArray

Positions = NDArray[np.intp]
Hashes = NDArray[np.uint64]

PADDING = b" " * 8
"""A text must begin and end with this, so that eight bytes can be read at any word."""

JOINER = "\x7f"
"""Counts as a letter, so that a name of several words can be one token."""

MIX = np.uint64(0x9E3779B97F4A7C15)
REMIX = np.uint64(0xD6E8FEB86659FD93)

_BLANK, _LETTER, _ALONE_1, _ALONE_2, _ALONE_3, _ALONE_4 = range(6)


def _byte_kind(byte: int) -> int:
    """Say what a byte begins: a blank, part of a word, or a lone character of 1 to 4 bytes."""
    if byte < 0x80:
        is_letter = chr(byte).isalnum() or chr(byte) == JOINER
        return _LETTER if is_letter else _ALONE_1 if byte > 0x20 else _BLANK
    if byte == 0xC2:
        return _ALONE_2
    if byte >= 0xF0:
        return _ALONE_4
    return _ALONE_3 if byte == 0xE0 or (byte >= 0xE2 and not 0xEA <= byte <= 0xED) else _LETTER


_KINDS = bytes(map(_byte_kind, range(256)))
_FIRST_BYTES = np.array([(1 << 8 * length) - 1 for length in range(9)], np.uint64)


def find_words(text: bytes) -> tuple[Positions, Positions]:
    """Return where each word starts and ends."""
    kinds = np.frombuffer(text.translate(_KINDS), np.uint8)
    letter_or_rest = kinds == _LETTER
    letter = letter_or_rest.copy()
    for offset, kind in enumerate((_ALONE_2, _ALONE_3, _ALONE_4), 1):
        letter[offset:] &= kinds[:-offset] < kind
    # Bytes that carry on the word before them: a later letter, or the rest of a lone character.
    continues = letter_or_rest ^ letter
    continues[1:] |= letter[1:] & letter[:-1]
    used = kinds != _BLANK
    continues[1:] &= used[:-1]  # Headers hold bytes that only look like the start of a character.
    starts = np.flatnonzero(used > continues)
    ends = np.flatnonzero(used[:-1] > continues[1:])
    ends += 1
    return starts, ends


def hash_words(text: bytes, starts: Positions, ends: Positions) -> Hashes:
    """Hash each word's first eight bytes and, for a longer word, its length and last eight."""
    windows = np.ndarray(len(text) - 7, "S8", text, strides=(1,))  # Faster than unaligned integers.
    lengths = ends - starts
    hashes: Hashes = windows[starts].view("<u8")
    hashes &= _FIRST_BYTES.take(lengths, mode="clip")
    long = np.flatnonzero(lengths > 8)
    tails = (windows[ends[long] - 8].view("<u8") + lengths[long].astype(np.uint64)) * REMIX
    hashes[long] += tails ^ (tails >> 32)
    hashes *= MIX
    hashes ^= hashes >> 32
    return hashes
