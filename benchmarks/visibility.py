"""Compare the words that we read in HTML mail with those that Chromium shows.

It needs `chromium` on PATH. The links in the corpora are live, so the browser can resolve no host,
is offline, has every request refused, and runs none of the mail's scripts.
"""

import re
import shutil
from collections import Counter
from collections.abc import Iterator

from playwright.sync_api import sync_playwright

from benchmarks.bench import Bench, Row
from spamfilter.mail.charsets import decode
from spamfilter.mail.disguises import normalise
from spamfilter.mail.headers import by_name
from spamfilter.mail.message import read_message, split_raw
from spamfilter.mail.mime.parts import BODY, Kind
from spamfilter.mail.mime.walk import Parts

COLUMNS = ("Corpus", "HTML parts", "Words shown", "Shown words that we read", "Read words shown")

_FLAGS = [
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-quic",
    "--disable-gpu",
]
# From the browser's own layout: a text is shown if some of it lies on the page and inside every
# box that clips it, large enough to read and unlike the colour behind it.
_SHOWN_TEXT = r"""() => {
  const channels = colour => [...colour.match(/[\d.]+/g).map(Number), 1];
  const isShown = (element, boxes) => {
    const style = getComputedStyle(element);
    if (style.visibility != "visible" || parseFloat(style.fontSize) <= 2) return false;
    let left = 0, top = 0, right = Infinity, bottom = Infinity, opacity = 1, paper;
    for (let at = element; at; at = at.parentElement) {
      const own = getComputedStyle(at), box = at.getBoundingClientRect();
      opacity *= own.opacity;
      const clips = /hidden|clip/.test(own.overflow) ||
        box.height <= 1 && own.overflow != "visible";
      if (clips && own.display != "inline" && !at.matches("html,body")) {
        left = Math.max(left, box.left); right = Math.min(right, box.right);
        top = Math.max(top, box.top); bottom = Math.min(bottom, box.bottom);
      }
      if (paper !== undefined) continue;
      if (own.backgroundImage != "none") paper = null;
      else if (channels(own.backgroundColor)[3] > 0.5) paper = channels(own.backgroundColor);
    }
    if (paper === undefined) paper = [255, 255, 255];
    const ink = channels(style.webkitTextFillColor);
    const contrast = paper ? Math.max(...[0, 1, 2].map(i => Math.abs(ink[i] - paper[i]))) : 255;
    return contrast * ink[3] * opacity > 16 && boxes.some(box =>
      Math.min(box.right, right) - Math.max(box.left, left) > 1 &&
      Math.min(box.bottom, bottom) - Math.max(box.top, top) > 1);
  };
  const walker = document.createTreeWalker(document.documentElement, NodeFilter.SHOW_TEXT);
  const range = document.createRange();
  let text = "", last;
  while (walker.nextNode()) {
    const node = walker.currentNode;
    range.selectNodeContents(node);
    const boxes = [...range.getClientRects()];
    if (!boxes.length || !isShown(node.parentElement, boxes)) continue;
    const first = boxes[0];
    const touches = last && Math.abs(first.left - last.right) < 2 &&
      first.top < last.bottom && last.top < first.bottom;
    text += (touches ? "" : " ") + node.data;
    last = boxes.at(-1);
  }
  return text;
}"""


def html_parts(bench: Bench, corpus: str) -> list[str]:
    found = []
    for path in sorted((bench.corpora / corpus).rglob("*.eml")):
        fields, body = split_raw(path.read_bytes())
        for part in Parts(by_name(fields), body).texts:
            if part.kind is Kind.HTML and part.source == BODY:
                found.append(decode(part.content, part.charset))
    return list(dict.fromkeys(found))


def shown_by_chromium(pages: list[str]) -> Iterator[str]:
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=_FLAGS)
        context = browser.new_context(
            offline=True, java_script_enabled=False, viewport={"width": 1024, "height": 768}
        )
        context.route("**/*", lambda route: route.abort())
        tab = context.new_page()
        for page in pages:
            # The policy saves asking for each image, and a refresh would leave the page.
            page = re.sub("(?i)http-equiv", "data-equiv", page)
            tab.set_content(_with_no_sources(page), wait_until="domcontentloaded")
            if "<object" in page.lower():  # Its fallback text appears a moment after the layout.
                tab.evaluate("document.documentElement.offsetHeight")
                tab.wait_for_timeout(100)
            yield tab.evaluate(_SHOWN_TEXT)


def _with_no_sources(page: str) -> str:
    policy = "default-src 'none'; style-src 'unsafe-inline'"
    meta = f'<meta http-equiv="Content-Security-Policy" content="{policy}">'
    return re.sub(r"(?is)^((?:\s|<[!?].*?>)*+)", lambda start: start[0] + meta, page, count=1)


def words_read(page: str) -> Counter[str]:
    raw = b"Content-Type: text/html; charset=utf-8\n\n" + page.encode(errors="replace")
    return Counter(re.findall(r"\w+", read_message(raw).text))


def words_shown(text: str) -> Counter[str]:
    return Counter(re.findall(r"\w+", normalise(text, set())))


def rows(bench: Bench) -> Iterator[Row]:
    for corpus in ("recent", "modern"):
        pages = html_parts(bench, corpus)
        read = shown = both = 0
        for page, text in zip(pages, shown_by_chromium(pages), strict=True):
            ours, theirs = words_read(page), words_shown(text)
            read, shown = read + ours.total(), shown + theirs.total()
            both += (ours & theirs).total()
        yield corpus, f"{len(pages):,}", f"{shown:,}", f"{both / shown:.2%}", f"{both / read:.2%}"
