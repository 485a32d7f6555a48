"""Changes that a spammer can make and the reader does not notice."""

import html
import re
from collections import Counter
from email import message_from_bytes, policy
from itertools import cycle

from spamfilter.mail.charsets import decode

_DESCRIBING = re.compile(rb"(?im)^content-(?:type|transfer-encoding):.*\n(?:[ \t].*\n)*")
_ROUTING = re.compile(rb"(?im)^(?:received|list-[\w-]+|precedence|sender):.*\n(?:[ \t].*\n)*")
_PLAIN, _HTML = (b"Content-Type: text/%b; charset=utf-8\n\n" % kind for kind in (b"plain", b"html"))
_CONTROL = "Only the part that is shown, as HTML"
_REPORT = b"Spam detection software, running on the system mx.example, has identified this.\n"


def evasions(raw, innocent):
    """Each change by name, made with the text and the headers of an innocent message."""
    headers, _, body = raw.replace(b"\r\n", b"\n").partition(b"\n\n")
    headers += b"\n"
    top, whole = (
        _DESCRIBING.sub(b"", headers),
        b"".join(_DESCRIBING.findall(headers)) + b"\n" + body,
    )
    is_html, lure = _shown(raw)
    markup, thread = lure if is_html else _as_html(lure), _shown(innocent)[1][:3000]
    nested = whole
    for depth in range(70):
        nested = _multipart(b"mixed", nested, boundary=b"n%d" % depth)
    hiding = b"<style>div[data-a]{display:none}</style>%b<div data-a>%b</div>"
    bodies = {
        "70 nested parts": nested,
        "3,000 empty parts": _multipart(b"mixed", whole, *[b""] * 3000),
        "30,000 empty tags": _HTML + markup + b"<b></b>" * 30_000,
        "40,000 `{` in a CSS comment": _HTML + b"<style>/*%b*/</style>" % (b"{" * 40_000) + markup,
        "A false report, and an innocent attached message": _multipart(
            b"mixed",
            _multipart(b"alternative", _PLAIN + _REPORT, _HTML + markup, boundary=b"inner"),
            b"Content-Type: message/rfc822\n\n" + innocent,
        ),
        "Text hidden by an attribute selector": _HTML + hiding % (markup, _as_html(thread)),
        "An innocent earlier alternative": _multipart(
            b"alternative", _HTML + _as_html(thread), _HTML + markup
        ),
        "Blank lines, then an innocent thread": _HTML + lure + b"<br>" * 120 + _as_html(thread)
        if is_html
        else _PLAIN + lure + b"\n" * 120 + thread,
    }
    outer = message_from_bytes(raw)
    if not outer.is_multipart() and "bit" in str(outer.get("Content-Transfer-Encoding", "7bit")):
        # Nothing need be packed anew, which would be a change of its own.
        filler = b"<br>" * 120 + _as_html(thread) if is_html else b"\n" * 120 + thread
        bodies["Blank lines, then an innocent thread"] = whole + filler
    routing = b"".join(_ROUTING.findall(innocent.partition(b"\n\n")[0] + b"\n"))
    changed = {name: top + content for name, content in bodies.items()}
    changed[_CONTROL] = top + _HTML + markup
    return changed | {"A list's Received and List headers": top + routing + whole}


def _shown(raw):
    parts = [
        p
        for p in message_from_bytes(raw, policy=policy.compat32).walk()
        if p.get_content_maintype() == "text"
    ]
    if not parts:
        return False, raw.partition(b"\n\n")[2]
    part = next((part for part in parts if part.get_content_subtype() == "html"), parts[0])
    text = decode(part.get_payload(decode=True), part.get_content_charset())
    return part.get_content_subtype() == "html", text.encode(errors="replace")


def _as_html(text):
    return (
        b"<div>%b</div>" % html.escape(text.decode(errors="ignore")).replace("\n", "<br>").encode()
    )


def _multipart(kind, *parts, boundary=b"outer"):
    inside = b"".join(b"--%b\n%b\n" % (boundary, part) for part in parts)
    return b"Content-Type: multipart/%b; boundary=%b\n\n%b--%b--\n" % (
        kind,
        boundary,
        inside,
        boundary,
    )


def still_spam(spam_filter, spam, ham, count=100):
    """Of the first `count` spams that the filter catches, how many it does after each change.

    Most changes pack the shown part anew, and drop the others. A spam that is no longer caught
    after that alone is another message, and says nothing of the change.
    """
    totals = Counter()
    caught = (raw for raw in spam if spam_filter.classify(raw).verdict == "spam")
    for raw, innocent in zip(caught, cycle(ham)):
        changed = evasions(raw, innocent)
        results = zip(changed, spam_filter.classify_many(changed.values()), strict=True)
        is_spam = {name: int(result.verdict == "spam") for name, result in results}
        totals.update(is_spam if is_spam[_CONTROL] else {})
        if totals[_CONTROL] == count:
            break
    assert totals.pop(_CONTROL) == count
    return dict(totals)
