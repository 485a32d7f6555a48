"""The model file, and the reading of each format that was released."""

import os
from dataclasses import replace
from pathlib import Path
from typing import Any

from spamfilter.array_file import KEY, Arrays, NewerFormatError, read_arrays, write_arrays
from spamfilter.errors import ModelError
from spamfilter.features.featurizer import Featurizer, Stems
from spamfilter.features.settings import FeatureSettings
from spamfilter.features.slots import join_rows, split_rows
from spamfilter.model.blend import Blend
from spamfilter.model.history import History
from spamfilter.model.model import Anchors, HeldOut, Model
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
    settings, arrays = _take_apart(model)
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
        model = _assemble(file.settings, file.arrays)
        model.checksum = file.checksum
        return model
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


def _take_apart(model: Model) -> tuple[dict[str, Any], Arrays]:
    arrays: Arrays = {"history": model.history.as_array()}
    settings: dict[str, Any] = {
        "features": model.featurizer.settings._asdict(),
        "classes": model.classes,
        "spam_classes": model.spam_classes,
        "calibration": model.calibration._asdict(),
        "thresholds": model.thresholds._asdict(),
        "sign_weights": model.sign_weights,
        "blend": model.blend._asdict(),
        "authserv_ids": model.authserv_ids,
        "card": model.card,
    }
    if network := model.network:
        settings |= {"layers": len(network.layers), "activation": network.activation}
        arrays |= {"buckets": network.buckets, "scales": network.scales}
        for number, layer in enumerate(network.layers):
            arrays |= {f"kernel.{number}": layer.kernel, f"bias.{number}": layer.bias}
        if network.embedding is not None:
            arrays["embedding"] = network.embedding
    if stems := model.featurizer.stems:
        arrays |= _under("stems", stems._asdict())
    if model.held_out:
        arrays |= _under("held_out", model.held_out._asdict())
    for name, rows in model.anchors._asdict().items() if model.anchors else ():
        arrays |= _under(f"anchors.{name}", join_rows(rows))
    if model.starter:
        bare = replace(model.starter, anchors=None, held_out=None)
        settings["starter"], inner = _take_apart(bare)
        arrays |= _under("starter", inner)
    return settings, arrays


def _assemble(settings: dict[str, Any], arrays: Arrays) -> Model:
    features: dict[str, Any] = {
        k: tuple(v) if isinstance(v, list) else v for k, v in settings["features"].items()
    }
    stems, held_out = _within("stems", arrays), _within("held_out", arrays)
    anchors = [_within(f"anchors.{name}", arrays) for name in Anchors._fields]
    starter = settings.get("starter")
    return Model(
        Featurizer(FeatureSettings(**features), Stems(**stems) if stems else None),
        _network(settings, arrays) if "layers" in settings else None,
        settings["classes"],
        settings["spam_classes"],
        Calibration(**settings["calibration"]),
        Thresholds(**settings["thresholds"]),
        settings["card"],
        sign_weights=settings.get("sign_weights", {}),
        starter=_assemble(starter, _within("starter", arrays)) if starter else None,
        history=History(arrays["history"].tolist() if "history" in arrays else ()),
        blend=Blend(**settings.get("blend", {})),
        authserv_ids=tuple(settings.get("authserv_ids", ())),
        anchors=Anchors(*map(split_rows, anchors)) if all(anchors) else None,
        held_out=HeldOut(**held_out) if held_out else None,
    )


def _network(settings: dict[str, Any], arrays: Arrays) -> Network:
    layers = [Layer(arrays[f"kernel.{n}"], arrays[f"bias.{n}"]) for n in range(settings["layers"])]
    return Network(
        arrays["buckets"], arrays["scales"], layers, settings["activation"], arrays.get("embedding")
    )


def _under(prefix: str, arrays: Arrays) -> Arrays:
    return {f"{prefix}.{name}": array for name, array in arrays.items()}


def _within(prefix: str, arrays: Arrays) -> Arrays:
    start = prefix + "."
    return {name.removeprefix(start): a for name, a in arrays.items() if name.startswith(start)}
