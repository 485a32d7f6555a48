"""The few CSS properties that decide whether text can be seen."""

import re
from collections.abc import Iterator
from functools import lru_cache

Colour = tuple[int, int, int]
Style = dict[str, bool | Colour | None]
"""Any of `gone`, `invisible` and `tiny` (booleans), `colour` and `background` (None: unknown)."""

WHITE: Colour = (255, 255, 255)
BLACK: Colour = (0, 0, 0)

_DECLARATION = re.compile(
    r";(display|visibility|opacity|font-size|font|color|background(?:-color|-image)?|overflow"
    r"|(?:max-)?(?:height|width)|text-indent|(?:margin-)?(?:left|top)|transform|clip"
    r") ?: ?([^;!]*)"
)
_LENGTH = re.compile(r"(-?\d{0,9}\.?\d{1,9}) ?(px|pt|r?em|%|)")
_PIXELS = {"px": 1.0, "": 1.0, "pt": 1.33, "em": 16.0, "rem": 16.0, "%": 0.16}
_COLOUR = re.compile(r"#([0-9a-f]{6}|[0-9a-f]{3})|rgba?\(([\d., /]{5,40})\)|([a-z]+)")
_COMMENT = re.compile(r"/\*.*?(?:\*/|$)", re.S)
_SIMPLE_SELECTOR = re.compile(r"[\w.#-]{1,80}(?:(?: | ?> ?)[\w.#-]{1,80})?")
_UNCONDITIONAL_MEDIA = re.compile(r"@media (?:only )?(?:screen|all)(?: ?,.*)?")
_NAMED: dict[str, Colour] = {
    "white": WHITE,
    "black": BLACK,
    "snow": (255, 250, 250),
    "ivory": (255, 255, 240),
    "ghostwhite": (248, 248, 255),
    "whitesmoke": (245, 245, 245),
    "red": (255, 0, 0),
    "green": (0, 128, 0),
    "blue": (0, 0, 255),
    "navy": (0, 0, 128),
    "yellow": (255, 255, 0),
    "gray": (128, 128, 128),
    "grey": (128, 128, 128),
    "silver": (192, 192, 192),
}
_SEE_THROUGH = ("transparent", "none", "inherit", "initial", "unset", "")


@lru_cache(maxsize=4096)  # Mail repeats a few styles on many elements.
def parse_style(declarations: str) -> Style:
    text = " ".join(_COMMENT.sub("", declarations).lower().split())
    found = dict(_DECLARATION.findall(";" + text.replace("; ", ";")))
    style: Style = {}
    for name, value in found.items():
        value = value.strip()
        if name == "display":
            style["gone"] = value == "none" or style.get("gone", False)
        elif name == "visibility":
            style["invisible"] = value in ("hidden", "collapse")
        elif name in ("font-size", "font"):
            _read_font_size(value, style)
        elif name == "color":
            if value == "transparent" or re.fullmatch(r"(?:rgb|hsl)a\(.*, ?0(?:\.0\d*)?\)", value):
                style["invisible"] = True
            elif value not in _SEE_THROUGH:
                style["colour"] = parse_colour(value)
        elif name.startswith("background"):
            if "url(" in value or "gradient" in value:
                style["background"] = None
            elif value not in _SEE_THROUGH:
                style.setdefault("background", parse_colour(value))
        elif _removes_box(name, value, found.get("overflow", "")):
            style["gone"] = True
    return style


def _read_font_size(value: str, style: Style) -> None:
    length = _LENGTH.search(value)
    if length and float(length[1]) * _PIXELS[length[2]] <= 2:
        style["tiny"] = True
    elif value != "inherit" and not (length and length[2] in ("em", "%")):
        style["tiny"] = False  # A relative size stays tiny inside something tiny.


def _removes_box(name: str, value: str, overflow: str) -> bool:
    if name in ("transform", "clip"):
        return bool(re.match(r"scale\(0\)|rect\((?:[01](?:px)?[, ]*){4}\)", value))
    length = _LENGTH.match(value)
    if not length:
        return False
    if name == "opacity":
        return float(length[1]) <= 0.05
    pixels = float(length[1]) * _PIXELS[length[2]]
    if name.endswith(("height", "width")):
        return pixels <= 1 and "hidden" in overflow
    return pixels <= -900


def parse_colour(value: str) -> Colour | None:
    match = _COLOUR.match(value)
    if not match:
        return None
    digits, numbers, name = match.groups()
    if name:
        return _NAMED.get(name)
    if digits:
        red, green, blue = bytes.fromhex(digits if digits[3:] else "".join(d + d for d in digits))
        return red, green, blue
    channels = [int(number) for number in re.findall(r"(?<![.\d])\d+", numbers)]
    return (channels[0], channels[1], channels[2]) if len(channels) >= 3 else None


def indistinct(colour: object, background: object) -> bool:
    if not isinstance(colour, tuple) or not isinstance(background, tuple):
        return False
    return all(abs(ink - paper) <= 16 for ink, paper in zip(colour, background, strict=True))


def rules(sheet: str) -> Iterator[tuple[str, Style]]:
    """Yield a style sheet's simple rules, less those for small screens, print or dark mode."""
    open_blocks: list[bool] = []  # For each: whether it applies.
    sheet = _COMMENT.sub("", sheet).replace("<!--", "").replace("-->", "")
    for block in sheet.split("}"):
        *heads, declarations = block.split("{")
        heads = [" ".join(head.rpartition(";")[2].split()) for head in heads]
        if not heads:
            del open_blocks[-1:]
            continue
        for head in heads[:-1]:
            applies = bool(_UNCONDITIONAL_MEDIA.fullmatch(head.lower()))
            open_blocks.append(applies and open_blocks[-1:] != [False])
        if open_blocks[-1:] != [False] and (style := parse_style(declarations)):
            for selector in map(str.strip, heads[-1].split(",")):
                if _SIMPLE_SELECTOR.fullmatch(selector):
                    yield selector, style
