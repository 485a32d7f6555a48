"""Read a block of declarations into the longhand properties that we act on.

As in a browser, an invalid value is dropped. A valid one that we cannot work out, such as
`var(--x)`, becomes a value that hides nothing.
"""

import re
from collections.abc import Callable
from functools import lru_cache
from typing import Any

from spamfilter.mail.html.css.colours import CLEAR, parse_colour
from spamfilter.mail.html.css.library import parse_declarations, simplified

Properties = dict[str, Any]
INHERIT = "inherit"
MEDIUM_FONT = 16.0
SCREEN_WIDTH, SCREEN_HEIGHT = 1024, 768

_NUMBER = r"[+-]?\d{0,30}\.?\d{1,30}(?:e[+-]?\d{1,2})?"
_LENGTH = re.compile(rf"({_NUMBER})([a-z%]*)")
_PIXELS = {"": 1, "px": 1, "pt": 4 / 3, "pc": 16, "in": 96, "cm": 37.8, "mm": 3.78, "q": 0.945}
_PIXELS |= {"rem": MEDIUM_FONT, "vw": SCREEN_WIDTH / 100, "vh": SCREEN_HEIGHT / 100}
_PIXELS |= {"vmax": SCREEN_WIDTH / 100, "vmin": SCREEN_HEIGHT / 100}
_EMS = {"em": 1, "ex": 0.5, "ch": 0.5, "%": 0.01}
_FONT_SIZE_WORDS = re.compile(r"(?:x{1,3}-)?(?:small|large)|medium|initial|math")
_FONT = re.compile(
    r"(?:(?:normal|italic|oblique|small-caps|bold|bolder|lighter|[1-9]00|[a-z-]*condensed) ){0,4}"
    r"([^ /]+)(?: ?/ ?\S+)? \S.*"
)
_DISPLAY = re.compile(
    r"(?:-webkit-)?(?:inline-)?(?:block|flex|grid|table|box)|none|inline|contents|list-item"
    r"|flow-root|ruby|table-(?:cell|row|caption|(?:row|header|footer)-group)"
    r"|(?:block|inline) (?:flow|flow-root|flex|grid|table)"
)
_GLOBAL_WORDS = ("inherit", "unset", "initial", "revert", "revert-layer")
_WORDS = re.compile(r"(?:[^ (]|\([^()]*\)?)+")
_ESCAPE = re.compile(r"\\(?:0{0,4}([2-7][0-9a-f]) ?|([g-z]))")
_NO_AREA = re.compile(r"inset\( ?(?:[5-9]\d|100)% ?\)|circle\( ?0(?:px|%)? ?(?:\)|at )")
_TRANSFORM = re.compile(r"(scale|translate|matrix)([xy]?)(?:3d)?\(([^()]*)\)")
_SIDES = ("top", "right", "bottom", "left")
_LONGEST_REMEMBERED = 1000
_LONGEST_VALUE = 300  # Only data in a url() is longer, and the start tells that.


class Style:
    """Compared by identity, which makes it a cheap key."""

    __slots__ = ("important", "normal")

    def __init__(self, normal: Properties, important: Properties) -> None:
        self.normal, self.important = normal, important


NO_STYLE = Style({}, {})


def parse_style(block: str) -> Style:
    if len(block) > _LONGEST_REMEMBERED:
        return _parse_style.__wrapped__(block)
    return _parse_style(block)


@lru_cache(maxsize=4096)  # Mail repeats a few styles on many elements.
def _parse_style(block: str) -> Style:
    normal: Properties = {}
    important: Properties = {}
    for declaration in parse_declarations(block):
        if (name := declaration[0]) in _READERS:
            value = declaration[1]
            if len(value) > _LONGEST_VALUE:
                value = " ".join(value.split())[:_LONGEST_VALUE]
            (important if declaration[2] else normal).update(_read(name, value))
    return Style(normal, important) if normal or important else NO_STYLE


