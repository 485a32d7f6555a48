"""Read spamd requests, and word the replies."""

import re
import zlib
from contextlib import suppress
from typing import NamedTuple

from spamfilter.delivery.network.connection import Connection

USAGE, DATA_ERROR, UNAVAILABLE, SOFTWARE, TRY_AGAIN, PROTOCOL = 64, 65, 69, 70, 75, 76
PONG = b"SPAMD/1.5 0 PONG\r\n"

_REQUEST_LINE = re.compile(
    r"(CHECK|SYMBOLS|REPORT|REPORT_IFSPAM|PROCESS|HEADERS|TELL|PING|SKIP) SPAMC/(\d{1,3}\.\d{1,3})"
)
_MOST_HEADERS = 32
_LONGEST_LINE = 8192


class Request(NamedTuple):
    verb: str
    version: float
    headers: dict[str, str]
    """By name in lower case."""
    payload: bytes
    """The message as it was sent, which may be compressed."""


class RequestError(Exception):
    """A request that gets an error for an answer, with a code from sysexits.h."""

    def __init__(self, code: int, reason: str) -> None:
        super().__init__(reason)
        self.code = code


def failure(code: int, reason: str) -> bytes:
    """One line and no more: after a blank line, spamc would deliver an empty message."""
    return f"SPAMD/1.0 {code} {reason}\r\n".encode()


def success(headers: list[str], body: bytes = b"") -> bytes:
    return "\r\n".join(["SPAMD/1.1 0 EX_OK", *headers, "", ""]).encode() + body


async def read_request(client: Connection, max_size: int) -> Request:
    try:
        first = _REQUEST_LINE.fullmatch(await _read_line(client))
        if not first:
            raise RequestError(PROTOCOL, "Bad request line")
        verb, version = first[1], float(first[2])
        if verb in ("PING", "SKIP"):
            return Request(verb, version, {}, b"")
        headers = await _read_headers(client)
        payload = await _read_payload(client, headers.get("content-length"), max_size)
    except EOFError:
        raise RequestError(PROTOCOL, "The request ended early") from None
    return Request(verb, version, headers, payload)


def message_of(request: Request, max_size: int) -> bytes:
    compression = request.headers.get("compress")
    if compression is None:
        return request.payload
    if compression.lower() != "zlib":
        raise RequestError(PROTOCOL, "Only zlib compression is known")
    inflater = zlib.decompressobj()
    try:
        message = inflater.decompress(request.payload, max_size + 1)
    except zlib.error:
        raise RequestError(DATA_ERROR, "The compressed message is damaged") from None
    _check_size(len(message), max_size)
    if not inflater.eof or inflater.unused_data:
        raise RequestError(DATA_ERROR, "The compressed message is damaged")
    return message


async def _read_line(client: Connection) -> str:
    while (end := client.buffer.find(b"\n", 0, _LONGEST_LINE)) < 0:
        if len(client.buffer) >= _LONGEST_LINE:
            raise RequestError(PROTOCOL, "A line is too long")
        await client.fill()
    line = client.buffer[:end].decode(errors="replace").strip()
    del client.buffer[: end + 1]
    return line


async def _read_headers(client: Connection) -> dict[str, str]:
    headers: dict[str, str] = {}
    for _ in range(_MOST_HEADERS):
        if not (line := await _read_line(client)):
            return headers
        name, colon, value = line.partition(":")
        if not colon:
            raise RequestError(PROTOCOL, "Bad header line")
        headers[name.strip().lower()] = value.strip()
    raise RequestError(PROTOCOL, "Too many headers")


async def _read_payload(client: Connection, length: str | None, max_size: int) -> bytes:
    if length is None:
        with suppress(EOFError):
            while True:
                _check_size(len(client.buffer), max_size)
                await client.fill()
        return await client.take(len(client.buffer))
    if not (length.isascii() and length.isdigit()) or len(length) > 18:
        raise RequestError(PROTOCOL, "Bad Content-length")
    _check_size(int(length), max_size)
    return await client.take(int(length))


def _check_size(size: int, max_size: int) -> None:
    if size > max_size:
        raise RequestError(DATA_ERROR, f"The message is larger than {max_size} bytes")
