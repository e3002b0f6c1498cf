"""What a model declares, and scikit-learn's protocol without its base class."""

import importlib
import subprocess
import sys
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.base import BaseEstimator, clone, is_regressor
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import Ridge
from sklearn.utils.validation import check_is_fitted

from stsfinegrain import InputError, Scorer, evaluate_model, explain, load_corpus, train
from stsfinegrain.models import ModelTags, SimilarityModel, list_models, make_model
from stsfinegrain.models.base import bounded_batches


class FirstLength(SimilarityModel):
    model_tags = ModelTags(symmetric=False)

    def similarity(self, pair):
        return len(pair.a)

    def embed(self, text):
        """A helper of its own, which it does not declare."""


class Learner(FirstLength):
    def __init__(self, inner=None, *, size=1):
        self.inner, self.size = inner, size

    def fit(self, pairs, scores):
        self.mean_ = np.mean(scores)
        return self

    def match_words(self, pair):
        return [(len(pair.a) - 1, 0, 1.0)]


class Plain(BaseEstimator):
    __init__ = Learner.__init__


def test_writing_fit_or_match_words_sets_the_tag():
    assert not (FirstLength.model_tags.supervised or FirstLength.model_tags.explains)
    assert Learner.model_tags == ModelTags(supervised=True, explains=True, symmetric=False)


def test_a_scorer_goes_by_the_tags(small_corpus):
    scorer, texts = train(Learner(), small_corpus, folds=0), ("pada jaka kiša", "da")
    assert not scorer.can_embed
    assert len(set(scorer.score([texts, texts[::-1]]))) == 1
    assert explain(*texts, scorer=scorer).matches == [("pada", "da", 1)]
    with pytest.raises(InputError, match="nothing to explain"):
        explain(*texts, scorer=train(FirstLength(), small_corpus, folds=0))


@pytest.mark.parametrize("name", list_models())
def test_a_model_does_what_it_declares(name, quick_model, pairs, scores):
    model = quick_model(name).fit(pairs[:12], scores[:12])
    tags, swapped = model.model_tags, [type(pair)(pair.b, pair.a) for pair in pairs]
    assert any(map(model.match_words, pairs)) == bool(tags.explains)
    if tags.symmetric:
        np.testing.assert_allclose(model.predict(swapped), model.predict(pairs), atol=1e-4)


def test_parameters_work_as_in_scikit_learn(pairs, scores):
    ours, theirs = (
        kind().set_params(inner__alpha=3, inner=Ridge(), size=2) for kind in (Learner, Plain)
    )
    assert repr(ours.get_params()) == repr(theirs.get_params())
    assert repr(clone(ours)) == repr(theirs).replace("Plain", "Learner")
    assert is_regressor(ours)
    with pytest.raises(NotFittedError):
        check_is_fitted(ours)
    check_is_fitted(ours.fit(pairs, scores))
    check_is_fitted(make_model("word-overlap"))


def test_general_is_a_model_like_the_others(small_corpus):
    scorer, corpus = Scorer.default(), load_corpus(small_corpus)
    pairs = scorer.preprocessor.transform(corpus.texts)
    result = evaluate_model(scorer.predictor, pairs, corpus.scores, protocol="full")
    expected = np.corrcoef(scorer.score(corpus.texts), corpus.scores)[0, 1]
    assert result.pearson == pytest.approx(expected, abs=0.01)
    assert clone(scorer.predictor).encoder is scorer.predictor.encoder


def test_a_plug_ins_network_is_in_its_signature_under_any_name(tmp_path):
    (tmp_path / "config.json").write_text("{}")
    before = Learner(str(tmp_path), size="tests").external_resources()
    (tmp_path / "weights").write_text("new")
    assert list(before) == ["inner"]
    assert Learner(str(tmp_path)).external_resources() != before


@given(st.lists(st.integers(0, 12)), st.integers(1, 4), st.integers(1, 10))
def test_batches_keep_the_order_and_the_limits_and_are_full(items, count, total):
    found = list(bounded_batches(items, lambda item: (1, item), (count, total)))
    assert [item for batch in found for item in batch] == items
    assert all(len(b) == 1 or (0 < len(b) <= count and sum(b) <= total) for b in found)
    for batch, following in pairwise(found):
        assert len(batch) == count or sum(batch) + following[0] > total


@pytest.mark.parametrize("name", ["models", "optimization"])
def test_a_package_exports_its_public_names(name):
    package = importlib.import_module(f"stsfinegrain.{name}")
    assert dir(package) == sorted(package.__all__)
    assert all(getattr(package, public).__doc__ for public in package.__all__)
    assert not hasattr(package, "absent")


def test_the_bundled_ensemble_and_a_plug_in_start_without_a_heavy_library():
    code = (
        "import sys; from stsfinegrain import Scorer, SimilarityModel, make_model;"
        "Scorer.bundled('ensemble').score([('Pada kiša', 'Sneg')]); make_model('frozen-ensemble');"
        "print(*sys.modules.keys() & {'torch', 'sklearn', 'scipy', 'numba', 'pandas'})"
    )
    assert subprocess.check_output([sys.executable, "-c", code]).split() == []
