import pickle
import subprocess
import sys
from importlib.util import find_spec

import pytest
from hypothesis import given
from hypothesis import strategies as st

from stsfinegrain.normalizers.base import NORMALIZERS, make_normalizer
from stsfinegrain.normalizers.tokenizers import mark_negation

needs_lemmagen = pytest.mark.skipif(not find_spec("lemmagen3"), reason="needs the lemmagen extra")


@pytest.mark.parametrize(
    ("name", "language", "words", "forms"),
    [
        ("none", "sr", ["Kiše"], ["kiše"]),
        ("snowball", "sr", ["Vlada", "vladama"], ["vlad", "vlad"]),
        ("snowball", "en", ["Running", "runs"], ["run", "run"]),
        pytest.param(
            "lemmagen", "sr", ["Godinama", "rekao"], ["godina", "reći"], marks=needs_lemmagen
        ),
        pytest.param("lemmagen", "en", ["cats"], ["cat"], marks=needs_lemmagen),
    ],
)
def test_forms_are_the_same_in_a_workers_copy(name, language, words, forms):
    normalizer = make_normalizer(name, language)
    assert normalizer.normalize([words, []]) == [forms, []]
    assert pickle.loads(pickle.dumps(normalizer)).words(words) == forms


def test_lemmagens_blank_for_ma_falls_back_to_the_word():
    assert pytest.importorskip("lemmagen3").Lemmatizer("sr").lemmatize("ma") in ("", "_")
    assert make_normalizer("lemmagen").words(["ma"]) == ["ma"]


def test_without_lemmagen_the_defaults_work_and_the_error_says_what_to_install():
    code = """
import sys
sys.modules["lemmagen3"] = None
from stsfinegrain import Preprocessor, Scorer
from stsfinegrain.senses import Lexicon
for name in ("general", "ensemble"):
    print(Scorer.bundled(name).score([("Pada kiša.", "Pada sneg.")]))
print(Lexicon().neighbours("kuća"))
Preprocessor("lemmagen").sentences(["Pada kiša."])
"""
    run = subprocess.run([sys.executable, "-Xutf8", "-c", code], capture_output=True)
    assert len(run.stdout.splitlines()) == 3, run.stderr
    assert b"pip install '.[lemmagen]'" in run.stderr.splitlines()[-1]


@pytest.mark.parametrize("blank", ["", "_", None])
def test_a_plugins_blank_falls_back_to_the_word(blank, monkeypatch):
    monkeypatch.setitem(NORMALIZERS._registered, "blank", lambda word: blank)
    assert make_normalizer("blank").normalize([["Kiša"]]) == [["kiša"]]


@pytest.mark.parametrize("name", ["snowball", pytest.param("lemmagen", marks=needs_lemmagen)])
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
