"""Whether a sender's name, address, text, Reply-To and signature agree with one another.

These carry over from one mailbox to another far better than words do. Each needs something that
is there: a missing header is no evidence, so typed text and rows of a table get none of them.
"""

import re
from collections.abc import Collection

from spamfilter.mail.sender.addresses import addresses_in, host_of
from spamfilter.mail.sender.domains import Site, looks_random, registered_domain, site_of
from spamfilter.mail.sender.sender import Sender

_HOST_AFTER_AT = re.compile(r"@([\w.-]+)")
_ODD_IN_NAME = re.compile(r"[!$*_=~\u2190-\u2bff\U0001f000-\U0001faff]")
_NAME_OF_A_CROWD = re.compile(rb"\s*\"?(?:undisclosed|recipients\"? <)", re.I)
_SHORTEST_TELLING = 4  # Fewer letters turn up inside other words by chance.


def add_sender_signs(
    sender: Sender, headers: dict[bytes, bytes], subject: str, text: str, signs: set[str]
) -> None:
    _add_authentication_signs(sender, signs)
    to = headers.get(b"to", b"")
    if b"received" in headers or sender.authentication:  # Typed headers may be anything.
        if _NAME_OF_A_CROWD.match(to) or (to.strip() and not sender.recipients):
            signs.add("recipients-hidden")
        if not sender.address and headers.get(b"from", b"").strip():
            signs.add("sender-unclear")
    if not (site := sender.site):
        return
    host = host_of(sender.address)
    shown = _HOST_AFTER_AT.search(sender.name)
    if shown and registered_domain(shown[1]) != site.domain:
        signs.add("name-shows-other-address")
    if site.is_free_mail:
        signs.add("sender-free-mail")
    elif site.is_tenant:
        signs.add("sender-on-free-host")
    if site.has_abused_ending:
        signs.add("sender-abused-ending")
    # A site's contact form, or a colleague. Or a forger, who must gain nothing by the likeness.
    is_in_house = not site.is_free_mail and any(
        registered_domain(host_of(recipient)) == site.domain for recipient in sender.recipients
    )
    if is_in_house:
        signs.add("sender-at-own-domain")
    else:
        _add_name_signs(sender, site, host, signs)
        _add_recipient_signs(sender, subject, signs)
        if not (sender.is_forged or site.is_free_mail) and _names(text, site.label):
            signs.add("text-names-sender")
    if b"reply-to" in headers:
        _add_reply_signs(sender, site, headers[b"reply-to"], is_in_house, signs)


def vouched_signs(sender: Sender, trusted_ids: Collection[str]) -> set[str]:
    """The signs that rest on a pass, and so on knowing the receiving server."""
    if sender.site and sender.site.is_established and sender.is_verified(trusted_ids):
        return {"sender-established"}
    return set()


def _add_authentication_signs(sender: Sender, signs: set[str]) -> None:
    if not (authentication := sender.authentication):
        return
    if authentication.failed:
        signs.add("authentication-failed")
    if authentication.is_unsigned:
        signs.add("unsigned")
    elif authentication.is_signed_by_another and sender.site:
        signs.add("signed-by-another-domain")


def _add_name_signs(sender: Sender, site: Site, host: str, signs: set[str]) -> None:
    name, words = sender.name, sender.words
    if _ODD_IN_NAME.search(name):
        signs.add("name-has-symbols")
    if sender.claimed_brand:
        signs.add("name-claims-brand")
    if site.is_free_mail:
        return
    joined, local_part = "".join(words), sender.address.rpartition("@")[0]
    telling = [word for word in words if len(word) >= _SHORTEST_TELLING]
    if site.label in words or (len(site.label) >= _SHORTEST_TELLING and site.label in joined):
        agreement = "name-matches-domain"
    elif any(word in site.label for word in telling):
        agreement = "name-partly-matches-domain"
    else:
        address = local_part + host
        initials = "".join(word[0] for word in words)
        has_any = any(word[:4] in address for word in words if len(word) > 2)
        # Beside words in another script, a few Latin letters say nothing.
        is_latin = 2 * len(joined) > len(name.replace(" ", "")) or name.isascii()
        if telling and is_latin and not has_any and not (len(words) > 1 and initials in address):
            signs.add("name-unlike-address")
        if not site.is_established and looks_random(host):
            signs.add("sender-looks-random")
        return
    if not (sender.is_forged or sender.claimed_brand or site.is_tenant):
        signs.add(agreement)


def _add_recipient_signs(sender: Sender, subject: str, signs: set[str]) -> None:
    """One who knows only the address pastes it, or a part of it, where a name would go."""
    for recipient in sender.recipients[:1]:
        local_part, _, host = recipient.rpartition("@")
        if host in sender.name and not site_of(host).is_free_mail:
            signs.add("name-has-recipient")
        is_no_name = len(local_part) >= _SHORTEST_TELLING and not local_part.isalpha()
        if is_no_name and local_part in sender.name:
            signs.add("name-has-recipient")
        if local_part + "@" in subject or (is_no_name and local_part in subject):
            signs.add("subject-has-recipient")


def _add_reply_signs(
    sender: Sender, site: Site, reply_to: bytes, is_in_house: bool, signs: set[str]
) -> None:
    for address in addresses_in(reply_to[:1000])[:1]:
        reply_site = site_of(host_of(address))
        if reply_site.domain != site.domain:
            signs.add("reply-to-differs")
        if reply_site.is_free_mail and address != sender.address and not is_in_house:
            signs.add("reply-to-free-mail")


def _names(text: str, label: str) -> bool:
    """Whether the text has the label outside links and addresses, perhaps as several words."""
    if len(label) < _SHORTEST_TELLING:
        return f" {label} " in text
    # Bytes can drop several characters in one pass, which takes half the time.
    joined = text.replace("’", "").encode(errors="surrogatepass").translate(None, b" -'")
    times = joined.count(label.encode())
    return times > 0 and times > sum(text.count(mark + label) for mark in "@/.")
