"""One connection of spamd's protocol: a request, and its reply."""

from spamfilter.delivery.network.connection import Connection
from spamfilter.delivery.service.service import Service
from spamfilter.delivery.spamd import protocol, verbs
from spamfilter.delivery.spamd.protocol import Request, RequestError


async def converse(service: Service, allow_tell: bool, connection: Connection) -> None:
    connection.allow(service.settings.timeout)
    is_all_read = False
    try:
        request = await protocol.read_request(connection, service.settings.max_size)
        reply, is_all_read = await _answer(service, allow_tell, request), bool(request.headers)
        del request  # A slow reader then holds one copy of its message, and not two.
    except RequestError as error:
        service.journal.refusal("spamd", f"error {error.code}: {error}")
        reply = protocol.failure(error.code, str(error))
    except TimeoutError:
        connection.send_last_word(protocol.failure(protocol.TRY_AGAIN, "Timed out"))
        raise
    connection.allow(service.settings.timeout)
    await connection.send(reply)
    await connection.linger(is_all_read)


async def _answer(service: Service, allow_tell: bool, request: Request) -> bytes:
    match request.verb:
        case "PING":
            return protocol.PONG
        case "SKIP":
            return b""
        case "TELL" if not allow_tell:
            raise RequestError(protocol.UNAVAILABLE, "TELL needs serve --allow-tell")
    return await verbs.answer(service, request)
