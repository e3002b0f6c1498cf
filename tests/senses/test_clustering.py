from itertools import combinations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from stsfinegrain.data.vectors import Vectors
from stsfinegrain.errors import InputError
from stsfinegrain.senses import Lexicon, SenseClusterer
from stsfinegrain.senses.clustering import MAX_PARAPHRASES, stem_groups

pytestmark = pytest.mark.filterwarnings("ignore:.*no (link|vector) for")
both_methods = pytest.mark.parametrize("method", ["hgfc", "spectral"])
INSECTS, ERRORS = ["beetle", "insect", "moth"], ["defect", "error", "glitch"]
CLIQUES = [(a, b, 4) for sense in (INSECTS, ERRORS) for a, b in combinations(sense, 2)]


@pytest.fixture
def cluster(ppdb):
    def cluster(words, rules, *arguments, **settings):
        lexicon = Lexicon.load(words, language="en", ppdb=ppdb(*rules))
        return SenseClusterer(*arguments, **settings).cluster("bug.n", words, lexicon)

    return cluster


@both_methods
@pytest.mark.parametrize("measure", ["direct", "second-order", "jensen-shannon"])
def test_two_senses_are_found_across_a_weak_link(method, measure, cluster):
    rules = [*CLIQUES, ("moth", "glitch", 1.3)]
    assert cluster(INSECTS + ERRORS, rules, method, measure, measure) == [INSECTS, ERRORS]


@both_methods
def test_the_target_goes_stems_stay_together_and_strangers_stand_alone(method, cluster):
    words = ["bug", *INSECTS, *ERRORS, "errors", "wiretap"]
    assert cluster(words, CLIQUES, method) == [INSECTS, [*ERRORS, "errors"], ["wiretap"]]


def test_hgfc_puts_a_word_in_both_its_senses(cluster):
    rules = CLIQUES + [("pest", word, 4) for word in INSECTS + ERRORS]
    found = cluster([*INSECTS, *ERRORS, "pest"], rules, "hgfc", margin=0.5)
    assert found == [[*INSECTS, "pest"], [*ERRORS, "pest"]]


def test_a_word_that_entailment_cuts_off_is_set_aside(cluster):
    words = [*INSECTS, *ERRORS, "wiretap"]
    rules = CLIQUES + [("wiretap", word, 4, 1) for word in ERRORS]
    assert cluster(words, rules) == [INSECTS, ERRORS, ["wiretap"]]
    assert cluster(words, rules, entailment=False) == [INSECTS, [*ERRORS, "wiretap"]]


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        ("error errors", "error errors"),
        ("error glitch", "error glitch"),
        ("error moth", "error/moth"),
        ("error glitch moth", "error glitch/moth"),
        ("error moth wiretap", "error/moth/wiretap"),
    ],
)
def test_small_sets_follow_the_links(words, expected, cluster):
    assert cluster(words.split(), CLIQUES) == [sense.split() for sense in expected.split("/")]


def test_without_links_two_words_are_one_sense_if_at_all_similar():
    lexicon = Lexicon(vectors=Vectors(["kiša", "sneg", "sunce"], [[1, 0], [1, 9], [-1, 0]]))
    cluster = SenseClusterer("spectral").cluster
    assert cluster("vreme.n", ["kiša", "sneg"], lexicon) == [["kiša", "sneg"]]
    assert cluster("vreme.n", ["kiša", "sunce"], lexicon) == [["kiša"], ["sunce"]]
    assert cluster("vreme.n", ["vreme", "време"], lexicon) == []


def test_the_member_with_most_links_stands_for_its_stem(ppdb):
    words = ["errors", "error", "moths", "moth"]
    lexicon = Lexicon.load(words, language="en", ppdb=ppdb(("errors", "flaws", 2)))
    assert stem_groups(words, lexicon) == {"errors": ["error", "errors"], "moth": ["moth", "moths"]}


def test_the_authors_settings_are_the_default_where_the_resources_allow(ppdb):
    lexicon = Lexicon.load(["drvo"], ppdb=ppdb(("drvo", "stablo", 3)))
    hgfc, spectral = (SenseClusterer(method).settle(lexicon) for method in ("hgfc", "spectral"))
    assert hgfc == SenseClusterer("hgfc", "distributional", "direct", entailment=True)
    assert spectral == SenseClusterer("spectral", "direct", "distributional", entailment=True)


@pytest.mark.parametrize(
    ("settings", "method"),
    [
        ({}, "agglomerative"),
        ({"random_state": 3}, "agglomerative"),
        ({"threshold": 0.2}, "agglomerative"),
        ({"distance": "distributional"}, "spectral"),
        ({"entailment": False}, "spectral"),
        ({"authors_spectral": True}, "spectral"),
        ({"authors_silhouette": True, "tries": 2}, "hgfc"),
    ],
)
def test_the_default_method_is_the_best_one_that_reads_the_settings(settings, method):
    assert SenseClusterer(**settings).settle(Lexicon()).method == method


def test_settings_of_two_methods_are_refused():
    with pytest.raises(InputError, match="No one method takes `margin=` and `threshold=`"):
        SenseClusterer(threshold=0.2, margin=0.5).cluster("x.n", ["pas"], Lexicon())


@both_methods
def test_a_sparse_link_list_does_not_make_each_unlinked_word_a_sense(method, write):
    words = [*INSECTS, *ERRORS]
    vectors = Vectors(words, [[9, 1], [9, 0], [9, 2], [1, 9], [0, 9], [2, 9]])
    links = write("links", "beetle insect", "error glitch")
    lexicon = Lexicon.load(words, language="en", vectors=vectors, links=links)
    assert SenseClusterer(method).cluster("bug.n", words, lexicon) == [INSECTS, ERRORS]


@pytest.mark.parametrize("method", ["hgfc", "spectral", "agglomerative"])
@settings(max_examples=15)
@given(st.integers(0, 2**32 - 1), st.integers(1, 9))
def test_every_word_gets_a_sense_whatever_the_order(method, seed, size):
    random = np.random.default_rng(seed)
    words = [f"w{number}" for number in range(size)]
    lexicon = Lexicon(vectors=Vectors(words, random.integers(-1, 2, (size, 3)).tolist()))
    found, backwards = (
        SenseClusterer(method).cluster("x.n", order, lexicon) for order in (words, words[::-1])
    )
    assert set().union(*found) == set(words)
    assert sorted(map(sorted, found)) == sorted(map(sorted, backwards))


def test_too_large_a_set_is_refused():
    with pytest.raises(InputError, match="the limit is"):
        SenseClusterer().cluster("x.n", map(str, range(MAX_PARAPHRASES + 1)), Lexicon())
