"""From an element's styles to what they do to its text: hide it, turn it round, set it apart."""

from functools import lru_cache
from typing import NamedTuple

from spamfilter.mail.bidi import LEFT_TO_RIGHT, RIGHT_TO_LEFT
from spamfilter.mail.html.css.colours import BLACK, CLEAR, WHITE, Colour, indistinct, painted
from spamfilter.mail.html.css.declarations import INHERIT, MEDIUM_FONT, Properties, Style

BLOCKS = frozenset(
    "td div p br tr table tbody li th dd dt h1 h2 h3 h4 h5 h6 hr center blockquote pre ul ol "
    "option caption section article header footer main nav aside address figure figcaption button "
    "textarea form fieldset legend summary details marquee body dl menu dir select text".split()
)
TABLE_PARTS = frozenset("td th tr table tbody thead tfoot".split())

_LARGEST_UNREADABLE_FONT = 2
_FAINTEST = 0.05
_OFF_THE_PAGE = 900  # Pixels: wider than a mail's column, so that nothing of a line remains.
_BEYOND_SCROLLING = 3000  # To the right, where a reader could scroll but would not think to.
_SMALLEST_SHIFT = 100  # Ordinary margins are ignored, so that most elements look alike.
_NARROWEST_SPACE = 3
_BOXES = ("margin", "padding")
_UNUSUAL = frozenset(
    "opacity filter zoom scale transform position clip-path content-visibility overflow-x "
    "overflow-y outlined stencilled -webkit-text-fill-color text-indent visibility white-space "
    "direction".split()
)
BODY_INK = "body"
"""As a colour: that of the body, whatever lies between."""


class Inherited(NamedTuple):
    is_indented_away: bool = False
    is_clipped: bool = False
    is_invisible: bool = False
    is_outlined: bool = False
    is_right_to_left: bool = False
    keeps_lines: bool = False
    font: float = MEDIUM_FONT
    scale: float = 1
    opacity: float = 1
    left: float = 0
    top: float = 0
    ink: Colour | None = BLACK
    fill: Colour | str | None = INHERIT
    body_ink: Colour | None = BLACK
    paper: Colour | None = WHITE


class Look:
    """What an element's text looks like. Compared by identity, which makes it a cheap key."""

    __slots__ = ("inherited", "is_away", "is_hidden", "is_indented_away", "is_plain", "takes_room")

    def __init__(self, of: Inherited) -> None:
        self.inherited, self.is_indented_away = of, of.is_indented_away
        is_on_page = -_OFF_THE_PAGE < of.left < _BEYOND_SCROLLING and of.top > -_OFF_THE_PAGE
        self.is_away = of.is_clipped or not is_on_page  # With its links and images.
        self.takes_room = not self.is_away and of.font * of.scale > _LARGEST_UNREADABLE_FONT
        ink = of.ink if isinstance(of.fill, str) else of.fill
        is_faint = not of.is_outlined and indistinct(ink, of.paper, of.opacity)
        self.is_hidden = not self.takes_room or of.is_invisible or is_faint
        self.is_plain = not (self.is_hidden or of.is_indented_away or of.keeps_lines)

    def changed(self, changes: Properties) -> "Look":
        values = list(self.inherited)
        for name, value in changes.items():
            values[_POSITIONS[name]] = value
        return _look_of(Inherited._make(values))


_POSITIONS = {name: at for at, name in enumerate(Inherited._fields)}
_look_of = lru_cache(maxsize=4096)(Look)
PAGE = _look_of(Inherited())

Box = tuple[Look, bool, str, float, float, float]
"""The look; whether it parts words; any override of direction; space above, height, space below."""


