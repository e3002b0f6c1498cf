"""`HillClimbing`, alone and inside the folds of a run."""

import csv
from dataclasses import dataclass

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.base import BaseEstimator, clone
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from stsfinegrain import (
    InputError,
    ModelTags,
    PairFeatures,
    Scorer,
    SimilarityModel,
    SortedStratifiedKFold,
    evaluate_model,
    load_corpus,
    make_model,
    run_experiment,
    train,
)
from stsfinegrain.models.catalog import MODELS
from stsfinegrain.optimization import HillClimbing
from stsfinegrain.optimization.splitters import nested_in

X, Y = np.arange(12.0)[:, None], np.arange(12.0)


@dataclass
class Hill(BaseEstimator):
    """Its score is a made-up function of its parameters."""

    height: object
    a: object = 0
    b: object = 0

    def fit(self, X, y):
        return self

    def score(self, X, y):
        return self.height(self.a, self.b)


def climb(height, grid, **start):
    return HillClimbing(Hill(height, **start), grid).fit(X, Y)


@given(st.integers(-4, 4), st.integers(-4, 4))
def test_it_climbs_to_the_top_and_tries_no_setting_twice(a, b):
    search = climb(lambda x, y: -abs(x - a) - abs(y - b), dict.fromkeys("ab", range(-500, 500)))
    assert (search.best_params_, search.best_score_) == ({"a": a, "b": b}, 0)
    tried = [tuple(params.values()) for params in search.cv_results_["params"]]
    assert len(set(tried)) == len(tried) < 50


def test_a_small_gain_in_one_parameter_does_not_end_the_climb_of_another():
    found = climb(lambda a, b: min(a, 2) + a / 1000 + b / 2, {"a": range(9), "b": [0, 1]})
    assert found.best_params_ == {"a": 2, "b": 1}


@pytest.mark.parametrize(
    ("own", "values", "start"),
    [
        (0.3, np.arange(0, 1, 0.1), pytest.approx(0.3)),
        (70, [1, 100, 10], 100),
        (None, [3, 1, 2], 2),
        ("z", ["x", "y", "z"], "z"),
        (None, [None, 1, 2], None),
        (True, [False, True], True),
    ],
)
def test_where_nothing_matters_it_stays_nearest_to_the_estimators_own_value(own, values, start):
    assert climb(lambda a, b: 1, {"a": values}, a=own).best_params_ == {"a": start}


def test_numbers_are_climbed_in_order_and_names_are_all_within_reach():
    grid = {"a": [0, 5, 4, 3, 2, 1], "b": list("pqrstu")}
    found = climb(lambda a, b: (a == 1) + (b == "u"), grid, b="p")
    assert found.best_params_ == {"a": 1, "b": "u"}


def test_it_leaves_an_undefined_start_and_never_chooses_an_undefined_setting():
    found = climb(lambda a, b: a if 0 < a < 6 else np.nan, {"a": range(9)})
    assert found.best_params_ == {"a": 5}
    with pytest.raises(InputError, match="cannot be tuned: near its start"):
        climb(lambda a, b: np.nan, {"a": range(9)})


@pytest.mark.parametrize(
    ("estimator", "grid", "message"),
    [
        (Ridge(), {"alfa": [1]}, "'alfa', which Ridge.* Choose from: alpha"),
        (Ridge(), {"alpha": []}, "for 'alpha'. Give a list"),
        (Ridge(), {"alpha": 1}, "for 'alpha'. Give a list"),
        (Ridge(), {"solver": "svd"}, "for 'solver'. Give a list"),
        (Ridge(), [{"alpha": [1]}], "Give one such as"),
        (Ridge(), {}, "Give one such as"),
        (Ridge, {"alpha": [1]}, "Give a model"),
        ("joint", {"vector_scale": [1]}, "Give a model"),
    ],
)
def test_a_bad_grid_or_estimator_is_refused(estimator, grid, message):
    with pytest.raises(InputError, match=message):
        HillClimbing(estimator, grid).fit(X, Y)


