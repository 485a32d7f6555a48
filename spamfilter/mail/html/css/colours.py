"""Colours, and whether a reader can tell one from another.

A notation that only some mail clients know, such as `oklch()`, gives None, which hides nothing.
"""

import re

from spamfilter.mail.html.css.library import simplified

Colour = tuple[float, float, float, float]
"""Red, green and blue up to 255, and opacity up to 1."""

WHITE: Colour = (255, 255, 255, 1)
BLACK: Colour = (0, 0, 0, 1)
CLEAR: Colour = (0, 0, 0, 0)

_FAINTEST_CONTRAST = 16  # Of 255. Pale footers, such as #ddd on white, have twice that.
_HEX = re.compile(r"#([0-9a-f]{3,4}|[0-9a-f]{6}|[0-9a-f]{8})")
_CHANNEL = r"([+-]?\d{0,9}\.?\d{1,9})(%|deg|turn|)"
_FUNCTION = re.compile(
    rf"(rgb|hsl)a?\( ?{_CHANNEL}[ ,]+{_CHANNEL}[ ,]+{_CHANNEL}(?:[ ,/]+{_CHANNEL})? ?\)"
)
# The library turns every other name into digits. These are no longer than theirs.
_SHORT_NAMES = dict(
    pair.split("=")
    for pair in """aqua=#0ff azure=#f0ffff beige=#f5f5dc bisque=#ffe4c4 blue=#00f brown=#a52a2a
    coral=#ff7f50 crimson=#dc143c cyan=#0ff darkred=#8b0000 dimgray=#696969 dimgrey=#696969
    gold=#ffd700 gray=#808080 green=#008000 grey=#808080 hotpink=#ff69b4 indigo=#4b0082
    ivory=#fffff0 khaki=#f0e68c lime=#0f0 linen=#faf0e6 maroon=#800000 navy=#000080
    oldlace=#fdf5e6 olive=#808000 orange=#ffa500 orchid=#da70d6 peru=#cd853f pink=#ffc0cb
    plum=#dda0dd purple=#800080 red=#f00 salmon=#fa8072 sienna=#a0522d silver=#c0c0c0
    skyblue=#87ceeb snow=#fffafa tan=#d2b48c teal=#008080 thistle=#d8bfd8 tomato=#ff6347
    violet=#ee82ee wheat=#f5deb3""".split()
)


def parse_colour(value: str) -> Colour | None:
    if value.isalpha():
        value = simplified("color", value)
        value = _SHORT_NAMES.get(value, value)
    if _HEX.fullmatch(value):
        digits = value[1:] if len(value) > 5 else "".join(digit * 2 for digit in value[1:])
        red, green, blue, opacity = bytes.fromhex(digits + "ff")[:4]
        return red, green, blue, opacity / 255
    if not (match := _FUNCTION.fullmatch(value)):
        return None
    notation, *rest = match.groups()
    first, second, third, last = zip(rest[::2], rest[1::2], strict=True)
    alpha = _share(*last, whole=1) if last[0] else 1
    if notation == "rgb":
        r, g, b = (_share(*channel, whole=255) for channel in (first, second, third))
    else:
        hue = float(first[0]) * (360 if first[1] == "turn" else 1)
        r, g, b = _from_hsl(hue, _share(*second, whole=100), _share(*third, whole=100))
    return 255 * r, 255 * g, 255 * b, alpha


def _share(number: str, unit: str, whole: int) -> float:
    return min(max(float(number) / (100 if unit == "%" else whole), 0), 1)


def _from_hsl(hue: float, saturation: float, lightness: float) -> list[float]:
    """The formula of CSS Color 4."""
    reach = saturation * min(lightness, 1 - lightness)
    turns = [(offset + hue / 30) % 12 for offset in (0, 8, 4)]
    return [lightness - reach * max(-1, min(turn - 3, 9 - turn, 1)) for turn in turns]


def painted(colour: Colour | None, under: Colour | None) -> Colour | None:
    """What a colour looks like over another."""
    if colour is None or colour[3] == 1:
        return colour
    if under is None:
        return None
    red, green, blue = (under[at] + colour[3] * (colour[at] - under[at]) for at in range(3))
    return red, green, blue, 1


def indistinct(ink: Colour | None, paper: Colour | None, opacity: float) -> bool:
    """Where either is unknown, as over a picture, only faintness can hide the text."""
    contrast = 255.0
    if ink and paper:
        contrast = max(abs(ink[0] - paper[0]), abs(ink[1] - paper[1]), abs(ink[2] - paper[2]))
    return contrast * opacity * (ink[3] if ink else 1) <= _FAINTEST_CONTRAST
