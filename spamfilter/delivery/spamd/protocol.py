"""Read spamd requests, and word the replies."""

import re
import zlib
from asyncio import IncompleteReadError, LimitOverrunError, StreamReader
from typing import NamedTuple

USAGE, DATA_ERROR, UNAVAILABLE, SOFTWARE, TRY_AGAIN, PROTOCOL = 64, 65, 69, 70, 75, 76
PONG = b"SPAMD/1.5 0 PONG\r\n"
READ_SIZE = 65_536

_REQUEST_LINE = re.compile(
    r"(CHECK|SYMBOLS|REPORT|REPORT_IFSPAM|PROCESS|HEADERS|TELL|PING|SKIP) SPAMC/(\d{1,3}\.\d{1,3})"
)
_MOST_HEADERS = 32


class Request(NamedTuple):
    verb: str
    version: float
    headers: dict[str, str]
    """By name in lower case."""
    payload: bytes
    """The message as it was sent, which may be compressed."""


class Reply(NamedTuple):
    data: bytes
    summary: str
    """For the log. It holds nothing from the message."""


class RequestError(Exception):
    """A request that gets an error for an answer, with a code from sysexits.h."""

    def __init__(self, code: int, reason: str) -> None:
        super().__init__(reason)
        # One line and no more: after a blank line, spamc would deliver an empty message.
        self.reply = Reply(f"SPAMD/1.0 {code} {reason}\r\n".encode(), f"error {code}: {reason}")


def success(headers: list[str], body: bytes = b"") -> bytes:
    return "\r\n".join(["SPAMD/1.1 0 EX_OK", *headers, "", ""]).encode() + body


async def read_request(reader: StreamReader, max_size: int) -> Request:
    try:
        first = _REQUEST_LINE.fullmatch(await _read_line(reader))
        if not first:
            raise RequestError(PROTOCOL, "Bad request line")
        verb, version = first[1], float(first[2])
        if verb in ("PING", "SKIP"):
            return Request(verb, version, {}, b"")
        headers = await _read_headers(reader)
        payload = await _read_payload(reader, headers.get("content-length"), max_size)
    except IncompleteReadError:
        raise RequestError(PROTOCOL, "The request ended early") from None
    except LimitOverrunError:
        raise RequestError(PROTOCOL, "A line is too long") from None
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


async def _read_line(reader: StreamReader) -> str:
    return (await reader.readuntil(b"\n")).decode("ascii", "replace").strip()


async def _read_headers(reader: StreamReader) -> dict[str, str]:
    headers: dict[str, str] = {}
    for _ in range(_MOST_HEADERS):
        if not (line := await _read_line(reader)):
            return headers
        name, colon, value = line.partition(":")
        if not colon:
            raise RequestError(PROTOCOL, "Bad header line")
        headers[name.strip().lower()] = value.strip()
    raise RequestError(PROTOCOL, "Too many headers")


async def _read_payload(reader: StreamReader, length: str | None, max_size: int) -> bytes:
    if length is None:
        payload = bytearray()
        while chunk := await reader.read(READ_SIZE):
            payload += chunk
            _check_size(len(payload), max_size)
        return bytes(payload)
    if not length.isdigit() or len(length) > 18:
        raise RequestError(PROTOCOL, "Bad Content-length")
    _check_size(int(length), max_size)
    return await reader.readexactly(int(length))


def _check_size(size: int, max_size: int) -> None:
    if size > max_size:
        raise RequestError(DATA_ERROR, f"The message is larger than {max_size} bytes")
