from dataclasses import replace

import numpy as np

from spamfilter.evaluation.diagnosis import Finding
from spamfilter.evaluation.metrics import Performance, class_errors
from spamfilter.model.explanation import Clue
from spamfilter.reports import text
from spamfilter.reports.charts import roc_chart
from spamfilter.reports.page import render_page
from spamfilter.training.data.checks import DataWarning
from spamfilter.training.diagnosis.mistakes import Mistake
from spamfilter.training.results import Suspect
from tests.reports.hostile import SUBJECTS
from tests.reports.shown import Shown

HOSTILE_ELEMENTS = {"script", "img", "iframe", "a", "form", "input", "marquee", "i"}


def with_text_everywhere(diagnosis, words):
    """A model with three classes and no spam, where `words` fill every place that mail can."""
    classes = [words, "bills", "travel"]
    clues = [Clue("subject", words, 1.5)]
    filed = class_errors(classes, np.array([0, 0, 1, 1, 2]), np.array([0, 1, 1, 1, 0]))
    return replace(
        diagnosis,
        classes=dict.fromkeys(classes, 2),
        performance=Performance(5, None, filed),
        roc=[],
        strongest_words={words: clues},
        false_positives=[],
        misses=[],
        misfiled=[Mistake(words, words, words, "bills", None, clues)],
        mislabelled=[Suspect(words, words, words, "bills", 0.01)],
        warnings=[DataWarning("artefact", words)],
    )


def test_hostile_subjects_in_real_mail_are_shown_as_text(diagnosis, in_browser):
    shown = in_browser(diagnosis)
    listed = [m.subject for m in diagnosis.false_positives if m.subject in SUBJECTS]
    assert listed
    assert all(subject in shown.parts["mistakes"] for subject in listed)
    assert "<i>junk.mbox#" in shown.parts["mistakes"]
    assert not HOSTILE_ELEMENTS & shown.elements.keys()


def test_hostile_words_classes_and_sources_create_no_element(diagnosis, in_browser):
    hostile = " ".join(subject.partition("> ")[0] + ">" for subject in SUBJECTS[:3])
    shown = in_browser(with_text_everywhere(diagnosis, hostile))
    harmless = Shown(render_page(with_text_everywhere(diagnosis, "family")))
    assert set(shown.elements - harmless.elements) == {"tbody"}
    assert shown.attributes == harmless.attributes
    for name, part in harmless.parts.items():
        assert shown.parts[name] == part.replace("family", hostile)
    assert shown.parts["mistakes"].count(hostile) == 4


def test_the_sections_come_in_order_with_their_figures(diagnosis, in_browser):
    warned = replace(diagnosis, warnings=[DataWarning("class_imbalance", "Too little spam.")])
    parts = in_browser(warned).parts
    assert " ".join(parts) == (
        "head diagnosis advice warnings curves rounds comparisons scores performance words "
        "mistakes mislabelled"
    )
    assert f"J_cv {diagnosis.j_cv:.4f} Baseline (1% error) 0.0560" in parts["diagnosis"]
    assert diagnosis.advice[0].text[:15] in parts["advice"]
    assert "Too little spam." in parts["warnings"]
    assert diagnosis.rounds[-1].tried in parts["rounds"]
    assert f"{diagnosis.comparisons[-1].j_cv:.4f}" in parts["comparisons"]
    assert "1% 10% 100%" in parts["scores"]
    errors = diagnosis.performance.spam
    assert "real ham {ham} {unsure} {spam}".format(**errors.verdicts["ham"]) in parts["performance"]
    assert f"False positives {text.rate_text(errors.false_positives)}" in parts["performance"]
    assert diagnosis.strongest_words["spam"][0].text in parts["words"].partition(" spam ")[2]


def test_the_page_refers_to_nothing_outside_itself(diagnosis):
    page = render_page(diagnosis)
    assert "content=\"default-src 'none'; style-src 'sha256-" in page
    assert not {"src", "href", "style"} & Shown(page).attributes
    assert "url(" not in page


def test_a_model_with_no_spam_class_gets_a_matrix_of_its_classes(diagnosis):
    parts = Shown(render_page(with_text_everywhere(diagnosis, "family"))).parts
    assert parts["performance"].endswith(
        "filed as 1 2 3 precision recall "
        "1 family 1 1 0 50% 50% 2 bills 0 2 0 67% 100% 3 travel 1 0 0 - 0%"
    )
    assert "ROC" not in parts["scores"]
    assert "filed correctly" in parts["scores"]


def test_controls_and_lone_surrogates_become_spaces(diagnosis):
    page = render_page(with_text_everywhere(diagnosis, "a\u202eb\x1bc\udcffd"))
    assert b"<bdi>a b c d</bdi>" in page.encode()


def test_empty_lists_leave_no_empty_sections(diagnosis):
    emptied = {name: [] for name, value in vars(diagnosis).items() if isinstance(value, list)}
    result = replace(diagnosis, diagnosis=Finding.GOOD, strongest_words={}, **emptied)
    parts = Shown(render_page(result)).parts
    assert " ".join(parts) == "head diagnosis advice performance mistakes mislabelled"
    assert parts["advice"].endswith("No change that was tried gave a clear gain.")
    assert parts["mislabelled"] == "Probably mislabelled No label looks wrong."


def test_roc_starts_at_the_spam_caught_with_no_false_positive():
    chart = roc_chart([(0, 0), (0, 0.9), (0.01, 0.9), (0.01, 1), (1, 1)])
    assert list(chart.x_axis.labels.values()) == ["0", "1%", "10%", "100%"]
    assert chart.polyline(chart.series[0].points) == "60.0,208.0 147.3,208.0 147.3,10.0 322.0,10.0"


def test_a_perfect_roc_runs_along_the_top():
    chart = roc_chart([(0, 0), (0, 1), (1, 1)])
    assert chart.polyline(chart.series[0].points) == "60.0,10.0 322.0,10.0"
