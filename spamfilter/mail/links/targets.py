"""Find links, and follow them as far as can be done offline."""

import re
from urllib.parse import unquote, urljoin

from spamfilter.mail.sender.domains import is_public_ending

_URL = re.compile(r"https?://[^\s<>\"')\]]+")
# Clients make links of these too. The search starts at the dot, which makes it quick.
_DOTTED = re.compile(r"\.(?:(?<=www\.)|([a-z]{2,12})/)")
_WITHOUT_SCHEME = re.compile(r"(?<![^\s(<])(?:[\w-]{1,63}\.){1,8}[a-z]{2,12}\b(?:/[^\s<>\"')\]]*)?")
_BARE_HOST = re.compile(r"(?:[\w-]{1,63}+\.){1,8}([a-z]{2,24})(?:[/:?#]|$)", re.I)
_FILE_ENDINGS = frozenset(("md", "py", "sh", "pl", "rs", "so", "zip", "mov"))  # Domains too.

# Gateways and search engines that carry the real target in the link.
_WRAPPER = re.compile(
    r"https?://(?:(?:[\w-]++\.)*(?:safelinks\.protection\.(?:outlook\.com|office365\.us)"
    r"|linkprotect\.cudasvc\.com|trendmicro\.com|protect2?\.fireeye\.com|emailprotection\.link"
    r"|google\.(?:com?\.)?[a-z]{2,3}(?=/url\?)|l\.facebook\.com|youtube\.com(?=/redirect))"
    r"/[^?]*\?(?:.*?&)??(?:url|a|q|u)=(?P<query>http[^&]+)"
    r"|urldefense\.(?:proofpoint\.)?(?:com|us)/(?:v1/url\?u=(?P<query_1>[^&]+)"
    r"|v2/url\?u=(?P<proofpoint>[^&]+)|v3/__(?P<plain>.+?)__;)"
    r"|secure-web\.cisco\.com/[^/]+/(?P<path>http.+)"
    r"|(?:www\.)?google\.(?:com?\.)?[a-z]{2,3}/amp/(?:s/)?(?P<host>.+))",
    re.I,
)
_PROOFPOINT_ESCAPES = str.maketrans("-_", "%/")
_MOST_WRAPPERS = 4
_LONGEST_WRAPPED = 4000
_MOST_WITHOUT_SCHEME = 50


def links_in_text(text: str) -> list[str]:
    return [real_target(url.rstrip(".,;")) for url in _URL.findall(text)] if "://" in text else []


def bare_links_in_text(text: str) -> list[str]:
    """Those like `www.acme.example` and `acme.example/pay`."""
    found = []
    done = 0
    for _, dot in zip(range(_MOST_WITHOUT_SCHEME), _DOTTED.finditer(text), strict=False):
        at = dot.start()
        start = max(text.rfind(" ", done, at), text.rfind("\n", done, at), done - 1) + 1
        if at < done or "/" in text[start:at] or (dot[1] and not _is_host_ending(dot[1])):
            continue
        if link := _WITHOUT_SCHEME.search(text, max(start, at - 200), at + 300):
            done = link.end()
            if link.start() <= at:
                found.append(f"//{link[0]}")
    return [link.rstrip(".,;") for link in found]


def real_target(link: str, base: str = "") -> str:
    """A link that was written without a scheme begins with `//`."""
    if not link.startswith("http"):
        link = _absolute(link, base)
    for _ in range(_MOST_WRAPPERS):
        if not (wrapped := _WRAPPER.match(link, 0, _LONGEST_WRAPPED)):
            break
        inner = wrapped[wrapped.lastgroup or 0]
        if wrapped.lastgroup == "proofpoint":
            inner = inner.translate(_PROOFPOINT_ESCAPES)
        link = _absolute(inner if wrapped.lastgroup == "plain" else unquote(inner), "")
    return link


def _absolute(link: str, base: str) -> str:
    if base and not link.startswith("#"):
        try:
            return urljoin(base, link)
        except ValueError:
            return link
    host = _BARE_HOST.match(link, 0, 300)
    return f"//{link}" if host and _is_host_ending(host[1].lower()) else link


def _is_host_ending(ending: str) -> bool:
    return ending not in _FILE_ENDINGS and is_public_ending(ending)
