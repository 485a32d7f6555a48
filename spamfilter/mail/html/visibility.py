"""Find the text of an HTML document that no reader sees, and take it out."""

from turbohtml import Document, Element, Node, SelectorSyntaxError, Text

from spamfilter.mail.html import css
from spamfilter.mail.limits import MAX_STYLE_WORK, LimitError

_STYLED_BY_ATTRIBUTE = "[hidden],[bgcolor],[background],font[color],body[text]"
_COLOURS = ("colour", "background")
_ON_THE_PAGE = {"colour": css.BLACK, "background": css.WHITE}


def remove_hidden(document: Document, sheet: str, tags: int) -> str:
    """Return the text that was removed."""
    return _Cascade(document, sheet, tags).remove_hidden()


class _Cascade:
    """Attributes, then a sheet's rules from the least specific, then inline styles."""

    def __init__(self, document: Document, sheet: str, tags: int) -> None:
        self._work = 0
        self._styles: dict[Node, css.Style] = {
            element: css.attribute_style(
                (element.attr("color") or element.attr("text") or "")[:40],
                (element.attr("bgcolor") or "")[:40],
                bool(element.attr("background")),
                "hidden" in element.attrs,
            )
            for element in document.select(_STYLED_BY_ATTRIBUTE)
        }
        if sheet:
            self._apply_sheet(document, sheet, tags)
        styles = self._styles
        elements = document.select("[style]")
        inline = [element.attr("style") or "" for element in elements]
        self._spend(sum(map(len, set(inline))))
        for element, style in zip(elements, map(css.parse_style, inline), strict=True):
            if style:
                styles[element] = styles[element] | style if element in styles else style

    def _apply_sheet(self, document: Document, sheet: str, tags: int) -> None:
        self._spend(
            len(sheet) + 100 * (sheet.count("{") + sheet.count("}") // 10 + sheet.count(",") // 10)
        )
        styles = self._styles
        for selector, style in css.rules(sheet):
            try:
                selected = document.select(selector)
            except SelectorSyntaxError:
                continue  # Browsers skip such a rule too.
            self._spend(tags * (10 if " " in selector else 1) + 10 * len(selected))
            for element in selected:
                styles[element] = styles[element] | style if element in styles else style

    def remove_hidden(self) -> str:
        hidden: list[str] = []
        gone: list[Node] = []
        for element, style in self._styles.items():
            if style.get("gone"):
                gone.append(element)
                continue
            if style.get("tiny"):
                self._blank(element, ("tiny",), hidden)
            if style.get("invisible"):
                self._blank(element, ("invisible",), hidden)
            if ("colour" in style or "background" in style) and css.indistinct(
                self._inherited(element, "colour"), self._inherited(element, "background")
            ):
                self._blank(element, _COLOURS, hidden)
        for element in gone:
            hidden.append(" ".join(element.stripped_strings))
            self._spend(len(hidden[-1]) // 20)
            element.extract()
        return " ".join(hidden)

    def _inherited(self, element: Node, name: str) -> css.Colour | None:
        node: Node | None = element
        colour: css.Colour | None = _ON_THE_PAGE[name]
        styles, depth = self._styles, 0
        while node is not None:
            if (style := styles.get(node)) and name in style:
                colour = style[name]
                break
            node = node.parent
            depth += 1
        if depth > 20:
            self._spend(depth)
        return colour

    def _blank(self, element: Node, causes: tuple[str, ...], hidden: list[str]) -> None:
        """Empty the text below an element, but not where a child sets those properties anew."""
        pending = [element]
        while pending:
            for child in pending.pop():
                if isinstance(child, Text):
                    if not child.data.isspace():
                        hidden.append(child.data.strip())
                        child.data = ""
                elif isinstance(child, Element):
                    style = self._styles.get(child)
                    has_link_colour = causes is _COLOURS and child.tag == "a"
                    if not has_link_colour and (not style or style.keys().isdisjoint(causes)):
                        pending.append(child)

    def _spend(self, work: int) -> None:
        self._work += work
        if self._work > MAX_STYLE_WORK:
            raise LimitError("its styles are too many for the size of its HTML")