@lru_cache(maxsize=8192)
def _read(name: str, value: str) -> Properties:
    value = " ".join(value.lower().split())
    if "\\" in value:
        value = _ESCAPE.sub(lambda escape: escape[2] or chr(int(escape[1], 16)), value)
    if "calc(" in value:
        value = re.sub(r"calc\(([^() ]*)\)", r"\1", simplified(name, value))
    return _READERS[name](name, value) if value else {}


def pixels(value: str) -> float | None:
    """A length other than a font's. Per cent is taken of a screen, and em of a usual font."""
    if not (match := _LENGTH.fullmatch(value)):
        return None
    number, unit = float(match[1]), match[2]
    if unit == "%":
        return number * SCREEN_WIDTH / 100
    if unit in _EMS:
        return number * _EMS[unit] * MEDIUM_FONT
    return number * _PIXELS[unit] if unit in _PIXELS else None


def _is_unknown(value: str) -> bool:
    return "(" in value or value in _GLOBAL_WORDS


def _keyword(words: str) -> Callable[[str, str], Properties]:
    """The first of the words is the one that hides nothing."""
    valid = words.split()

    def read(name: str, value: str) -> Properties:
        if value in valid:
            return {name: value}
        return {name: valid[0]} if _is_unknown(value) else {}

    return read


def _display(name: str, value: str) -> Properties:
    return {name: value} if _DISPLAY.fullmatch(value) or _is_unknown(value) else {}


def _length(name: str, value: str) -> Properties:
    length = pixels(value)
    if length is None:
        is_valid = value in ("auto", "none") or value.endswith("content") or _is_unknown(value)
        return {name: None} if is_valid else {}
    if name.endswith(("height", "width")) or name.startswith("padding"):
        if length < 0:
            return {}
        if length and value.endswith("%") and name.endswith("height"):
            return {name: None}  # Of a parent that seldom has a height.
    return {name: length}


def _sides(name: str, value: str) -> Properties:
    values = _WORDS.findall(value)
    top, right, bottom, left = (*values, *values[1:2] * 3)[:4] if values[2:] else (values * 4)[:4]
    prefix = "" if name == "inset" else f"{name}-"
    found: Properties = {}
    for side, length in zip(_SIDES, (top, right, bottom, left), strict=True):
        found |= _length(prefix + side, length)
    return found


def _font_size(_: str, value: str) -> Properties:
    """As pixels, plus a multiple of the parent's size."""
    match = _LENGTH.fullmatch(value)
    if match and float(match[1]) >= 0 and match[2] in _EMS:
        return {"font-size": (0, float(match[1]) * _EMS[match[2]])}
    if match and float(match[1]) >= 0 and match[2] in _PIXELS:
        return {"font-size": (float(match[1]) * _PIXELS[match[2]], 0)}
    if value in ("inherit", "unset", "smaller", "larger"):
        return {"font-size": (0, {"smaller": 1 / 1.2, "larger": 1.2}.get(value, 1))}
    is_readable = _is_unknown(value) or _FONT_SIZE_WORDS.fullmatch(value)
    is_other_unit = match and float(match[1]) > 0
    return {"font-size": (MEDIUM_FONT, 0)} if is_readable or is_other_unit else {}


def _font(name: str, value: str) -> Properties:
    if match := _FONT.fullmatch(value):
        return _font_size(name, match[1]) or _font_size(name, "medium")
    return {} if _LENGTH.match(value) else _font_size(name, value) or _font_size(name, "medium")


def _ink(name: str, value: str) -> Properties:
    return {name: INHERIT if value in ("inherit", "unset", "currentcolor") else parse_colour(value)}


def _paper(name: str, value: str) -> Properties:
    has_image = "url(" in value or "gradient(" in value or "image" in value or "var(" in value
    if name == "background-image":
        return {name: has_image}
    if value == "none" or value in _GLOBAL_WORDS:
        colour: Any = CLEAR
    elif value == "currentcolor":
        colour = value
    else:
        colour = next(filter(None, map(parse_colour, _WORDS.findall(value)[:10])), None)
    return {"background-color": colour} | (
        {"background-image": has_image} if name == "background" else {}
    )