@pytest.mark.parametrize("options", [{}, {"cv": KFold(4), "scoring": "neg_mean_absolute_error"}])
def test_on_a_small_grid_it_is_a_grid_search(options):
    random = np.random.default_rng(0)
    x, grid = random.normal(size=(40, 20)), {"alpha": [0.01, 10, 1e4]}
    y = x[:, :5].sum(axis=1) + random.normal(size=40)
    search = clone(HillClimbing(Ridge(), grid, **options))
    with pytest.raises(NotFittedError):
        search.predict(x)
    plain = GridSearchCV(Ridge(), grid, **{"cv": SortedStratifiedKFold(3)} | options).fit(x, y)
    assert search.fit(x, y).best_params_ == plain.best_params_ == {"alpha": 10}
    assert search.best_score_ == pytest.approx(plain.best_score_)
    assert search.predict(x) == pytest.approx(plain.predict(x))
    assert search.score(x, y) == pytest.approx(plain.score(x, y))


@pytest.mark.parametrize("is_in_a_run", [False, True])
def test_its_folds_keep_the_groups_and_so_do_the_folds_inside_those(is_in_a_run):
    groups, parts = np.arange(60) // 3, []

    class Nested(Hill):
        def fit(self, rows, y):
            parts.extend([rows, *(rows[test] for _, test in SortedStratifiedKFold(2).split(y, y))])

    search = HillClimbing(Nested(max), {"a": [0, 1]})
    with nested_in(groups if is_in_a_run else None):
        search.fit(np.arange(60), np.arange(60) % 7, None if is_in_a_run else groups)
    assert len(parts) == 3 * 7
    assert all(set(np.bincount(groups[part])) <= {0, 3} for part in parts)


@dataclass
class Noise(SimilarityModel):
    """Each seed gives other scores, so any change to the gold scores changes the best seed."""

    seed: str = "a"

    def similarity(self, pair):
        return np.random.default_rng(list((self.seed + pair.a.text).encode())).random()


SEEDS = {"seed": list("abcdefghijklmnop")}


class DeclaredNoise(Noise):
    model_tags = ModelTags(param_grid=SEEDS)


@pytest.mark.parametrize("model", [HillClimbing(Noise(), SEEDS), DeclaredNoise()])
def test_held_out_scores_never_reach_the_search(model, pairs, scores):
    def fold(gold):
        split = [(np.arange(15), np.arange(15, 40))]
        (found,) = evaluate_model(model, pairs, gold, cv=split).folds
        return found.params, found.predictions.tolist()

    held_out = np.arange(40) >= 15
    assert fold(np.where(held_out, 5 - scores, scores)) == fold(scores)
    assert fold(np.where(held_out, scores, 5 - scores))[0] != fold(scores)[0]
    on_everything = HillClimbing(Noise(), SEEDS).fit(pairs, np.where(held_out, 5 - scores, scores))
    assert (
        on_everything.best_params_ != HillClimbing(Noise(), SEEDS).fit(pairs, scores).best_params_
    )


def test_a_trained_search_is_saved_and_scores(small_corpus, tmp_path):
    grid, corpus = {"vector_scale": [0.1, 0.3, 1, 3, 10]}, load_corpus(small_corpus)
    scorer = train(HillClimbing(make_model("joint"), grid), corpus, folds=0)
    scorer.save(tmp_path / "m.sts")
    chosen = scorer.predictor.learned()
    assert chosen["vector_scale"] != 1
    expected = train(make_model("joint", **chosen), corpus, folds=0).score(corpus.texts)
    assert Scorer.load(tmp_path / "m.sts").score(corpus.texts) == pytest.approx(expected)


def test_a_search_that_is_a_step_is_saved_as_its_winner(small_corpus, tmp_path):
    corpus, search = load_corpus(small_corpus), HillClimbing(Ridge(), {"alpha": [1, 10, 100]})
    scorer = train(make_pipeline(PairFeatures(), StandardScaler(), search), corpus, folds=0)
    scorer.save(tmp_path / "m.sts")
    assert list(scorer.predictor.learned()) == ["hillclimbing__alpha"]
    found = Scorer.load(tmp_path / "m.sts").score(corpus.texts)
    assert found == pytest.approx(scorer.score(corpus.texts))


