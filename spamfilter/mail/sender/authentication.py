"""What the receiving server found of SPF, DKIM and DMARC, from Authentication-Results (RFC 8601).

A sender can write that header too. So only the topmost report is read, and a pass in it counts
only if its id is known to be the receiving server's. A failure counts whoever wrote it: no sender
forges one. A DKIM-Signature counts for nothing, since we cannot check it offline.
"""

import re
from collections.abc import Collection
from typing import NamedTuple

from spamfilter.mail.headers import Fields
from spamfilter.mail.sender.addresses import host_of
from spamfilter.mail.sender.domains import registered_domain

# These write a report on all mail that they take in, so the topmost one is theirs. By the domain
# of the server that received the message, then that of the id. Microsoft writes no id.
_PROVIDERS = {
    "google.com": "google.com",
    "outlook.com": "",
    "office365.com": "",
    "yahoo.com": "yahoo.com",
    "icloud.com": "icloud.com",
    "me.com": "icloud.com",
    "messagingengine.com": "messagingengine.com",
}
_WRITE_ONE_HEADER = ("mx.google.com", "")
_COMMENT_OR_QUOTE = re.compile(r'"[^"]*+"|\((?:[^()]|\([^()]*+\))*+\)')
_RESULT = re.compile(r"\s*(spf|dkim|dmarc)\s*=\s*(\w+)")
_CHECKED = re.compile(r'(?:header\.(?:d|i|from)|smtp\.mailfrom)\s*=\s*"?([^\s"]+)')
_RECEIVED_BY = re.compile(rb"\bby\s+([\w.:-]+)")
_MOST_BYTES = 4000


class Authentication(NamedTuple):
    server: str
    """The id that the report bears."""
    is_from_provider: bool
    passed: bool
    """For the From domain, so the report says. See `verifies`."""
    failed: bool
    """Something failed, and nothing passed for the From domain."""
    is_unsigned: bool
    is_signed_by_another: bool

    def verifies(self, trusted_ids: Collection[str]) -> bool:
        return self.passed and (self.is_from_provider or self.server in trusted_ids)


def read_authentication(fields: Fields, from_domain: str) -> Authentication | None:
    """None if there is no report, which is no evidence either way."""
    server: str | None = None
    results: dict[str, list[tuple[str, str]]] = {}
    is_whole = signed_later = False
    for name, value in fields:
        if name == b"authentication-results":
            written_by, found = _parse(value)
            if server is None:
                server = written_by
            elif registered_domain(written_by) != registered_domain(server):
                break
            results = found | results  # Each check has its own header, and the first counts.
            if is_whole := len(found) > 1 or server in _WRITE_ONE_HEADER:
                break
        elif server is not None and name == b"received":
            break
        elif server is None and name == b"dkim-signature":
            signed_later = True  # Then the report is from the sender's side, before signing.
    if server is None or not results:
        return None
    spf, dkim, dmarc = (results.get(method, []) for method in ("spf", "dkim", "dmarc"))
    dmarc_failed = any(result == "fail" for result, _ in dmarc)
    passed = not dmarc_failed and ("pass", from_domain) in (*spf, *dkim, *dmarc)
    has_failure = any(result in ("fail", "softfail") for result, _ in (*spf, *dkim))
    signers = [domain for result, domain in dkim if result == "pass"]
    return Authentication(
        server,
        _PROVIDERS.get(_receiver(fields)) == registered_domain(server),
        passed,
        dmarc_failed or (has_failure and not passed),
        not signers and not signed_later and (is_whole or bool(dkim)),
        bool(signers) and from_domain not in signers and not passed,
    )


def _parse(value: bytes) -> tuple[str, dict[str, list[tuple[str, str]]]]:
    """Return the id and, by method, each result with the domain that it is for."""
    text = value[:_MOST_BYTES].decode("latin-1").lower()
    # Comments and quoted strings repeat what the sender chose, such as "x; dkim=pass"@evil.example.
    clauses = _COMMENT_OR_QUOTE.sub(_harmless, text).split(";")
    results: dict[str, list[tuple[str, str]]] = {}
    for clause in clauses:
        if result := _RESULT.match(clause):
            checked = _CHECKED.search(clause)
            domain = registered_domain(host_of(checked[1])) if checked else ""
            results.setdefault(result[1], []).append((result[2], domain))
    first = clauses[0].split()
    return "" if not first or "=" in first[0] else first[0], results


def _harmless(match: re.Match[str]) -> str:
    text = match[0]
    return " " if text[0] == "(" else "" if ";" in text or "=" in text else text[1:-1]


def _receiver(fields: Fields) -> str:
    """The domain in the topmost Received header that names a host. The user's server wrote it."""
    for name, value in fields:
        if name == b"received":
            by = _RECEIVED_BY.search(value, 0, _MOST_BYTES)
            if not by or b":" not in by[1]:  # Gmail's last hop has only an IPv6 address.
                return registered_domain(by[1].decode()) if by else ""
    return ""
