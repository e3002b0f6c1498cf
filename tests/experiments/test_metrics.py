"""Accuracy and top-1 accuracy: their figures, their thresholds, and their tests."""

import warnings

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import spearmanr
from sklearn.metrics import accuracy_score, f1_score
from sklearn.model_selection import KFold

from stsfinegrain import InputError, Result, SortedStratifiedKFold, compare, evaluate_model
from stsfinegrain.experiments.metrics import Fold, best_threshold
from stsfinegrain.experiments.result import resample

TRIALS = 600


def result(metric, gold, folds, groups=None):
    about = {"metric": metric, "groups": groups, "questions": groups if metric == "top1" else None}
    return Result("m", "", "c", "test", {}, "", gold, folds, **about)


def labelled(random, noises, protocol="split", n_pairs=1200):
    """Systems that share some of their error, each with a threshold from the training pairs."""
    gold = random.integers(2, size=n_pairs).astype(float)
    splits = [np.split(np.arange(n_pairs), [n_pairs * 7 // 10])]
    splits = list(SortedStratifiedKFold(5).split(gold, gold)) if protocol == "cv" else splits
    shared = gold + random.normal(0, 0.5, n_pairs)
    scores = (shared + random.normal(0, noise, n_pairs) for noise in noises)
    folds = ([Fold(b, x[b], {}, best_threshold(x[a], gold[a])) for a, b in splits] for x in scores)
    return [result("accuracy", gold, found) for found in folds]


def choices(random, noises, n_questions=400):
    groups, gold = np.repeat(np.arange(n_questions), 5), np.tile([1.0, 0, 0, 0, 0], n_questions)
    shared, everything = gold + random.normal(0, 0.5, len(gold)), np.arange(len(gold))
    scores = (shared + random.normal(0, noise, len(gold)) for noise in noises)
    return [result("top1", gold, [Fold(everything, found)], groups) for found in scores]


def grouped_grades(random, noises, n_groups=150, metric="pearson"):
    """The pairs of a group share their gold score's and each system's error, as in qrev.sr."""
    groups = np.repeat(np.arange(n_groups), 3)

    def noise(size):
        return random.normal(0, size, n_groups)[groups] + random.normal(0, size / 3, len(groups))

    gold = noise(1.5)
    shared = gold + noise(1)
    folds = ([Fold(np.arange(len(gold)), shared + noise(size))] for size in noises)
    return [result(metric, gold, found, groups) for found in folds]


SIMULATIONS = {
    "accuracy, split": labelled,
    "accuracy, cv": lambda random, noises: labelled(random, noises, "cv", 400),
    "top-1": choices,
    "r, grouped": grouped_grades,
    "rho, grouped": lambda random, noises: grouped_grades(random, noises, 100, "spearman"),
}


@pytest.mark.parametrize("name", SIMULATIONS)
def test_equally_good_systems_are_called_different_about_one_time_in_twenty(name):
    random = np.random.default_rng(0)
    trials = (SIMULATIONS[name](random, [0.35, 0.35]) for _ in range(TRIALS))
    share = np.mean([compare(two, resamples=299).differences[0].p_value < 0.05 for two in trials])
    print(f"{name}: {share:.1%}")
    assert 0.025 <= share <= 0.075


@pytest.mark.parametrize("name", SIMULATIONS)
def test_a_better_system_is_found(name):
    (found,) = compare(SIMULATIONS[name](np.random.default_rng(0), [0, 1.5])).differences
    assert 0 < found.interval[0] < found.difference < found.interval[1]
    assert found.p_value < 0.001


def test_the_interval_covers_the_true_top_1_about_19_times_in_20():
    random = np.random.default_rng(0)
    truth = choices(random, [0], 100_000)[0].value
    bounds = [choices(random, [0], 100)[0].interval for _ in range(200)]
    assert 0.9 <= np.mean([low <= truth <= high for low, high in bounds]) <= 0.99


@given(st.lists(st.integers(0, 30), min_size=1), st.integers(0, 31))
def test_labels_that_can_be_separated_are(values, cut):
    found = np.array(values, float) ** 3
    labels = found >= cut**3
    assert ((found >= best_threshold(found, labels.astype(float))) == labels).all()


@pytest.mark.parametrize("share", [0.5, 0.1])
def test_the_threshold_does_as_well_on_new_pairs_as_the_raw_maximum(share):
    random, gains = np.random.default_rng(0), []
    for _ in range(100):
        labels = (random.random((2, 300)) < share).astype(float)
        found = labels + random.normal(0, 0.6, labels.shape)
        raw = found[0, ((found[0] >= found[0, :, None]) == labels[0]).sum(axis=1).argmax()]
        ours = best_threshold(found[0], labels[0])
        gains.append([np.mean((found[1] >= cut) == labels[1]) for cut in (raw, ours)])
    assert np.diff(gains).mean() > 0


def test_accuracy_and_f1_are_scikit_learns():
    (found,) = labelled(np.random.default_rng(0), [0.3], "cv")
    said = np.concatenate([fold.predictions >= fold.threshold for fold in found.folds])
    true = found.gold[found.pooled()[0]]
    assert found.value == pytest.approx(accuracy_score(true, said))
    assert found.f1 == pytest.approx(f1_score(true, said))


@pytest.mark.parametrize("model", ["word-overlap", "linstss"])
def test_held_out_labels_cannot_move_the_threshold(model, pairs, scores):
    labels, cv = (scores > 2.5).astype(float), [(np.arange(30), np.arange(30, 40))]
    flipped = np.where(np.arange(40) < 30, labels, 1 - labels)
    before, after = (
        evaluate_model(model, pairs, gold, cv=cv, metric="accuracy") for gold in (labels, flipped)
    )
    assert before.folds[0].threshold == after.folds[0].threshold
    assert before.value == pytest.approx(1 - after.value)


def test_a_tie_for_the_top_shares_the_credit():
    gold, groups = np.array([1.0, 0, 0] * 3), np.repeat([0, 1, 2], 3)
    fold = Fold(np.arange(9), np.array([2.0, 1, 1, 2, 2, 1, 1, 2, 2]))
    found = result("top1", gold, [fold], groups)
    assert (found.value, found.chance) == pytest.approx(((1 + 1 / 2 + 0) / 3, 1 / 3))


def test_a_question_is_resampled_whole():
    (found,) = choices(np.random.default_rng(0), [0], 20)
    is_right = found.folds[0].predictions.reshape(20, 5).argmax(axis=1) == 0
    figures = resample([found], 7, seed=1)
    drawn = np.random.default_rng(1).integers(20, size=(7, 20))
    assert figures.ravel() == pytest.approx(is_right[drawn].mean(axis=1))


def test_folds_keep_a_questions_candidates_together():
    texts = [(f"pitanje {q}", f"odgovor {q + c}") for q in range(9) for c in range(3)]
    gold = [1, 0, 0] * 9
    found = evaluate_model("word-overlap", texts, gold, metric="top1", folds=3)
    assert found.value == 1
    assert all(set(np.bincount(fold.test_indices // 3)) <= {0, 3} for fold in found.folds)
    with pytest.raises(InputError, match="separates the candidates"):
        evaluate_model("word-overlap", texts, gold, metric="top1", cv=KFold(2))


@pytest.mark.parametrize(
    ("options", "is_binary", "message"),
    [
        ({"metric": "accuracy"}, False, "needs gold scores of 0 or 1"),
        ({"metric": "accuracy", "protocol": "full"}, True, "needs training pairs"),
        ({"metric": "top1"}, True, "lacks a right answer or a wrong one"),
        ({"metric": "f1"}, True, "Choose from: pearson"),
        ({"protocol": "split"}, True, "no fixed split"),
    ],
)
def test_a_metric_that_does_not_suit_says_why(options, is_binary, message, pairs, scores):
    with pytest.raises(InputError, match=message):
        evaluate_model("word-overlap", pairs, scores > 2.5 if is_binary else scores, **options)


@given(st.lists(st.tuples(st.integers(0, 6), st.integers(0, 3)), min_size=20, max_size=40))
def test_spearman_is_scipys_on_each_resample(rows):
    found, gold = np.array([*rows, (0, 0), (6, 3)] * 2, float).T
    tests = np.array_split(np.arange(len(gold)), 2)
    ranked = result("spearman", gold, [Fold(test, found[test]) for test in tests])
    draws = np.random.default_rng(1).integers(len(gold), size=(5, len(gold)))
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # of constant input
        expected = np.array(
            [
                np.mean(
                    [spearmanr(found[p], gold[p])[0] for t in tests for p in [d[np.isin(d, t)]]]
                )
                for d in [np.arange(len(gold)), *draws]
            ]
        )
    defined = expected[1:][np.isfinite(expected[1:])]
    assert ranked.value == pytest.approx(expected[0])
    assert resample([ranked], 5, seed=1).ravel() == pytest.approx(defined[: 5 * (len(defined) > 2)])


def test_spearman_can_be_the_metric(cli, small_corpus, scores, tmp_path):
    (tmp_path / "cubed").write_text("".join(f"{score**3}\n" for score in scores))
    options = "--model", "joint", "--predictions", tmp_path / "cubed", "--baseline", "joint"
    arguments = "evaluate", "--corpus", small_corpus, "--folds", 2, "--metric", "spearman", *options
    found = cli(*arguments, "--format", "json").json
    joint, cubed = found["results"]
    assert (joint["value"], *cubed["interval"]) == pytest.approx((joint["spearman"], 1, 1))
    assert found["comparisons"][0]["difference"] == pytest.approx(1 - joint["spearman"])
    assert all(title in cli(*arguments).out for title in ("Spearman rho", "Pearson"))
