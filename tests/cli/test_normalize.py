import json

import pytest


@pytest.fixture
def text(tmp_path):
    (tmp_path / "text").write_text("Владе нису пале.\n\n...\nKiša!", encoding="utf-16")
    return tmp_path / "text"


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ("", "vlad nis pal\n\n\nkiš\n"),
        ("--normalizer none --negation", "vlade nisu NE_pale\n\n\nkiša\n"),
        ("--normalizer none --fold-diacritics", "vlade nisu pale\n\n\nkisa\n"),
        ("--tokenizer whitespace", "Vlade nisu pale.\n\n...\nKiša!\n"),
    ],
)
def test_each_line_gives_one_line_of_tokens(cli, text, options, expected):
    assert cli("normalize", text, *options.split()).out == expected


def test_json_has_a_list_for_each_line(cli, text):
    run = cli("normalize", text, "--normalizer", "none", "--format", "json")
    assert json.loads(run.out) == {"tokens": [["vlade", "nisu", "pale"], [], [], ["kiša"]]}


def test_a_text_beyond_the_limits_is_refused_with_its_line(cli, text):
    text.write_text("Sneg\n" + "a " * 2001)
    run = cli("normalize", text, "--format", "json")
    assert (run.status, run.out) == (2, "")
    assert "line 2: a text of 2,001 tokens" in run.err


def test_an_unknown_normalizer_lists_the_choices(cli, text):
    run = cli("normalize", text, "--normalizer", "porter")
    assert run.status == 2
    assert "snowball" in run.err


def test_a_table_gains_a_column_of_tokens(cli, text, tmp_path):
    text.write_text('id,vest\n007,"Kiša, sneg"\n008,\n', encoding="utf-8")
    assert cli("normalize", text, "--column", "vest").out == "kiš sneg\n\n"
    cli("normalize", text, "--column", "vest", "--output", tmp_path / "out.csv")
    written = (tmp_path / "out.csv").read_text(encoding="utf-8")
    assert written == 'id,vest,tokens\n007,"Kiša, sneg",kiš sneg\n008,,\n'
