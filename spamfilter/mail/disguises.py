"""Undo the tricks that make a word look the same to a reader and different to a filter.

Each step runs only if the text holds a character that calls for it. Normalising whole
texts with NFKC would cost more than the rest of scoring.
"""

import re
import unicodedata
from functools import cache
from itertools import compress

# ASCII, and the first bytes of Chinese characters and Korean syllables: none is a disguise.
_ORDINARY = bytes([*range(128), *range(0xE4, 0xEA), 0xEB, 0xEC])
_REPLACED = frozenset(("styled", "variant"))
_LONGEST_HEADING = 200
_JOINERS = "\u200c\u200d"
_BLANK_LETTERS = "\u034f\u115f\u1160\u17b4\u17b5\u3164\uffa0"
_PADDING = "\xa0\xad\u034f\u2007\u200b\u200c\u200d\u2060\u2800\u3000\ufeff"
_STYLED_NAME = r"(?:LETTER SMALL CAPITAL|(?:CIRCLED|SQUARED) LATIN CAPITAL LETTER) ([A-Z])$"

# Cyrillic, Greek, Armenian and phonetic letters that pass for Latin ones.
_TWINS = dict(
    zip(
        "аеорсухіјѕԁһӏԛԝүАВЕКМНОРСТХУІЈЅԌԚԜҮοινρυϲϳΑΒΕΖΗΙΚΜΝΟΡΤΥΧϹօսոհզցɑɡɩ",
        "aeopcyxijsdhlqwyABEKMHOPCTXYIJSGQWYoivpucjABEZHIKMNOPTYXCounhqgagi",
        strict=True,
    )
)
# These pass only in a word that is mostly Latin: "мoсква" is not "mockba".
_COUSINS = dict(zip("вкмнтпгиьёїαεκτηχωγ", "bkmhtnrubeiaektnxwy", strict=True))
_TO_LATIN = str.maketrans(_TWINS | _COUSINS)
_LOOK_ALIKES = "".join(_TWINS | _COUSINS)
_MIXED = f"[A-Za-z][{_LOOK_ALIKES}]|[{_LOOK_ALIKES}][A-Za-z]"


def normalise(text: str, signs: set[str]) -> str:
    """Return the text as it reads, in lower case, and add each disguise found to `signs`."""
    if text.isascii():
        return text.lower()
    unusual = set(text.encode(errors="replace").translate(None, _ORDINARY).decode(errors="ignore"))
    kind_of = list(map(_kind, unusual))
    kinds = set(kind_of)
    if "invisible" in kinds:
        invisible = "".join(sorted(c for c in unusual if _kind(c) == "invisible"))
        if re.search(f"[{invisible}](?<=[A-Za-z].)[{invisible}]{{0,9}}[A-Za-z]", text):
            signs.add("invisible-characters")
        # Persian and Indic spelling needs its joiners.
        text = re.sub(f"[{invisible}](?<![\u0620-\u0dff][{_JOINERS}])", "", text)
    if "styled" in kinds:
        signs.add("styled-letters")
    if "styled" in kinds or "variant" in kinds:
        text = _replace(text, list(compress(unusual, map(_REPLACED.__contains__, kind_of))))
    if "mark" in kinds or "composing" in kinds:
        text = _drop_stray_marks(text, unusual, signs)
    if "look-alike" in kinds and re.search(_MIXED, text):
        text = _undo_look_alikes(text, signs)
    return text.replace("İ", "i").lower()


def drop_padding(text: str) -> str:
    """Shorten runs of blank and invisible characters, which could push words past a limit."""
    if not text.isascii() and any(character in text for character in _PADDING):
        return re.sub(f"[{_PADDING}][{_PADDING} \n]{{7,}}", " ", text)
    return text


@cache
def _kind(character: str) -> str:
    category = unicodedata.category(character)
    is_selector = "\ufe00" <= character <= "\ufe0f" or "\U000e0100" <= character <= "\U000e01ef"
    if category in ("Cf", "Cc") or is_selector or character in _BLANK_LETTERS:
        return "invisible"
    if category in ("Mn", "Me"):
        return "mark"
    if character in _LOOK_ALIKES:
        return "look-alike"
    if "\u1160" < character <= "\u11ff" or character in "\uff9e\uff9f":
        return "composing"
    plain = _plain(character)
    if plain == character:
        return "plain"
    is_letter = len(plain) == 1 and plain.isascii() and plain.isalpha()
    return "styled" if is_letter and character > "\xff" else "variant"


@cache
def _plain(character: str) -> str:
    if character in "\u0e33\u0eb3":  # NFKC would take these Thai and Lao vowels apart.
        return character
    if character in "\u2800\u2028\u2029":
        return " "
    name = unicodedata.name(character, "")
    styled = re.search(_STYLED_NAME, name) if "CAPITAL" in name and "LATIN" in name else None
    return styled[1] if styled else unicodedata.normalize("NFKC", character)


def _replace(text: str, characters: list[str]) -> str:
    if len(characters) > 40:
        return text.translate({ord(character): _plain(character) for character in characters})
    for character in characters:
        text = text.replace(character, _plain(character))
    return text


def _drop_stray_marks(text: str, unusual: set[str], signs: set[str]) -> str:
    """Compose real accents, then drop the marks that are left on Latin letters."""
    marks = "".join(sorted(c for c in unusual if _kind(c) == "mark")) or "\u0300"
    text = re.sub(f"([{marks}]{{4}})[{marks}]+", r"\1", text)  # Long runs normalise slowly.
    text = unicodedata.normalize(
        "NFC", text.replace("\uff9e", "\u3099").replace("\uff9f", "\u309a")
    )
    text, dropped = re.subn(f"(?<=[0-9A-Za-z\xc0-\u024f])[{marks}]+", "", text)
    if dropped:
        signs.add("stray-marks")
    return text


def _undo_look_alikes(text: str, signs: set[str]) -> str:
    """Honest text mixes scripts too, so only a word that turns Latin is a sign: not "ИтогоRUB",
    where two tags meet. Nor is one capital, typed before the keyboard was switched."""
    undone: dict[str, str] = {}

    def undo(match: re.Match[str]) -> str:
        if (latin := _to_latin(match[0])) != match[0]:
            undone[match[0]] = latin
        return latin

    text = re.sub(rf"\b(?=\w{{0,40}}?(?:{_MIXED}))\w+", undo, text)
    slips = [word.istitle() and word[1:].isascii() for word in undone]
    is_slip = slips == [True] and len(text) > _LONGEST_HEADING
    if undone and not is_slip:
        signs.add("look-alike-letters")
    return text


def _to_latin(word: str) -> str:
    latin = word.translate(_TO_LATIN)
    if any("\u0370" <= letter <= "\u058f" for letter in latin):
        return word
    if any(letter in _COUSINS for letter in word) and 2 * sum(map(str.isascii, word)) < len(word):
        return word
    return latin
