import sys
from collections import Counter

import numpy as np
import pytest

from stsfinegrain.data.conllu import read_conllu
from stsfinegrain.data.vectors import Vectors
from stsfinegrain.errors import InputError, ResourceError, StsWarning
from stsfinegrain.senses import Lexicon
from stsfinegrain.senses.lexicon import THESAURUS


@pytest.mark.filterwarnings("ignore:.*no vector")
@pytest.mark.parametrize(
    ("word", "expected"),
    [
        ("colour", [1, 0]),
        ("colour_film", [0.5, 1]),
        ("xqz-film", [0, 2]),
        ("Film", [0, 0]),
        ("xqz", [0, 0]),
    ],
)
def test_english_falls_back_on_american_spelling_then_parts_then_zero(word, expected, write):
    vectors = write("vectors.txt", "color 1 0", "film 0 2", "reel 1 1")
    lexicon = Lexicon.load([word, "reel"], language="en", vectors=vectors)
    assert lexicon.vector(word).tolist() == expected


@pytest.mark.parametrize("typed", ["Šargarepa", "шаргарепа", "sargarepa"])
def test_serbian_is_found_however_it_is_typed(typed):
    lexicon = Lexicon()
    assert lexicon.vector(typed).any()
    np.testing.assert_array_equal(lexicon.vector(typed), lexicon.vector("šargarepa"))


def test_neighbours_are_one_word_a_stem_and_none_of_the_words_own_forms():
    words = {
        "kuća": [1, 0],
        "kuće": [1, 0],
        "dom": [9, 2],
        "domu": [9, 1],
        "stan": [1, 1],
        "pas": [-1, 0],
    }
    lexicon = Lexicon(vectors=Vectors(words, list(words.values())))
    assert lexicon.neighbours("kuća.n") == ["dom", "stan"]
    assert lexicon.neighbours("kuća", 1) == ["dom"]


@pytest.mark.parametrize(
    ("word", "synonyms", "junk"),
    [
        ("država", "zemlja", "ukrajine srbije državna"),
        ("reka", "voda", "dunav sava nizvodno"),
        ("put", "cesta način", "staviti postavljen"),
        ("kuća", "dom", "house casa husein"),
        ("red", "redosled", "crvene novosadski"),
    ],
)
def test_serbian_candidates_are_synonyms_and_not_names_or_readings_as_english(word, synonyms, junk):
    found = set(Lexicon().neighbours(word, 100))
    assert found.issuperset(synonyms.split())
    assert found.isdisjoint(junk.split())


def test_serbian_candidates_include_no_word_that_people_tagged_only_as_a_name(data_dir):
    tokens = [t for sentence in read_conllu(data_dir / "setimes-sr/train.conllu") for t in sentence]
    names = Counter(token.form.lower() for token in tokens if token.form.istitle())
    others = {t.form.lower() for t in tokens if not t.tag.startswith("Np")}
    common_names = {name for name, count in names.items() if count >= 10} - others
    assert len(common_names) > 50
    assert common_names.isdisjoint(THESAURUS.read_text("utf-8").split())


@pytest.mark.parametrize("typed", ["Реч", "rec.n", "riječ"])
def test_synonyms_are_found_however_the_word_is_typed(typed):
    assert Lexicon().neighbours(typed, 5) == Lexicon().neighbours("reč")[:5]


def test_missing_words_are_named():
    with pytest.warns(StsWarning, match=r"no vector for 1 of 2 words \(xqzw\)"):
        Lexicon.load(["drvo", "xqzw"])


def test_a_file_that_knows_no_word_is_an_error(write):
    with pytest.raises(InputError, match=r"links\.txt: no link for any"):
        Lexicon.load(["drvo"], links=write("links.txt", "tree wood"))


def test_useless_bundled_vectors_give_way_to_the_users_links(write):
    lexicon = Lexicon.load(["xqzw", "wzqx"], links=write("links.txt", "xqzw wzqx"))
    assert lexicon.resources == {"links"}


def test_english_without_the_extra_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "nltk.stem.lancaster", None)
    with pytest.raises(ResourceError, match=r"\[senses\]"):
        Lexicon(language="en")
