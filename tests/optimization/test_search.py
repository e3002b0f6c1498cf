"""The search, on made-up scorers whose best setting is known."""

from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from stsfinegrain import InputError, PaperSplit, SortedStratifiedKFold
from stsfinegrain.optimization import Move, hill_climb
from stsfinegrain.optimization.objective import (
    STRING_WEIGHTS,
    Change,
    Objective,
    Scores,
    Setting,
    Variants,
)
from stsfinegrain.optimization.search import ClassMoves, CoarseSearch, Start, minimize_values

INPUTS = np.random.default_rng(0).random((60, 5))
PLAIN = Setting.uniform(3, 5, 10, True)


def scores_under(setting):
    """Classes 0 and 1, their pairing and the string weight count. Class 2 never occurs."""
    factors = [*setting.weights[:2], 5 * setting.allowed[0, 1], setting.string_weight, 10]
    return INPUTS @ factors


def objective_for(target):
    def scorer(variants, indices):
        table = np.array([scores_under(variants[k]) for k in range(len(variants))]).T.copy()
        yield Scores(table, indices, np.arange(len(indices)))

    return Objective(scorer, scores_under(target), np.arange(len(INPUTS)))


def test_the_objective_is_pearsons_r():
    other = PLAIN.changed(Change(0, 0, 13), Change(0, 1))
    expected = np.corrcoef(scores_under(PLAIN), scores_under(other))[0, 1]
    assert objective_for(PLAIN)(other) == pytest.approx(expected, abs=1e-12)


def test_constant_scores_never_win():
    constant = Objective(
        lambda v, i: [Scores(np.full((9, 1), 0.1), i, i)], np.arange(9.0), np.arange(9)
    )
    assert constant(PLAIN) == -np.inf
    assert list(hill_climb(PLAIN, constant(PLAIN), ClassMoves(constant, [5]))) == []


def test_a_call_that_rounding_could_decide_is_made_on_exact_scores():
    gold = np.array([0.0, 1, 2, 4])
    exact = np.array([[0.4, 99.6, 200.4, 399.6], [0.45, 100.55, 200.55, 400.55], [9, 50, 1, 7]]).T
    rounded = exact.round().astype(np.int32, order="C")  # in which the first would win
    asked = []

    def scorer(variants, indices):
        asked.append(variants.key)
        yield Scores(rounded if variants.key else exact.copy(), indices, indices)

    objective = Objective(scorer, gold, np.arange(4))
    variants = Variants(PLAIN, np.zeros((3, 4), np.int32), key="shared")
    assert objective.best_of_each(variants, np.array([[0, 1, 2]])).tolist() == [1]
    assert asked == ["shared", None]
    assert objective.best_of_each(variants, np.array([[2, 0]])).tolist() == [1]
    assert asked == ["shared", None, "shared"]


def test_a_grid_holds_each_combination_once():
    grid = Variants.grid(PLAIN, [[Change(0, 0, 7), Change(0, 0, 8)], [], [Change(2, 2, 13)]])
    found = sorted(tuple(grid[k].weights) for k in range(len(grid)))
    assert found == sorted(product([7, 8, 10], [10], [10, 13]))


def test_the_coarse_search_finds_weights_and_pairing_and_leaves_an_absent_group_alone():
    target = PLAIN.changed(Change(0, 0, 13), Change(1, 1, 8), Change(0, 1))
    found = CoarseSearch(3, 5, STRING_WEIGHTS).run(objective_for(target), Start(10, True))
    assert found.weights.tolist() == [13, 8, 10]
    assert (found.allowed == target.allowed).all()


def test_the_string_weight_is_searched():
    objective = objective_for(Setting.uniform(3, 7, 10, True))
    (move,) = hill_climb(PLAIN, objective(PLAIN), ClassMoves(objective, STRING_WEIGHTS))
    assert (move.parameter, move.setting.string_weight) == ((), 7)


@pytest.mark.parametrize(("keep_climbing", "end"), [(False, (3, 0)), (True, (3, 2))])
def test_any_grid_can_be_climbed(keep_climbing, end):
    def height(x, y):
        return [0, 0.4, 0.45, 0.5, 0.501][x] + [0, 0.1, 0.2, 0.1, 0][y]

    def moves(point, correlation, only):
        for axis, step in product([0, 1] if only is None else [only], [-1, 1]):
            moved = tuple(value + step * (at == axis) for at, value in enumerate(point))
            if 0 <= moved[axis] <= 4:
                yield Move(axis, moved, height(*moved))

    assert list(hill_climb((0, 0), 0.0, moves, keep_climbing))[-1].setting == end


def test_minimizing_lowers_only_what_does_not_matter():
    found = minimize_values(objective_for(PLAIN), PLAIN)
    assert found.weights.tolist() == [10, 10, 7]
    assert found.allowed[0].tolist() == [True, True, False]


@given(st.lists(st.integers(0, 5), min_size=7, max_size=60), st.integers(2, 7), st.integers(0, 9))
def test_cv_is_a_partition_that_spreads_each_block(scores, k, seed):
    tests = [test for _, test in SortedStratifiedKFold(k, random_state=seed).split(scores, scores)]
    assert sorted(np.concatenate(tests)) == list(range(len(scores)))
    blocks = np.argsort(np.argsort(scores, kind="stable")) // k
    assert all(len(set(blocks[test])) == len(test) for test in tests)


def test_the_papers_folds_are_no_partition():
    scores = np.arange(1192)
    tested = np.concatenate([test for _, test in PaperSplit(10).split(scores, scores)])
    counts = np.bincount(tested, minlength=1192)
    assert ((counts == 0).sum(), (counts > 1).sum()) == (410, 325)


def test_too_few_pairs_are_refused():
    with pytest.raises(InputError, match="3 pairs cannot fill 10 folds"):
        list(SortedStratifiedKFold(10).split([1, 2, 3], [1, 2, 3]))
