import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.ensemble import ExtraTreesRegressor
from sklearn.metrics.pairwise import rbf_kernel

from stsfinegrain import Preprocessor, evaluate_model, make_model
from stsfinegrain.models.ensemble import lexical, regressor
from stsfinegrain.models.ensemble.lexical import LexicalFeatures, best_matches


def test_it_reaches_its_documented_figure_on_the_real_corpus(news):
    pairs = Preprocessor().transform(news.texts)
    found = evaluate_model(make_model("ensemble"), pairs, news.scores).pearson
    assert found == pytest.approx(0.843, abs=0.005)


def test_a_pairs_description_does_not_depend_on_its_neighbours(pairs):
    texts = [(pair.a.given, pair.b.given) for pair in pairs[:6]] + [("...", "Pada kiša")]
    together = LexicalFeatures().extract(Preprocessor().transform(texts))
    for (a, b), expected in zip(texts, together, strict=True):
        (alone,) = LexicalFeatures().extract(Preprocessor().transform([(b, a)]))
        for found, wanted in zip(alone, expected, strict=True):
            np.testing.assert_allclose(found, wanted, atol=1e-6)


def test_the_flat_forest_predicts_as_scikit_learn_does():
    x = np.random.default_rng(0).normal(size=(200, 4))
    forest = ExtraTreesRegressor(5, random_state=0).fit(x[:100], x[:100].prod(axis=1))
    np.testing.assert_allclose(regressor.flatten_forest(forest).predict(x), forest.predict(x))


def test_the_ridge_is_exact_kernel_ridge_regression(pairs, scores):
    rows, train = LexicalFeatures().extract(pairs), slice(30)
    fitted = make_model("ensemble", forest_share=0).fit(pairs[train], scores[train]).regressor_
    features = (np.array([row.features for row in rows]) - fitted.means) / fitted.spreads
    topics, words = np.array([row.topics for row in rows], float), regressor._word_matrix(rows)
    kernel = rbf_kernel(features, gamma=fitted.ridge.gamma)
    grams = features @ features.T, topics @ topics.T, (words @ words.T).toarray()
    for share, gram in zip(
        (regressor._FEATURES, regressor._TOPICS, regressor._WORDS), grams, strict=True
    ):
        kernel += share * gram / gram.diagonal()[train].mean()
    mean = scores[train].mean()
    dual = np.linalg.solve(kernel[train, train] + 0.15 * np.eye(30), scores[train] - mean)
    np.testing.assert_allclose(fitted.predict(pairs), kernel[:, train] @ dual + mean, atol=1e-4)


@given(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 3)), min_size=1, max_size=4))
def test_best_matches_are_each_grids_maxima(shapes):
    grids = [np.random.default_rng(0).normal(size=shape) for shape in shapes]
    expected = [grid.max(axis=axis, initial=0) for grid in grids for axis in (1, 0)]
    np.testing.assert_array_equal(best_matches(grids), np.concatenate(expected))


items = st.lists(st.sampled_from([0, 1, 65535]), max_size=7)


@given(st.lists(st.tuples(items, items), min_size=1, max_size=3), st.sampled_from([2, 3]))
def test_shared_runs_are_set_intersections(both, size):
    sentences = [sentence for pair in both for sentence in pair]
    runs = [{tuple(s[i : i + size]) for i in range(len(s) - size + 1)} for s in sentences]
    expected = [len(own & runs[i ^ 1]) / max(1, len(own)) for i, own in enumerate(runs)]
    flat = np.array([item for sentence in sentences for item in sentence], np.int32)
    assert (
        lexical._shared_runs(flat, np.array([len(s) for s in sentences]), size).tolist() == expected
    )


@pytest.mark.parametrize(
    "sentence",
    ["ministar je rekao danas da cene rastu", "cene rastu rekao je ministar", "cene rastu"],
)
def test_the_statement_leaves_out_who_made_it(sentence):
    words = tuple(sentence.split())
    assert words[slice(*lexical._statement(words))] == ("cene", "rastu")
