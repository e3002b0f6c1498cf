import subprocess
import sys

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline

from stsfinegrain import (
    InputError,
    Preprocessor,
    SortedStratifiedKFold,
    evaluate_model,
    list_models,
    load_corpus,
    make_model,
    train,
)

ODD_TEXTS = [("...", "Pada kiša"), ("Xqz wwy", "Pada kiša"), ("!", "?"), ("a " * 300, "a")]


@pytest.mark.parametrize("name", list_models())
def test_held_out_scores_cannot_change_their_own_predictions(name, quick_model, small_corpus):
    corpus, split = load_corpus(small_corpus), [(np.arange(30), np.arange(30, 40))]

    def held_out(tampered):
        scores = corpus.scores.copy()
        scores[tampered] = 5 - scores[tampered]
        pairs = Preprocessor().transform(corpus.texts)  # anew, so that nothing is remembered
        return evaluate_model(quick_model(name), pairs, scores, cv=split).folds[0].predictions

    before = held_out([])
    np.testing.assert_array_equal(held_out(np.arange(30, 40)), before)
    assert (held_out(np.arange(30)) != before).any() == bool(make_model(name).model_tags.supervised)


@pytest.mark.parametrize("name", list_models())
def test_text_without_known_words_gets_a_finite_score(name, quick_model, pairs, scores):
    model = quick_model(name).fit(pairs, scores)
    for texts in (ODD_TEXTS, ODD_TEXTS[2:3], []):
        found = model.predict(Preprocessor().transform(texts))
        assert found.shape == (len(texts),)
        assert np.isfinite(found).all()


def test_every_model_scores_the_same_once_saved_and_loaded_elsewhere(
    quick_model, small_corpus, tmp_path
):
    texts, expected = load_corpus("sample").texts[100:110], []
    for name in list_models():
        scorer = train(quick_model(name), small_corpus)
        scorer.save(tmp_path / name)
        expected.append(scorer.score(texts).tolist())
    program = (
        "import sys, stsfinegrain as sts; texts = sts.load_corpus('sample').texts[100:110]; "
        "print([sts.Scorer.load(path).score(texts).tolist() for path in sys.argv[1:]])"
    )
    paths = [tmp_path / name for name in list_models()]
    printed = subprocess.check_output([sys.executable, "-c", program, *paths], text=True)
    assert printed.strip() == repr(expected)
    assert all(np.ptp(found) > 0 and 0 <= min(found) <= max(found) <= 5 for found in expected)


def test_scikit_learn_gives_the_same_figures(pairs, scores):
    found = cross_val_score(make_model("linstss"), pairs, scores, cv=SortedStratifiedKFold(4))
    ours = evaluate_model(make_model("linstss"), pairs, scores, folds=4)
    assert found.tolist() == ours.fold_pearsons


@pytest.mark.parametrize("name", ["word-overlap", "islam-inkpen"])
def test_a_pipeline_can_be_searched(name, small_corpus):
    corpus = load_corpus(small_corpus)
    grid = {"preprocessor__normalizer": ["none", "snowball"]}
    search = GridSearchCV(make_pipeline(Preprocessor(), make_model(name)), grid, cv=2)
    search.fit(corpus.texts, corpus.scores)
    assert len(set(search.cv_results_["mean_test_score"])) == 2
    assert search.predict(corpus.texts[:3]).shape == (3,)


def test_a_clone_has_learned_nothing(pairs, scores):
    with pytest.raises(NotFittedError):
        clone(make_model("linstss").fit(pairs, scores)).predict(pairs)


@pytest.mark.parametrize(
    ("name", "params"),
    [
        ("linstss", {"string_weight": 5}),
        ("post-stss", {"combine": "sum"}),
        ("post-stss", {"minimize": "perhaps"}),
        ("ensemble", {"forest_share": "half"}),
        ("cross-encoder", {"epochs": 0}),
        ("word-overlap", {"size": 1}),
    ],
)
def test_a_bad_parameter_is_named(name, params, pairs, scores):
    with pytest.raises(InputError, match=next(iter(params))):
        make_model(name, **params).fit(pairs, scores)


def test_raw_texts_are_refused_with_advice():
    with pytest.raises(InputError, match="Preprocessor"):
        make_model("word-overlap").predict([("a", "b")])
