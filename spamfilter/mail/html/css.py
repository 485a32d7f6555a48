"""The few CSS properties that decide whether text can be seen."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

Colour = tuple[int, int, int]
Style = dict[str, Any]
"""Any of `gone`, `invisible` and `tiny` (booleans), `colour` and `background` (None: unknown)."""

WHITE: Colour = (255, 255, 255)
BLACK: Colour = (0, 0, 0)

_BOX_PROPERTY = re.compile(
    r"opacity|transform|clip|(?:max-)?(?:height|width)|text-indent|(?:margin-)?(?:left|top)"
)
_LENGTH = re.compile(r"(-?\d{0,9}\.?\d{1,9}) ?(px|pt|r?em|%|)")
_PIXELS = {"px": 1.0, "": 1.0, "pt": 1.33, "em": 16.0, "rem": 16.0, "%": 0.16}
_COLOUR = re.compile(r"#([0-9a-f]{6}|[0-9a-f]{3})|rgba?\(([\d., /]{5,40})\)|([a-z]+)")
_TRANSPARENT = re.compile(r"(?:rgb|hsl)a\(.{5,40},\s*0(?:\.0\d*)?\)")
_NO_AREA = re.compile(r"scale\(0\)|rect\((?:[01](?:px)?[, ]*){4}\)")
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
_LONGEST_REMEMBERED = 1000
_MOST_DECLARATIONS = 200
_SEE_THROUGH = ("transparent", "none", "inherit", "initial", "unset", "")


def parse_style(declarations: str) -> Style:
    if len(declarations) > _LONGEST_REMEMBERED:
        return _parse_style.__wrapped__(declarations)
    return _parse_style(declarations)


@lru_cache(maxsize=1024)
def attribute_style(colour: str, paper: str, has_image: bool, hidden: bool) -> Style:
    """The style of old HTML's attributes, which may leave out the # of a colour."""
    ink, paper = (
        "#" + value if len(value) == 6 and not value.strip("0123456789abcdefABCDEF") else value
        for value in (colour, paper)
    )
    display = "display:none" if hidden else ""
    return parse_style(f"color:{ink};background:{'url()' if has_image else paper};{display}")


@lru_cache(maxsize=4096)  # Mail repeats a few styles on many elements.
def _parse_style(declarations: str) -> Style:
    if "/*" in declarations:
        declarations = _COMMENT.sub("", declarations)
    pieces = declarations.split(";", _MOST_DECLARATIONS)
    if len(declarations) > _LONGEST_REMEMBERED:
        pieces = [" ".join(piece.split(maxsplit=20))[:200] for piece in pieces]
    style = dict(filter(None, map(_read_declaration, pieces)))
    if style.pop("image", False):
        style["background"] = None
    is_cut_off = style.pop("clips", False) & style.pop("flat", False)
    if style.pop("away", False) or is_cut_off:
        style["gone"] = True
    return style


@lru_cache(maxsize=8192)
def _read_declaration(declaration: str) -> tuple[str, Any] | None:
    name, _, value = declaration.lower().partition(":")
    name, value = name.strip(), value.partition("!")[0].strip()
    if name == "display":
        return "gone", value == "none"
    if name == "visibility":
        return "invisible", value in ("hidden", "collapse")
    if name == "overflow":
        return "clips", "hidden" in value
    if name in ("font-size", "font"):
        return _read_font_size(value)
    if name == "color":
        if value == "transparent" or _TRANSPARENT.fullmatch(value):
            return "invisible", True
        return None if value in _SEE_THROUGH else ("colour", parse_colour(value))
    if name in ("background", "background-color", "background-image"):
        if "url(" in value or "gradient" in value:
            return "image", True
        is_clear = value in _SEE_THROUGH or _TRANSPARENT.fullmatch(value)
        return None if is_clear else ("background", parse_colour(value))
    return _read_box(name, value) if _BOX_PROPERTY.fullmatch(name) else None


def _read_font_size(value: str) -> tuple[str, bool] | None:
    length = _LENGTH.search(value)
    if length and float(length[1]) * _PIXELS[length[2]] <= 2:
        return "tiny", True
    if value == "inherit" or (length and length[2] in ("em", "%")):
        return None  # A relative size stays tiny inside something tiny.
    return "tiny", False


def _read_box(name: str, value: str) -> tuple[str, bool] | None:
    if name in ("transform", "clip"):
        return ("away", True) if _NO_AREA.match(value) else None
    length = _LENGTH.match(value)
    if not length:
        return None
    if name == "opacity":
        return ("away", True) if float(length[1]) <= 0.05 else None
    pixels = float(length[1]) * _PIXELS[length[2]]
    if name.endswith(("height", "width")):
        return ("flat", True) if pixels <= 1 else None
    return ("away", True) if pixels <= -900 else None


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


def indistinct(ink: Colour | None, paper: Colour | None) -> bool:
    if ink is None or paper is None or not -16 <= ink[0] - paper[0] <= 16:
        return False
    return -16 <= ink[1] - paper[1] <= 16 and -16 <= ink[2] - paper[2] <= 16


def rules(sheet: str) -> list[tuple[str, Style]]:
    """A sheet's simple rules, least specific first, less those for phones, print or dark mode."""
    return sorted(_rules(sheet), key=lambda rule: ("#" in rule[0], rule[0].count(".")))


def _rules(sheet: str) -> Iterator[tuple[str, Style]]:
    open_blocks: list[bool] = []  # For each: whether it applies.
    sheet = _COMMENT.sub("", sheet).replace("<!--", "").replace("-->", "")
    for block in sheet.split("}"):
        *heads, declarations = block.split("{")
        if not heads:
            del open_blocks[-1:]
            continue
        for head in heads[:-1]:
            applies = bool(_UNCONDITIONAL_MEDIA.fullmatch(_tidy(head).lower()))
            open_blocks.append(applies and open_blocks[-1:] != [False])
        if open_blocks[-1:] != [False] and (style := parse_style(declarations)):
            for selector in map(str.strip, _tidy(heads[-1]).split(",")):
                if _SIMPLE_SELECTOR.fullmatch(selector):
                    yield selector.replace(">", " > "), style


def _tidy(head: str) -> str:
    return " ".join(head.rpartition(";")[2].split())
