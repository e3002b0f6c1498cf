import csv
from pathlib import Path

import pandas as pd
import pytest

NEWS = """id,datum,naslov
007,2024-02-01,Gori deponija
008,2024-02-01,Stigle rode
009,2024-02-01,
010,2025-06-19,Гори депонија!
"""
CHAIN = """Vlada je usvojila novi zakon o radu
Vlada je usvojila novi zakon o lovu
Vlada je usvojila novi plan o lovu
Vlada je odbila novi plan o lovu
Skupština je odbila novi plan o lovu
"""


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("news.csv").write_text(NEWS, "utf-8")


def test_three_typings_make_three_pairs_and_one_group(cli):
    Path("t").write_text("Pao dinar\nPao dinar\n\nПао динар\nSneg u Nišu\n\n", "utf-8")
    found = cli("dedupe", "t", "--format", "json").json
    assert [tuple(pair.values()) for pair in found["pairs"]] == [(1, 2, 5), (1, 4, 5), (2, 4, 5)]
    assert found["groups"] == [[1, 2, 4]]
    cli("dedupe", "t", "--output", "kept")
    assert Path("kept").read_text("utf-8") == "Pao dinar\n\nSneg u Nišu\n\n"


def test_a_table_is_compared_by_its_column_of_texts(cli):
    run = cli("dedupe", "news.csv", "--format", "json")
    assert (run.json["groups"], run.json["pairs"]) == ([[1, 4]], [{"a": 1, "b": 4, "score": 5}])
    assert run.err.count("1 of 4 rows have no text") == 1


def test_the_table_is_written_without_its_duplicates_and_those_apart(cli):
    run = cli("dedupe", "news.csv", "--output", "kept.csv", "--removed", "gone.xlsx")
    assert run.out == "Removed 1 of 4 rows, as saying the same.\n"
    assert Path("kept.csv").read_text("utf-8").splitlines() == NEWS.splitlines()[:4]
    (gone,) = pd.read_excel("gone.xlsx", dtype=object).to_dict("records")
    assert gone == {
        **{"id": "010", "datum": "2025-06-19", "naslov": "Гори депонија!", "row": 4},
        **{"similarity": 5, "match_row": 1, "match_text": "Gori deponija"},
    }


@pytest.mark.parametrize("known", ["news.csv", "index"])
def test_new_texts_are_compared_with_a_table_or_an_index_and_not_each_other(cli, known):
    Path("new.txt").write_text("Pao dinar\nPao dinar\nstigle rode\n")
    cli("index", "news.csv", "--output", "index")
    arguments = ("dedupe", "new.txt", "--against", known, "--format", "json")
    assert cli(*arguments).json["pairs"] == [{"a": 3, "b": 2, "score": 5}]
    assert cli(*arguments, "--output", "kept").json["removed"] == [
        {"row": 3, "match": 2, "score": 5}
    ]
    assert Path("kept").read_text() == "Pao dinar\nPao dinar\n"


def test_a_chain_shows_its_lowest_score(cli):
    Path("t").write_text(CHAIN, "utf-8")
    arguments = ("dedupe", "t", "--model", "ensemble", "--groups-only", "--threshold", 4)
    found = cli(*arguments, "--format", "json").json
    assert found["groups"] == [[1, 2, 3, 4, 5]]
    assert found["lowest_scores"] == [pytest.approx(0.89, abs=0.01)]
    assert "Group 1 is a chain: lines 1 and 5 score only 0.89." in cli(*arguments).out


def test_a_conflict_is_shown_and_can_be_ignored(cli):
    Path("t").write_text(
        "".join(f"Vaš paket stiže na adresu do {n} časova\n" for n in (14, 16)), "utf-8"
    )
    arguments = ("dedupe", "t", "--threshold", 1, "--output", "kept")
    assert "Removed 0 of 2 lines, at 1 or more. Kept for a conflict: 1." in cli(*arguments).out
    assert cli(*arguments, "--format", "json").json["conflicting"][0]["conflicts"] == ["number"]
    assert "Removed 1 of 2" in cli(*arguments, "--ignore-conflicts").out


def test_streamed_csv_is_in_the_order_of_the_groups(cli):
    Path("t").write_text('Pao "dinar", opet\nSneg u Nišu\n' * 3, "utf-8")
    header, *rows = csv.reader(cli("dedupe", "t", "--format", "csv").out.splitlines())
    assert header == ["group", "a", "b", "score", "text a", "text b"]
    assert ["".join(row[:3]) for row in rows] == ["113", "115", "135", "224", "226", "246"]
    assert rows[0][3:] == ["5.00", 'Pao "dinar", opet', 'Pao "dinar", opet']


def test_a_table_of_very_many_pairs_gives_way_to_the_groups(cli):
    Path("t").write_text("Pao dinar\n" * 250)
    run = cli("dedupe", "t")
    assert "31,125 pairs are too many for a table" in run.err
    assert run.out.count("Pao dinar") == 250
    assert len(cli("dedupe", "t", "--format", "json").json["pairs"]) == 31_125


def test_close_pairs_that_stay_are_counted_and_can_be_listed_as_the_summary_says(cli):
    lines = [
        "Crni ranac Vektor Sport",
        "CRNI RANAC VEKTOR SPORT",
        "Crni ranac Vektor Sport za školu",
    ]
    Path("t").write_text("".join(f"{line}\n" for line in lines), "utf-8")
    run = cli("dedupe", "t", "--output", "kept")
    assert Path("kept").read_text("utf-8").splitlines() == [lines[0], lines[2]]
    assert "are kept: 2. To list them, give --threshold 4" in run.out
    listed = cli("dedupe", "t", "--threshold", 4, "--format", "json").json
    assert len(listed["pairs"]) == 3


def test_conflicts_cannot_be_ignored_without_a_threshold(cli):
    run = cli("dedupe", "news.csv", "--ignore-conflicts", "--output", "kept.csv")
    assert (run.status, Path("kept.csv").exists()) == (2, False)
    assert "Give a --threshold too" in run.err


def test_rows_that_wait_on_disk_are_written_as_they_were(cli, monkeypatch):
    monkeypatch.setattr("stsfinegrain.cli.dedupe._MOST_BYTES_HELD", 1)
    lines = [f'{{"text": "{text}", "x": 1.10}}\n' for text in ("Kiša", "Sneg", "Киша")]
    Path("t.jsonl").write_text("".join(lines), "utf-8")
    cli("dedupe", "t.jsonl", "--output", "kept.jsonl", "--removed", "gone.csv")
    assert Path("kept.jsonl").read_text("utf-8") == "".join(lines[:2])
    assert Path("gone.csv").read_text("utf-8").splitlines()[1] == "Киша,1.10,3,5.00,1,Kiša"
