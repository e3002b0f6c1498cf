import sys
from collections import Counter

import numpy as np
import pytest

from stsfinegrain.data.conllu import read_conllu
from stsfinegrain.data.vectors import Vectors
from stsfinegrain.errors import InputError, ResourceError, StsWarning
from stsfinegrain.normalizers.wordlist import THESAURUS
from stsfinegrain.senses import Lexicon
from stsfinegrain.senses.wiktionary import synonyms_of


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


@pytest.mark.filterwarnings("error")
def test_synonyms_are_found_in_either_script():
    assert Lexicon().neighbours("Реч", 5) == Lexicon().neighbours("reč.n")[:5]


@pytest.mark.parametrize(
    ("typed", "entry"),
    [
        ("rec", "reč"),
        ("riječ", "reč"),
        ("Државама", "država"),
        ("cijenom", "cena"),
        ("radili", "raditi"),
    ],
)
def test_another_form_is_taken_to_its_entry_and_that_is_said(typed, entry):
    with pytest.warns(StsWarning, match=f"'{typed}' is looked up as '{entry}'"):
        assert Lexicon().neighbours(typed) == Lexicon().neighbours(entry)


@pytest.mark.parametrize("word", ["ustav", "policija", "3", ""])
def test_a_word_without_an_entry_gets_no_look_alikes(word):
    with pytest.raises(InputError, match="has no synonyms"):
        Lexicon().neighbours(word)


@pytest.mark.filterwarnings("ignore:.*is looked up as")
def test_most_held_out_forms_reach_the_entry_of_their_lemma(data_dir):
    entries = {w: rest for w, *rest in map(str.split, THESAURUS.read_text("utf-8").splitlines())}
    tokens = [t for sentence in read_conllu(data_dir / "setimes-sr/dev.conllu") for t in sentence]
    lemmas = {t.form.lower(): t.lemma for t in tokens if t.tag.startswith(("Nc", "Vm", "Ag"))}
    inflected = [form for form in lemmas if form not in entries and lemmas[form] in entries]
    results = Counter()
    for form in inflected[::10]:
        try:
            results[synonyms_of(form, bundled=True) == entries[lemmas[form]]] += 1
        except InputError:
            results[None] += 1
    print(results)
    assert results[True] > 0.75 * results.total()
    assert results[False] < 0.05 * results.total()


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
