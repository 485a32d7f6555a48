"""Join the letters of words that are s p a c e d out, or written like t.h.i.s."""

import re
from collections import Counter

_FEWEST_LETTERS = 5  # Four in a row turn up in honest lists and abbreviations.
_SEPARATORS = b" \t\n.-_*"
_SHAPES = bytes(
    ord("x" if chr(byte).isalpha() or byte == ord("?") else " " if byte in _SEPARATORS else "#")
    for byte in range(256)
)
_SPACED_SHAPE = re.compile(
    b" x (?:%b|%b)" % tuple(s * (_FEWEST_LETTERS - 1) for s in (b"x ", b" x "))
)
_SPACED = rf"(?<!\S)(?:\S\s++){{{_FEWEST_LETTERS - 1},}}\S(?=[.,!?:]?(?!\S))"
_DOTTED = rf"(?<![\w./-])[^\W\d_]([._*-])(?:[^\W\d_]\1){{{_FEWEST_LETTERS - 2},}}[^\W\d_]\b"


def may_be_spaced(text: str) -> bool:
    """A test that is cheap enough for every message. Whatever is not ASCII counts as a letter."""
    shape = f" {text} ".encode("ascii", "replace").translate(_SHAPES)
    return _SPACED_SHAPE.search(shape) is not None


def join_letters(text: str, signs: set[str]) -> str:
    def join_spaced(match: re.Match[str]) -> str:
        characters = match[0].split()
        letters = [character for character in characters if character.isalpha()]
        is_word = len(letters) >= max(_FEWEST_LETTERS, 0.7 * len(characters))  # Not a formula.
        if not is_word or len(set(letters)) < 3 or letters == sorted(letters):  # Nor an index.
            return match[0]
        signs.add("spaced-letters")
        spaces = re.findall(r"\s+", match[0])
        ((in_word, _),) = Counter(spaces).most_common(1)
        joints = ["" if space == in_word else " " for space in spaces]
        return "".join(map(str.__add__, characters, [*joints, ""]))

    def join_dotted(match: re.Match[str]) -> str:
        signs.add("spaced-letters")
        return match[0].replace(match[1], "")

    return re.sub(_DOTTED, join_dotted, re.sub(_SPACED, join_spaced, text))
