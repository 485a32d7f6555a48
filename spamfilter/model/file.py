"""The model file, and the reading of each format that was released."""

import os
from pathlib import Path
from typing import Any

from spamfilter.array_file import KEY, Arrays, NewerFormatError, read_arrays, write_arrays
from spamfilter.errors import ModelError
from spamfilter.features.featurizer import Featurizer, Stems
from spamfilter.features.settings import FeatureSettings
from spamfilter.model.model import Common, Model
from spamfilter.model.network import Layer, Network
from spamfilter.model.verdicts import Calibration, Thresholds

FORMAT_VERSION = 2

# Format 1 does not say what it reads, since every such model read these.
_READ_BY_FORMAT_1 = {
    "headers": "received return-path to cc reply-to sender message-id in-reply-to organization "
    "content-type content-transfer-encoding content-disposition mime-version user-agent precedence "
    "x-mailer x-priority x-msmail-priority x-mimeole importance list-id list-unsubscribe".split(),
    "signs": "broken-base64 form hidden-text images-without-text invisible-characters "
    "link-host-encoded link-names-other-domain link-to-number link-with-user-name "
    "look-alike-letters much-hidden-text name-shows-other-address reply-to-differs stray-marks "
    "styled-letters subject-in-capitals wrong-boundary".split(),
}


def save_model(model: Model, path: Path) -> None:
    network, stems = model.network, model.featurizer.stems
    arrays: Arrays = {"buckets": network.buckets, "scales": network.scales}
    arrays |= {"common.buckets": model.common.buckets, "common.shares": model.common.shares}
    for number, layer in enumerate(network.layers):
        arrays |= {f"kernel.{number}": layer.kernel, f"bias.{number}": layer.bias}
    if network.embedding is not None:
        arrays["embedding"] = network.embedding
    if stems is not None:
        arrays |= {"stems.words": stems.words, "stems.stems": stems.stems}
    settings = {
        "features": model.featurizer.settings._asdict(),
        "layers": len(network.layers),
        "activation": network.activation,
        "classes": model.classes,
        "spam_classes": model.spam_classes,
        "calibration": model.calibration._asdict(),
        "thresholds": model.thresholds._asdict(),
        "sign_weights": model.sign_weights,
        "card": model.card,
    }
    try:
        path.resolve().parent.mkdir(parents=True, exist_ok=True)
        model.checksum = write_arrays(path, settings, arrays, FORMAT_VERSION)
    except OSError as error:
        raise ModelError(f"Cannot write the model to {path}: {error.strerror}.") from error


def load_model(path: Path) -> Model:
    if not path.is_file():
        raise ModelError(f"There is no model file at {path}. Check the path, or train one.")
    try:
        file = read_arrays(path, FORMAT_VERSION)
        if file.format == 1:
            file.settings["features"] |= _READ_BY_FORMAT_1
        return _assemble(file.settings, file.arrays, file.checksum)
    except NewerFormatError as error:
        raise ModelError(
            f"{path} has model format {error}, and this release reads up to {FORMAT_VERSION}. "
            "Upgrade spamfilter to use it."
        ) from None
    except OSError as error:
        raise ModelError(f"Cannot read the model {path}: {error.strerror or error}.") from error
    except (LookupError, TypeError, ValueError) as error:
        raise ModelError(
            f"{path} is damaged or is not a spamfilter model. Restore it, or train again."
        ) from error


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
        if start and KEY.encode() + b'":' not in start:
            raise ModelError(
                f"{path} exists and is not a model. Remove it, or give another --model."
            )


def _assemble(settings: dict[str, Any], arrays: Arrays, checksum: str) -> Model:
    features: dict[str, Any] = {
        k: tuple(v) if isinstance(v, list) else v for k, v in settings["features"].items()
    }
    stems = Stems(arrays["stems.words"], arrays["stems.stems"]) if "stems.words" in arrays else None
    layers = [Layer(arrays[f"kernel.{n}"], arrays[f"bias.{n}"]) for n in range(settings["layers"])]
    network = Network(
        arrays["buckets"], arrays["scales"], layers, settings["activation"], arrays.get("embedding")
    )
    return Model(
        Featurizer(FeatureSettings(**features), stems),
        network,
        Common(arrays["common.buckets"], arrays["common.shares"]),
        settings["classes"],
        settings["spam_classes"],
        Calibration(**settings["calibration"]),
        Thresholds(**settings["thresholds"]),
        settings["card"],
        checksum,
        settings.get("sign_weights"),
    )
