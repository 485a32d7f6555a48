"""What users stored with a release opens whole in every later one. Never remake these files."""

import json
import shutil

import pytest

from spamfilter import SpamFilter
from spamfilter.learning.store import Store
from spamfilter.sources import read
from tests.support import HAM, SPAM, STORED, json_rows


def test_a_format_1_model_gives_the_scores_it_always_gave():
    expected = json.loads((STORED / "format-1.scores.json").read_text())
    raws = [message.raw for message in read([STORED / "format-1.mbox"])]
    results = SpamFilter.load(STORED / "format-1.model").classify_many(raws)
    assert [result.score for result in results] == pytest.approx(expected, abs=1e-3)


def test_a_schema_1_store_opens_whole(home):
    home.mkdir()
    shutil.copy(STORED / "schema-1.sqlite", home / "corrections.sqlite")
    taught = [(m.raw, m.label) for m in Store(home / "filter.model").messages()]
    assert taught == [(HAM, "spam"), (SPAM, "ham")]
    assert [result.verdict for result in SpamFilter.load().classify_many([HAM, SPAM])] == [
        "spam",
        "ham",
    ]
    assert json_rows("status", "--json")[0]["corrections"] == {"spam": 1, "ham": 1}
