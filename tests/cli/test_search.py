import csv
import json
from pathlib import Path

import pytest
from filelock import FileLock

from stsfinegrain.search.index_files import working_on

FAQ = """id,pitanje,odgovor
007,Kako da promenim lozinku?,U podešavanjima naloga.
008,Kada radi šalter?,Od 8 do 16.
009,Koliko košta dostava?,Besplatna je.
"""


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "faq.csv").write_text(FAQ, "utf-8")
    (tmp_path / "asked.csv").write_text(
        "rb,poruka\n01,Колико кошта достава\n02,\n03,Sutra pada sneg.\n", "utf-8"
    )


def rows_of(run):
    return [[hit["row"] for hit in result["hits"]] for result in run.json["results"]]


def test_a_query_gives_rows_texts_scores_and_the_other_columns(cli):
    run = cli("search", "kada radi salter", "--in", "faq.csv", "--top", 1, "--format", "json")
    fields = {"id": "008", "odgovor": "Od 8 do 16."}
    hit = {"row": 2, "text": "Kada radi šalter?", "score": 5, "fields": fields}
    hit |= {"relevance": 1, "conflicts": []}
    assert run.json == {"results": [{"query": "kada radi salter", "row": 1, "hits": [hit]}]}
    assert "(no match)" in cli("search", "Pada sneg", "--in", "faq.csv", "--threshold", 3).out


def test_a_file_of_queries_is_written_back_with_its_matches(cli, tmp_path):
    arguments = ("--queries", "asked.csv", "--in", "faq.csv", "--column", "pitanje")
    assert rows_of(cli("search", *arguments, "--threshold", 3, "--format", "json")) == [[3], [], []]
    run = cli("search", *arguments, "--threshold", 3, "--output", "out.csv")
    assert "1 of 3 queries have a match" in run.out
    assert "1 of 3 rows have no text" in run.err
    assert (tmp_path / "out.csv").read_text("utf-8").splitlines() == [
        "rb,poruka,similarity,match_row,match_text,match_id,match_odgovor,relevance,conflicts",
        "01,Колико кошта достава,5.00,3,Koliko košta dostava?,009,Besplatna je.,1.00,",
        "02,,,,,,,,",
        "03,Sutra pada sneg.,,,,,,,",
    ]


def test_an_index_gives_what_its_table_gives_and_takes_more_rows(cli, tmp_path):
    search = ("search", "promena lozinke", "--format", "json", "--in")
    expected = cli(*search, "faq.csv", "--model", "ensemble").json
    assert cli("index", "faq.csv", "--output", "i", "--model", "ensemble").status == 0
    assert cli(*search, "i").json == expected
    (tmp_path / "more.txt").write_text("\nPromena lozinke\n")
    assert "start at row 4" in cli("index", "more.txt", "--output", "i", "--add").out
    assert rows_of(cli(*search, "i", "--top", 2)) == [[5, 1]]
    assert not list(tmp_path.glob("i.*"))


def test_an_index_refuses_another_scorer_until_it_is_made_anew(cli):
    cli("index", "faq.csv", "--output", "i")
    search = ("search", "šalter", "--in", "i", "--model", "word-overlap", "--top", 1)
    assert "`stsfinegrain index` as input and output" in cli(*search).err
    assert cli("index", "i", "--output", "i", "--model", "word-overlap").status == 0
    assert rows_of(cli(*search, "--format", "json")) == [[2]]


def test_an_interrupted_index_resumes(cli, monkeypatch, tmp_path):
    def interrupt(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr("stsfinegrain.Index.save", interrupt)
        assert cli("index", "faq.csv", "--output", "i").status == 130
    (checkpoint,) = (tmp_path / "i.partial").iterdir()
    with FileLock(tmp_path / "i.partial" / "lock"):
        assert "Another run" in cli("index", "faq.csv", "--output", "i").err
    assert "resuming" in cli("index", "faq.csv", "--output", "i").err
    assert not checkpoint.parent.exists()


def test_rows_of_a_file_with_no_header_are_its_lines(cli, tmp_path):
    (tmp_path / "t.tsv").write_text("1\tPao je dinar\n\n2\tSneg u Nišu\n", "utf-8")
    assert rows_of(cli("search", "sneg u nisu", "--in", "t.tsv", "--format", "json")) == [[3, 1]]


@pytest.mark.parametrize("format", ["table", "markdown", "latex", "json"])
def test_escape_sequences_do_not_reach_the_terminal(cli, tmp_path, format):
    record = {"text": "\x1b[2JPao dinar", "\x1b[1m": "\x9b2J"}
    (tmp_path / "t.jsonl").write_text(f"{json.dumps(record)}\n" * 2)
    options = ("--column", "text", "--format", format)
    for run in (
        cli("search", "dinar", "--in", "t.jsonl", *options),
        cli("dedupe", "t.jsonl", *options),
    ):
        assert run.status == 0
        assert not {"\x1b", "\x9b"} & set(run.out + run.err)


def test_a_formula_stays_text(cli, tmp_path):
    (tmp_path / "t.txt").write_text("=1+1 dinar\n" * 2)
    for arguments in (("search", "dinar", "--in", "t.txt"), ("dedupe", "t.txt")):
        rows = list(csv.reader(cli(*arguments, "--format", "csv").out.splitlines()))
        assert "'=1+1 dinar" in rows[1]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("search --in faq.csv", "Give one query"),
        ("search a --in missing.csv", "no such file"),
        ("search a --in faq.csv --column tema", "The columns are 'id', 'pitanje', 'odgovor'"),
        ("search --queries faq.csv --query-column x --in faq.csv", "Choose with --query-column"),
        ("search --queries - --in -", "Only one"),
        ("search a --in faq.csv --output faq.csv", "itself an input"),
        ("search a --in faq.csv --output out.json", "--format json"),
        ("search a --in cut", "damaged"),
        ("search --queries cut --in faq.csv", "is an index"),
        ("index faq.csv --output asked.csv", "is no index"),
        ("index faq.csv --output new --add", "no such file"),
        ("dedupe cut", "is an index"),
        ("dedupe faq.csv --output faq.csv", "itself an input"),
        ("dedupe faq.csv --output a.csv --removed a.csv", "another output"),
        ("dedupe faq.csv --column 2 --output a.xls", ".xls files are not written"),
        ("dedupe faq.csv --sheet 2", "Leave out --sheet"),
        ("dedupe faq.csv --against faq.csv --groups-only", "no groups"),
    ],
)
def test_a_mistake_is_named_and_leaves_no_file(cli, tmp_path, formats, arguments, message):
    (tmp_path / "cut").write_bytes((formats / "index-v1.stsindex").read_bytes()[:500])
    run = cli(*arguments.split())
    assert (run.status, run.out) == (2, "")
    assert message in run.err
    assert sorted(path.name for path in tmp_path.iterdir()) == ["asked.csv", "cut", "faq.csv"]


