"""Each protocol's client, written apart from the server's code. The benchmark uses them too."""

import json
import re
import struct

from tests.delivery.servers import read_to_end, request

PROTOCOLS = ("spamd", "milter", "http")
EVERY_PORT = ("--milter", "0", "--http", "0")
SECRET = "correct-horse"


def http_request(path, body=b"", *headers, method="POST"):
    lines = [f"{method} {path} HTTP/1.1", *headers, f"Content-Length: {len(body)}"]
    return "\r\n".join([*lines, "Connection: close", "", ""]).encode() + body


def packet(command, *strings, content=b""):
    content += b"".join(string + b"\0" for string in strings)
    return struct.pack("!L", len(content) + 1) + command + content


NEGOTIATION = packet(b"O", content=struct.pack("!LLL", 6, 0x1FF, 0x1FFFFF))


def milter_envelope(recipients, login=""):
    return b"".join(
        [
            packet(b"D", b"Cj", b"mail.example.com"),
            packet(b"C", b"client.example.org", b"4\1\1" + b"192.0.2.1"),
            packet(b"H", b"client.example.org"),
            packet(b"D", b"Mi", b"4Fq1", b"{auth_authen}", login.encode()),
            packet(b"M", b"<sender@example.org>"),
            *(packet(b"R", b"<%b>" % name.encode()) for name in recipients),
        ]
    )


def milter_content(raw):
    head, _, body = raw.replace(b"\0", b"").partition(b"\n\n")
    fields = (line.partition(b":") for line in re.split(rb"\n(?![ \t])", head))
    pieces = range(0, len(body), 65_535)
    return b"".join(
        [
            *(packet(b"L", name, value.lstrip()) for name, _, value in fields),
            packet(b"N"),
            *(packet(b"B", content=body[at : at + 65_535]) for at in pieces),
            packet(b"E"),
        ]
    )


def milter_replies(data):
    replies = []
    while data:
        end = 4 + int.from_bytes(data[:4])
        replies.append((data[4:5], data[5:end]))
        data = data[end:]
    return replies


def asking(protocol, raw, user="reader"):
    if protocol == "spamd":
        return request("PROCESS", raw, f"User: {user}")
    if protocol == "http":
        return http_request("/checkv2", raw, f"Rcpt: {user}")
    return NEGOTIATION + milter_envelope([user]) + milter_content(raw) + packet(b"Q")


def exchange(server, protocol, data):
    connection = server.connect(protocol)
    connection.sendall(data)
    return read_to_end(connection)


def verdict_in(reply):
    """Every protocol's answer holds our X-Spam-Status."""
    found = re.search(rb"autolearn=no version=\S+ verdict=(\w+)", reply)
    return found and found[1].decode()


def verdict(server, protocol, raw, user="reader"):
    return verdict_in(exchange(server, protocol, asking(protocol, raw, user)))


def post(server, path, body, *headers):
    reply = exchange(server, "http", http_request(path, body, *headers))
    return int(reply.split()[1]), json.loads(reply.partition(b"\r\n\r\n")[2])


def tell(server, raw, label, user):
    return server.ask(
        request("TELL", raw, f"User: {user}", f"Message-class: {label}", "Set: local")
    )
