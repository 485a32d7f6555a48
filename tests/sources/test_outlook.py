import email
import email.policy
import struct
from pathlib import Path

from spamfilter.sources import read
from tests.sources.mail_samples import raws, write

SUBJECT, HEADERS, BODY, HTML, SENDER = 0x0037, 0x007D, 0x1000, 0x1013, 0x0C1F
END, FREE = 0xFFFFFFFE, 0xFFFFFFFF


def outlook_file(properties: dict[int, str]) -> bytes:
    """A compound file of four regions: allocation table, directory, mini table and mini stream."""
    table = bytes(32)
    streams = {}
    for number, text in properties.items():
        value = streams[f"__substg1.0_{number:04X}001F"] = text.encode("utf-16-le")
        table += struct.pack("<HHIQ", 0x1F, number, 6, len(value) + 2)
    streams["__properties_version1.0"] = table

    def entry(name: str, kind: int, right: int, child: int, start: int, size: int) -> bytes:
        fields = (name.encode("utf-16-le"), 2 * len(name) + 2, kind, 1, FREE, right, child)
        return struct.pack("<64sHBBIII36xIQ", *fields, start, size)

    def chain(links: list[int]) -> bytes:
        return struct.pack(f"<{len(links)}I", *links).ljust(512, b"\xff")

    directory, mini_stream = b"", b""
    links: list[int] = []
    for position, (name, value) in enumerate(streams.items(), start=1):
        right = position + 1 if position < len(streams) else FREE
        directory += entry(name, 2, right, FREE, len(links), len(value))
        sectors = -(-len(value) // 64)
        links += [*range(len(links) + 1, len(links) + sectors), END]
        mini_stream += value.ljust(64 * sectors, b"\0")
    directory = entry("Root Entry", 5, FREE, 1, 4, 2048) + directory
    header = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + struct.pack(
        "<16x5H10x9I", 62, 3, 0xFFFE, 9, 6, 1, 1, 0, 4096, 3, 1, END, 0, 0
    )
    allocation = chain([0xFFFFFFFD, 2, END, END, 5, 6, 7, END])
    regions = [header.ljust(512, b"\xff"), allocation, directory.ljust(1024, b"\0"), chain(links)]
    return b"".join(regions) + mini_stream.ljust(2048, b"\0")


def test_a_msg_file_becomes_a_message(tmp_path: Path) -> None:
    properties = {SUBJECT: "Café", SENDER: "pat@example.com", BODY: "Thé", HTML: "<b>Thé</b>"}
    path = write(tmp_path / "a.msg", outlook_file(properties))
    [raw] = raws(path)
    parsed = email.message_from_bytes(raw, policy=email.policy.default)
    assert (parsed["subject"], parsed["from"]) == ("Café", "pat@example.com")
    assert [part.get_content() for part in list(parsed.walk())[1:]] == ["Thé\n", "<b>Thé</b>\n"]
    assert raws(path) == [raw]


def test_delivered_headers_are_kept_without_the_old_structure(tmp_path: Path) -> None:
    headers = "Received: by mx\r\nSubject: Hi\r\nContent-Type: multipart/mixed;\r\n boundary=x\r\n"
    [raw] = raws(write(tmp_path / "a.msg", outlook_file({HEADERS: headers, BODY: "Tea"})))
    assert raw.startswith(b"Received: by mx\nSubject: Hi\nContent-Type: text/plain")
    assert raw.endswith(b"\n\nTea\n")


def test_a_damaged_msg_file_gets_a_row(tmp_path: Path) -> None:
    [stored] = read([write(tmp_path / "a.msg", outlook_file({BODY: "Tea"})[:600])])
    assert str(stored.error).startswith("not a readable Outlook message")
