import json
import runpy
import sys
from importlib.util import find_spec
from operator import itemgetter
from pathlib import Path

import pytest

from stsfinegrain.experiments import published
from stsfinegrain.experiments.reproduction import JOINT_VECTOR_SCALE

ROOT = Path(__file__).parents[2]


def assert_as_documented(cells):
    stored = json.loads((ROOT / "benchmarks" / "results" / "reproduce.json").read_bytes())
    place = itemgetter("table", "row", "model")
    documented = {place(cell): cell["ours"] for cell in stored["cells"]}
    for cell in cells:
        assert cell["ours"] == pytest.approx(documented[place(cell)], abs=0.002), cell


def test_ours_stand_beside_the_papers_with_their_stand_ins(cli, data_dir):
    tables = [part for number in (2, 3, 4, 5) for part in ("--table", number)]
    cells = {
        (c["row"], c["model"]): c
        for c in cli("reproduce", *tables, "--format", "json").json["cells"]
    }
    assert len(cells) == 6 + 10 + 7 + 24
    not_run = {row for (row, _), cell in cells.items() if cell["ours"] is None}
    assert not_run == (set() if find_spec("cstlempy") else {"cst"})
    assert cells["none", "word-overlap"]["difference"] == cells["pairs", None]["difference"] == 0
    for stemmer in ("milosevic", "ljubesic-pandzic", "keselj-sipka-greedy", "keselj-sipka-optimal"):
        assert abs(cells[stemmer, "word-overlap"]["difference"]) <= 0.001
        assert abs(cells[stemmer, "joint"]["difference"]) <= 0.002
    assert cells["btagger-suffix", "word-overlap"]["stand_ins"] == "B"
    assert cells["reldi", "joint"]["stand_ins"] == "V S L"
    assert_as_documented(c for c in cells.values() if c["model"] and c["row"] not in not_run)


def test_table_6_is_as_documented_for_the_models_that_need_no_search(cli, data_dir, monkeypatch):
    first_three = {row: figures[:3] for row, figures in published.CROSS_VALIDATED.items()}
    monkeypatch.setattr(published, "CROSS_VALIDATED", first_three)
    cells = cli("reproduce", "--table", 6, "--format", "json", "--jobs", 1).json["cells"]
    assert len(cells) == 9
    assert_as_documented(cells)


def test_a_row_that_cannot_be_run_says_why(cli, data_dir, monkeypatch):
    monkeypatch.setattr(published, "WHOLE_CORPUS", {"cst": published.WHOLE_CORPUS["cst"]})
    monkeypatch.setitem(sys.modules, "cstlempy", None)
    run = cli("reproduce", "--table", 5, "--format", "json")
    cells = run.json["cells"]
    assert [cell["ours"] for cell in cells] == [None] * 3
    assert "'cst' extra" in cells[0]["not_run"]
    assert "--lemmas cst=FILE" in run.err


def test_joints_scale_is_the_one_that_clss_chooses(data_dir):
    script = runpy.run_path(ROOT / "scripts" / "choose_joint_scale.py")
    assert script["best"](script["correlations"]()) == JOINT_VECTOR_SCALE
