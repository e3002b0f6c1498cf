import math

import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import homogeneity_completeness_v_measure

from stsfinegrain.senses import paired_f, v_measure

# Reference, solution; P, R and F from the SemEval-2010 scorer; h, c and V; that scorer's V.
ORACLES = [
    ("abc/de", "abcde", 0.4, 1, 0.571, 0, 1, 0, 0),
    ("abc/de", "a/b/c/d/e", 0, 0, 0, 1, 0.4182, 0.5897, 0.590),
    ("abc/de", "ab/cde", 0.5, 0.5, 0.5, 0.4325, 0.4325, 0.4325, 0.433),
    ("abc/d/e", "ab/c/d/e", 0.75, 0.6, 0.667, 1, 0.7133, 0.8327, 0.833),
    ("abc/cde", "abc/de", 1, 0.667, 0.8, 0.4591, 0.5, 0.4787, 0.479),
    ("abc/cde", "abc/cde", 1, 0.667, 0.8, 1, 1, 1, 0.479),
    ("abc/de", "abc/cde", 1, 1, 1, 0.5, 0.4591, 0.4787, 1),
    ("abc/de", "cde/abc", 0.5, 0.5, 0.5, 0.5, 0.4591, 0.4787, 0.433),
    ("abc/abd", "abcd", 0.833, 1, 0.909, 0, 1, 0, 0),
    ("ab/ab/cd", "ab/cd", 1, 1, 1, 0.5794, 1, 0.7337, 0.734),
    ("abc", "abc", 1, 1, 1, 1, 1, 1, 1),
    ("abc", "ab/c", 0.5, 0.333, 0.4, 1, 0, 0, 0),
    ("abx/cd/y", "abz/c/d", 0.333, 0.5, 0.4, 1, 0.6667, 0.8, 0.8),
]


@pytest.mark.parametrize("case", ORACLES, ids=lambda case: f"{case[0]} {case[1]}")
def test_scores_match_the_oracle(case):
    reference, solution = case[0].split("/"), case[1].split("/")
    hard = [set(cluster).difference(*solution[:n]) for n, cluster in enumerate(solution)]

    assert paired_f(reference, solution) == pytest.approx(case[2:5], abs=1e-3)
    assert v_measure(reference, solution) == pytest.approx(case[5:8], abs=1e-4)
    assert v_measure(reference, hard).v == pytest.approx(case[8], abs=1e-3)


@given(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 3)), min_size=1, max_size=20))
def test_without_overlaps_v_measure_is_scikit_learns(labels):
    reference, solution = (
        [[str(word) for word, own in enumerate(labels) if own[side] == n] for n in range(4)]
        for side in (0, 1)
    )
    expected = homogeneity_completeness_v_measure(*zip(*labels, strict=True))
    assert v_measure(reference, solution) == pytest.approx(expected, abs=1e-12)


@pytest.mark.parametrize("metric", [paired_f, v_measure])
def test_no_common_word_is_undefined_and_not_zero(metric):
    assert all(map(math.isnan, metric(["ab"], ["cd"])))
