"""The Java tool's outputs, and the paper's figures."""

import csv

import numpy as np
import pytest

from stsfinegrain import PaperSplit, Preprocessor, evaluate_model, load_corpus, make_model
from stsfinegrain.models.catalog import PAPER_MODELS

UNDERCOUNTED_SUBSTRINGS = [567, 1014]


@pytest.fixture(scope="module")
def reference(reference_dir):
    corpus = load_corpus(reference_dir / "pairs.txt", scores=reference_dir / "scores.txt")
    files = {name: reference_dir / f"{name}.txt" for name in ("vectors", "frequencies", "tags")}
    return Preprocessor(pretokenized=True, **files).transform(corpus.texts), corpus.scores


def read_table(path):
    with path.open(encoding="utf-8") as file:
        return list(csv.DictReader(file, delimiter="\t"))


@pytest.mark.parametrize("name", PAPER_MODELS)
def test_each_pair_scores_as_in_the_java_tool(name, reference, reference_dir):
    model, classes = make_model(name), np.arange(29)
    model.string_weight_ = 0.5
    model.weights_ = 0.7 + 0.1 * (3 * classes % 7)
    model.allowed_ = ((classes[:, None] + classes) % 5 != 0) | np.eye(29, dtype=bool)
    expected = [float(row[name]) for row in read_table(reference_dir / "expected-scores.tsv")]

    errors = np.abs(model.predict(reference[0]) - expected)

    assert np.delete(errors, UNDERCOUNTED_SUBSTRINGS).max() < 1e-6
    assert errors.max() < 0.002


def test_the_folds_are_the_java_tools(reference, reference_dir):
    lines = (reference_dir / "paper-folds.txt").read_text().splitlines()
    found = [test.tolist() for _, test in PaperSplit(10).split(*reference)]
    assert found == [sorted(map(int, line.split())) for line in lines]


@pytest.mark.parametrize(
    ("name", "expected"),
    list(zip(PAPER_MODELS, [0.737455, 0.547928, 0.737815, 0.748053, 0.747317], strict=False)),
)
def test_the_mean_figures_are_the_java_tools(name, expected, reference):
    result = evaluate_model(make_model(name), *reference, protocol="paper")
    assert result.pearson == pytest.approx(expected, abs=2e-6)


@pytest.mark.parametrize(("fold", "start"), [(0, (0.7, False)), (1, (1.3, True))])
def test_every_move_of_a_climb_is_the_java_tools(fold, start, reference, reference_dir):
    pairs, scores = reference
    train, test = list(PaperSplit(10).split(pairs, scores))[fold]
    climbs = read_table(reference_dir / "expected-climbs.tsv")
    _, *expected = [row for row in climbs if row["fold"] == str(fold)]

    model = make_model("pos-tf-stss", string_weight=0.5, inner_protocol="paper")
    learned = model.fit(pairs[train], scores[train]).learned()

    assert tuple(learned["start"].values()) == start
    for move, row in zip(learned["moves"], expected, strict=True):
        assert (move["parameter"], move["change"]) == (row["parameter"], row["change"])
        assert move["train_r"] == pytest.approx(float(row["train_r"]), abs=2e-6)
    held_out = model.score(pairs[test], scores[test])
    assert held_out == pytest.approx(float(expected[-1]["test_r"]), abs=2e-6)


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ("--tokenizer whitespace --protocol full", 0.6461),
        ("--normalizer none --protocol full", 0.6869),
        ("--normalizer none --protocol paper", 0.6970),
    ],
)
def test_word_overlap_gives_the_papers_digits(options, expected, cli, data_dir):
    run = cli("evaluate", "--model", "word-overlap", *options.split(), "--format", "json")
    (result,) = run.json["results"]
    assert round(result["pearson"], 4) == result["published"]["pearson"] == expected


def test_the_bundled_resources_reach_the_papers_stemmed_figures(news):
    pairs = Preprocessor().transform(news.texts)
    for name, published in zip(PAPER_MODELS[3:], [0.7444, 0.7573, 0.7593, 0.7665], strict=True):
        result = evaluate_model(make_model(name), pairs, news.scores, protocol="paper")
        assert result.pearson >= published, name
