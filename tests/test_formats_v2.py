"""Files of version 2 still open, and give what they gave. Never rewrite these."""

import json
import runpy

import pytest

from stsfinegrain import Scorer, compare, load_results, run_benchmark


@pytest.mark.parametrize("name", ["ensemble", "linstss", "search"])
def test_a_model_of_version_2_gives_its_scores(name, formats, small_corpus):
    expected = json.loads((formats / "model-v2.scores.json").read_bytes())
    scorer = Scorer.load(formats / f"model-v2.{name}.sts")
    assert scorer.score(expected["texts"]) == pytest.approx(expected[name], abs=1e-3)
    assert run_benchmark(scorer, tasks=small_corpus)[0].n_seen == 40


def test_results_of_version_2_give_their_figures(formats):
    records = json.loads((formats / "results-v2.json").read_bytes())["results"]
    results = load_results(formats / "results-v2.json")
    assert {result.metric for result in results} == {"pearson", "accuracy", "top1"}
    for result, record in zip(results, records, strict=True):
        assert (result.seen, result.trained_on) == (record["seen"], record["trained_on"])
        assert (result.value, *result.interval) == pytest.approx(
            (record["value"], *record["interval"])
        )
        assert result.f1 == pytest.approx(record.get("f1"))
        assert result.by_category == pytest.approx(record.get("by_category", {}))
    assert len(compare(results, resamples=200).differences) == 3


def test_the_scoreboard_joins_and_renames_stored_runs(formats):
    scoreboard = runpy.run_path(formats.parents[1] / "benchmarks" / "scoreboard.py")
    results = scoreboard["joined"]([formats / "results-v2.json"] * 2, [("joint", "renamed")])
    assert len(results) == 6
    table = results.render("markdown")
    assert "renamed" in table
    assert all(f"{result.value:.3f} (" in table for result in results)
