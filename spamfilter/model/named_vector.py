"""One message's feature vector, by name."""

from collections import Counter
from typing import Any

from spamfilter.features.featurizer import Featurizer
from spamfilter.features.settings import FeatureSettings
from spamfilter.mail.context import Context
from spamfilter.model.explanation import contributions
from spamfilter.model.model import Model


def named_vector(raw: bytes, context: Context, model: Model | None) -> list[dict[str, Any]]:
    """`value` is the count, or 1 for a model of presence.

    With a model, `weight` is the log-odds that the feature adds to this message's score, through
    the model's network and the starter under it. `column` and `input` are what its network is fed.
    """
    if model:
        featurizer, batch = model.featurizer, model.read([raw], context, every_feature=True)
    else:
        featurizer = Featurizer(FeatureSettings(counts=True))
        batch = featurizer.read([raw], context)
    (document,), vectors = batch.documents, batch.vectors
    names, buckets = featurizer.full_names(document, vectors.buckets), vectors.buckets.tolist()
    values = [1] * len(buckets) if vectors.counts is None else vectors.counts.tolist()
    rows: list[dict[str, Any]] = [
        {"name": names[b], "value": value} for b, value in zip(buckets, values, strict=True)
    ]
    if model is None:
        return rows
    weights: Counter[str] = Counter()
    for part, share in ((model, 1.0), (model.starter, model.blend.starter)):
        if part and part.network:
            found, sizes = contributions(part, document, share)
            called = part.featurizer.full_names(document, found)
            for bucket, size in zip(found.tolist(), sizes.tolist(), strict=True):
                weights[called.get(bucket, "")] += size
            weights.update({f"sign:{name}": share * w for name, w in part.sign_weights.items()})
    for row in rows:
        row["weight"] = float(weights[row["name"]])
    if model.network and model.network.embedding is None:
        for row, column, value in zip(rows, *model.network.inputs(vectors), strict=True):
            row |= {"column": int(column), "input": float(value)} if column else {}
    return sorted(rows, key=lambda row: -abs(row["weight"]))
