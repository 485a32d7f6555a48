"""Go through a document as a reader's eye does, and gather what it meets.

This loop runs for every node of every HTML part, so it keeps its state in local variables, and
does not descend by calls.
"""

from typing import Any, NamedTuple

from turbohtml import CData, Document, Element, Text

from spamfilter.mail.bidi import PARAGRAPH_END, POP
from spamfilter.mail.gaps import FILLER, SCREENFUL_OF_LINES, split_at_gap
from spamfilter.mail.html.css.boxes import BLOCKS, PAGE, box_of
from spamfilter.mail.html.css.cascade import Styles
from spamfilter.mail.html.css.declarations import pixels
from spamfilter.mail.limits import Allowance, LimitError

MAX_LINKS = 200
LONGEST_LINK = 8_000  # Web servers commonly refuse more.

_INLINE, _BLOCK, _CELL, _ROW, _BREAK, _LINK, _IMAGE, _NEVER_SHOWN = range(8)
_ROLES = {
    **dict.fromkeys(BLOCKS, _BLOCK),
    "td": _CELL,
    "th": _CELL,
    "tr": _ROW,
    "br": _BREAK,
    "a": _LINK,
    "area": _LINK,
    "img": _IMAGE,
    **dict.fromkeys(
        "style script title template noframes noembed iframe datalist xml desc metadata defs "
        "meta link".split(),
        _NEVER_SHOWN,
    ),
}
_LINE = 20  # Pixels, at the usual size of font.
_LINE_LENGTH = 80
_SCREENFUL = SCREENFUL_OF_LINES * _LINE
_WIDEST_SPACER = 2
_PICTURE = 10**6  # As characters: enough to fill any box that it is in.
_AT_THE_TOP = -1e300  # Blank space before anything is shown is no gap.


class Layout(NamedTuple):
    pieces: list[str]
    opening: int
    """How many of the pieces come before a screenful of blank."""
    hidden: list[str]
    links: list[tuple[str, str]]
    images: list[str]


def lay_out(document: Document, styles: dict[Element, Styles], elements: Allowance) -> Layout:
    pieces: list[str] = []
    hidden: list[str] = []
    links: list[tuple[str, str]] = []
    images: list[str] = []
    add, styles_of, role_of = pieces.append, styles.get, _ROLES.get
    blank = blank_at_row = _AT_THE_TOP  # Pixels since something was shown.
    opening = shown = 0
    is_line_used = False
    left = elements.left
    look, override, nodes = PAGE, "", iter(document)
    above: list[tuple[Any, ...]] = []  # For each open element, what to go back to, and its ending.
    while True:
        for node in nodes:
            if type(node) is not Element:
                if type(node) is not Text and type(node) is not CData:
                    continue
                text = node.data
                if look.is_plain:
                    if text.isspace() and text.isascii():
                        add(text)
                        continue
                elif look.is_hidden or look.is_indented_away:
                    if look.takes_room:
                        blank += _LINE * (len(text.strip()) // _LINE_LENGTH)
                    if not text.isspace():
                        hidden.append(text.strip())
                        text = "\xa0" if look.takes_room else ""
                else:  # Its line breaks are shown.
                    start, rest = split_at_gap(text)
                    if rest and not opening:
                        add(start)
                        opening, text = len(pieces), rest
                    elif not text.strip(FILLER):
                        blank += _LINE * text.count("\n")
                if text.strip(FILLER):
                    if blank >= _SCREENFUL and not opening:
                        opening = len(pieces)
                    blank = blank_at_row = 0
                    shown += len(text)
                    is_line_used = True
                elif not is_line_used and look.takes_room and text.strip(" \t\n"):
                    blank += _LINE
                    is_line_used = True
                add(text)
                continue

            if (left := left - 1) < 0:
                elements.left = 0
                raise LimitError
            tag = node.tag
            role = role_of(tag, _INLINE)
            if role == _NEVER_SHOWN:
                continue
            if own := styles_of(node):
                if (box := box_of(tag, look, own)) is None:
                    hidden.append(" ".join(node.stripped_strings))
                    continue
                inner, is_block, control, space_above, height, space_below = box
                blank += space_above
            else:
                inner, is_block, control, height, space_below = look, 0 < role < _LINK, "", 0, 0

            if role == _BREAK:
                add(PARAGRAPH_END + override)
                if not is_line_used:
                    blank += _LINE
                is_line_used = False
                if look.is_indented_away:  # Only the first line is.
                    look = look.changed({"is_indented_away": False})
                continue
            if role == _IMAGE and not inner.is_away:
                source = node.attr("src")
                if source is not None and len(images) < MAX_LINKS:
                    images.append(source[:LONGEST_LINK])
                if source and not _is_spacer(node):
                    if blank >= _SCREENFUL and not opening:
                        opening = len(pieces)
                    blank = blank_at_row = 0
                    shown += _PICTURE
                    height = 0
                    is_line_used = True
            if is_block:
                add(PARAGRAPH_END)
                is_line_used = False
                if role == _ROW:
                    blank_at_row = blank
            ending = None
            if height or space_below or control or role == _LINK:
                top = blank_at_row if role == _CELL else blank  # Cells stand side by side.
                link = node if role == _LINK and not inner.is_away else None
                ending = link, control, len(pieces), top, shown, height, space_below
                add(control)
            above.append((nodes, look, override, is_block, ending))
            nodes, look = iter(node), inner
            if is_block or control:
                override = control
            break
        else:
            if not above:
                elements.left = left
                return Layout(pieces, opening or len(pieces), hidden, links, images)
            nodes, look, override, is_block, ending = above.pop()
            if ending:
                link, control, first, top, shown_before, height, space_below = ending
                if link and len(links) < MAX_LINKS and (target := _target(link)) is not None:
                    links.append((target, "".join(pieces[first : first + 100])[:300]))
                if control:
                    add(POP)
                if height:
                    # Text is taken to fill a line with a quarter as much, as in a narrow column.
                    filled = _LINE * (shown - shown_before) * 4 / _LINE_LENGTH
                    blank = max(blank, height - filled if filled else top + height)
                blank += space_below
            if is_block:
                add(PARAGRAPH_END + override)
                is_line_used = False


def _target(link: Element) -> str | None:
    target = link.attr("href")
    if target is None:
        target = link.attr("xlink:href")
    return target and target.strip()[:LONGEST_LINK]


def _is_spacer(image: Element) -> bool:
    width = image.attr("width") or ""
    return 0 < len(width) < 4 and width[0] < "3" and (pixels(width) or 0) <= _WIDEST_SPACER
