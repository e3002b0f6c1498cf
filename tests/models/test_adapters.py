"""Functions, pipelines and searches, in `evaluate_model` and in `train`."""

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import GridSearchCV, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from stsfinegrain import (
    InputError,
    Preprocessor,
    Scorer,
    SortedStratifiedKFold,
    evaluate_model,
    load_corpus,
    load_results,
    make_model,
    save_results,
    train,
)


def shared_letters(a, b):
    return len(set(a) & set(b)) / len(set(a) | set(b))


def features(texts):
    return [[shared_letters(a, b), abs(len(a) - len(b))] for a, b in texts]


@pytest.fixture
def texts(small_corpus):
    return load_corpus(small_corpus).texts


@pytest.fixture
def search():
    pipeline = make_pipeline(Preprocessor(), make_model("joint"))
    grid = {"preprocessor__normalizer": ["none", "snowball"]}
    return GridSearchCV(pipeline, grid, cv=SortedStratifiedKFold(2))


def test_a_function_gets_the_texts_as_they_were_given(texts, scores):
    result = evaluate_model(shared_letters, texts, scores, protocol="full")
    assert result.model == "shared_letters"
    assert result.folds[0].predictions.tolist() == [shared_letters(*pair) for pair in texts]


def test_two_lambdas_share_no_checkpoint(texts, scores, tmp_path):
    first, second = (
        evaluate_model(function, texts, scores, folds=2, checkpoints=tmp_path)
        for function in (lambda a, b: len(a), lambda a, b: -len(a))
    )
    assert first.value == pytest.approx(-second.value)


def test_a_pipeline_predicts_as_in_scikit_learn(texts, scores):
    pipeline = make_pipeline(FunctionTransformer(features), Ridge())
    indices, found = evaluate_model(pipeline, texts, scores, folds=4).pooled()
    expected = cross_val_predict(pipeline, texts, scores, cv=SortedStratifiedKFold(4))
    assert found == pytest.approx(expected[indices])


def test_a_classifier_scores_by_its_probability(texts, scores):
    pipeline = make_pipeline(FunctionTransformer(features), LogisticRegression())
    found = evaluate_model(pipeline, texts, scores > 2.5, folds=2, metric="accuracy").pooled()[1]
    assert ((found > 0) & (found < 1)).all()


def test_a_search_is_nested_and_its_choices_are_kept(search, texts, scores, tmp_path):
    save_results([evaluate_model(search, texts, scores, folds=2)], tmp_path / "r.json")
    for fold in load_results(tmp_path / "r.json")[0].folds:
        rest = np.setdiff1d(np.arange(40), fold.test_indices)
        search.fit([texts[i] for i in rest], scores[rest])
        assert fold.params == search.best_params_
        assert fold.predictions == pytest.approx(search.predict(texts)[fold.test_indices])


def test_a_trained_search_is_saved_with_its_winner(search, small_corpus, texts, scores, tmp_path):
    scorer = train(search, small_corpus, folds=0)
    scorer.save(tmp_path / "m.sts")
    loaded = Scorer.load(tmp_path / "m.sts")
    np.testing.assert_array_equal(loaded.score(texts), scorer.score(texts))
    chosen = search.fit(texts, scores).best_params_["preprocessor__normalizer"]
    assert loaded.preprocessor.normalizer == chosen


def test_a_trained_function_scores_and_says_why_it_cannot_be_saved(small_corpus, tmp_path):
    scorer = train(shared_letters, small_corpus, folds=0)
    near, far = scorer.score([("Pada kiša.", "Pada kiša sada."), ("Pada kiša.", "Zbogom!")])
    assert near > far
    with pytest.raises(InputError, match="holds no code"):
        scorer.save(tmp_path / "m.sts")


@pytest.mark.parametrize(
    ("given", "message"),
    [(Ridge, "is a class"), (3, "is not a model"), (Ridge(), "gets pairs of texts")],
)
def test_what_is_no_model_says_why(given, message, pairs, scores):
    with pytest.raises(InputError, match=message):
        evaluate_model(given, pairs, scores, folds=2)
