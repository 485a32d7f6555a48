"""What each verb asks of the service, and how the answer is worded."""

import asyncio

from spamfilter.delivery.judgement import REQUIRED_POINTS, Judgement
from spamfilter.delivery.service.process import WorkerError
from spamfilter.delivery.service.service import Service
from spamfilter.delivery.spamd import protocol
from spamfilter.delivery.spamd.protocol import Request, RequestError, success
from spamfilter.delivery.splice import header_block, without_verdicts
from spamfilter.mail.context import Context
from spamfilter.profile.lessons import Outcome
from spamfilter.reports.rows import explanation_lines

# Exim speaks an earlier version, and cannot read a reply that has a length.
_VERSION_WITH_LENGTHS = 1.3
_MOST_BYTES_IN_THE_LOOP = 200_000  # Unpacking more could hold up the other connections.


async def answer(service: Service, request: Request) -> bytes:
    def unpack() -> bytes:
        return without_verdicts(protocol.message_of(request, service.settings.max_size))

    is_quick = len(request.payload) < _MOST_BYTES_IN_THE_LOOP and "compress" not in request.headers
    raw = unpack() if is_quick else await asyncio.to_thread(unpack)
    verb = _tell if request.verb == "TELL" else _score
    try:
        return await verb(service, request, raw, Context(request.headers.get("user")))
    except WorkerError as error:
        return protocol.failure(protocol.SOFTWARE, str(error))


async def _score(service: Service, request: Request, raw: bytes, context: Context) -> bytes:
    explain = request.verb.startswith("REPORT")
    judgement = await service.judge(raw, context, ("spamd", request.verb), explain)
    is_modern = request.version >= _VERSION_WITH_LENGTHS
    match request.verb:
        case "PROCESS":
            body = judgement.stamp(raw)
        case "HEADERS":
            body = header_block(judgement.stamp(raw))
        case "SYMBOLS":
            body = judgement.tests.encode() + (b"" if is_modern else b"\r\n")
        case "REPORT":
            body = _report(judgement)
        case "REPORT_IFSPAM" if judgement.is_spam:
            body = _report(judgement)
        case _:
            body = b""
    headers = [f"Spam: {judgement.is_spam} ; {judgement.points:.1f} / {REQUIRED_POINTS}"]
    if request.verb in ("PROCESS", "HEADERS") or (is_modern and request.verb != "CHECK"):
        headers.insert(0, f"Content-length: {len(body)}")
    return success(headers, body)


def _report(judgement: Judgement) -> bytes:
    lines = [
        f"spamfilter: {judgement.verdict}, {judgement.points:.1f} points, "
        f"{REQUIRED_POINTS} required ({judgement.tests})"
    ]
    if judgement.explanation:
        lines += explanation_lines(judgement.explanation)
    # Postal ignores the Spam header, and adds up the rows below the last line of dashes.
    lines += [
        " pts rule name              description",
        "---- ---------------------- -----------",
        f"{judgement.points:4.1f} {judgement.tests.partition(',')[0]:<22} {judgement.grounds}",
    ]
    # Exim puts the report in a header, where only ASCII is safe.
    return "".join(f"{line}\n" for line in lines).encode("ascii", "backslashreplace")


async def _tell(service: Service, request: Request, raw: bytes, context: Context) -> bytes:
    learns, forgets = (
        "local" in request.headers.get(name, "").lower().replace(",", " ").split()
        for name in ("set", "remove")
    )
    label = request.headers.get("message-class", "").lower()
    if learns == forgets:
        raise RequestError(protocol.USAGE, "TELL needs either Set: local or Remove: local")
    if service.settings.per_user and context.user is None:  # Any client could teach the site.
        raise RequestError(protocol.USAGE, "TELL needs a User")
    via = "spamd", request.verb
    if forgets:
        outcome = await service.teach(raw, None, context, via)
        did = ["DidRemove: local"] if outcome is Outcome.FORGOTTEN else []
        return success(did)
    if label not in ("spam", "ham"):
        raise RequestError(protocol.USAGE, "Message-class must be spam or ham")
    outcome = await service.teach(raw, "spam" if label == "spam" else "ham", context, via)
    did = [] if outcome is Outcome.ALREADY_LEARNED else ["DidSet: local"]
    return success(did)
