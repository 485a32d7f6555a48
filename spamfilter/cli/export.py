"""`spamfilter export`"""

import os
from pathlib import Path
from typing import Annotated

from typer import Option

from spamfilter import home
from spamfilter.cli.options import ModelPath, needing_training_libraries
from spamfilter.cli.output import show
from spamfilter.errors import ModelError, SpamFilterError
from spamfilter.model.file import load_model


def export(
    keras: Annotated[Path, Option(metavar="FILE.keras", help="Where to write it.")],
    model: ModelPath = None,
) -> None:
    """Write the model's network for keras.saving.load_model."""
    if keras.suffix != ".keras" or keras.is_dir() or not os.access(keras.parent, os.W_OK):
        raise SpamFilterError(f"Cannot write {keras}. Give a name in .keras, in a writable folder.")
    network = load_model(model or home.model_in_use(home.folder())).network
    if network is None:
        raise ModelError("This model has no network of its own. Train it with 5 spams or more.")
    with needing_training_libraries("export"):
        from spamfilter.training.fitting.keras_file import save_keras

    save_keras(network, keras)
    show([f"Wrote {keras}. It gives logits, from spamfilter.estimators.network_inputs(messages)."])
