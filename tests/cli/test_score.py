import csv
import json
import sys

import openpyxl
import pytest
from scipy import stats

pytestmark = pytest.mark.usefixtures("in_tmp_path")


@pytest.fixture
def in_tmp_path(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def score(cli, tmp_path):
    """Save the files that are given as keywords, with _ for the dot, and run `score`."""

    def run(*arguments, **files):
        for name, text in files.items():
            (tmp_path / name.replace("_", ".")).write_bytes(text.replace("→", "\t").encode())
        return cli("score", "--model", "ensemble", *arguments)

    return run


BLANK = "id,text1,text2\n007,Kiša,Киша\n008,Rode,\n009,\u200b,Sneg\n"


def test_a_blank_text_gets_a_blank_score_and_one_note(score):
    run = score("--input", "in.csv", in_csv=BLANK)
    assert run.out.splitlines()[1:3] == ["007,Kiša,Киша,5.00", "008,Rode,,"]
    assert run.err.count("blank text") == run.err.count("2 of 3 pairs") == 1
    assert score("--input", "in.csv", "--format", "json").json == {"scores": [5, None, None]}


def test_the_output_takes_the_format_of_its_name(score, tmp_path):
    score("--input", "in.csv", "--output", "out.xlsx", in_csv=BLANK)
    rows = list(openpyxl.open("out.xlsx").active.values)
    assert rows[1:3] == [("007", "Kiša", "Киша", 5), ("008", "Rode", None, None)]
    score("--input", "in.tsv", "--output", "out.jsonl", in_tsv="Kiša→Киша\n")
    written = json.loads((tmp_path / "out.jsonl").read_bytes())
    assert written == {"column1": "Kiša", "column2": "Киша", "similarity": 5}
    in_place = ("--input", "in.tsv", "--output", "in.tsv")
    assert "itself an input" in score(*in_place, "--format", "csv").err


@pytest.mark.parametrize("plain_rows", [1, 600])
def test_the_sts_benchmarks_scores_stand_in_one_column(score, plain_rows):
    row = "main-news→vesti→2015→0001→4.0→Kiša→Киша"
    run = score("--input", "in.tsv", in_tsv=f"{row}\n" * plain_rows + f"{row}→izvor→izvor\n")
    assert {line.split("\t")[9] for line in run.out.splitlines()} == {"5.00"}


def test_a_first_line_that_may_be_a_header_stops_the_run(score):
    run = score("--input", "in.csv", in_csv="original,prevod\nGori šuma.,Šuma gori.\n")
    assert (run.status, run.out) == (2, "")
    assert "may be a header or a row. Give --header" in run.err
    for answer in (("--columns", "original,prevod"), ("--header",)):
        assert score("--input", "in.csv", *answer).out.startswith("original,prevod,similarity\n")
    assert score("--input", "in.csv", "--no-header", "--format", "json").json["scores"][1] > 4


def test_a_missing_text_column_is_named_as_the_cause(score):
    run = score("--input", "in.csv", in_csv="id,sentence1,izvor\n1,Gori šuma.,Naš list\n")
    assert "which two of 'id', 'sentence1', 'izvor' hold the texts" in run.err


def test_a_carriage_return_stays_inside_its_cell(score, tmp_path):
    pair = {"sentence1": "Kiša\r=1+1", "sentence2": " =1+1"}
    score("--input", "in.jsonl", "--output", "out.csv", in_jsonl=json.dumps(pair))
    with (tmp_path / "out.csv").open(encoding="utf-8", newline="") as file:
        _, row = csv.reader(file)
    assert row[:2] == ["Kiša\r=1+1", "' =1+1"]


def test_a_terminal_gets_no_escape_sequence_and_a_pipe_gets_the_text(score, monkeypatch):
    assert "\x1b[2J" in score("--input", "in.tsv", in_tsv="\x1b[2JKiša→Sneg\n").out
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    assert score("--input", "in.tsv").out.startswith("\\x1b[2JKiša\t")


def test_aligned_files_give_the_mean_and_its_interval(score):
    files = {
        "ref_txt": "Pada kiša\nPao dinar\nRode\nGori šuma\n" * 5,
        "hyp_txt": "Kiša lije\nPao dinar\n\nSneg veje\n" * 5 + "\n",
    }
    found = score("--aligned", "ref.txt", "hyp.txt", "--format", "json", **files).json
    scores = [value for value in found["scores"] if value is not None]
    assert found["scores"][1:3] == [5, None]
    assert (found["mean"], found["n_scored"]) == (pytest.approx(sum(scores) / 15), 15)
    assert found["interval"] == pytest.approx(stats.ttest_1samp(scores, 0).confidence_interval())
    assert f"Mean score: {found['mean']:.2f}" in score("--aligned", "ref.txt", "hyp.txt").err
    assert "give --aligned ref.txt hyp.txt" in score("ref.txt", "hyp.txt").err


def test_aligned_files_of_other_lengths_are_refused_at_once(score):
    run = score("--aligned", "a.txt", "b.txt", a_txt="Kiša\nSneg\n", b_txt="Kiša\n")
    assert (run.status, run.out) == (2, "")
    assert "a.txt has 2 texts and b.txt has 1" in run.err
