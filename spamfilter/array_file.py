"""Named arrays in a safetensors file, with a JSON header and a checksum. No pickle."""

import os
import zlib
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import orjson
from numpy.typing import NDArray
from safetensors import SafetensorError, safe_open

KEY = "spamfilter"

Arrays = dict[str, NDArray[Any]]


class ArrayFile(NamedTuple):
    settings: dict[str, Any]
    arrays: Arrays
    format: int
    checksum: str


class NewerFormatError(Exception):
    """Its argument is the file's format."""


def read_arrays(path: Path, newest_format: int) -> ArrayFile:
    """Raise OSError if the file cannot be read, and ValueError if it is damaged."""
    path.open("rb").close()  # safetensors reports any failure to open as "not found".
    try:
        with safe_open(path, framework="np") as file:
            header = orjson.loads((file.metadata() or {})[KEY])
            if header["format"] > newest_format:
                raise NewerFormatError(header["format"])
            arrays = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
        if header["checksum"] != _checksum(header["settings"], arrays):
            raise ValueError("wrong checksum")
        return ArrayFile(header["settings"], arrays, header["format"], header["checksum"])
    except (SafetensorError, LookupError, TypeError) as error:
        raise ValueError(error) from error


def write_arrays(
    path: Path, settings: dict[str, Any], arrays: Arrays, format: int, durable: bool = True
) -> str:
    """Return the checksum."""
    from safetensors.numpy import save

    arrays = {name: np.ascontiguousarray(array) for name, array in arrays.items()}
    checksum = _checksum(settings, arrays)
    header = {"format": format, "checksum": checksum, "settings": settings}
    replace_file(path, save(arrays, {KEY: orjson.dumps(header).decode()}), durable)
    return checksum


def replace_file(path: Path, content: bytes, durable: bool = True) -> None:
    """A reader sees either the whole old file or the whole new one."""
    path = path.resolve()
    temporary = path.with_name(f".{path.name}.{os.urandom(4).hex()}")
    try:
        with temporary.open("xb") as file:
            if path.exists():
                temporary.chmod(path.stat().st_mode)
            file.write(content)
            if durable:
                file.flush()
                os.fsync(file.fileno())
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)


def _checksum(settings: dict[str, Any], arrays: Arrays) -> str:
    checksum = zlib.crc32(orjson.dumps(settings))
    for name in sorted(arrays):
        checksum = zlib.crc32(arrays[name].data, zlib.crc32(name.encode(), checksum))
    return f"{checksum:08x}"
