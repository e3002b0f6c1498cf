"""`general` as a model that learns, and the other ways to name a scorer."""

import json
from pathlib import Path

import numpy as np
import pytest

from stsfinegrain import (
    Index,
    InputError,
    Scorer,
    StsWarning,
    dedupe,
    explain,
    load_corpus,
    run_benchmark,
    similarity,
    train,
)
from stsfinegrain.models.catalog import PAPER_MODELS

RESULTS = Path(__file__).parents[2] / "benchmarks" / "results"


def rows(texts, scores):
    return [{"text1": a, "text2": b, "score": s} for (a, b), s in zip(texts, scores, strict=True)]


def test_sixty_pairs_bring_it_closer_to_a_corpus_s_labels(news):
    adapted = train("general", rows(news.texts[:600:10], news.scores[:600:10]), folds=0)
    texts, gold = news.texts[1::8], news.scores[1::8]
    errors = [np.mean((s.score(texts) - gold) ** 2) for s in (adapted, Scorer.default())]
    assert errors[0] < errors[1]


def test_it_adapts_to_labels_of_0_and_1_and_can_be_saved_searched_and_explained(tmp_path):
    sample = load_corpus("sample")
    adapted = train("general", rows(sample.texts[:50], (sample.scores[:50] > 3) * 1), folds=0)
    adapted.save(tmp_path / "mine.sts")
    texts, is_match = sample.texts[50:90], sample.scores[50:90] > 3
    scores = Scorer.load(tmp_path / "mine.sts").score(texts)
    assert scores.tolist() == adapted.score(texts).tolist()
    assert adapted.scale == (0, 1)
    assert np.mean((scores > 0.5) == is_match) > 0.75
    assert Index(["Pao dinar", "Cijena hljeba"], scorer=adapted).query("cena hleba")[0].score == 1
    assert explain("Lift radi", "Lift ne radi", scorer=tmp_path / "mine.sts").conflicts


def test_train_shows_the_default_s_figure_on_the_same_folds(cli, small_corpus, tmp_path):
    arguments = "--corpus", small_corpus, "--output", tmp_path / "m", "--format", "json"
    found = cli("train", "--model", "word-overlap", *arguments).json["cross_validation"]
    (default,) = cli(
        "evaluate", "--scorer", "general", "--folds", 5, *arguments[:2], "--format", "json"
    ).json["results"]
    assert found["default_value"] == pytest.approx(default["value"])
    assert f"the default scorer gets {default['value']:.3f}, which is better" in found["note"]


@pytest.mark.parametrize("name", PAPER_MODELS)
def test_the_paper_s_models_are_ready_scorers_under_their_corpus_s_terms(name, news):
    with pytest.warns(StsWarning, match="non-commercial"):
        scorer = Scorer.bundled(name)
    scores = scorer.score(news.texts)
    stored = json.loads((RESULTS / f"{name}.cv.json").read_bytes())["results"][0]["pearson"]
    assert abs(np.mean(scores - news.scores)) < 0.05
    assert np.corrcoef(scores, news.scores)[0, 1] == pytest.approx(stored, abs=0.025)


def test_a_ready_paper_model_is_marked_on_the_corpus_that_it_was_fitted_to(news):
    (result,) = run_benchmark(Scorer.bundled("linstss"), (), tasks="sts.news.sr")
    assert result.seen


def test_a_scorer_can_be_named_wherever_one_is_taken():
    a, b, ensemble = "Pada kiša", "Kiša lije", Scorer.bundled("ensemble")
    assert similarity(a, b, scorer="ensemble") == ensemble.score([(a, b)])[0] != similarity(a, b)
    assert explain(a, b, scorer="ensemble") == explain(a, b, scorer=ensemble)
    assert Index([a], scorer="ensemble").scorer is ensemble
    assert dedupe([a, b], 1, scorer="ensemble").pairs[0].score == pytest.approx(
        similarity(a, b, scorer=ensemble)
    )
    (result,) = run_benchmark("ensemble", tasks="sample")
    assert result.record["scorer"] == ensemble.signature
    with pytest.raises(InputError, match="must first learn"):
        similarity(a, b, scorer="general-ensemble")
    with pytest.raises(InputError, match="is not a scorer"):
        similarity(a, b, scorer=len)
