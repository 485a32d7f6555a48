"""Whatever mix of lessons people teach, it may not junk their other mail."""

import random

import pytest

from spamfilter import SpamFilter
from spamfilter.sources import read
from tests.support import SAMPLE

COUNTS = (0, 1, 5, 30, 100, 300)


def called_spam(spam_filter, raws):
    return [result.verdict for result in spam_filter.classify_many(raws)].count("spam")


@pytest.mark.parametrize("corpus", ["spamassassin", "list-2019", "enron3", "chinese"])
def test_no_mix_of_lessons_adds_half_a_point_of_false_positives(corpora, tmp_path, corpus):
    mail = list(read([corpora / corpus / "train.index"]))
    random.Random(0).shuffle(mail)
    ham, spam = ([m.raw for m in mail if m.label == label] for label in ("ham", "spam"))
    starter, other_ham = SpamFilter.load(), ham[300:1300]
    # People report the spam that got through, which is the spam that is most like their ham.
    spam.sort(key=lambda raw: starter.classify(raw).verdict == "spam")
    before, rises = called_spam(starter, other_ham), {}
    for spams in COUNTS:
        spam_filter = SpamFilter.load(folder=tmp_path / str(spams))
        spam_filter.learn(spam[:spams], "spam")
        for hams in COUNTS:
            spam_filter.learn(ham[:hams], "ham")
            rises[spams, hams] = called_spam(spam_filter, other_ham) - before
    assert max(rises.values()) <= 0.005 * len(other_ham)
    assert called_spam(spam_filter, spam[300:400]) > 60


def test_the_order_of_lessons_does_not_matter(tmp_path):
    mail = list(read([SAMPLE]))
    lessons, probes = mail[::9], [message.raw for message in mail[1::9]]
    one_by_one, in_bulk = (SpamFilter.load(folder=tmp_path / name) for name in "ab")
    for message in random.Random(0).sample(lessons, len(lessons)):
        one_by_one.learn([message.raw], message.label)
    for label in ("ham", "spam"):
        in_bulk.learn([message.raw for message in lessons if message.label == label], label)
    first, second, untaught = (
        [result.score for result in spam_filter.classify_many(probes)]
        for spam_filter in (one_by_one, in_bulk, SpamFilter.load())
    )
    assert first == second != untaught


def test_teaching_only_ham_does_not_let_the_spam_through(corpora):
    mail = list(read([corpora / "list-2019" / "train.index"]))
    ham, spam = ([m.raw for m in mail if m.label == label] for label in ("ham", "spam"))
    spam_filter = SpamFilter.load()
    before = called_spam(spam_filter, spam)
    spam_filter.learn(ham[:300], "ham")
    assert called_spam(spam_filter, spam) > 0.8 * before > 50
