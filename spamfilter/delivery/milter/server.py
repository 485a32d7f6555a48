"""One connection from a mail server: an SMTP session, with any number of messages.

Nothing is changed before the end of a message, and then only headers, in one write. A failure
to judge lets the message through.
"""

import asyncio
from contextlib import suppress

from kilter.protocol.messages import (
    ChangeHeader,
    Continue,
    InsertHeader,
    Message,
    ReplyCode,
)

from spamfilter.delivery.milter.mail import Client, Mail
from spamfilter.delivery.milter.packets import (
    NO_REPLY,
    PacketError,
    agree,
    packed,
    strings,
    take_packets,
)
from spamfilter.delivery.network.connection import Connection
from spamfilter.delivery.service.process import WorkerError
from spamfilter.delivery.service.service import Service
from spamfilter.mail.context import Context

PATIENCE_SECONDS = 60.0
"""We hear nothing while an SMTP client uploads its message, and that can take a while."""

_SILENCE_SECONDS = 7200  # libmilter's limit.
_NOTING_SECONDS = 1.0  # A busy store must not hold up the sender; the note is still made.
_QUIT, _END_OF_MESSAGE = b"QE"
_VIA = "milter", "MILTER"
_CONTINUE = packed(Continue())
_REJECT = packed(ReplyCode(b"550 5.7.1 This message was judged to be spam\0"))
_noting: set[asyncio.Task[None]] = set()  # The event loop keeps only weak references.


async def converse(service: Service, connection: Connection) -> None:
    session = _Session(service)
    connection.is_idle = True
    try:
        while True:
            connection.allow(_SILENCE_SECONDS if connection.is_idle else service.settings.timeout)
            await connection.fill()
            for command, content in take_packets(connection.buffer):
                if command == _QUIT:
                    return
                if command == _END_OF_MESSAGE:
                    connection.is_idle = False
                    reply = await session.conclude(content)
                else:
                    reply = session.take(command, content)
                if reply:
                    connection.allow(service.settings.timeout)
                    await connection.send(reply)
            connection.is_idle = not (session.mail.headers or connection.buffer)
            if connection.is_idle:
                connection.end_message()
    except PacketError as error:
        service.journal.refusal("milter", f"error: {error}")


class _Session:
    def __init__(self, service: Service) -> None:
        self._service = service
        self._to_answer = frozenset(NO_REPLY)
        self._client = Client()
        self._macros: dict[int, dict[str, str]] = {}
        """By the command that they came with. Each stage's replace the last message's."""
        self.mail = Mail(service.settings.max_size)

    def take(self, command: int, content: bytes) -> bytes:
        """Any command but the end of a message. Return its reply, if it has one."""
        match chr(command):
            case "L":
                name, _, value = content.partition(b"\0")
                self.mail.add_header(name, value.removesuffix(b"\0"))
            case "B":
                self.mail.add_body(content)
            case "D" if content:
                names = strings(content[1:])
                pairs = zip(names[::2], names[1::2], strict=False)
                self._macros[content[0]] = {name.strip("{}"): value for name, value in pairs}
            case "M":
                self.mail = Mail(self._service.settings.max_size, _address(content))
            case "R":
                self.mail.recipients.append(_address(content))
            case "C":
                host, _, rest = content.partition(b"\0")  # Then a family, a port and an address.
                self._client = Client(strings(host)[0], strings(rest[3:])[0])
            case "H":
                self._client.helo = strings(content)[0]
            case "O":
                reply, self._to_answer = agree(content)
                return reply
            case "A":
                self._end_message()
            case "K":  # Another SMTP session follows on this connection.
                self._macros, self._client = {}, Client()
                self._end_message()
            case _ if command not in NO_REPLY:
                raise PacketError("an unknown command")
        return _CONTINUE if command in self._to_answer else b""

    async def conclude(self, last_piece: bytes) -> bytes:
        self.mail.add_body(last_piece)
        mail = self.mail
        macros = {k: v for stage in self._macros.values() for k, v in stage.items() if v}
        self._end_message()
        login = macros.get("auth_authen")
        context = Context(login, mail.sender, tuple(mail.recipients), macros.get("i"))
        # From the last to the first, since a removal renumbers those after it.
        changes: list[Message] = [
            ChangeHeader(number, name, b"")
            for name, count in mail.forged.items()
            for number in range(count, 0, -1)
        ]
        if login:
            if mail.is_written_by_its_sender:
                await self._note_sent(bytes(mail.headers) + b"\r\n", context)
            return packed(*changes) + _CONTINUE
        raw = mail.as_delivered(self._client, macros.get("j", ""))
        del mail
        with suppress(WorkerError):
            judgement = await self._service.judge(raw, context, _VIA)
            if judgement.reaches(self._service.settings.reject_from):
                return _REJECT
            stamp = reversed(judgement.headers())
            changes += [InsertHeader(0, name, value.encode()) for name, value in stamp]
        return packed(*changes) + _CONTINUE

    async def _note_sent(self, headers: bytes, context: Context) -> None:
        async def note() -> None:
            with suppress(WorkerError):
                await self._service.note_sent(headers, context, _VIA)

        _noting.add(task := asyncio.create_task(note()))
        task.add_done_callback(_noting.discard)
        await asyncio.wait([task], timeout=_NOTING_SECONDS)

    def _end_message(self) -> None:
        self.mail = Mail(self._service.settings.max_size)
        self._macros = {stage: kept for stage, kept in self._macros.items() if stage in b"CH"}


def _address(content: bytes) -> str:
    return strings(content)[0].strip().removeprefix("<").removesuffix(">")
