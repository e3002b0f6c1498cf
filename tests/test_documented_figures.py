"""The stored results, from which the docs' tables come, are what the code gives."""

import json
from pathlib import Path

import pytest

from stsfinegrain import Scorer, run_benchmark, run_experiment
from stsfinegrain.models.catalog import PAPER_MODELS

ROOT = Path(__file__).parents[1]
RESULTS = ROOT / "benchmarks" / "results"


def stored(name):
    return json.loads((RESULTS / name).read_bytes())["results"]


@pytest.mark.parametrize("name", ["general", "ensemble"])
def test_a_bundled_scorer_gets_its_stored_figures(name, data_dir):
    tasks = ["sts.news.sr", "clss.phrase-sentence", "paraphrase.sr", "tatoeba.sr", "xsid.sr"]
    tasks += ["qrev.sr", "contrasts", "search.xsid"]
    expected = {r["corpus"]: r["value"] for r in stored("benchmark.json") if r["model"] == name}
    found = {result.corpus: result.value for result in run_benchmark(name, tasks=tasks)}
    # Another ONNX Runtime rounds differently: 1.20 turns 3 of paraphrase.sr's 359 test pairs.
    assert found == pytest.approx({task: expected[task] for task in tasks}, abs=0.01)


@pytest.mark.parametrize("name", ["general", "accurate", "ensemble"])
def test_the_stored_run_is_of_the_scorer_that_ships(name):
    signatures = [r["signature"] for r in stored("benchmark.json") if r["model"] == name]
    assert signatures
    assert all(f"scorer={Scorer.bundled(name).signature[:12]}" in s for s in signatures)


def test_the_paper_s_models_get_the_leaderboard_s_figures(data_dir):
    found = {r.model: r.pearson for r in run_experiment(PAPER_MODELS, "sts.news.sr")}
    expected = {name: stored(f"{name}.cv.json")[0]["pearson"] for name in PAPER_MODELS}
    assert found == pytest.approx(expected, abs=0.005)
