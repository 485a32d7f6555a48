"""Facts about how a message is put together, which hold whoever's mailbox it is in."""

import re

_HOST = re.compile(r"(?:https?|ftp):/*(?:([^/@\s?#]*)@)?([^/:?#\s]+)", re.I)
_SHOWN_HOST = re.compile(
    r"\s*(?:(?:https?://|www\.)((?:[\w-]+\.)+[a-z]{2,})|((?:[\w-]+\.)+(?:com|org|net|gov|edu|io"
    r"|co\.uk|de|fr|ru|cn)))(?:[/:?]\S*)?\s*",
    re.I,
)
_ADDRESS_DOMAIN = re.compile(r"@([\w.-]+)")
_SECOND_LEVELS = frozenset(("co", "com", "org", "net", "gov", "edu", "ac", "ne", "or"))


def domain_of(host: str) -> str:
    """The part of a host name that its owner registered, near enough."""
    labels = host.lower().rstrip(".").rsplit(".", 3)
    is_deep = len(labels) > 2 and len(labels[-1]) == 2 and labels[-2] in _SECOND_LEVELS
    return ".".join(labels[-3 if is_deep else -2 :])


def add_sender_signs(sender: str, reply_to: str, signs: set[str]) -> None:
    hosts = _ADDRESS_DOMAIN.findall(sender)
    if not hosts:
        return
    domain = domain_of(hosts[-1])
    if len(hosts) > 1 and domain_of(hosts[0]) != domain:
        signs.add("name-shows-other-address")
    if (reply := _ADDRESS_DOMAIN.search(reply_to)) and domain_of(reply[1]) != domain:
        signs.add("reply-to-differs")


def add_link_signs(links: list[tuple[str, str]], signs: set[str]) -> None:
    for target, shown in dict.fromkeys(links):
        match = _HOST.match(target, 0, 300)
        if not match:
            continue
        user, host = match.groups()
        if user:
            signs.add("link-with-user-name")
        if host.replace(".", "").isdigit():
            signs.add("link-to-number")
        if "xn--" in host or "%" in host or not host.isascii():
            signs.add("link-host-encoded")
        named = "." in shown and len(shown) < 300 and _SHOWN_HOST.fullmatch(shown)
        if named and domain_of(named[1] or named[2]) != domain_of(host):
            signs.add("link-names-other-domain")
