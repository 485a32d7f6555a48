"""The model file: safetensors arrays, with the settings as JSON in its metadata. No pickle."""

import os
import zlib
from pathlib import Path
from typing import Any

import numpy as np
import orjson
from numpy.typing import NDArray
from safetensors import SafetensorError, safe_open

from spamfilter.errors import ModelError
from spamfilter.features.featurizer import FeatureSettings, Featurizer, Stems
from spamfilter.model.model import Common, Model
from spamfilter.model.network import Layer, Network
from spamfilter.model.verdicts import Calibration, Thresholds

FORMAT_VERSION = 1
_KEY = "spamfilter"

Arrays = dict[str, NDArray[Any]]


def save_model(model: Model, path: Path) -> None:
    """Write the model, so that a reader sees either the whole old file or the whole new one."""
    from safetensors.numpy import save

    network, stems = model.network, model.featurizer.stems
    arrays: Arrays = {"buckets": network.buckets, "scales": network.scales}
    arrays |= {"common.buckets": model.common.buckets, "common.shares": model.common.shares}
    for number, layer in enumerate(network.layers):
        arrays |= {f"kernel.{number}": layer.kernel, f"bias.{number}": layer.bias}
    if network.embedding is not None:
        arrays["embedding"] = network.embedding
    if stems is not None:
        arrays |= {"stems.words": stems.words, "stems.stems": stems.stems}
    arrays = {name: np.ascontiguousarray(array) for name, array in arrays.items()}
    settings = {
        "features": model.featurizer.settings._asdict(),
        "layers": len(network.layers),
        "activation": network.activation,
        "classes": model.classes,
        "spam_classes": model.spam_classes,
        "calibration": model.calibration._asdict(),
        "thresholds": model.thresholds._asdict(),
        "card": model.card,
    }
    model.checksum = _checksum(settings, arrays)
    header = {"format": FORMAT_VERSION, "checksum": model.checksum, "settings": settings}
    _replace(path, save(arrays, {_KEY: orjson.dumps(header).decode()}))


def load_model(path: Path) -> Model:
    if not path.is_file():
        raise ModelError(f"There is no model file at {path}. Check the path, or train one.")
    damaged = f"{path} is damaged or is not a spamfilter model. Restore it, or train again."
    try:
        path.open("rb").close()  # safetensors reports any failure to open as "not found".
        with safe_open(path, framework="np") as file:
            header = orjson.loads((file.metadata() or {})[_KEY])
            if header["format"] > FORMAT_VERSION:
                raise ModelError(
                    f"{path} has model format {header['format']}, and this release reads up "
                    f"to {FORMAT_VERSION}. Upgrade spamfilter to use it."
                )
            arrays = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
        if header["checksum"] != _checksum(header["settings"], arrays):
            raise ModelError(damaged)
        return _assemble(header["settings"], arrays, header["checksum"])
    except OSError as error:
        raise ModelError(f"Cannot read the model {path}: {error.strerror or error}.") from error
    except (SafetensorError, LookupError, TypeError, ValueError) as error:
        raise ModelError(damaged) from error


def check_replaceable(path: Path) -> None:
    """Fail before training, not after it, and never overwrite someone's mail with a model."""
    folder = next(parent for parent in path.resolve().parents if parent.exists())
    if path.is_dir() or not folder.is_dir() or not os.access(folder, os.W_OK):
        raise ModelError(
            f"Cannot write a model to {path}. Give --model a file in a writable folder."
        )
    if path.is_file() and path.suffix != ".model":
        with path.open("rb") as file:
            start = file.read(100)
        if start and _KEY.encode() + b'":' not in start:
            raise ModelError(
                f"{path} exists and is not a model. Remove it, or give another --model."
            )


def _assemble(settings: dict[str, Any], arrays: Arrays, checksum: str) -> Model:
    stems = Stems(arrays["stems.words"], arrays["stems.stems"]) if "stems.words" in arrays else None
    layers = [Layer(arrays[f"kernel.{n}"], arrays[f"bias.{n}"]) for n in range(settings["layers"])]
    network = Network(
        arrays["buckets"], arrays["scales"], layers, settings["activation"], arrays.get("embedding")
    )
    return Model(
        Featurizer(FeatureSettings(**settings["features"]), stems),
        network,
        Common(arrays["common.buckets"], arrays["common.shares"]),
        settings["classes"],
        settings["spam_classes"],
        Calibration(**settings["calibration"]),
        Thresholds(**settings["thresholds"]),
        settings["card"],
        checksum,
    )


def _checksum(settings: dict[str, Any], arrays: Arrays) -> str:
    checksum = zlib.crc32(orjson.dumps(settings))
    for name in sorted(arrays):
        checksum = zlib.crc32(arrays[name].data, zlib.crc32(name.encode(), checksum))
    return f"{checksum:08x}"


def _replace(path: Path, content: bytes) -> None:
    path = path.resolve()
    temporary = path.with_name(f".{path.name}.{os.urandom(4).hex()}")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with temporary.open("xb") as file:
            if path.exists():
                temporary.chmod(path.stat().st_mode)
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        temporary.replace(path)
    except OSError as error:
        raise ModelError(f"Cannot write the model to {path}: {error.strerror}.") from error
    finally:
        temporary.unlink(missing_ok=True)
