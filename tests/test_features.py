import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from spamfilter.features.bucket_set import BucketSet
from spamfilter.features.document import Document
from spamfilter.features.featurizer import Featurizer
from spamfilter.features.groups import BUCKETS, GROUPS, NO_BUCKET, group_numbers
from spamfilter.features.settings import FeatureSettings
from spamfilter.training.data.stemming import learn_stems, stemmer_for

WORDS_ONLY = FeatureSettings(counts=True, pairs=False, ngrams=False)


def document(text):
    return Featurizer(FeatureSettings()).read([text.encode()]).documents[0]


def features(text, featurizer, origin="body"):
    vectors = featurizer.transform([document(text)])
    names = featurizer.names(document(text), vectors.buckets)
    found = zip(
        vectors.buckets.tolist(), group_numbers(vectors.buckets), vectors.counts, strict=True
    )
    return {
        names[bucket]: count for bucket, group, count in found if GROUPS[group].origin == origin
    }


def test_plain_words_are_counted():
    found = features(
        "Win $5, WIN internationalisation internationalization!", Featurizer(WORDS_ONLY)
    )
    spellings = {"internationalisation": 1, "internationalization": 1}
    assert found == {"win": 2, "$": 1, "5": 1, ",": 1, "!": 1} | spellings


def test_presence_vectors_have_the_same_features_and_no_counts():
    present = Featurizer(FeatureSettings()).transform([document("a a b")])
    counted = Featurizer(FeatureSettings(counts=True)).transform([document("a a b")])
    assert present.counts is None
    assert present.buckets.tolist() == counted.buckets.tolist()


def test_pairs_and_ngrams_are_on_by_default():
    assert {"cheap pills", "hea", "cheap"} <= features(
        "cheap pills", Featurizer(FeatureSettings(counts=True))
    ).keys()


def test_a_word_is_marked_by_its_origin():
    raw = "From: gift <a@b>\nSubject: gift\n\ngift http://gift.test"
    vectors = Featurizer(WORDS_ONLY).transform([document(raw)])
    names = Featurizer(WORDS_ONLY).names(document(raw), vectors.buckets)
    buckets = np.array([bucket for bucket, name in names.items() if name == "gift"])
    origins = sorted(GROUPS[group].origin for group in group_numbers(buckets))
    assert origins == ["body", "header", "link", "subject"]


@pytest.mark.parametrize(
    ("text", "word"), [("恭喜您获得免费礼品", "免费"), ("本日限定で無料の景品", "無料")]
)
def test_text_without_spaces_gives_character_pairs(text, word):
    found = features(text, Featurizer(FeatureSettings(counts=True, ngrams=False)))
    assert word in found
    assert max(map(len, found)) == 2


def test_stemming_joins_the_forms_of_a_word():
    stems = learn_stems([document("connected connections")], stemmer_for("english"))
    found = features("connect connected connections", Featurizer(WORDS_ONLY, stems))
    assert found == {"connect": 3}


def test_groups_do_not_overlap():
    ends = [group.start + (1 << group.bits) for group in GROUPS]
    assert all(end <= group.start for end, group in zip(ends, GROUPS[1:], strict=False))
    assert ends[-1] <= NO_BUCKET < BUCKETS


TEXTS = st.text(st.characters(codec="utf-8"), max_size=12).map(str.encode) | st.lists(
    st.sampled_from([b" ", b"a", b"!", b"\x80", b"\xc2", b"\xe4", b"\xf0"]), max_size=8
).map(b"".join)


@given(st.lists(st.builds(Document, *[TEXTS] * 6, st.just(b"sign")), min_size=2, max_size=5))
def test_a_vector_does_not_depend_on_its_batch(documents):
    featurizer = Featurizer(FeatureSettings(counts=True, sequences=True))
    batch = featurizer.transform(documents)
    for row, single in enumerate(documents):
        alone, span = featurizer.transform([single]), slice(*batch.offsets[row : row + 2])
        assert alone.buckets.tolist() == batch.buckets[span].tolist()
        assert alone.counts.tolist() == batch.counts[span].tolist()
        assert alone.sequences[0].tolist() == batch.sequences[row].tolist()


@given(st.sets(st.integers(0, 99) | st.integers(BUCKETS - 40, BUCKETS - 1)))
def test_a_bucket_set_ranks_its_members_and_no_others(members):
    ordered = sorted(members)
    asked = np.r_[:100, BUCKETS - 40 : BUCKETS].astype(np.uint32)
    found = BucketSet.of(np.array(ordered, np.uint32))
    expected = [ordered.index(x) + 1 if x in members else 0 for x in asked.tolist()]
    assert found.ranks(asked).tolist() == expected
    assert found.has(asked + np.uint32(5 * BUCKETS)).tolist() == list(map(bool, expected))
