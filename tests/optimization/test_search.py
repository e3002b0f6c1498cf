"""The search, on made-up scorers whose best setting is known."""

from functools import partial
from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from stsfinegrain import InputError, PaperSplit, SortedStratifiedKFold
from stsfinegrain.optimization import Move, hill_climb
from stsfinegrain.optimization.class_weights import (
    STRING_WEIGHTS,
    Setting,
    Start,
    class_moves,
    coarse_search,
    minimize_values,
)
from stsfinegrain.optimization.climbing import first_best

INPUTS = np.random.default_rng(0).random((60, 5))
PLAIN = Setting.uniform(3, 5, 10, True)


def scores_under(setting):
    """Classes 0 and 1, their pairing and the string weight count. Class 2 never occurs."""
    factors = [*setting.weights[:2], 5 * setting.allowed[0, 1], setting.string_weight, 10]
    return INPUTS @ factors


class Objective:
    """The correlation with the scores under a target setting."""

    def __init__(self, target):
        self.gold = scores_under(target)

    def each(self, settings):
        return np.array([np.corrcoef(scores_under(s), self.gold)[0, 1] for s in settings])

    def best_of_each(self, trials, key):
        return [first_best(self.each(settings)) for settings in trials]

    def flips(self, settings, classes):
        rows = [(setting, c) for setting, own in zip(settings, classes, strict=True) for c in own]
        return np.array([self.each([s.flipped(c, d) for d in range(3)]) for s, c in rows])


def climb(target):
    objective = Objective(target)
    moves = partial(class_moves, objective, STRING_WEIGHTS)
    return list(hill_climb(PLAIN, objective.each([PLAIN])[0], moves))


def test_an_undefined_start_is_never_left():
    assert list(hill_climb(0, -np.inf, lambda *_: [Move("x", 1, 0.5)])) == []


def test_the_coarse_search_finds_weights_and_pairing_and_leaves_an_absent_group_alone():
    target = PLAIN.with_weight(0, 13).with_weight(1, 8).flipped(0, 1)
    found = coarse_search(Objective(target), Start(3, 5, 10, True), STRING_WEIGHTS)
    assert found.weights == (13, 8, 10)
    assert (found.allowed == target.allowed).all()


def test_the_string_weight_is_searched():
    (move,) = climb(Setting.uniform(3, 7, 10, True))
    assert (move.parameter, move.setting.string_weight) == ((), 7)


def test_a_weight_move_carries_a_flip_that_raises_r_further():
    target = PLAIN.with_weight(0, 12).flipped(0, 1)
    (move,) = climb(target)
    assert (move.parameter, move.setting.weights) == ((0,), target.weights)
    assert (move.setting.allowed == target.allowed).all()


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
    found = minimize_values(Objective(PLAIN), PLAIN)
    assert found.weights == (10, 10, 7)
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
