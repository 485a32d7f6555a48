"""The milter protocol's packets.

kilter writes ours and reads the negotiation. The rest are strings between NULs, which we split
here: kilter does that a byte at a time in Python, and raises on a login that is not ASCII.
"""

from collections.abc import Iterator
from functools import lru_cache
from struct import Struct

from kilter.protocol.buffer import SimpleBuffer
from kilter.protocol.messages import ActionFlags, Message, Negotiate, ProtocolFlags

_HEAD = Struct("!LB")
_LARGEST_PACKET = 2_000_000  # The protocol's own largest is 1 MB.
_LARGEST_REPLY = 8192
_VERSION = 6

NO_REPLY = {
    ord("C"): ProtocolFlags.NR_CONNECT,
    ord("H"): ProtocolFlags.NR_HELO,
    ord("M"): ProtocolFlags.NR_SENDER,
    ord("R"): ProtocolFlags.NR_RECIPIENT,
    ord("T"): ProtocolFlags.NR_DATA,
    ord("U"): ProtocolFlags.NR_UNKNOWN,
    ord("L"): ProtocolFlags.NR_HEADER,
    ord("N"): ProtocolFlags.NR_END_OF_HEADERS,
    ord("B"): ProtocolFlags.NR_BODY,
}
"""The commands that need "continue" for an answer, unless that flag was agreed."""


class PacketError(Exception):
    """The client does not speak this protocol."""


def take_packets(buffer: bytearray) -> Iterator[tuple[int, bytes]]:
    """The command and content of each whole packet."""
    while len(buffer) >= _HEAD.size:
        length, command = _HEAD.unpack_from(buffer)
        if not 0 < length <= _LARGEST_PACKET:
            raise PacketError("a packet of an impossible length")
        if len(buffer) < (end := _HEAD.size + length - 1):
            return
        content = bytes(buffer[_HEAD.size : end])
        del buffer[:end]
        yield command, content


def strings(content: bytes) -> list[str]:
    return content.decode(errors="replace").split("\0")


@lru_cache(8)  # A mail server makes the same offer on every connection.
def agree(offer: bytes) -> tuple[bytes, frozenset[int]]:
    """Ask only to change headers. Return the reply, and the commands that will need an answer."""
    if len(offer) < 3 * 4:
        raise PacketError("a negotiation that is cut short")
    offered = Negotiate.from_buffer(memoryview(offer[: 3 * 4]))
    actions = ActionFlags.ADD_HEADERS | ActionFlags.CHANGE_HEADERS
    if actions & ~offered.action_flags:
        raise PacketError("a mail server that lets no headers be changed")
    wanted = ProtocolFlags(sum(NO_REPLY.values())) | ProtocolFlags.NO_UNKNOWN
    agreed = Negotiate(min(offered.version, _VERSION), actions, wanted & offered.protocol_flags)
    to_answer = (command for command, flag in NO_REPLY.items() if not flag & agreed.protocol_flags)
    return packed(agreed), frozenset(to_answer)


def packed(*messages: Message) -> bytes:
    packets = []
    for message in messages:
        message.pack(buffer := SimpleBuffer(_LARGEST_REPLY))
        packets.append(bytes(buffer[:]))
    return b"".join(packets)