@lru_cache(maxsize=16384)
def box_of(tag: str, parent: Look, styles: tuple[Style, ...]) -> Box | None:
    """None for an element that shows nothing, whatever its children say."""
    declared: Properties = {}
    for style in styles:
        declared |= style.normal
    for style in styles:
        if style.important:
            declared |= style.important
    get = declared.get
    display = get("display", "")
    is_lifted = get("position") in ("absolute", "fixed")
    is_block = _is_block(tag, declared) if display else tag in BLOCKS
    is_block = is_block or is_lifted or get("float", "none") != "none"
    # A size or a transform does nothing to a mere run of text.
    is_sized = (is_block and display != "inline") or display.startswith("inline-") or tag == "img"
    if display == "none":
        return None
    changes = _paint(tag, parent.inherited, declared, is_lifted)
    if not _UNUSUAL.isdisjoint(declared):
        changes |= _unusual(parent.inherited, declared, is_sized, is_lifted)
        if changes["opacity"] <= _FAINTEST or get("clip-path") or (is_lifted and get("clip")):
            return None
        if is_sized and get("content-visibility") == "hidden":
            return None
        is_table_part = display.startswith("table") if display else tag in TABLE_PARTS
        if is_sized and not is_table_part and _is_flat(declared):
            changes["is_clipped"] = True
    above = (get("margin-top") or 0) + (get("padding-top") or 0) if is_sized else 0
    right = (get("margin-left") or 0) + (get("padding-left") or 0)
    if abs(right) >= _SMALLEST_SHIFT:
        changes["left"] = changes.get("left", parent.inherited.left) + right
    if abs(above) >= _SMALLEST_SHIFT:
        changes["top"] = changes.get("top", parent.inherited.top) + above
    look = parent.changed(changes) if changes else parent
    control = ""
    if get("unicode-bidi", "").endswith("override"):
        control = RIGHT_TO_LEFT if look.inherited.is_right_to_left else LEFT_TO_RIGHT
    if not is_sized or is_lifted or look.is_away:
        return look, is_block, control, 0, 0, 0
    height = max(get("height") or 0, get("min-height") or 0)
    if (most := get("max-height")) is not None:
        height = min(height, most)
    below = (get("margin-bottom") or 0) + (get("padding-bottom") or 0)
    return look, is_block, control, above, height, below


def _is_block(tag: str, declared: Properties) -> bool:
    display = declared["display"]
    if display in ("inline", "contents"):  # The items of a menu are parted by their padding.
        sides = (declared.get(f"{box}-{side}") or 0 for box in _BOXES for side in ("left", "right"))
        return tag in BLOCKS and sum(sides) >= _NARROWEST_SPACE
    return tag in BLOCKS or display.startswith(("block", "flex", "grid", "table", "list", "flow"))


def _is_flat(declared: Properties) -> bool:
    """Whether it cuts off what overflows, and has no room inside."""
    get = declared.get
    if not (get("overflow-x") or get("overflow-y")) or get("animated"):
        return False
    for size, padding in (("height", "padding-bottom"), ("width", "padding-right")):
        bounds = [bound for bound in (get(size), get(f"max-{size}")) if bound is not None]
        if bounds and max(min(bounds), get(f"min-{size}") or 0) + (get(padding) or 0) <= 1:
            return True
    return False


def _paint(tag: str, parent: Inherited, declared: Properties, is_lifted: bool) -> Properties:
    """What the font's size and the colours change of the parent's."""
    changes: Properties = {}
    size = declared.get("font-size")
    if size and (font := size[0] + size[1] * parent.font) != parent.font:
        changes["font"] = font
    ink = declared.get("color", INHERIT)
    ink = parent.ink if ink is INHERIT else parent.body_ink if ink is BODY_INK else ink
    if ink != parent.ink:
        changes["ink"] = ink
    if tag == "body":
        changes["body_ink"] = ink
    paper = None if is_lifted else parent.paper  # It may lie over anything.
    if declared.get("background-image"):
        paper = None
    elif (backdrop := declared.get("background-color", CLEAR)) is not CLEAR:
        paper = painted(ink if backdrop == "currentcolor" else backdrop, paper)
    if paper != parent.paper:
        changes["paper"] = paper
    return changes


def _unusual(
    parent: Inherited, declared: Properties, is_sized: bool, is_lifted: bool
) -> Properties:
    """What the properties in `_UNUSUAL` change. An animation may bring anything into view."""
    get = declared.get
    opacity, scale, right, down = parent.opacity, parent.scale * get("zoom", 1), 0.0, 0.0
    if not get("animated"):
        opacity *= get("opacity", 1) * get("filter", 1)
        if is_sized:
            by_transform, right, down = get("transform") or (1, 0, 0)
            scale *= by_transform * get("scale", 1)
        if is_lifted or get("position") == "relative":
            right += get("left") or -(get("right") or 0)
            down += get("top") or -(get("bottom") or 0)
    changes: Properties = {
        "opacity": opacity,
        "scale": scale,
        "left": parent.left + (right if abs(right) >= _SMALLEST_SHIFT else 0),
        "top": parent.top + (down if abs(down) >= _SMALLEST_SHIFT else 0),
        "is_clipped": parent.is_clipped and not is_lifted,
        "is_outlined": get("outlined", parent.is_outlined) or get("stencilled", False),
        "fill": get("-webkit-text-fill-color", parent.fill),
    }
    if is_sized and "text-indent" in declared:
        changes["is_indented_away"] = (get("text-indent") or 0) <= -_OFF_THE_PAGE
    if (visibility := get("visibility", INHERIT)) not in (INHERIT, "unset"):
        changes["is_invisible"] = visibility != "visible"
    if spacing := get("white-space"):
        changes["keeps_lines"] = spacing not in ("normal", "nowrap")
    if direction := get("direction"):
        changes["is_right_to_left"] = direction == "rtl"
    return changes
