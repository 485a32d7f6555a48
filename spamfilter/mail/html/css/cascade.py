"""Which styles reach each element, in the order of the cascade.

A rule that holds for only some readers, such as those on phones, can show text but not hide it.
"""

import re
from functools import lru_cache
from operator import itemgetter

from turbohtml import Doctype, Document, Element

from spamfilter.mail.html.css.boxes import BODY_INK
from spamfilter.mail.html.css.colours import BLACK
from spamfilter.mail.html.css.declarations import (
    MEDIUM_FONT,
    NO_STYLE,
    Properties,
    Style,
    parse_style,
)
from spamfilter.mail.html.css.library import specificity
from spamfilter.mail.html.css.selectors import Matcher
from spamfilter.mail.html.css.sheets import Readers, rules
from spamfilter.mail.limits import Allowance

Styles = tuple[Style, ...]

_READABLE_SIZE = {"font-size": (MEDIUM_FONT, 0)}
_BROWSERS_OWN = {
    "bdo": Style({"unicode-bidi": "bidi-override"}, {}),
    "mark": Style({"color": BLACK, "background-color": (255, 255, 0, 1)}, {}),
    "pre": Style({"white-space": "pre"}, {}),
    **dict.fromkeys(
        ("button", "select", "textarea", "svg"),
        Style({**_READABLE_SIZE, "color": None, "background-color": None}, {}),
    ),
}
_LINK = (Style({"color": (0, 0, 238, 1)}, {}),)
_TABLE_WITHOUT_DOCTYPE = (Style({**_READABLE_SIZE, "color": BODY_INK}, {}),)
_PAINTED = "body,table,thead,tbody,tfoot,tr,td,th,marquee"
# Old HTML's attributes: where each one counts, and the declaration that it stands for.
_ATTRIBUTES = {
    "color": ("font", "color:{}"),
    "size": ("font", "font-size:medium"),
    "bgcolor": (_PAINTED, "background-color:{}"),
    "background": (_PAINTED, "background-image:url()"),
    "height": ("table,tr,td,th,img", "height:{}"),
    "text": ("body", "color:{}"),
    "dir": ("", "direction:{}"),
    "hidden": ("", "display:none"),
}
_LONGEST_ATTRIBUTE = 40
_BARE_COLOUR = re.compile(r"[0-9a-fA-F]{6}")
_MANY_RULES = 20
# Measured nanoseconds, rounded up.
_RULE_COST, _BOX_COST, _DECLARATION_COST, _BYTE_COST = 400, 4_000, 8_000, 10

_SIZES = ("height", "max-height", "min-height", "width", "max-width", "min-width")
_SHIFTS = ("left", "right", "top", "bottom", "margin-left", "margin-top")
_SWITCHES = ("overflow-x", "overflow-y", "clip", "clip-path")


def cascade(document: Document, tags: int, work: Allowance) -> dict[Element, Styles]:
    """The browser's own, old HTML's attributes, rules from the least specific, inline styles."""
    found: dict[Element, Styles] = dict.fromkeys(document.select("a[href]"), _LINK)
    if not any(type(node) is Doctype for node in document):
        found |= dict.fromkeys(document.iter_elements("table"), _TABLE_WITHOUT_DOCTYPE)
    for element in document.iter_elements(_BROWSERS_OWN):
        found[element] = (_BROWSERS_OWN[element.tag],)
    _add_attributes(found, document, work)
    for _, style, elements in sorted(_matches(document, tags, work), key=itemgetter(0)):
        work.spend(_BOX_COST * len(elements) // 4)
        for element in elements:
            styles = found[element] = (*found.get(element, ()), style)
            if len(styles) > _MANY_RULES:
                work.spend(_RULE_COST * len(styles))
    inline: dict[str, Styles] = {}
    elements = document.select("[style]")
    work.spend(_BOX_COST * len(elements))
    for element in elements:
        block = element.attr("style") or ""
        if len(block) > _BOX_COST:
            work.spend(_BYTE_COST * len(block))
        if (own := inline.get(block)) is None:
            style = _style_of(block, work)
            own = inline[block] = () if style is NO_STYLE else (style,)
        if own:
            found[element] = found[element] + own if element in found else own
    return found


def _style_of(block: str, work: Allowance) -> Style:
    work.spend(_BYTE_COST * len(block) + _DECLARATION_COST * (block.count(":") + 1))
    return parse_style(block)


def _add_attributes(found: dict[Element, Styles], document: Document, work: Allowance) -> None:
    for name in _ATTRIBUTES:
        elements = document.select(f"[{name}]")
        work.spend(_BOX_COST * len(elements))
        for element in elements:
            value = element.attr(name) or ""
            if len(value) > _LONGEST_ATTRIBUTE:
                work.spend(_BYTE_COST * len(value))
                value = value.strip()[:_LONGEST_ATTRIBUTE]
            if own := _attribute_style(element.tag, name, value):
                found[element] = found[element] + own if element in found else own


def _matches(
    document: Document, tags: int, work: Allowance
) -> list[tuple[tuple[int, int, int], Style, list[Element]]]:
    matches = []
    matcher = Matcher(document, tags, work)
    for sheet in document.iter_elements("style"):
        if (sheet.attr("type") or "text/css").lower() != "text/css":
            continue
        for selectors, block, readers in rules(sheet.text, sheet.attr("media") or "", work):
            work.spend(_RULE_COST * len(selectors) + _BYTE_COST * sum(map(len, selectors)))
            if not (selectors := list(filter(matcher.may_match, selectors))):
                continue
            style = _style_of(block, work)
            if readers is Readers.SOME:
                style = _showing_only(style)
            if style is NO_STYLE:
                continue
            selected = list(map(matcher.select, selectors))
            if None in selected:  # A client that cannot read one selector drops them all.
                style = _showing_only(style)
            for selector, elements in zip(selectors, selected, strict=True):
                if elements:
                    matches.append((specificity(selector)[0], style, elements))
    return matches


@lru_cache(maxsize=2048)
def _attribute_style(tag: str, name: str, value: str) -> Styles:
    tags, declaration = _ATTRIBUTES[name]
    if (tags and tag not in tags.split(",")) or not (value or name == "hidden"):
        return ()
    if "color" in declaration:
        value = _colour(value.strip())
    style = parse_style(declaration.format(value.partition(";")[0].partition("!")[0]))
    return () if style is NO_STYLE else (style,)


def _colour(written: str) -> str:
    """In an attribute the # may be left out, and CSS's functions give some other colour."""
    if "(" in written or written.lower() in ("transparent", "inherit"):
        return "unknown"
    return f"#{written}" if _BARE_COLOUR.fullmatch(written) else written


@lru_cache(maxsize=1024)
def _showing_only(style: Style) -> Style:
    normal, important = _showing(style.normal), _showing(style.important)
    return Style(normal, important) if normal or important else NO_STYLE


def _showing(declared: Properties) -> Properties:
    """For each property that may undo some hiding, the value that hides nothing."""
    showing: Properties = {}
    for name, value in declared.items():
        if name == "display" and value != "none":
            showing[name] = "revert"
        elif name == "visibility" and value == "visible":
            showing[name] = value
        elif name in ("color", "background-color") or name in _SHIFTS:
            showing[name] = None
        elif name == "font-size" and value != (0, 0):
            showing |= _READABLE_SIZE
        elif name in ("opacity", "filter", "zoom", "scale") and value:
            showing[name] = 1
        elif (name in _SIZES and value != 0) or name in ("transform", "text-indent"):
            showing[name] = None
        elif (name in _SWITCHES and not value) or (name == "background-image" and value):
            showing[name] = value
    return showing
