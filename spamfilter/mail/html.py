"""What a reader sees of an HTML part: its visible text, links and images."""

from typing import NamedTuple

import turbohtml
from turbohtml import Document, Element, Node, Text

from spamfilter.mail import css
from spamfilter.mail.limits import MAX_STYLE_WORK, LimitError

_NEVER_SHOWN = "style,script,title,template,noframes,noembed,iframe,datalist,xml"
_BREAKS_WORDS = (
    "p,div,br,td,th,li,dd,dt,h1,h2,h3,h4,h5,h6,hr,table,center,blockquote,pre,ul,ol,option,"
    "caption,section,article,header,footer,main,nav,aside,address,figure,figcaption,button,"
    "textarea,form,fieldset,legend,summary,details,marquee"
)
_STYLED_BY_ATTRIBUTE = "[hidden],[bgcolor],[background],font[color],body[text]"
_PAGE_STYLE: css.Style = {"colour": css.BLACK, "background": css.WHITE}
_MAX_LINKS = 200


class Page(NamedTuple):
    text: str
    links: list[tuple[str, str]]  # Target, and the text shown for it.
    images: list[str]
    signs: list[str]


def read_html(markup: str, tags: int) -> Page:
    document = turbohtml.parse(markup, positions=False)
    sheet = "".join(element.text for element in document.iter_elements("style"))
    document.remove(_NEVER_SHOWN)
    hidden_characters = _remove_hidden(_styles(document, sheet, tags))
    anchors = document.select("a[href],area[href]")[:_MAX_LINKS]
    links = [((anchor.attr("href") or "").strip(), anchor.text) for anchor in anchors]
    images = [image.attr("src") or "" for image in document.select("img[src]")[:_MAX_LINKS]]
    has_form = document.select_one("form") is not None
    # Once the inline tags are gone, each run of text is divided from the next by a block.
    document.strip_tags(f"body :not({_BREAKS_WORDS})")
    if root := document.root:
        root.normalize()
    text = " ".join(document.stripped_strings)
    if "   " in text or "\n\n\n" in text or "\t\t" in text:
        text = " ".join(text.split())  # As a browser does, so that blanks cannot fill the text.
    signs = {
        "hidden-text": hidden_characters > 0,
        # Newsletters hide a line for the inbox preview, and no more.
        "much-hidden-text": hidden_characters > 500,
        "images-without-text": bool(images) and len(text) < 100,
        "form": has_form,
    }
    return Page(text, links, images, [sign for sign, found in signs.items() if found])


def _styles(document: Document, sheet: str, tags: int) -> dict[Node, css.Style]:
    """Cascade attributes, then sheet rules from the least specific, then inline styles."""
    styles: dict[Node, css.Style] = {
        element: _attribute_style(element) for element in document.select(_STYLED_BY_ATTRIBUTE)
    }
    work = len(sheet) + 100 * sheet.count("{")
    rules = list(css.rules(sheet)) if sheet and work <= MAX_STYLE_WORK else []
    work += sum(tags * (20 if " " in rule[0] or ">" in rule[0] else 1) for rule in rules)
    if work > MAX_STYLE_WORK:
        raise LimitError("its style sheet is too large for its HTML")
    for selector, style in sorted(rules, key=lambda rule: ("#" in rule[0], rule[0].count("."))):
        try:
            selected = document.select(selector)
        except turbohtml.SelectorSyntaxError:
            continue  # Browsers skip such a rule too.
        work += 10 * len(selected)
        if work > MAX_STYLE_WORK:
            raise LimitError("its style sheet is too large for its HTML")
        for element in selected:
            styles[element] = styles[element] | style if element in styles else style
    for element in document.select("[style]"):
        if style := css.parse_style((element.attr("style") or "")[:10_000]):
            styles[element] = styles[element] | style if element in styles else style
    return styles


def _attribute_style(element: Element) -> css.Style:
    declarations = "display:none;" if "hidden" in element.attrs else ""
    if colour := element.attr("color") or element.attr("text"):
        declarations += f"color:{_as_css_colour(colour)};"
    if element.attr("background"):
        declarations += "background:url()"
    elif colour := element.attr("bgcolor"):
        declarations += f"background:{_as_css_colour(colour)}"
    return css.parse_style(declarations)


def _as_css_colour(value: str) -> str:
    """Old HTML leaves out the # of a colour."""
    is_bare_number = len(value) == 6 and not value.strip("0123456789abcdefABCDEF")
    return "#" + value if is_bare_number else value[:40]


def _remove_hidden(styles: dict[Node, css.Style]) -> int:
    """Blank the text that no reader sees, and count its characters."""
    distinct = {id(style): style for style in (_PAGE_STYLE, *styles.values())}.values()
    colours = {style.get("colour") for style in distinct} - {None}
    backgrounds = {style.get("background") for style in distinct} - {None}
    if len(colours) * len(backgrounds) < 1_000:
        colours = {ink for ink in colours if any(css.indistinct(ink, b) for b in backgrounds)}
        backgrounds = {b for b in backgrounds if any(css.indistinct(ink, b) for ink in colours)}
    suspect = {
        id(style)
        for style in distinct
        if style.get("gone")
        or style.get("invisible")
        or style.get("tiny")
        or style.get("colour") in colours
        or style.get("background") in backgrounds
    }
    resolved: dict[Node, css.Style] = {}
    pending = [element for element, style in styles.items() if id(style) in suspect]
    seen: set[Node] = set()
    hidden_characters = 0
    while pending:
        element = pending.pop()
        if element in seen:
            continue
        seen.add(element)
        if styles.get(element, _PAGE_STYLE).get("gone"):
            hidden_characters += len(element.text.strip())
            element.extract()
        elif _is_hidden(_inherited(element, styles, resolved)):
            for child in element:  # A child may reset the size or colour, and be seen.
                if isinstance(child, Text):
                    hidden_characters += len(child.data.strip())
                    child.data = " " if child.data.isspace() else ""
                elif isinstance(child, Element):
                    pending.append(child)
    return hidden_characters


def _inherited(
    element: Node, styles: dict[Node, css.Style], resolved: dict[Node, css.Style]
) -> css.Style:
    chain: list[Node] = []
    node: Node | None = element
    while node is not None and node not in resolved:
        chain.append(node)
        node = node.parent
    style = _PAGE_STYLE if node is None else resolved[node]
    for node in reversed(chain):
        if isinstance(node, Element) and node.tag == "a":
            style = style | {"colour": None}  # A link has a colour of its own.
        resolved[node] = style = style | styles[node] if node in styles else style
    return style


def _is_hidden(style: css.Style) -> bool:
    return bool(style.get("invisible") or style.get("tiny")) or css.indistinct(
        style["colour"], style["background"]
    )