def _factor(name: str, value: str) -> Properties:
    if name == "filter":
        value = value.partition("opacity(")[2].partition(")")[0] or "1"
    match = _LENGTH.fullmatch(value)
    if not match or match[2] not in ("", "%"):
        return {name: 1} if value in ("none", "normal") or _is_unknown(value) else {}
    factor = float(match[1]) / (100 if match[2] else 1)
    if name == "zoom":
        return {name: factor if factor > 0 else 1}
    return {name: abs(factor) if name == "scale" else min(max(factor, 0), 1)}


def _transform(name: str, value: str) -> Properties:
    """As a scale, and a shift to the right and down."""
    scale, shift = 1.0, [0.0, 0.0]
    for function, axis, written in _TRANSFORM.findall(value):
        numbers = [pixels(number.strip()) or 0 for number in written.split(",")]
        if function == "scale":
            scale *= min(map(abs, numbers[:2]))
        elif function == "matrix":
            scale *= any(numbers[:4])
        elif "%" not in written:
            for at, number in enumerate(numbers[: 1 if axis else 2], start=axis == "y"):
                shift[at] += number
    return {name: (scale, *shift)}


def _overflow(name: str, value: str) -> Properties:
    clips = [word in ("hidden", "clip", "auto", "scroll") for word in value.split()]
    if name == "overflow":
        return {"overflow-x": clips[0], "overflow-y": clips[-1]}
    return {name: clips[0]}


def _clip(name: str, value: str) -> Properties:
    """Whether it leaves nothing."""
    if name == "clip-path":
        return {name: bool(_NO_AREA.match(value))}
    edges = [pixels(edge) for edge in re.findall(r"[^ ,()]+", value)[1:]]
    if len(edges) != 4:
        return {name: False}
    spans = (edges[0], edges[2]), (edges[3], edges[1])
    return {name: any(end is not None and end - (start or 0) <= 1 for start, end in spans)}


def _is_set(meaning: str) -> Callable[[str, str], Properties]:
    return lambda _, value: {meaning: value not in ("none", "0", "0px", "border-box", "initial")}


def _everything(*_: str) -> Properties:
    return {"display": "unset", "font-size": (MEDIUM_FONT, 0), "color": None, "opacity": 1}


_READERS: dict[str, Callable[[str, str], Properties]] = {
    "all": _everything,
    "display": _display,
    "visibility": _keyword("visible hidden collapse inherit unset"),
    "content-visibility": _keyword("visible hidden auto"),
    "position": _keyword("static relative absolute fixed sticky"),
    "float": _keyword("none left right"),
    "direction": _keyword("ltr rtl"),
    "unicode-bidi": _keyword("normal embed isolate plaintext bidi-override isolate-override"),
    "white-space": _keyword("normal nowrap pre pre-wrap pre-line break-spaces"),
    "font": _font,
    "font-size": _font_size,
    "transform": _transform,
    **dict.fromkeys(("color", "-webkit-text-fill-color"), _ink),
    **dict.fromkeys(("background", "background-color", "background-image"), _paper),
    **dict.fromkeys(("opacity", "filter", "zoom", "scale"), _factor),
    **dict.fromkeys(("overflow", "overflow-x", "overflow-y"), _overflow),
    **dict.fromkeys(("clip", "clip-path"), _clip),
    **dict.fromkeys(("margin", "padding", "inset"), _sides),
    **dict.fromkeys(("animation", "animation-name"), _is_set("animated")),
    **dict.fromkeys(("text-shadow", "-webkit-text-stroke"), _is_set("outlined")),
    **dict.fromkeys(("background-clip", "-webkit-background-clip"), _is_set("stencilled")),
    **{box + side: _length for box in ("", "margin-", "padding-") for side in _SIDES},
    **{bound + size: _length for bound in ("", "min-", "max-") for size in ("height", "width")},
    "text-indent": _length,
}
