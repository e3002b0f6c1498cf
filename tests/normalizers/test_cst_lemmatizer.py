import pickle
import runpy
import sys
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from stsfinegrain.errors import InputError, ResourceError
from stsfinegrain.normalizers.base import make_normalizer
from stsfinegrain.normalizers.lemmatizers import CST_RULES
from stsfinegrain.normalizers.wordlist import FUNCTION_WORDS

BUILD = runpy.run_path(Path(__file__).parents[2] / "scripts" / "build_lemmatizers.py")


@pytest.fixture(scope="module")
def library():
    return pytest.importorskip("cstlempy", reason="needs the cst extra")


@pytest.fixture(scope="module")
def cst(library, data_dir):
    return make_normalizer("cst")


def test_function_words_are_spared_in_a_workers_copy_too(cst, library):
    assert library.Lemmatizer(CST_RULES.fetch()).lemmatize("li") == ["ti"]
    found = pickle.loads(pickle.dumps(cst)).normalize([["Da", "li", "je", "godinama", "rekao"]])
    assert found == [["da", "li", "je", "godina", "reći"]]


def test_the_function_words_are_those_of_the_training_set(data_dir):
    training = BUILD["read"](data_dir / "setimes-sr/train.conllu")
    assert FUNCTION_WORDS.read_text("utf-8").split() == BUILD["function_words"](training)


@given(
    word=st.text(st.characters(categories=["L", "N", "P"]), min_size=1),
    ending=st.sampled_from(["", "ama", "ošću", "ći"]),
    repeats=st.sampled_from([1, 500]),
)
def test_any_word_has_a_form(cst, word, ending, repeats):
    (form,) = cst.words([word * repeats + ending])
    assert form.encode()


def test_what_is_missing_is_named(library, monkeypatch):
    with pytest.raises(InputError, match="Serbian only"):
        make_normalizer("cst", "en")
    monkeypatch.delenv("STSFINEGRAIN_DATA", raising=False)
    with pytest.raises(ResourceError, match="cst/flexrules"):
        make_normalizer("cst")
    monkeypatch.setitem(sys.modules, "cstlempy", None)
    with pytest.raises(ResourceError, match="'cst' extra"):
        make_normalizer("cst")
