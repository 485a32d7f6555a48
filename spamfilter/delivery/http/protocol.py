"""Read HTTP requests with llhttp, and word the replies."""

from collections import deque
from dataclasses import dataclass, field
from http import HTTPStatus
from typing import NamedTuple

import httptools
import orjson

from spamfilter.delivery.network.connection import Connection

_MOST_HEADER_BYTES = 200_000  # A Rcpt for each of Postfix's thousand recipients fits.


@dataclass
class Request:
    method: str = ""
    target: bytes = b""
    headers: dict[str, list[str]] = field(default_factory=dict)
    """By name in lower case."""
    body: bytearray = field(default_factory=bytearray)
    keeps_alive: bool = False

    def header(self, name: str) -> str | None:
        return self.headers[name][0] if name in self.headers else None


class Reply(NamedTuple):
    body: bytes
    status: HTTPStatus = HTTPStatus.OK
    content_type: str = "application/json"
    reason: str = ""
    """For the status line, which is all that rspamc shows of an error."""

    def packed(self, keeps_alive: bool, with_body: bool = True) -> bytes:
        head = (
            f"HTTP/1.1 {self.status.value} {self.reason or self.status.phrase}\r\n"
            f"Content-Type: {self.content_type}\r\nContent-Length: {len(self.body)}\r\n"
            f"Connection: {'keep-alive' if keeps_alive else 'close'}\r\n\r\n"
        )
        return head.encode() + self.body * with_body


class RequestError(Exception):
    def __init__(self, status: HTTPStatus, reason: str) -> None:
        super().__init__(reason)
        self.status = status


def failure(status: HTTPStatus, reason: str) -> Reply:
    return Reply(orjson.dumps({"error": reason}), status, reason=reason)


def check_size(size: int, max_size: int) -> None:
    if size > max_size:
        reason = f"The message is larger than {max_size} bytes"
        raise RequestError(HTTPStatus.REQUEST_ENTITY_TOO_LARGE, reason)


class Requests:
    """Those of one connection. The parser calls the methods whose names begin with `on_`."""

    def __init__(self, connection: Connection, max_size: int) -> None:
        self._connection, self._max_size = connection, max_size
        self._parser = httptools.HttpRequestParser(self)
        self._whole: deque[Request] = deque()
        self._request, self._head_bytes = Request(), 0

    async def next(self) -> Request:
        while not self._whole:
            if not (data := await self._connection.receive()):
                raise EOFError
            self._connection.is_idle = False
            try:
                self._parser.feed_data(data)
            except httptools.HttpParserUpgrade:
                raise RequestError(HTTPStatus.BAD_REQUEST, "Only HTTP/1.1 is spoken") from None
            except httptools.HttpParserError:
                if not self._whole:  # Otherwise it is what some clients send after their request.
                    raise RequestError(HTTPStatus.BAD_REQUEST, "Bad request") from None
            await self._check_unfinished(len(data))
        request = self._whole.popleft()
        check_size(len(request.body), self._max_size)
        return request

    async def _check_unfinished(self, received: int) -> None:
        request = self._request
        if not request.method:
            self._head_bytes = 0 if self._whole else self._head_bytes + received
            if self._head_bytes > _MOST_HEADER_BYTES:
                raise RequestError(HTTPStatus.REQUEST_HEADER_FIELDS_TOO_LARGE, "Too many headers")
            return
        declared = int(request.header("content-length") or 0)
        check_size(max(declared, len(request.body)), self._max_size)
        if request.headers.pop("expect", None):  # curl would wait a second for this.
            await self._connection.send(b"HTTP/1.1 100 Continue\r\n\r\n")

    def on_url(self, piece: bytes) -> None:
        self._request.target += piece

    def on_header(self, name: bytes, value: bytes) -> None:
        values = self._request.headers.setdefault(name.decode().lower(), [])
        values.append(value.decode(errors="replace").strip())

    def on_headers_complete(self) -> None:
        self._request.method = self._parser.get_method().decode()
        self._request.keeps_alive = self._parser.should_keep_alive()

    def on_body(self, piece: bytes) -> None:
        self._request.body += piece

    def on_message_complete(self) -> None:
        self._whole.append(self._request)
        self._request = Request()
