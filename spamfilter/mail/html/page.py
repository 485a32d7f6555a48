"""What a reader sees of an HTML part: its visible text, links and images."""

import re
from typing import NamedTuple

import turbohtml

from spamfilter.mail.html.visibility import remove_hidden
from spamfilter.mail.links.targets import real_target

_NEVER_SHOWN = "style,script,title,template,noframes,noembed,iframe,datalist,xml"
_INLINE = (
    "body :not(td,div,p,br,tr,table,tbody,li,th,dd,dt,h1,h2,h3,h4,h5,h6,hr,center,blockquote,pre,"
    "ul,ol,option,caption,section,article,header,footer,main,nav,aside,address,figure,figcaption,"
    "button,textarea,form,fieldset,legend,summary,details,marquee)"
)
_MAX_LINKS = 200
# Newsletters hide a line for the inbox preview, padded with blanks, and often a copy of their
# text laid out for phones. Only more than that counts as much.
_MANY_LETTERS = re.compile(r"(?:\W*+\w){400}")


class Page(NamedTuple):
    text: str
    links: list[tuple[str, str]]  # Target, and the text shown for it.
    images: list[str]
    signs: list[str]


def read_html(markup: str, tags: int) -> Page:
    document = turbohtml.parse(markup, positions=False)
    sheet = "".join([element.text for element in document.iter_elements("style")])
    document.remove(_NEVER_SHOWN)
    hidden = remove_hidden(document, sheet, tags).strip()
    anchors = document.select("a[href],area[href]")[:_MAX_LINKS]
    base = document.select_one("base[href]")
    base_url = (base.attr("href") or "").strip() if base else ""
    links = [
        (real_target((anchor.attr("href") or "").strip(), base_url), anchor.text[:300])
        for anchor in anchors
    ]
    images = [image.attr("src") or "" for image in document.select("img[src]")[:_MAX_LINKS]]
    signs = ["form"] if document.select_one("form") else []
    # Once the inline tags are gone, each run of text is divided from the next by a block.
    document.strip_tags(_INLINE)
    if root := document.root:
        root.normalize()
    text = " ".join(document.stripped_strings)
    if hidden:
        is_much = len(hidden) > 2 * len(text) and _MANY_LETTERS.match(hidden)
        signs.append("much-hidden-text" if is_much else "hidden-text")
    if images and len(text) < 100:
        signs.append("images-without-text")
    return Page(text, links, images, signs)
