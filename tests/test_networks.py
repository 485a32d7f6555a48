from dataclasses import replace

import numpy as np
import pytest

from spamfilter import TrainingOptions
from spamfilter.features.featurizer import Featurizer
from spamfilter.labelled import Labelled
from spamfilter.sources import Skipped
from spamfilter.training.data.dataset import load_dataset
from spamfilter.training.data.examples import Reader
from spamfilter.training.fitting.fit import fit
from spamfilter.training.recipe import Recipe
from tests.support import SAMPLE

RECIPES = [
    Recipe(),
    Recipe(counts=False, l1=0.001),
    Recipe("dense", (25, 15)),
    Recipe("dense", (6, 5, 4), "sigmoid"),
    Recipe("conv"),
]


@pytest.fixture(scope="module")
def dataset():
    parts = Labelled([(None, str(SAMPLE))]).parts(Skipped())
    options = TrainingOptions(network="conv")
    return load_dataset(parts, Reader(options.feature_settings(True)), options, Skipped())


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("recipe", RECIPES, ids=Recipe.describe)
def test_numpy_agrees_with_keras_in_any_batch_and_explains_itself(dataset, recipe, classes):
    rows = np.arange(len(dataset.labels))
    labels = dataset.labels * (1 + (rows % 3 == 0) * (classes - 2))
    unseen = rows[1::2]
    network, _, _, by_keras = fit(dataset.matrix, labels, recipe, rows[::2], 0, unseen)
    logits = dataset.matrix.logits(network, unseen, recipe.counts)
    assert np.abs(logits - by_keras).max() < 1e-4
    is_spam = logits[:, 0] > 0 if classes == 2 else logits.argmax(axis=1) > 0
    assert (is_spam == (labels[unseen] > 0)).mean() > 0.75

    featurizer = Featurizer(dataset.featurizer.settings._replace(counts=recipe.counts))
    direction = np.eye(logits.shape[1], dtype=np.float32)[0]
    remainders = []
    for row, expected in list(zip(unseen, logits, strict=True))[::10]:
        vectors = featurizer.transform([dataset.examples[row].document])
        assert network.logits(vectors)[0].tolist() == expected.tolist()
        remainders.append(expected[0] - network.contributions(vectors, direction)[1].sum())
    # What the features leave unexplained is the empty message's logit, the same for all.
    assert np.ptp(remainders) < 0.05 * np.ptp(logits[:, 0])


def test_a_penalty_shrinks_the_weights(dataset):
    rows = np.arange(len(dataset.labels))

    def size(**penalties):
        network = fit(dataset.matrix, dataset.labels, Recipe(**penalties), rows, seed=0).network
        return np.abs(network.layers[0].kernel).sum()

    assert max(size(l2=1), size(l2=0, l1=0.1)) < size(l2=0) / 2


def test_training_stops_early_when_held_out_loss_rises(dataset):
    rows = np.arange(len(dataset.labels))
    labels = np.where(rows % 2, 1 - dataset.labels, dataset.labels)
    result = fit(dataset.matrix, labels, Recipe(), rows[::2], seed=0, held_out=rows[1::2])
    assert result.best_epoch + 3 == len(result.history) < 10


@pytest.mark.parametrize("recipe", RECIPES[::2], ids=Recipe.describe)
def test_a_fit_owes_nothing_to_the_one_before(dataset, recipe):
    rows = np.arange(len(dataset.labels))

    def weights(labels, recipe):
        return fit(dataset.matrix, labels, recipe, rows, seed=0).network.layers[0].kernel.tolist()

    first = weights(dataset.labels, recipe)
    assert weights(1 - dataset.labels, replace(recipe, l2=3)) != first
    assert weights(dataset.labels, recipe) == first
