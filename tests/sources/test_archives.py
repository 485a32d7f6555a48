import bz2
import gzip
import io
import lzma
import struct
import tarfile
import zipfile
from collections.abc import Callable
from pathlib import Path

import lz4.frame
import pytest

from spamfilter.errors import SourceError
from spamfilter.sources import read
from spamfilter.sources.archives.compression import zstd
from tests.delivery.accounts import Mailbox
from tests.delivery.helpers import needs
from tests.delivery.servers import dovecot
from tests.sources.mail_samples import labels, mbox, message, raws, write
from tests.support import CASES

MESSAGES = [message("one"), message("two")]


def zipped(files: dict[str, bytes]) -> bytes:
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def tarred(files: dict[str, bytes]) -> bytes:
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w") as archive:
        for name, content in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    return buffer.getvalue()


PACKERS: dict[str, Callable[[bytes], bytes]] = {
    "gz": gzip.compress,
    "bz2": bz2.compress,
    "xz": lzma.compress,
    "zst": zstd.compress,
    "lz4": lz4.frame.compress,
    "zip": lambda data: zipped({"box": data}),
    "tar": lambda data: tarred({"box": data}),
    "tgz": lambda data: gzip.compress(tarred({"box": data})),
    "nested.zip": lambda data: zipped({"inner.zip": zipped({"box.gz": gzip.compress(data)})}),
}


@pytest.mark.parametrize("suffix", PACKERS)
def test_packed_mail_is_read_in_place(tmp_path: Path, suffix: str) -> None:
    path = write(tmp_path / f"mail.{suffix}", PACKERS[suffix](mbox(*MESSAGES)))
    assert raws(path) == MESSAGES
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize("suffix", PACKERS)
def test_an_archive_cut_short_is_reported(tmp_path: Path, suffix: str) -> None:
    data = PACKERS[suffix](mbox(*(message(str(n**9)) for n in range(500))))
    with pytest.raises(SourceError, match="damaged or cut short"):
        raws(write(tmp_path / f"mail.{suffix}", data[: len(data) // 2]))


@pytest.mark.parametrize("size", [1024, 1100])
def test_a_tar_cut_between_its_files_is_reported(tmp_path: Path, size: int) -> None:
    data = tarred({"1.eml": MESSAGES[0], "2.eml": MESSAGES[1]})
    with pytest.raises(SourceError, match="damaged or cut short"):
        raws(write(tmp_path / "mail.tar", data[:size]))


def test_a_takeout_zip_gives_its_labels_and_names_each_message(tmp_path: Path) -> None:
    name = "Takeout/Mail/All mail Including Spam and Trash.mbox"
    files = {
        "Takeout/archive_browser.html": b"<html>",
        "Takeout/Mail/User Settings/Filters.json": b"{}",
        name: (CASES / "gmail-takeout.mbox").read_bytes(),
    }
    path = write(tmp_path / "takeout.zip", zipped(files))
    assert [(stored.source, stored.label) for stored in read([path])] == [
        (f"{path}/{name}#{number}", label)
        for number, label in enumerate(["ham", "spam", "spam", "ham"], start=1)
    ]


def test_a_table_is_found_inside_an_archive(tmp_path: Path) -> None:
    files = {"readme": b"About", "SMSSpamCollection": b"ham\tsee you\nspam\twin cash\n"}
    assert labels(write(tmp_path / "sms.zip", zipped(files))) == {"you": "ham", "cash": "spam"}


def test_a_message_that_dovecot_compressed(tmp_path: Path) -> None:
    write(tmp_path / "cur" / "1700000001.host:2,S", gzip.compress(MESSAGES[0]))
    assert raws(tmp_path) == MESSAGES[:1]


def test_an_archive_that_would_unpack_past_the_limit_is_refused(tmp_path: Path) -> None:
    data = bytearray(zipped({"1.eml": MESSAGES[0]}))
    struct.pack_into("<I", data, data.index(b"PK\1\2") + 24, 3_000_000_000)
    with pytest.raises(SourceError, match="more than its limit of 1,000 MB"):
        raws(write(tmp_path / "bomb.zip", bytes(data)))


def test_endless_layers_are_refused(tmp_path: Path) -> None:
    data = MESSAGES[0]
    for _ in range(5):
        data = gzip.compress(data)
    with pytest.raises(SourceError, match="more than 4 layers"):
        raws(write(tmp_path / "deep.gz", data))


def test_a_password_is_named_as_the_cause(tmp_path: Path) -> None:
    data = bytearray(zipped({"1.eml": MESSAGES[0]}))
    data[data.index(b"PK\1\2") + 8] |= 1
    with pytest.raises(SourceError, match="needs a password"):
        raws(write(tmp_path / "locked.zip", bytes(data)))


@needs("dovecot", "openssl", root=True)
@pytest.mark.parametrize("method", ["zstd", "lz4"])
def test_a_maildir_that_dovecot_compressed_is_read_and_damage_is_reported(method):
    long = message("long") + b"".join(b"line %d\n" % number for number in range(30_000))
    with dovecot(f"mail_plugins = zlib\nplugin {{\n zlib_save = {method}\n}}\n") as server:
        mailbox = Mailbox(server, None)
        mailbox.add(long)
        maildir = server.maildir(mailbox.user)
        (file,) = [*maildir.glob("cur/*"), *maildir.glob("new/*")]
        assert file.stat().st_size < len(long) / 2
        assert [found.raw.replace(b"\r\n", b"\n") for found in read([maildir])] == [long]
        file.write_bytes(file.read_bytes()[:-100])
        assert "damaged" in next(read([maildir])).error
