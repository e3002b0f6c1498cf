import math

import krippendorff
import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy.stats import pearsonr

from stsfinegrain.data.corpus import load_corpus
from stsfinegrain.errors import InputError
from stsfinegrain.experiments.corpus_statistics import measure_agreement, measure_self_agreement

SKIP = math.nan
tables = arrays(
    float,
    st.tuples(st.integers(1, 12), st.integers(2, 5)),
    elements=st.sampled_from([0, 1, 2, 3, 4, 5, SKIP]),
    fill=st.nothing(),
)


def test_the_real_corpus_gives_the_papers_table_2(data_dir):
    agreement = measure_agreement(load_corpus("sts.news.sr").ratings)

    # The file gives 0.94502 for annotator 1, which the paper prints as 0.94.
    assert agreement.against_others == pytest.approx([0.94, 0.92, 0.91, 0.90, 0.92], abs=0.0051)
    assert (round(agreement.mean, 4), round(agreement.alpha, 4)) == (0.9182, 0.8675)
    assert round(agreement.pairwise[1][3], 2) == 0.84
    assert agreement.undefined == ()


@given(tables)
def test_alpha_is_that_of_the_krippendorff_package(table):
    alpha = measure_agreement(table).alpha
    assume(not math.isnan(alpha))
    assert alpha == pytest.approx(krippendorff.alpha(table.T, level_of_measurement="interval"))


@given(tables)
def test_a_figure_is_undefined_exactly_when_a_reason_is_given(table):
    agreement = measure_agreement(table)
    pairwise = [r for row in agreement.pairwise for r in row if r is not None]
    figures = [*agreement.against_others, *pairwise, agreement.mean, agreement.alpha]
    assert np.isnan(figures).any() == bool(agreement.undefined)


def test_skips_are_missing_values_and_not_zeros():
    agreement = measure_agreement(
        [[0, 1, SKIP], [2, 2, 3], [SKIP, 4, 4], [5, 4, 5], [1, SKIP, SKIP]]
    )

    assert agreement.n_ratings == (4, 4, 3)
    assert agreement.against_others[0] == pytest.approx(pearsonr([0, 2, 5], [1, 2.5, 4.5])[0])
    assert agreement.pairwise[2][1] == pytest.approx(pearsonr([2, 4, 4], [3, 4, 5])[0])


def test_annotators_who_all_give_3_have_undefined_agreement():
    agreement = measure_agreement(np.full((6, 3), 3), ["ana", "bora", "cveta"])

    assert np.isnan([*agreement.against_others, agreement.mean, agreement.alpha]).all()
    assert "r is undefined: annotator bora gives 3 to every compared pair." in agreement.undefined
    assert "Alpha is undefined: every compared rating is 3." in agreement.undefined


def test_one_constant_annotator_is_not_averaged_in():
    agreement = measure_agreement([[0, 1, 3], [2, 2, 3], [5, 4, 3]])

    assert np.isnan(agreement.against_others).tolist() == [False, False, True]
    assert math.isnan(agreement.mean)
    assert math.isfinite(agreement.alpha)


def test_annotators_with_no_pair_in_common_have_undefined_agreement():
    agreement = measure_agreement([[1, SKIP], [2, SKIP], [SKIP, 4], [SKIP, 5]])

    assert "Alpha is undefined: no pair has two ratings." in agreement.undefined
    assert "annotator 1 and annotator 2 share fewer than 2" in " ".join(agreement.undefined)


@pytest.mark.parametrize("ratings", [None, [1, 2, 3], [[1], [2]]])
def test_one_annotator_is_not_enough(ratings):
    with pytest.raises(InputError, match="two or more annotators"):
        measure_agreement(ratings)


def test_self_agreement_counts_the_pairs_scored_both_times():
    result = measure_self_agreement([[0, 1], [3, 2], [5, 5], [4, SKIP]], "ana")

    assert result.n_pairs == 3
    assert result.pearson == pytest.approx(pearsonr([0, 3, 5], [1, 2, 5])[0])
    assert result.alpha == pytest.approx(krippendorff.alpha([[0, 3, 5], [1, 2, 5]]))
