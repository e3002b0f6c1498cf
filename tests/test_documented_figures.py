"""The accuracies in the docs are what the code gives, wherever that takes no large network."""

import json
import re
from pathlib import Path

import pytest

from stsfinegrain import Scorer, run_benchmark, run_experiment
from stsfinegrain.models.catalog import PAPER_MODELS

ROOT = Path(__file__).parents[1]
RESULTS = ROOT / "benchmarks" / "results"


def stored(name):
    return json.loads((RESULTS / name).read_bytes())["results"]


def documented():
    """Return the figures of the benchmark's first table, by system and task."""
    section = (ROOT / "docs" / "benchmark.md").read_text("utf-8").split("## Results")[1]
    header, _, *rows = (
        [cell.strip(" `*") for cell in line.strip("|").split("|")]
        for line in re.search(r"(^\|.*\n)+", section, re.MULTILINE)[0].splitlines()
    )
    return {
        (system, row[0].split()[0]): float(cell.split()[0])
        for row in rows
        for system, cell in zip(header[3:], row[3:], strict=True)
        if row[0]
    }


def test_the_benchmark_s_table_is_the_stored_run():
    found = {(r["model"], r["corpus"]): round(r["value"], 3) for r in stored("benchmark.json")}
    assert found == documented()


@pytest.mark.parametrize("name", ["general", "ensemble"])
def test_a_bundled_scorer_gets_its_documented_figures(name, data_dir):
    expected = {task: value for (system, task), value in documented().items() if system == name}
    results = run_benchmark(Scorer.bundled(name), tasks=list(expected))
    assert len(expected) == 7
    assert {r.corpus: r.value for r in results} == pytest.approx(expected, abs=0.005)


@pytest.mark.parametrize("name", ["general", "accurate", "ensemble"])
def test_the_stored_run_is_of_the_scorer_that_ships(name):
    signatures = [r["signature"] for r in stored("benchmark.json") if r["model"] == name]
    assert signatures
    assert all(f"scorer={Scorer.bundled(name).signature[:12]}" in s for s in signatures)


def test_the_paper_s_models_get_the_leaderboard_s_figures(data_dir):
    found = {r.model: r.pearson for r in run_experiment(PAPER_MODELS, "sts.news.sr")}
    expected = {name: stored(f"{name}.cv.json")[0]["pearson"] for name in PAPER_MODELS}
    assert found == pytest.approx(expected, abs=0.005)
