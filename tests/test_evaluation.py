import numpy as np
import pytest

from spamfilter.evaluation.blending import Opinions, damped
from spamfilter.evaluation.calibration import calibrate, thresholds_for_budget
from spamfilter.evaluation.diagnosis import find
from spamfilter.evaluation.families import find_families
from spamfilter.evaluation.metrics import Performance, Rate, spam_errors
from spamfilter.evaluation.splits import split_at_random, split_by_time
from spamfilter.features.featurizer import Featurizer
from spamfilter.features.settings import FeatureSettings
from spamfilter.model.blend import Blend
from spamfilter.model.verdicts import Thresholds
from spamfilter.reports.text import in_words, performance_lines
from tests.support import HAM, SPAM


def test_a_campaign_and_a_thread_are_each_one_family():
    raws = [
        SPAM,
        SPAM.replace(b"Dear winner", b"Dear Kim").replace(b"CONGRAT", b"Hi"),
        HAM,
        b"Subject: notes from Tuesday's meeting\n\nHere they are.",
        b"Subject: lunch\n\nShall we try the new place on the corner?",
        b"Subject: lunch\n\nThe canteen is closed until March.",
    ]
    families = find_families(Featurizer(FeatureSettings()).read(raws).documents)
    assert families.tolist() == [0, 0, 1, 1, 2, 3]


def test_a_split_is_stratified_and_keeps_families_whole():
    families = np.arange(1000) // 2
    labels = (families % 5 == 0).astype(int)
    split = split_at_random(labels, families, (60, 20, 20), seed=1)
    parts = [*split.folds[0], split.test]
    assert [(len(part), labels[part].sum()) for part in parts] == [(600, 120), (200, 40), (200, 40)]
    assert sum(len(set(families[part])) for part in parts) == 500
    held_out = np.concatenate([fold.held_out for fold in split.folds] + [split.test])
    assert sorted(held_out) == list(range(1000))
    assert not any(np.isin(fold.train, [*fold.held_out, *split.test]).any() for fold in split.folds)


def test_small_data_is_chosen_on_in_folds():
    split = split_at_random(np.arange(100) % 2, np.arange(100), (60, 20, 20), seed=0)
    assert len(split.choosing_folds) == 4


def test_a_split_by_time_tests_on_the_newest():
    split = split_by_time(np.arange(100.0)[::-1], np.arange(100), (80, 10, 10))
    assert split.test.tolist() == list(range(10))
    assert split.folds[0].held_out.tolist() == list(range(10, 20))


def test_calibration_recovers_the_true_odds():
    random = np.random.default_rng(0)
    log_odds = random.normal(0, 3, 20_000)
    labels = (random.random(20_000) < 1 / (1 + np.exp(-log_odds))).astype(int)
    assert calibrate((log_odds[:, None] - 1) / 4, labels) == pytest.approx((4, 1), rel=0.06)


def test_a_false_positive_budget_holds_with_confidence():
    ham = np.linspace(-10, 0, 1000)
    # 4 in 1,000 is the most that shows a rate under 1% with 95% confidence.
    assert (ham >= thresholds_for_budget(ham, 0.01).spam_from).sum() == 4
    assert thresholds_for_budget(ham, 0.001) == Thresholds()


def test_errors_are_counted_and_costed():
    is_spam = np.array([False, False, False, True, True, True])
    errors = spam_errors(is_spam, np.array([-5, 0, 5, -4, 1, 6.0]), Thresholds())
    assert (errors.false_positives.count, errors.missed_spam.count, errors.unsure.count) == (
        1,
        1,
        2,
    )
    assert (errors.precision.rate, errors.cost) == (0.5, 11.4)
    assert (errors.one_minus_auc, errors.missed_at_one_in_100) == (pytest.approx(3 / 9), None)


def test_no_errors_in_a_small_sample_is_not_certainty():
    assert Rate.of(np.zeros(100, bool)).high == pytest.approx(0.037, abs=1e-3)


@pytest.mark.parametrize(
    ("j_train", "j_cv", "finding"),
    [
        (0.01, 0.03, "good"),
        (0.4, 0.42, "high_bias"),
        (0.01, 0.3, "high_variance"),
        (0.2, 0.5, "both"),
    ],
)
def test_the_finding(j_train, j_cv, finding):
    assert find(j_train, j_cv, baseline_error=0.01) == finding


def test_a_split_by_time_never_trains_on_the_future():
    split = split_by_time(np.arange(100.0), np.arange(100), (60, 20, 20))
    assert [train.max() < held_out.min() for train, held_out in split.folds] == [True] * 3
    assert sorted(split.validated) == list(range(split.folds[1].held_out.min(), split.test.min()))


def test_no_rate_is_given_that_the_ham_cannot_support():
    def lines(ham):
        is_spam = np.arange(ham + 10) >= ham
        errors = spam_errors(is_spam, np.arange(ham + 10.0), Thresholds())
        return "".join(performance_lines(Performance(ham + 10, errors, None)))

    assert "% false positives" not in lines(8)
    assert "at 1% false" in lines(100) and "at 0.1%" not in lines(999) and "at 0.1%" in lines(1000)
    assert in_words(find(0.5, 1.5, 0.01)) == "high bias and high variance"


@pytest.mark.parametrize(("usual_spam", "verdict"), [(4.5, "spam"), (12, "unsure")])
def test_what_falls_between_distant_classes_is_not_junked(usual_spam, verdict):
    def opinions(own):
        return Opinions(np.array(own), np.zeros(len(own)), np.zeros(len(own), np.bool_))

    spam = opinions(np.random.default_rng(0).normal(usual_spam, 1, 200))
    blend = damped(Blend(), spam)
    between, ham = opinions([5.0, -5.0]).blended(blend)
    assert (Thresholds().verdict(between), ham) == (verdict, -5)
    caught = [(spam.blended(one) >= Thresholds().spam_from).mean() for one in (blend, Blend())]
    assert caught[0] >= min(0.95, caught[1])