def test_a_tuned_classifier_scores_by_its_probability(pairs, scores):
    search = HillClimbing(LogisticRegression(), {"C": [0.01, 0.1]})
    pipeline = make_pipeline(PairFeatures(), StandardScaler(), search)
    found = evaluate_model(pipeline, pairs, scores > 2.5, folds=2, metric="accuracy").pooled()[1]
    assert ((found > 0) & (found < 1)).all()


@dataclass
class Remembering(SimilarityModel):
    """With `remembers`, it gives a second text the score that it had in training."""

    remembers: bool = False

    model_tags = ModelTags(param_grid={"remembers": [False, True]})

    def fit(self, pairs, scores):
        self.known_ = {pair.b.text: score for pair, score in zip(pairs, scores, strict=True)}
        return self

    def similarity(self, pair):
        return (self.known_ if self.remembers else {}).get(pair.b.text, len(pair.a.text) % 5)


@pytest.mark.filterwarnings("ignore::stsfinegrain.StsWarning")
def test_what_helps_only_inside_a_group_is_not_chosen():
    gold = np.random.default_rng(0).integers(0, 6, 30)
    rows = [
        {"text1": f"pitanje {n**3}", "text2": f"odgovor {n // 4}", "score": int(gold[n // 4])}
        for n in range(120)
    ]
    (result,) = run_experiment(Remembering(), rows, folds=3)
    assert [fold.params for fold in result.folds] == [{"remembers": False}] * 3
    (leaking,) = run_experiment(Remembering(), rows, folds=3, protocol="paper")
    assert leaking.folds[0].params == {"remembers": True}


def test_a_parameter_that_is_set_is_not_tuned(pairs, scores):
    tuned = evaluate_model(DeclaredNoise(), pairs, scores, folds=2)
    assert tuned.hyperparameters == {"seed": "tuned"}
    for model in DeclaredNoise("z"), DeclaredNoise().set_params(seed="a"):
        fixed = evaluate_model(model, pairs, scores, protocol="full")
        assert (fixed.hyperparameters, fixed.folds[0].params) == ({"seed": model.seed}, {})
        assert fixed.folds[0].predictions.tolist() == Noise(model.seed).predict(pairs).tolist()
    with pytest.raises(InputError, match="learns from gold scores"):
        evaluate_model(DeclaredNoise(), pairs, scores, protocol="full")


PLUGIN = """
from stsfinegrain import ModelTags, SimilarityModel, register_model

@register_model("mixed")
class Mixed(SimilarityModel):
    model_tags = ModelTags(param_grid={"overlap": [0, 0.5, 1], "power": [0.5, 1, 2]})

    def __init__(self, overlap=0, power=1):
        self.overlap, self.power = overlap, power

    def similarity(self, pair):
        a, b = set(pair.a.tokens), set(pair.b.tokens)
        return self.overlap * (len(a & b) / len(a | b)) ** self.power + len(a) % 2 / 100
"""


def test_a_plug_ins_grid_is_tuned_by_the_commands(cli, small_corpus, tmp_path, monkeypatch):
    monkeypatch.setattr(MODELS, "_registered", {})
    (tmp_path / "mixed.py").write_text(PLUGIN)
    plugin, out = ["--plugin", tmp_path / "mixed.py"], tmp_path / "out"
    common = [*plugin, "--model", "mixed", "--corpus", small_corpus, "--param", "power=1"]

    run = cli("evaluate", *common, "--folds", 2, "--jobs", 2, "--output", out, "--format", "json")
    assert run.json["results"][0]["hyperparameters"] == {"overlap": "tuned", "power": 1}
    with (out / "weights.csv").open(encoding="utf-8-sig") as file:
        found = [(row["parameter"], float(row["value"]) > 0) for row in csv.DictReader(file)]
    assert found == [("overlap", True)] * 2
    assert " of 2 folds" in (out / "report.html").read_text("utf-8").rpartition(">overlap<")[2]

    trained = cli("train", *common, "--folds", 0, "--output", tmp_path / "m.sts")
    stored = Scorer.load(tmp_path / "m.sts").predictor
    assert (stored.overlap > 0, stored.power) == (True, 1)
    assert f"chose overlap={stored.overlap}." in trained.err
    near, far = (
        float(cli("score", "Pada jaka kiša", text, "--model", tmp_path / "m.sts", *plugin).out)
        for text in ("Pada kiša", "Sunce sija")
    )
    assert near > far
