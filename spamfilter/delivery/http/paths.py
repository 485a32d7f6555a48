"""What each path asks of the service, and the answer in rspamd's terms."""

import hmac
import sys
from contextlib import suppress
from http import HTTPStatus
from typing import Any

import orjson
from prometheus_client.exposition import CONTENT_TYPE_PLAIN_0_0_4

from spamfilter.delivery.http.protocol import Reply, Request, RequestError, check_size, failure
from spamfilter.delivery.judgement import REQUIRED_POINTS, Judgement
from spamfilter.delivery.service.process import WorkerError
from spamfilter.delivery.service.service import NoUserError, Service
from spamfilter.delivery.splice import verdict_names, without_verdicts
from spamfilter.mail.context import Context
from spamfilter.profile.lessons import Label

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

_LABELS: dict[bytes, Label] = {b"/learnspam": "spam", b"/learnham": "ham"}
_METHODS = {
    **dict.fromkeys((b"/ping", b"/metrics"), ("GET", "HEAD")),
    **dict.fromkeys((b"/checkv2", *_LABELS), ("POST",)),
}
_EVERY_COPY = 0  # Where rspamd numbers the header to remove.


async def answer(service: Service, secret: bytes | None, request: Request) -> Reply:
    # Browsers put Origin on every POST, even to a name that was made to resolve to this host.
    if "origin" in request.headers or request.header("sec-fetch-site") not in (None, "none"):
        raise RequestError(HTTPStatus.FORBIDDEN, "Web pages may not use this server")
    path = request.target.partition(b"?")[0].rstrip(b"/").lower()
    if path not in _METHODS:
        raise RequestError(HTTPStatus.NOT_FOUND, "There is no such path")
    if request.method not in _METHODS[path]:
        raise RequestError(HTTPStatus.METHOD_NOT_ALLOWED, f"This path takes {_METHODS[path][0]}")
    if path == b"/ping":
        return Reply(b"pong\r\n", content_type="text/plain")
    if path == b"/metrics":
        return Reply(service.journal.metrics(), content_type=CONTENT_TYPE_PLAIN_0_0_4)
    if path in _LABELS:
        _check_secret(request, secret)
    raw, via = _message(request, service.settings.max_size), ("http", path[1:].decode().upper())
    try:
        if path in _LABELS:
            context = _context(request)
            outcome = await service.teach(without_verdicts(raw), _LABELS[path], context, via)
            return Reply(orjson.dumps({"success": True, "outcome": outcome}))
        forged = verdict_names(raw)
        clean = without_verdicts(raw) if forged else raw
        judgement = await service.judge(clean, _context(request), via)
    except NoUserError as error:
        return failure(HTTPStatus.BAD_REQUEST, str(error))
    except WorkerError as error:
        return failure(HTTPStatus.INTERNAL_SERVER_ERROR, str(error))
    return Reply(orjson.dumps(_result(judgement, forged, service.settings.reject_from)))


def _check_secret(request: Request, secret: bytes | None) -> None:
    if secret is None:
        raise RequestError(HTTPStatus.FORBIDDEN, "Teaching needs serve --http-secret-file")
    bearer = (request.header("authorization") or "").removeprefix("Bearer ")
    if not hmac.compare_digest((request.header("password") or bearer).encode(), secret):
        raise RequestError(HTTPStatus.FORBIDDEN, "Wrong password")


def _message(request: Request, max_size: int) -> bytes:
    # Each of these would have us judge something other than the message.
    if not {"file", "path", "shm", "key"}.isdisjoint(request.headers):
        raise RequestError(HTTPStatus.BAD_REQUEST, "Send the message itself, unencrypted")
    raw = bytes(request.body)
    request.body.clear()
    packing = request.header("compression") or request.header("content-encoding") or "identity"
    if packing.lower() == "zstd":
        raw = _unpacked(raw, max_size)
    elif packing.lower() != "identity":
        raise RequestError(HTTPStatus.UNSUPPORTED_MEDIA_TYPE, "Only zstd compression is known")
    if not raw:
        raise RequestError(HTTPStatus.BAD_REQUEST, "The request holds no message")
    return raw


def _unpacked(packed: bytes, max_size: int) -> bytes:
    unpacker = zstd.ZstdDecompressor()
    with suppress(zstd.ZstdError):
        check_size(len(raw := unpacker.decompress(packed, max_size + 1)), max_size)
        if unpacker.eof and not unpacker.unused_data:
            return raw
    raise RequestError(HTTPStatus.BAD_REQUEST, "The compressed message is damaged")


def _context(request: Request) -> Context:
    """Beside a recipient, User is the sender who logged in, and so not whose mail it is."""
    lines = request.headers.get("deliver-to") or request.headers.get("rcpt", [])
    recipients = tuple(address.strip(" <>") for line in lines for address in line.split(","))
    user = None if recipients else request.header("user")
    return Context(user, request.header("from"), recipients, request.header("queue-id"))


def _result(judgement: Judgement, forged: list[str], reject_from: float | None) -> dict[str, Any]:
    symbols: dict[str, dict[str, Any]] = {
        name: {"name": name, "score": 0.0} for name in judgement.tests.split(",")
    }
    next(iter(symbols.values())).update(score=judgement.points, description=judgement.grounds)
    action = "add header" if judgement.is_spam else "no action"
    return {
        "is_skipped": False,
        "score": judgement.points,
        "required_score": REQUIRED_POINTS,
        "action": "reject" if judgement.reaches(reject_from) else action,
        "symbols": symbols,
        "messages": {},
        "milter": {
            "remove_headers": dict.fromkeys(forged, _EVERY_COPY),
            # Plain strings, the only form of these that OpenSMTPD's filter writes.
            "add_headers": dict(judgement.headers()),
        },
        "verdict": judgement.verdict,
        "reason": judgement.reason,
    }
