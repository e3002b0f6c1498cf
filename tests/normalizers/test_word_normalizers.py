import pickle

import pytest
from hypothesis import given
from hypothesis import strategies as st
from lemmagen3 import Lemmatizer

from stsfinegrain.normalizers.base import NORMALIZERS, make_normalizer
from stsfinegrain.normalizers.negation import mark_negation


@pytest.mark.parametrize(
    ("name", "language", "words", "forms"),
    [
        ("none", "sr", ["Kiše"], ["kiše"]),
        ("snowball", "sr", ["Vlada", "vladama"], ["vlad", "vlad"]),
        ("snowball", "en", ["Running", "runs"], ["run", "run"]),
        ("lemmagen", "sr", ["Godinama", "rekao"], ["godina", "reći"]),
        ("lemmagen", "en", ["cats"], ["cat"]),
    ],
)
def test_forms_are_the_same_in_a_workers_copy(name, language, words, forms):
    normalizer = make_normalizer(name, language)
    assert normalizer.normalize([words, []]) == [forms, []]
    assert pickle.loads(pickle.dumps(normalizer)).words(words) == forms


def test_lemmagens_blank_for_ma_falls_back_to_the_word():
    assert Lemmatizer("sr").lemmatize("ma") in ("", "_")
    assert make_normalizer("lemmagen").words(["ma"]) == ["ma"]


@pytest.mark.parametrize("blank", ["", "_", None])
def test_a_plugins_blank_falls_back_to_the_word(blank, monkeypatch):
    monkeypatch.setitem(NORMALIZERS._registered, "blank", lambda word: blank)
    assert make_normalizer("blank").normalize([["Kiša"]]) == [["kiša"]]


@pytest.mark.parametrize("name", ["snowball", "lemmagen"])
@given(
    word=st.text(st.characters(categories=["L", "N", "P"]), min_size=1),
    repeats=st.sampled_from([1, 100]),
)
def test_any_word_has_a_form(name, word, repeats):
    (form,) = make_normalizer(name).words([word * repeats])
    assert form.encode()


@pytest.mark.parametrize(
    ("text", "language", "marked"),
    [
        ("Nije došao kući", "sr", "Nije NE_došao kući"),
        ("nije ni došao", "sr", "nije NE_ni NE_došao"),
        ("nebo kaže ne", "sr", "nebo kaže ne"),
        ("it didn't rain today", "en", "it didn't NE_rain today"),
        ("", "sr", ""),
    ],
)
def test_only_the_token_after_a_negation_is_marked(text, language, marked):
    assert mark_negation(text.split(), text.split(), language) == tuple(marked.split())
