"""What goes wrong ends in one line that names the cause, and leaves no mixed files."""

import errno
import os
import sys

import click
import numpy as np
import pytest

from stsfinegrain import (
    InputError,
    ResourceError,
    compare,
    evaluate_model,
    load_corpus,
    run_experiment,
)
from stsfinegrain.cli.main import main
from stsfinegrain.models.catalog import MODELS


@pytest.mark.parametrize(
    ("error", "status", "message"),
    [
        (EOFError("Ran out of input"), 2, "A file ended too early"),
        (MemoryError(), 2, "Out of memory"),
        (KeyboardInterrupt(), 130, "Interrupted."),
    ],
)
def test_only_ctrl_c_is_an_interruption(error, status, message, capsys):
    @click.command()
    def failing():
        raise error

    with pytest.raises(SystemExit) as stop:
        main([], failing)
    (line,) = capsys.readouterr().err.strip().splitlines()
    assert (stop.value.code, message in line) == (status, True)


@pytest.mark.parametrize("command", [["score", "Da"], ["explain", "Da"], ["search", "--in", "-"]])
def test_an_argument_in_another_encoding_is_refused(command, capsys):
    with pytest.raises(SystemExit) as stop:
        main([*command, "šalter".encode("cp1250").decode(errors="surrogateescape")])
    assert (stop.value.code, "encoding of your locale" in capsys.readouterr().err) == (2, True)


def test_windows_expands_nothing_in_a_text(monkeypatch):
    texts, given = ["%HOME% ~ $HOME", "*"], []
    command = click.Command("c", params=[click.Argument(["texts"], nargs=-1)])
    command.callback = lambda texts: given.extend(texts)
    monkeypatch.setattr(sys, "argv", ["stsfinegrain", *texts])
    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr(os, "name", "nt")
        main(None, command)
    assert given == texts


@pytest.mark.parametrize("n_written", range(4))
def test_a_full_disk_leaves_the_old_run_whole(n_written, small_corpus, tmp_path, monkeypatch):
    run_experiment("word-overlap", small_corpus, folds=2).write(tmp_path)
    before, room = {path: path.read_bytes() for path in tmp_path.iterdir()}, iter(range(n_written))
    results = run_experiment("joint", small_corpus, folds=2)

    def sync(descriptor):
        if next(room, None) is None:
            raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", sync)
    with pytest.raises(ResourceError, match=r"Cannot write .*No space left"):
        results.write(tmp_path)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_an_output_never_replaces_an_input(cli, small_corpus, tmp_path):
    (corpus := tmp_path / "predictions.csv").write_bytes(small_corpus.read_bytes())
    model = "--model", "word-overlap"
    for arguments in (
        ("evaluate", "--corpus", corpus, *model, "--output", tmp_path),
        ("evaluate", "--corpus", corpus, "--export-folds", corpus),
        ("benchmark", "--task", corpus, *model, "--output", tmp_path),
        ("train", "--corpus", corpus, *model, "--output", corpus),
    ):
        assert "is itself an input" in cli(*arguments).err
    assert corpus.read_bytes() == small_corpus.read_bytes()


def test_a_plug_in_imports_the_module_beside_it(cli, small_corpus, tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", sys.path.copy())
    monkeypatch.setattr(MODELS, "_registered", {})
    (tmp_path / "beside_it.py").write_text("def length(pair):\n    return len(pair.a)\n")
    (tmp_path / "a.py").write_text(
        "import beside_it\nfrom stsfinegrain import *\n\n@register_model('long')\n"
        "class Long(SimilarityModel):\n"
        "    def similarity(self, pair):\n        return beside_it.length(pair)\n"
    )
    model = "--plugin", tmp_path / "a.py", "--model", "long"
    run = cli("evaluate", "--corpus", small_corpus, *model, "--folds", 2, "--jobs", 2)
    assert run.status == 0, run.err


def test_generators_and_a_column_of_scores_are_read(small_corpus):
    corpus = load_corpus(small_corpus)
    expected = evaluate_model("joint", corpus.texts, corpus.scores, folds=2)
    for texts, gold in [
        (iter(corpus.texts), iter(corpus.scores)),
        (np.array(corpus.texts), corpus.scores[:, None]),
    ]:
        assert evaluate_model("joint", texts, gold, folds=2).value == expected.value
    assert compare(iter([expected, expected]), resamples=9).differences[0].difference == 0


def test_a_bad_number_is_named(pairs, scores):
    result = evaluate_model("joint", pairs, scores, folds=2)
    for call, message in [
        (lambda: compare([result, result], resamples=0), "resamples=0"),
        (lambda: compare([result, result], seed=-1), "seed=-1"),
        (lambda: evaluate_model("joint", pairs, scores, seed=-1), "seed=-1"),
        (lambda: evaluate_model("joint", pairs, scores, folds=2.5), "folds=2.5"),
        (lambda: evaluate_model("joint", pairs, scores, folds=0), "folds=0"),
        (lambda: evaluate_model("joint", pairs, scores, jobs="2"), "jobs='2'"),
        (lambda: evaluate_model("joint", pairs, np.c_[scores, scores]), "single column"),
    ]:
        with pytest.raises(InputError, match=message):
            call()


def test_a_list_of_values_in_one_param_is_explained(cli, small_corpus):
    run = cli("evaluate", "--corpus", small_corpus, "--model", "ensemble", "--param", "alpha=.2,.8")
    assert "give --param once for each value" in run.err


def test_a_missing_text_column_is_the_cause_that_is_given(cli, tmp_path):
    (tmp_path / "c.csv").write_text("id,text1,score\n1,Pada kiša.,3\n2,Sneg je.,1\n", "utf-8")
    run = cli("evaluate", "--corpus", tmp_path / "c.csv")
    assert run.status == 2
    assert "not a number" not in run.err
    assert "text1" in run.err


@pytest.mark.parametrize("command", ["evaluate --corpus", "benchmark --task", "train --corpus"])
def test_unscored_rows_can_be_skipped(command, cli, small_corpus, tmp_path):
    def run(path, *more):
        options = "--model", "joint", "--output", tmp_path / "out", "--format", "json"
        return cli(*command.split(), path, *options, *more)

    marked, blank = tmp_path / "marked.tsv", tmp_path / "blank.tsv"
    marked.write_bytes(small_corpus.read_bytes() + b"-1\tBez ocene.\tNema je.\n")
    blank.write_bytes(small_corpus.read_bytes() + b"\tBez ocene.\tNema je.\n")
    assert "line 41: -1 is the only negative score" in run(marked).err
    assert "line 41" in run(blank).err
    for path in (marked, blank):
        found = run(path, "--skip-unscored").json
        assert found.get("results", [found])[0]["n_pairs"] == 40
