"""Write a network as a Keras model of standard layers, which opens without this package."""

from pathlib import Path

from spamfilter.features.featurizer import SEQUENCE_WORDS
from spamfilter.model.network import Network
from spamfilter.training.fitting.backend import keras


def save_keras(network: Network, path: Path) -> None:
    """It gives logits, from the rows that `estimators.network_inputs` makes."""
    layers, weights = keras.layers, [array for layer in network.layers for array in layer]
    if network.embedding is None:
        first, dense = [keras.Input((len(network.scales),))], network.layers
    else:
        (kernel, _), *dense = network.layers
        weights.insert(0, network.embedding)
        first = [
            keras.Input((SEQUENCE_WORDS,), dtype="int32"),
            layers.Embedding(*network.embedding.shape),
            layers.Conv1D(kernel.shape[2], len(kernel)),
            layers.GlobalMaxPooling1D(),
            layers.Activation(network.activation),
        ]
    hidden = [layers.Dense(len(bias), network.activation) for _, bias in dense[:-1]]
    model = keras.Sequential([*first, *hidden, layers.Dense(len(dense[-1].bias))])
    model.set_weights(weights)
    model.save(path)
