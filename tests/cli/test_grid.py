"""Repeated options, `--config`, `--baseline`, and predictions in other layouts."""

import json
import statistics

import pytest


@pytest.fixture
def evaluate(cli, small_corpus):
    def run(options, *more):
        common = "--corpus", small_corpus, "--folds", 2, "--jobs", 1
        return cli("evaluate", *common, *options.split(), *more)

    return run


def test_repeated_options_run_as_a_grid(evaluate):
    params = "--param string_weight=0.2 --param string_weight=0.8"
    found = evaluate(
        f"--corpus sample --model linstss --model joint {params} --seed 1 --seed 2 --format json"
    ).json
    labels = "linstss (string_weight=0.2)", "linstss (string_weight=0.8)", "joint"
    assert [(r["corpus"], r["seed"], r["label"]) for r in found["results"]] == [
        (corpus, seed, label)
        for corpus in ("small.tsv", "sample")
        for seed in (1, 2)
        for label in labels
    ]
    values = [found["results"][i]["value"] for i in (0, 3)]
    assert values[0] != values[1]
    assert (found["summary"][0]["mean"], found["summary"][0]["std"]) == pytest.approx(
        (statistics.mean(values), statistics.stdev(values))
    )


def test_each_corpus_of_a_run_has_its_own_signature_and_coverage(evaluate, cli):
    both = evaluate("--corpus sample --model joint --format json").json["results"]
    alone = cli("evaluate", "--corpus", "sample", "--model", "joint", "--folds=2", "--format=json")
    assert both[1] == alone.json["results"][0]
    assert both[0]["coverage"] != both[1]["coverage"]


def test_a_config_file_is_the_same_as_its_options(evaluate, tmp_path):
    path = tmp_path / "run.toml"
    lines = 'model = "linstss"', "seed = [1, 2]", "fold_diacritics = true", 'format = "json"'
    path.write_text("\r\n".join([*lines, "[param]", "string_weight = [0.2, 0.8]"]), "utf-8-sig")
    params = "--param string_weight=0.2 --param string_weight=0.8"
    typed = evaluate(f"--model linstss --seed 1 --seed 2 --fold-diacritics {params} --format json")
    assert evaluate("--config", path).json == typed.json
    assert {r["seed"] for r in evaluate("--seed 5 --config", path).json["results"]} == {5}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("modle = 'joint'", "no option is named 'modle'"),
        ("protocol = ['cv', 'paper']", "takes one value"),
        ("seed = 1.5", "'seed': '1.5' is not a valid integer"),
        ("model = joint", "not valid TOML"),
    ],
)
def test_a_bad_config_file_says_why(text, message, evaluate, tmp_path):
    (tmp_path / "run.toml").write_text(text)
    run = evaluate("--config", tmp_path / "run.toml")
    assert run.status == 2
    assert message in run.err


def test_a_baseline_meets_each_other_row_once(evaluate):
    models = "--model word-overlap --model joint --model linstss"
    found = evaluate(f"{models} --baseline joint --format json").json["comparisons"]
    assert {(test["a"], test["b"]) for test in found} == {
        ("word-overlap", "joint"),
        ("linstss", "joint"),
    }
    assert "Choose from: 'word-overlap'" in evaluate(f"{models} --baseline ensemble").err


@pytest.mark.parametrize(
    ("format", "best", "mark"),
    [("markdown", "**1.0000**", r"\*"), ("latex", r"\textbf{1.0", "^{*}")],
)
def test_the_best_and_the_significant_are_marked(format, best, mark, evaluate, scores, tmp_path):
    (tmp_path / "oracle").write_text("".join(f"{score}\n" for score in scores))
    lines = evaluate(f"--model joint --format {format} --predictions", tmp_path / "oracle").out
    joint, oracle = (line for line in lines.splitlines() if " to " in line)
    assert (best in oracle, mark in joint) == (True, True)


@pytest.mark.parametrize("name", ["out.tsv", "out.csv", "out.jsonl"])
def test_predictions_may_be_what_score_wrote(name, cli, evaluate, small_corpus, tmp_path):
    scoring = "score", "--model", "ensemble", "--input", small_corpus
    assert cli(*scoring, "--output", tmp_path / name).status == 0
    scorer, read = evaluate("--scorer ensemble --format json --predictions", tmp_path / name).json[
        "results"
    ]
    assert read["value"] == pytest.approx(scorer["value"], abs=0.002)


def test_predictions_may_be_json_lines(evaluate, scores, tmp_path):
    rows = [{"id": 40 - at, "prediction": -score} for at, score in enumerate(scores)]
    (path := tmp_path / "p.jsonl").write_text("\n".join(map(json.dumps, rows)))
    (found,) = evaluate("--format json --predictions", path).json["results"]
    assert found["value"] == pytest.approx(-1)


@pytest.mark.parametrize(
    ("header", "expected"), [("id,prediction", [0, 1, 2]), ("ocena", [0, 1.1, 2.2])]
)
def test_a_header_tells_a_separator_from_a_decimal_comma(header, expected, evaluate, tmp_path):
    (path := tmp_path / "p.csv").write_text(
        "\n".join([header, *(f"{n},{n % 5}" for n in range(40))])
    )
    (found,) = evaluate("--protocol full --format json --predictions", path).json["results"]
    assert found["folds"][0]["predictions"][:3] == expected


@pytest.mark.parametrize(("header", "end"), [("id,prediction", ","), ("id", "")])
def test_row_numbers_are_not_taken_for_predictions(header, end, evaluate, tmp_path):
    (path := tmp_path / "p.csv").write_text("\n".join([header, *(f"{n}{end}" for n in range(40))]))
    assert evaluate("--predictions", path).status == 2


def test_predictions_in_another_order_are_refused(evaluate, small_corpus, tmp_path):
    lines = small_corpus.read_text("utf-8").splitlines()
    (tmp_path / "p.tsv").write_text("".join(f"{line}\t1\n" for line in lines[::-1]), "utf-8")
    assert "not the texts of pair 1" in evaluate("--predictions", tmp_path / "p.tsv").err


def test_the_folding_is_basic_unless_asked_for(evaluate):
    assert "folding" not in evaluate("--model joint").out
    assert "folding=full" in evaluate("--model joint --folding full").out
