"""A pair that the corpus repeats must not be trained on where it is tested."""

import numpy as np
import pytest
from sklearn.model_selection import KFold

from stsfinegrain import (
    SortedStratifiedKFold,
    StsWarning,
    evaluate_model,
    load_corpus,
    load_results,
)
from stsfinegrain.experiments.protocols import make_plan, plan_for


@pytest.fixture
def doubled(small_corpus):
    """Forty pairs with random gold scores, and each again: swapped, and in capitals."""
    texts, gold = load_corpus(small_corpus).texts, np.random.default_rng(0).uniform(0, 5, 40)
    return texts + [(b.upper(), a) for a, b in texts], np.tile(gold, 2)


def test_random_gold_cannot_be_learned_from_copies(doubled):
    with pytest.warns(StsWarning, match="40 of 80 pairs repeat another"):
        result = evaluate_model("ensemble", *doubled, folds=4)
    assert result.pearson < 0.3
    assert sorted(result.pooled()[0]) == list(range(80))


@pytest.mark.parametrize("options", [{}, {"protocol": "paper"}, {"cv": KFold(3)}])
def test_no_fold_trains_on_a_copy_of_a_tested_pair(options, doubled):
    texts, gold = doubled
    with pytest.warns(StsWarning, match="repeat another"):
        plan = make_plan(gold, folds=4, texts=texts, **options)
    assert all(len(a) and not set(a % 40) & set(b % 40) for a, b in plan.splits)


def test_the_splitter_keeps_copies_together_in_a_search_too(doubled):
    assert all(set(a % 40).isdisjoint(b % 40) for a, b in SortedStratifiedKFold(4).split(*doubled))


def test_the_folds_of_a_corpus_without_copies_are_the_first_releases(news, formats):
    for protocol in ("cv", "paper"):
        (stored,) = load_results(formats.parents[1] / f"benchmarks/results/joint.{protocol}.json")
        found = [test.tolist() for _, test in plan_for(news, protocol).splits]
        assert found == [fold.test_indices.tolist() for fold in stored.folds]
