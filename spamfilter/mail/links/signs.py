"""What a message's links say of it, and of its sender."""

import re

from spamfilter.mail.sender.domains import registered_domain, site_of
from spamfilter.mail.sender.sender import Sender

_HOST = re.compile(r"(?:(https?|ftp):[/\\]*|//)(?:([^/\\\s?#]*)@)?([^/\\:?#\s]+)", re.I)
_SHOWN_HOST = re.compile(
    r"\s*(?:(?:https?://|www\.)((?:[\w-]+\.)+[a-z]{2,})|((?:[\w-]+\.)+(?:com|org|net|gov|edu|io"
    r"|co\.uk|de|fr|ru|cn)))(?:[/:?]\S*)?\s*",
    re.I,
)
_PICTURES = (".png", ".jpg", ".jpeg", ".gif")


def add_link_signs(
    links: list[tuple[str, str]], sender: Sender, is_recent: bool, signs: set[str]
) -> None:
    """`links` are pairs of a target and the text shown for it."""
    hosts: set[str] = set()
    plain_http = web_links = 0
    for target, shown in links:
        if not (match := _HOST.match(target, 0, 300)) or target.endswith(_PICTURES):
            continue
        scheme, user, host = match.groups()
        hosts.add(host)
        web_links += 1
        plain_http += scheme == "http"
        if user:
            signs.add("link-with-user-name")
        named = "." in shown and len(shown) < 300 and _SHOWN_HOST.fullmatch(shown)
        if named and registered_domain(named[1] or named[2]) != registered_domain(host):
            signs.add("link-names-other-domain")
    if not hosts:
        return
    if is_recent and 2 * plain_http > web_links:
        signs.add("links-unencrypted")
    own_domain = sender.site.domain if sender.site else None
    free = at_home = 0
    for host in hosts:
        if host.replace(".", "").isdigit():
            signs.add("link-to-number")
            continue
        if "xn--" in host or "%" in host or not host.isascii():
            signs.add("link-host-encoded")
        site = site_of(host.lower())
        at_home += site.domain == own_domain
        free += site.is_free_host and site.domain != own_domain
        if site.has_abused_ending:
            signs.add("link-abused-ending")
    if free:
        signs.add("link-to-free-host")
    if free == len(hosts):
        signs.add("links-only-to-free-hosts")
    if sender.site and not sender.site.is_free_mail and not at_home:
        signs.add("links-lead-elsewhere")
