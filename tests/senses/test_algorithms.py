import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.linalg import block_diag
from scipy.special import kl_div

from stsfinegrain.senses.algorithms import (
    assign,
    bipartite_graph,
    choose,
    factorize,
    hgfc_candidates,
    local_scales,
    silhouette,
    spectral_candidates,
    spectrum,
)

W = np.array([[1, 0.8, 0.1, 0], [0.8, 1, 0.2, 0.1], [0.1, 0.2, 1, 0.6], [0, 0.1, 0.6, 1]])
H = np.array([[0.4, 0.3, 0.2, 0.1], [0.1, 0.2, 0.3, 0.4]]).T
MASSES = np.array([3.8, 3.8])
seeds = st.integers(0, 2**32 - 1)


def near(expected):
    return pytest.approx(expected, abs=1e-5)


def random_graph(seed, size):
    half = np.triu(np.random.default_rng(seed).uniform(-0.5, 1, (size, size)).clip(0), 1)
    return half + half.T + np.eye(size)


def senses(membership):
    return sorted(np.flatnonzero(sense).tolist() for sense in membership.T if sense.any())


def hard(labels):
    return np.eye(len(labels), dtype=bool)[[int(label) for label in labels]]


def spectral(weights, **rules):
    return list(spectral_candidates(weights, np.random.default_rng(0), **rules))


def test_one_update_matches_the_oracle():
    columns, masses = factorize(W, H, MASSES, updates=1)
    assert columns[:, 0] == near([0.431063, 0.381778, 0.143585, 0.043575])
    assert masses == near([3.942857, 3.657143])


def test_fifty_updates_match_the_oracle():
    _, transitions = bipartite_graph(*factorize(W, H, MASSES))
    assert transitions[:, 0] == near([1, 0.898501, 0.113327, 0])


@given(seeds, st.integers(3, 8))
def test_the_loss_never_rises(seed, size):
    graph = random_graph(seed, size)
    columns = np.random.default_rng(seed).dirichlet(np.ones(size), 2).T
    masses = np.full(2, graph.sum() / 2)
    losses = []
    for _ in range(10):
        losses.append(kl_div(graph, columns * masses @ columns.T).sum())
        columns, masses = factorize(graph, columns, masses, updates=1)
    assert np.diff(losses).max() < 1e-9


@given(seeds, st.integers(3, 8))
def test_the_hierarchy_shrinks_to_one_sense_and_loses_no_word(seed, size):
    random = np.random.default_rng(seed)
    with np.errstate(divide="raise", invalid="raise"):
        levels = list(
            hgfc_candidates(random_graph(seed, size), random, margin=0.01, absolute=False)
        )
    counts = [size] + [len(senses(level)) for level in levels]
    assert np.diff(counts).max() < 0
    assert counts[-1] == 1
    assert all(level.any(axis=1).all() for level in levels)


def test_the_margin_is_relative_unless_asked():
    row = np.array([[0.4, 0.38, 0.32]])
    assert assign(row, margin=0.1, absolute=False).tolist() == [[True, True, False]]
    assert assign(row, margin=0.1, absolute=True).tolist() == [[True, True, True]]


def test_spectral_clustering_matches_the_oracle():
    scales = local_scales(W)
    assert scales == near([0.1] * 4)
    assert spectrum(W, scales)[0] == near([1, 0.573127, -0.759914, -0.813213])
    assert senses(spectral(W)[0]) == [[0, 1], [2, 3]]


def test_the_scale_is_the_seventh_neighbour_or_the_authors_root():
    weights = np.tile(np.arange(10, 0, -1.0), (10, 1))
    assert local_scales(weights)[0] == 3
    assert local_scales(weights, authors_rules=True)[0] == 8


def test_spectral_tries_each_count_from_the_components_to_twenty():
    weights = block_diag(*(random_graph(seed, 8) + 0.1 for seed in range(3)))
    candidates = spectral(weights)
    assert [membership.shape[1] for membership in candidates] == list(range(3, 21))
    assert senses(candidates[0]) == np.arange(24).reshape(3, 8).tolist()
    assert spectral(weights, authors_rules=True)[-1].shape[1] == 19


def test_more_than_twenty_components_are_returned_as_they_are():
    (only,) = spectral(block_diag(*[np.ones((2, 2))] * 21))
    assert senses(only) == np.arange(42).reshape(21, 2).tolist()


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("authors_rules", [False, True])
def test_words_that_are_all_alike_still_get_candidates(authors_rules):
    candidates = spectral(np.ones((7, 7)), authors_rules=authors_rules)
    assert [membership.sum() for membership in candidates] == [7] * 5


@pytest.mark.parametrize(
    ("labels", "expected"),
    [("0011", 0.665635), ("0012", 0.381944), ("0001", 0.091258)],
)
def test_the_silhouette_matches_the_oracle(labels, expected):
    assert silhouette(1 - W, np.array(list(labels))) == near(expected)


@pytest.mark.parametrize("labels", ["0000", "0123"])
def test_candidates_without_a_silhouette_rank_last(labels):
    assert silhouette(1 - W, np.array(list(labels))) == -math.inf
    assert senses(choose([[hard(labels), hard("0101")]], 1 - W)) == [[0, 2], [1, 3]]


def test_the_earliest_of_equal_candidates_wins():
    first = hard("1100")
    assert choose([[hard("0001"), first, hard("0011")]], 1 - W) is first


def test_the_authors_rule_disfavours_two_senses():
    distances = 1 - block_diag(0.8 + W / 5, 0.8 + W / 5)
    two, three = hard("00001111"), hard("00001122")
    assert choose([[two, three]], distances) is two
    assert choose([[two, three]], distances, authors_rule=True) is three


def test_another_attempt_is_made_only_without_a_positive_silhouette():
    bad, fair, best = hard("0101"), hard("0001"), hard("0011")
    assert choose([[bad], [fair], [best]], 1 - W) is fair
