import json

import openpyxl
import pytest


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def annotator(tmp_path):
    def write(name, marks):
        lines = (f"{mark}\tKiša broj {n}\t=Sneg broj {n}\n" for n, mark in enumerate(marks, 1))
        (tmp_path / name).write_text("".join(lines), encoding="utf-8")
        return name

    return write


def document(run):
    assert run.status == 0, run.err
    return json.loads(run.out)


def test_the_real_corpus_is_split_and_merged_back_byte_for_byte(cli, data_dir, tmp_path):
    original = (data_dir / "STS.news.sr.txt").read_bytes()
    rows = [line.split(b"\t") for line in original.splitlines()]
    files = [tmp_path / f"annotator{n}.txt" for n in range(1, 6)]
    for column, file in enumerate(files, 1):
        file.write_bytes(b"".join(b"\t".join([row[column], *row[6:]]) + b"\n" for row in rows))

    assert cli("corpus", "merge", *files, "--output", "merged.txt").status == 0
    assert (tmp_path / "merged.txt").read_bytes().splitlines() == original.splitlines()
    for sources in (files, ["merged.txt"], ["sts.news.sr"], []):
        found = document(cli("corpus", "agreement", *sources, "--format", "json"))
        assert (round(found["mean"], 4), round(found["alpha"], 4)) == (0.9182, 0.8675)


def test_rows_without_a_score_can_be_skipped_as_the_error_advises(cli, tmp_path):
    rows = "a\tb\tscore\tr1\tr2\nLed\tSneg\t2\t1\t3\nKiša\tReka\t\t\t\nMore\tVoda\t4\t4\t4\n"
    (tmp_path / "c.tsv").write_text(rows, encoding="utf-8")
    for command in "stats", "agreement":
        assert "line 3: the score is missing" in cli("corpus", command, "c.tsv").err
        run = cli("corpus", command, "c.tsv", "--skip-unscored", "--format", "json")
        assert document(run)["n_pairs"] == 2


def test_stats_gives_the_same_figures_as_a_table_and_as_json(cli, annotator):
    path = annotator("ana.txt", "0255")
    found = document(cli("corpus", "stats", path, "--format", "json"))

    assert found == {
        "corpus": "ana.txt",
        "n_pairs": 4,
        "n_annotators": None,
        "n_tokens": 24,
        "n_types": 7,
        "tokens_per_text": 3,
        "mean_score": 3,
        "score_counts": {"0": 1, "1": 0, "2": 1, "3": 0, "4": 0, "5": 2},
        "score_percentages": {"0": 25, "1": 0, "2": 25, "3": 0, "4": 0, "5": 50},
    }
    assert "% rounding to 5,50.00" in cli("corpus", "stats", path, "--format", "csv").out


def test_merge_lists_the_widest_disagreements(cli, annotator):
    files = annotator("ana.txt", "305?1"), annotator("bora.txt", "344??")
    found = document(
        cli("corpus", "merge", *files, "--output", "c.txt", "--top", 1, "--format", "json")
    )

    assert found == {
        "output": "c.txt",
        "n_pairs": 4,
        "annotators": ["ana", "bora"],
        "left_out_lines": [4],
        "disagreements": [
            {"line": 2, "spread": 4, "ratings": [0, 4], "a": "Kiša broj 2", "b": "=Sneg broj 2"}
        ],
    }
    run = cli("corpus", "merge", *files, "--output", "c.txt", "--format", "csv")
    assert run.out.splitlines()[1:] == [
        "2,4,0,4,Kiša broj 2,'=Sneg broj 2",
        "3,1,5,4,Kiša broj 3,'=Sneg broj 3",
    ]
    assert "nobody scored are left out: 1 (ana.txt, line 4)" in run.err


def test_annotators_who_all_give_3_merge_but_have_undefined_agreement(cli, annotator):
    files = annotator("ana.txt", "333"), annotator("bora.txt", "3?3")
    assert "ratings differ: 0" in cli("corpus", "merge", *files, "--output", "c.txt").out

    found = document(cli("corpus", "agreement", *files, "--format", "json"))
    assert (found["mean"], found["alpha"], found["n_ratings"]) == (None, None, [3, 2])
    for format in ("table", "csv"):
        run = cli("corpus", "agreement", *files, "--format", format)
        assert "undefined" in run.out
        notes = [line for line in (run.out + run.err).splitlines() if "rating is 3" in line]
        assert len(notes) == len(set(notes)) > 0


def test_self_agreement_stands_alone_or_beside_the_others(cli, annotator):
    files = annotator("ana.txt", "01245"), annotator("bora.txt", "12355")
    repeats = ["--repeat", "ana.txt", annotator("ana-2.txt", "012")]
    repeats += ["--repeat", "bora.txt", annotator("bora-2.txt", "132?")]

    alone = document(cli("corpus", "agreement", *repeats, "--format", "json"))
    assert list(alone) == ["self_agreement", "self_agreement_mean"]
    assert [
        (x["annotator"], x["n_pairs"], round(x["pearson"], 9)) for x in alone["self_agreement"]
    ] == [
        ("ana", 3, 1),
        ("bora", 3, 0.5),
    ]
    both = cli("corpus", "agreement", *files, *repeats).out
    assert "r with bora" in both
    assert both.split()[-2:] == ["mean", "0.7500"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["agreement", "sample"], "no column for each annotator"),
        (["agreement", "ana.txt"], "two or more annotators' files"),
        (["agreement", "ana.txt", "missing.txt"], "missing.txt: no such file"),
        (["merge", "ana.txt", "--output", "c.txt"], "two or more"),
        (["stats", "missing"], "no such file, and no corpus of that name"),
    ],
)
def test_a_mistake_gives_status_2_and_its_cause(cli, annotator, arguments, message):
    annotator("ana.txt", "0253")
    run = cli("corpus", *arguments)

    assert (run.status, run.out) == (2, "")
    assert message in run.err


def test_a_corpus_is_read_from_a_chosen_sheet_or_under_a_stated_header(cli, tmp_path, annotator):
    book = openpyxl.Workbook()
    for title, size in (("Stari", 3), ("Novi", 4)):
        sheet = book.create_sheet(title)
        sheet.append(["s1", "s2", "score", "r1", "r2"])
        for n in range(size):
            sheet.append([f"Kiša {n}", f"Sneg {n}", n + 0.5, n, n + 1])
    book.save("t.xlsx")
    for command in ("stats", "agreement"):
        run = cli("corpus", command, "t.xlsx", "--sheet", "Novi", "--format", "json")
        assert document(run)["n_pairs"] == 4
    assert cli("corpus", "agreement", *[annotator(n, "12") for n in "ab"], "--header").status == 2

    (tmp_path / "t.tsv").write_text("levo\tdesno\nGori šuma.\tŠuma gori.\n", encoding="utf-8")
    (tmp_path / "gold").write_text("4.5\n")
    arguments = ("corpus", "stats", "t.tsv", "--scores", "gold", "--format", "json")
    assert "Give --header" in cli(*arguments).err
    assert document(cli(*arguments, "--header"))["n_pairs"] == 1
