from dataclasses import replace

import numpy as np
import pytest

from stsfinegrain import InputError, Result, compare, evaluate_model, make_model
from stsfinegrain.experiments import Fold
from stsfinegrain.experiments.result import resample
from stsfinegrain.optimization.splitters import make_splitter


def simulated(random, protocol, noises, n_pairs=400):
    """Models that share some of their error, as real ones do, and add noise of their own."""
    gold = random.uniform(0, 5, n_pairs)
    shared = gold + random.normal(0, 1, n_pairs)
    splits = list(make_splitter(protocol, 5, 0).split(gold, gold))
    return [
        Result(
            "m", "", "c", protocol, {}, "", gold, [Fold(test, found[test]) for _, test in splits]
        )
        for found in (shared + random.normal(0, noise, n_pairs) for noise in noises)
    ]


@pytest.mark.parametrize("protocol", ["cv", "paper"])
def test_equally_good_models_are_called_different_about_one_time_in_twenty(protocol):
    random = np.random.default_rng(0)
    tests = [compare(simulated(random, protocol, [0.7, 0.7]), resamples=299) for _ in range(600)]
    share = np.mean([test.differences[0].p_value <= 0.05 for test in tests])
    print(f"{protocol}: {share:.1%}")
    assert 0.03 <= share <= 0.075


def test_the_interval_covers_the_true_r_about_19_times_in_20():
    random, truth = np.random.default_rng(0), np.sqrt(25 / 12 / (25 / 12 + 1))
    bounds = [simulated(random, "cv", [0], n_pairs=200)[0].interval for _ in range(150)]
    assert np.mean([low <= truth <= high for low, high in bounds]) >= 0.9
    assert np.mean(np.ptp(bounds, axis=1)) < 0.1


def test_a_better_model_is_found_and_p_is_never_zero():
    good, poor = simulated(np.random.default_rng(0), "cv", [0.2, 1.5])
    (found,) = compare([good, poor], resamples=999).differences
    assert 0 < found.interval[0] < found.difference < found.interval[1]
    assert found.p_value == 1 / 1000


def test_a_pair_that_two_folds_test_is_resampled_as_one():
    gold, found = np.random.default_rng(0).random((2, 30))
    tests = [np.arange(20), np.arange(10, 28)]
    folds = [Fold(test, found[test]) for test in tests]
    means = resample([Result("m", "", "c", "paper", {}, "", gold, folds)], 5, seed=1)
    for mean, drawn in zip(means, np.random.default_rng(1).integers(28, size=(5, 28)), strict=True):
        parts = [drawn[np.isin(drawn, test)] for test in tests]
        assert mean == pytest.approx(np.mean([np.corrcoef(gold[p], found[p])[0, 1] for p in parts]))


def test_a_model_does_not_differ_from_itself(pairs, scores):
    result = evaluate_model(make_model("joint"), pairs, scores, folds=2)
    (found,) = compare([result, result]).differences
    assert (found.difference, found.p_value, found.interval) == (0, 1, (0, 0))


def test_several_tests_are_corrected():
    found = compare(simulated(np.random.default_rng(0), "cv", [0.2, 0.6, 1.5])).differences
    assert min(d.p_holm for d in found) == 3 * min(d.p_value for d in found)


def test_other_corpora_and_other_folds_are_refused(pairs, scores):
    def run(scores, **options):
        return evaluate_model(make_model("joint"), pairs, scores, folds=2, **options)

    result = run(scores)
    with pytest.raises(InputError, match="different folds"):
        compare([result, run(scores, seed=1)])
    with pytest.raises(InputError, match="different corpora"):
        compare([result, run(scores + 0.001)])
    constant = [replace(fold, predictions=0 * fold.predictions) for fold in result.folds]
    with pytest.raises(InputError, match="undefined"):
        compare([result, replace(result, folds=constant)])
