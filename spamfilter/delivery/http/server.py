"""One HTTP connection, with any number of requests."""

from http import HTTPStatus

from spamfilter.delivery.http import paths
from spamfilter.delivery.http.protocol import RequestError, Requests, failure
from spamfilter.delivery.network.connection import Connection
from spamfilter.delivery.service.service import Service


async def converse(service: Service, secret: bytes | None, connection: Connection) -> None:
    requests, keeps_alive = Requests(connection, service.settings.max_size), True
    while keeps_alive:
        connection.is_idle = True
        connection.allow(service.settings.timeout)
        try:
            request = await requests.next()
            connection.is_idle = False
            reply = await paths.answer(service, secret, request)
        except RequestError as error:
            service.journal.refusal("http", f"error {error.status.value}: {error}")
            await connection.send(failure(error.status, str(error)).packed(keeps_alive=False))
            await connection.linger(is_all_read=False)
            return
        except TimeoutError:
            if not connection.is_idle:
                late = failure(HTTPStatus.REQUEST_TIMEOUT, "Timed out")
                connection.send_last_word(late.packed(keeps_alive=False))
            raise
        keeps_alive = request.keeps_alive
        connection.allow(service.settings.timeout)
        await connection.send(reply.packed(keeps_alive, with_body=request.method != "HEAD"))
        del request
        connection.end_message()
    await connection.linger(is_all_read=True)
