from dataclasses import replace

import numpy as np
import pytest

from stsfinegrain import InputError, ResourceError, load_corpus
from stsfinegrain.data import CORPORA, tasks


@pytest.mark.parametrize(
    ("name", "kind", "n_pairs", "n_groups"),
    [
        ("paraphrase.sr", "binary", 1194, None),
        ("tatoeba.sr", "choice", 460 * 5, 460),
        ("xsid.sr", "choice", 443 * 15, 443),
        ("qrev.sr", "graded", 1057, 761),
        ("xnli.hr", "choice", 1670 * 2, 1670),
        ("contrasts", "choice", 400 * 2, 400),
    ],
)
def test_each_task_has_its_size_and_fingerprint(name, kind, n_pairs, n_groups, data_dir):
    task = load_corpus(name)
    assert (task.known_as, task.kind, len(task)) == (name, kind, n_pairs)
    assert n_groups == (None if task.groups is None else len(set(task.groups)))
    if (known := CORPORA[name]).source_texts:
        sources = known.source_texts(*known.read_lines())
        assert {text for pair in task.texts for text in pair} <= set(sources)


def test_the_test_part_of_the_paraphrases_is_the_published_file(data_dir):
    task = load_corpus("paraphrase.sr")
    published = load_corpus(data_dir / "paraphrase.sr" / "paraphrase.sr.test.txt")
    assert task.texts[-task.n_test :] == published.texts
    np.testing.assert_array_equal(task.scores[-task.n_test :], published.scores)


def test_a_task_that_comes_out_differently_is_refused(data_dir, monkeypatch):
    changed = replace(CORPORA["xsid.sr"], build=lambda *files: tasks.build_xsid(*files)[15:])
    monkeypatch.setitem(CORPORA, "xsid.sr", changed)
    with pytest.raises(ResourceError, match="came out differently"):
        load_corpus("xsid.sr")


def test_tatoeba_joins_scripts_and_takes_wrong_answers_from_other_groups():
    rows = [
        ("I am cold.", "Hladno mi je.", "srp_Latn"),
        ("I feel cold.", "Хладно ми је!", "srp_Cyrl"),
        ("I feel cold.", "Zebem.", "srp_Latn"),
        ("I feel cold.", "Zima mi je.", "hrv"),
        ("It is cold to me.", "Mi je hladno.", "srp_Latn"),
        ("It is cold.", "Hladno je.", "srp_Latn"),
        ("It is cold.", "Hladno je sad.", "srp_Latn"),
        *((word, word, "srp_Latn") for word in ("Hlad", "Sunce", "Oblak", "Vetar")),
    ]
    items = tasks.build_tatoeba(*map(list, zip(*rows, strict=True)))
    assert {item.a for item in items} == {"Hladno mi je."}
    assert [item.b for item in items] == ["Zebem.", "Hladno je.", "Hlad", "Sunce", "Oblak"]
    assert [item.score for item in items] == [1, 0, 0, 0, 0]


def test_xnli_sets_the_entailed_hypothesis_against_the_contradicting_one():
    rows = ["Ne lije,contradiction", "Hladno je,neutral", "Mokro je,entailment"]
    lines = ["premise,hypo,label", *(f'"Lije, opet",{row}' for row in rows)]
    assert [item[1:4] for item in tasks.build_xnli(lines)] == [
        ("Lije, opet", "Mokro je", 1),
        ("Lije, opet", "Ne lije", 0),
    ]
    assert "Hladno je" in CORPORA["xnli.hr"].source_texts(lines)


def test_qrev_averages_two_peoples_costs():
    marked = ["Good|x|None soap|x|None"], ["a|x|Major b|x|None"], ["a|x|Minor b|x|None"]
    (item,) = tasks.build_qrev(
        ["No.", "Good soap!"], ["Ne.", "Dobar sapun"], ["-", "Dobra supa"], *marked
    )
    assert item[1:4] == ("Dobar sapun", "Dobra supa", (2.5 + 3.75) / 2)


@pytest.mark.parametrize(
    ("content", "kind"),
    [
        ("1→Kiša→Lije\n0.5→Kiša→Sneg\n", "graded"),
        ("1→Kiša→Lije\n0→Led→Sneg\n", "binary"),
        ("1→Kiša→Lije\n1→Kiša→Pljusak\n0→Kiša→Sneg\n", "binary"),
        ("1→Kiša→Lije\n0→Led→Sunce\n0→Kiša→Sneg\n1→Led→Mraz\n", "choice"),
        ("Anchor→Positive→Negative\nKiša→Lije→Sneg\n", "choice"),
    ],
)
def test_a_users_file_is_of_one_of_three_kinds(content, kind, write):
    assert load_corpus(write(content)).kind == kind


def test_a_table_of_choices_may_have_several_wrong_answers_and_categories(write):
    header = "kind→question→answer→wrong1→wrong2\n"
    task = load_corpus(write(header + "x→Kiša→Lije→Sneg→Led\ny→Mraz→Led→Sunce→\n"))
    assert task.scores.tolist() == [1, 0, 0, 1, 0]
    assert (task.categories, task.lines) == (list("xxxyy"), [2, 2, 2, 3, 3])
    with pytest.raises(InputError, match="line 2: a row needs"):
        load_corpus(write(header + "x→Kiša→→Sneg→Led\n"))
