"""Put text that is stored backwards, and shown forwards by an override, into reading order."""

import re

RIGHT_TO_LEFT, LEFT_TO_RIGHT, POP = "\u202e", "\u202d", "\u202c"
PARAGRAPH_END = "\x1c"
"""To Unicode it ends a paragraph, and to `str.split` it is white space."""

_CONTROLS = "([\u202a-\u202e])"
_RIGHT_TO_LEFT_LETTER = "[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]"
_MIRRORED = str.maketrans("()[]{}<>", ")(][}{><")
_DEEPEST = 125  # Unicode's own limit.


def in_reading_order(text: str, signs: set[str]) -> str:
    if RIGHT_TO_LEFT not in text:
        return text
    lines = re.split(f"([\n{PARAGRAPH_END}\u2029])", text)
    return "".join([_reorder(line, signs) if RIGHT_TO_LEFT in line else line for line in lines])


def _reorder(line: str, signs: set[str]) -> str:
    if re.search(_RIGHT_TO_LEFT_LETTER, line):
        # Hebrew and Arabic are read that way, so only other runs of the line are turned round.
        line = re.sub(
            f"{RIGHT_TO_LEFT}(?=[^\u202a-\u202e]*?{_RIGHT_TO_LEFT_LETTER})", "\u202b", line
        )
    levels: list[tuple[bool, list[str]]] = [(False, [])]  # Whether backwards, and the runs.

    def close() -> None:
        is_backwards, runs = levels.pop()
        levels[-1][1].append("".join(runs[::-1] if is_backwards else runs))

    for at, piece in enumerate(re.split(_CONTROLS, line)):
        is_backwards, runs = levels[-1]
        if at % 2 == 0:
            runs.append(piece[::-1].translate(_MIRRORED) if is_backwards else piece)
            if is_backwards and sum(map(str.isalpha, piece[:100])) > 1:
                signs.add("reversed-text")
        elif piece != POP:
            if len(levels) <= _DEEPEST:
                levels.append((piece == RIGHT_TO_LEFT, []))
        elif len(levels) > 1:
            close()
    while len(levels) > 1:
        close()
    return "".join(levels[0][1])