def test_dedupe_asks_between_two_texts_and_search_says_which_it_took(cli, tmp_path):
    run = cli("dedupe", "faq.csv", "--output", "kept.csv")
    assert (run.status, (tmp_path / "kept.csv").exists()) == (2, False)
    assert "Choose with --column" in run.err
    against = cli("dedupe", "asked.csv", "--against", "faq.csv")
    assert "Choose with --against-column" in against.err
    assert "from the column 'pitanje'" in cli("search", "šalter", "--in", "faq.csv").err


def test_dedupe_writes_the_users_own_table(cli, tmp_path):
    rows = ["Izvoz;;", "id;tekst;tel", "1; Pada kiša u Čačku;+381 64", "", "2;Pada kiša u Čačku;-"]
    (tmp_path / "t.csv").write_bytes("\r\n".join([*rows, ""]).encode("cp1250"))
    cli("dedupe", "t.csv", "--output", "kept.csv")
    assert (tmp_path / "kept.csv").read_bytes() == "\r\n".join([*rows[:4], ""]).encode("cp1250")


def write(name, *lines):
    Path(name).write_text("".join(f"{line}\n" for line in lines), "utf-8")


def test_an_index_of_other_rows_is_not_replaced_unasked(cli):
    write("old.txt", "Pao dinar", "Stigle rode", "Gori deponija")
    write("newer.txt", "Pao dinar", "Stigle rode", "Voz kasni")
    write("other.txt", "Sneg u Nišu", "Pao dinar")
    cli("index", "old.txt", "--output", "i", "--model", "ensemble")
    assert cli("index", "newer.txt", "--output", "i", "--model", "ensemble").status == 0
    stored, run = Path("i").read_bytes(), cli("index", "other.txt", "--output", "i")
    assert (run.status, Path("i").read_bytes()) == (2, stored)
    assert "2 of them are not in this table" in run.err and "--replace" in run.err
    assert "2 rows" in cli("index", "other.txt", "--output", "i", "--replace").out


def test_an_index_follows_its_table_by_its_own_column_and_key(cli):
    write("a.csv", "šifra,naslov,napomena", "07,Prva vest,Pao dinar", "08,Druga vest,Stigle rode")
    write("b.csv", "naslov,šifra,Napomena", "Treća vest,09,Voz kasni", "Prva vest,07,Skočio evro")
    write("c.csv", "šifra,naslov", "10,Četvrta vest")
    cli("index", "a.csv", "--output", "i", "--column", "napomena", "--key", "šifra")
    assert "3 rows" in cli("index", "b.csv", "--output", "i", "--add").out
    assert "holds the column 'napomena'" in cli("index", "c.csv", "--output", "i", "--add").err
    assert "2 rows" in cli("index", "--output", "i", "--remove", "08").out
    (result,) = cli("search", "evro", "--in", "i", "--format", "json").json["results"]
    assert [(hit["row"], hit["text"]) for hit in result["hits"]] == [
        (1, "Skočio evro"),
        (2, "Voz kasni"),
    ]


def test_a_run_through_a_link_waits_for_the_other(cli):
    write("a.txt", "Pao dinar")
    cli("index", "a.txt", "--output", "i", "--model", "ensemble")
    Path("link").symlink_to("i")
    with working_on("i"):
        assert "Another run is writing" in cli("index", "a.txt", "--output", "link", "--add").err


def test_a_threshold_is_printed_as_the_option_that_applies_it(cli):
    write("t.csv", "id,pitanje", "a,Kako da promenim lozinku?", "b,Koliko košta dostava?")
    write("q.csv", "upit,id", "promena lozinke,a", "cena dostave,b", "radno vreme,", "parking,")
    option = cli("threshold", "q.csv", "--in", "t.csv", "--key", "id", "--format", "csv").out
    option = option.splitlines()[1].split(",")[0].lstrip("'").split()
    found = cli("search", "--queries", "q.csv", "--in", "t.csv", *option, "--format", "json").json
    assert [len(result["hits"]) for result in found["results"]] == [1, 1, 0, 0]


def test_threshold_applies_the_answer_on_headers_to_both_tables(cli):
    write("t.csv", "vest", "Kako da promenim lozinku?", "Koliko košta dostava?")
    write("q.csv", "upit,red", "promena lozinke,1", "cena dostave,2", "radno vreme,", "parking,")
    assert "Give --header" in cli("threshold", "q.csv", "--in", "t.csv").err
    assert cli("threshold", "q.csv", "--in", "t.csv", "--header").status == 0
