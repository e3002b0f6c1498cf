"""Files that earlier releases wrote still open, and give what they gave. Never rewrite these."""

import json

import pytest

from stsfinegrain import Scorer, compare, load_results


@pytest.mark.parametrize("name", ["ensemble", "pos-tf-stss", "joint"])
def test_a_model_of_version_1_gives_its_scores(name, formats):
    expected = json.loads((formats / "model-v1.scores.json").read_bytes())
    found = Scorer.load(formats / f"model-v1.{name}.sts").score(expected["texts"])
    assert found == pytest.approx(expected[name], abs=1e-3)


def test_results_of_version_1_give_their_figures(formats):
    records = json.loads((formats / "results-v1.json").read_bytes())["results"]
    results = load_results(formats / "results-v1.json")
    for result, record in zip(results, records, strict=True):
        assert (result.model, result.signature) == (record["model"], record["signature"])
        assert result.pearson == pytest.approx(record["pearson"])
        assert [fold.params for fold in result.folds] == [f["params"] for f in record["folds"]]
    assert len(compare(results).differences) == 1


def test_the_recorded_results_follow_from_their_predictions(formats, data_dir):
    paths = sorted((formats.parents[1] / "benchmarks" / "results").glob("*.*.json"))
    assert "neural-ensemble.paper.json" in [path.name for path in paths]
    for path in paths:
        (record,) = json.loads(path.read_bytes())["results"]
        assert "gold" not in record
        assert load_results(path)[0].pearson == pytest.approx(record["pearson"])
