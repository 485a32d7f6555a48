"""What each verb does with a message. This runs in a worker process."""

from spamfilter.delivery.judgement import REQUIRED_POINTS, Judgement, judge
from spamfilter.delivery.spamd import protocol
from spamfilter.delivery.spamd.protocol import Reply, Request, RequestError, success
from spamfilter.delivery.splice import header_block, without_verdicts
from spamfilter.errors import SpamFilterError
from spamfilter.filter import SpamFilter
from spamfilter.learning.store import Outcome
from spamfilter.reports.rows import explanation_lines

# Exim speaks an earlier version, and cannot read a reply that has a length.
_VERSION_WITH_LENGTHS = 1.3


def answer(spam_filter: SpamFilter, request: Request, max_size: int) -> Reply:
    try:
        raw = without_verdicts(protocol.message_of(request, max_size))
        return (_tell if request.verb == "TELL" else _score)(spam_filter, request, raw)
    except RequestError as error:
        return error.reply
    except Exception as error:
        # The text of any other exception might quote the message.
        cause = str(error) if isinstance(error, SpamFilterError) else type(error).__name__
        reply = RequestError(protocol.SOFTWARE, "The filter failed; see its log").reply
        return reply._replace(summary=f"error {protocol.SOFTWARE}: {cause}")


def _score(spam_filter: SpamFilter, request: Request, raw: bytes) -> Reply:
    (judgement,) = judge(spam_filter, [raw])
    is_modern = request.version >= _VERSION_WITH_LENGTHS
    match request.verb:
        case "PROCESS":
            body = judgement.stamp(raw)
        case "HEADERS":
            body = header_block(judgement.stamp(raw))
        case "SYMBOLS":
            body = judgement.tests.encode() + (b"" if is_modern else b"\r\n")
        case "REPORT":
            body = _report(spam_filter, judgement, raw)
        case "REPORT_IFSPAM" if judgement.is_spam:
            body = _report(spam_filter, judgement, raw)
        case _:
            body = b""
    headers = [f"Spam: {judgement.is_spam} ; {judgement.points:.1f} / {REQUIRED_POINTS}"]
    if request.verb in ("PROCESS", "HEADERS") or (is_modern and request.verb != "CHECK"):
        headers.insert(0, f"Content-length: {len(body)}")
    return Reply(success(headers, body), f"{judgement.verdict} {judgement.points:.1f}")


def _report(spam_filter: SpamFilter, judgement: Judgement, raw: bytes) -> bytes:
    lines = [
        f"spamfilter: {judgement.verdict}, {judgement.points:.1f} points, "
        f"{REQUIRED_POINTS} required ({judgement.tests})"
    ]
    if judgement.reason != "unreadable":
        lines += explanation_lines(spam_filter.explain(raw))
    # Exim puts the report in a header, where only ASCII is safe.
    return "".join(f"{line}\n" for line in lines).encode("ascii", "backslashreplace")


def _tell(spam_filter: SpamFilter, request: Request, raw: bytes) -> Reply:
    learns, forgets = (
        "local" in request.headers.get(name, "").lower().replace(",", " ").split()
        for name in ("set", "remove")
    )
    label = request.headers.get("message-class", "").lower()
    if learns == forgets:
        raise RequestError(protocol.USAGE, "TELL needs either Set: local or Remove: local")
    if forgets:
        (outcome,) = spam_filter.forget([raw])
        did = ["DidRemove: local"] if outcome is Outcome.FORGOTTEN else []
        return Reply(success(did), outcome)
    if label not in ("spam", "ham"):
        raise RequestError(protocol.USAGE, "Message-class must be spam or ham")
    (outcome,) = spam_filter.learn([raw], "spam" if label == "spam" else "ham")
    did = [] if outcome is Outcome.ALREADY_LEARNED else ["DidSet: local"]
    return Reply(success(did), f"{outcome} {label}")
