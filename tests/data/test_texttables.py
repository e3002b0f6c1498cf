import csv
import datetime as dt
import gzip
import io
import json
from collections import Counter, namedtuple
from contextlib import suppress
from decimal import Decimal

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from stsfinegrain.data.pairs import text_pairs
from stsfinegrain.data.texts import open_table, single_texts, within_limits
from stsfinegrain.errors import InputError, StsWarning
from stsfinegrain.io.tables import write_table

pytestmark = pytest.mark.filterwarnings("ignore::stsfinegrain.errors.StsWarning")

TEXTS = ["Gori deponija, opet", "", "Stigle su rode"]
NUMBERED = list(enumerate(TEXTS, 1))
BODY = '007,"Gori deponija, opet"\n008,\n009,Stigle su rode\n'
TABS = "007→Gori deponija, opet\n008→\n009→Stigle su rode\n"


@pytest.fixture
def arrow():
    pytest.importorskip("pyarrow.parquet", reason="needs the parquet extra")
    return pytest.importorskip("pyarrow")


def read(source, column=None, **options):
    numbered = within_limits(open_table(source, column, **options).rows)
    return [(row.number, row.text) for row in numbered]


def copy(source, output, column=None):
    table, _, rows = open_table(source, column)
    write_table(table, ((row.row, []) for row in rows), output)
    return output


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("lines.txt", "Gori deponija, opet\n\nStigle su rode\n"),
        ("lines.csv", "Gori deponija, opet\n\nStigle su rode\n"),
        ("one column.csv", 'Tekst\n"Gori deponija, opet"\n""\nStigle su rode\n'),
        ("known.csv", "id,text\n" + BODY),
        ("known.txt", "id,text\n" + BODY),
        ("unknown.csv", "šifra,vest\n" + BODY),
        ("pandas.csv", ",text\n" + BODY),
        ("no header.csv", BODY),
        ("no header.tsv", TABS),
        ("title.csv", "Izvoz 2024,\n,\nid,naslov\n" + BODY),
        ("semicolons.csv", "sep=;\nid;naslov\n" + TABS.replace("→", ";")),
        ("joined.tsv", "id→text\n" + TABS.replace("008", "\nid→text\n008")),
        ("packed.csv.gz", gzip.compress(f"id,text\n{BODY}".encode("utf-16"), mtime=0)),
        ("objects", '{"id": 7, "t": "Gori deponija, opet"}\n{"id": 8}\n{"t": "Stigle su rode"}'),
    ],
    ids=lambda value: value[:16] if isinstance(value, str) else "",
)
def test_every_form_gives_the_same_numbered_texts(write, name, content):
    assert read(write(content, name)) == NUMBERED


@pytest.mark.parametrize(
    "lines",
    [
        ["tekst", "Pada kiša"],
        ["Pada kiša, lije", "", "Sneg, led"],
        ['"Zvezda je prvak', "[[Sneg]]"],
        ["[[Beograd]] je grad", "Cena je 3,5 evra"],
        [],
    ],
)
@pytest.mark.filterwarnings("error")
def test_a_plain_file_is_numbered_by_line(write, lines):
    assert read(write("\n".join(lines))) == list(enumerate(lines, 1))


def test_lines_that_are_a_table_are_read_whole_only_if_asked(write):
    with pytest.warns(StsWarning, match="taken from column 2"):
        assert read(write(TABS)) == NUMBERED
    assert read(write(TABS), "all")[0] == (1, "007\tGori deponija, opet")
    amounts = ["3,5 kg brašna", "4,5 kg brašna"]
    assert read(write("\n".join(amounts))) == list(enumerate(amounts, 1))


def test_a_known_name_decides_among_text_columns_and_is_said(write):
    path = write("id,datum,izvor,naslov\n11,2024-02-01,Jutarnji list,Gori deponija\n", "t.csv")
    with pytest.warns(StsWarning, match="the column 'naslov'"):
        assert read(path) == [(1, "Gori deponija")]
    assert read(path, "IZVOR") == read(path, 3) == [(1, "Jutarnji list")]


@pytest.mark.parametrize(
    ("content", "column", "message"),
    [
        ("id,title,body\n1,Rode,Stigle su\n", None, "are 'id', 'title', 'body'.*`column=`"),
        ("id,text\n1,Rode\n", "tekst", "no column is named 'tekst'. The columns are 'id', 'text'"),
        ("id,text\n1,Rode\n", 3, "no column 3"),
        ("id,text\n1,Rode\n2,Sneg,led\n3,Led\n", None, "line 3: 3 fields against 2"),
        ("id,text\n1," + "a " * 2001, None, "line 2: a text of 2,001 tokens"),
    ],
    ids=range(5),
)
def test_what_is_not_evident_is_an_error(write, content, column, message):
    with pytest.raises(InputError, match=message):
        read(write(content, "t.csv"), column)


@pytest.mark.parametrize(
    ("data", "labels"),
    [
        (TEXTS, [0, 1, 2]),
        (np.array(TEXTS), [0, 1, 2]),
        (dict(zip("xyz", TEXTS, strict=True)), list("xyz")),
        (Counter(TEXTS), [0, 1, 2]),
        ({"id": [7, 8, 9], "vest": TEXTS}, [0, 1, 2]),
        ([{"id": 7, "text": TEXTS[0]}, {"id": 8}, {"text": TEXTS[2], "id": 9}], [0, 1, 2]),
        (pd.Series([TEXTS[0], pd.NA, TEXTS[2]], index=[5, 3, 9], dtype="string"), [5, 3, 9]),
        (pd.DataFrame({"n": 1, "t": [TEXTS[0], np.nan, TEXTS[2]]}, list("xyz")), list("xyz")),
    ],
    ids=range(8),
)
def test_python_objects_give_their_texts_and_labels(data, labels):
    assert list(single_texts(data)) == TEXTS
    assert [row.label for row in open_table(data).rows] == labels


PAIRS = [("Kiša", "Lije"), ("Sneg", None)]
NAMED = [{"id": 1, "sentence2": "Lije", "sentence1": "Kiša"}, {"id": 2, "sentence1": "Sneg"}]


@pytest.mark.parametrize(
    "data",
    [
        PAIRS,
        (iter(pair) for pair in PAIRS),
        np.array(PAIRS),
        NAMED,
        iter(NAMED),
        pd.DataFrame(NAMED),
        pd.DataFrame(PAIRS),
        pd.Series(PAIRS),
        {"x": PAIRS[0], "y": PAIRS[1]},
        dict.fromkeys(PAIRS, 4.5),
        {"original": ["Kiša", "Sneg"], "prevod": ["Lije", None], "n": [1, 2]},
        [namedtuple("Row", "id a b")(n, *pair) for n, pair in enumerate(PAIRS)],
    ],
    ids=range(12),
)
def test_python_objects_give_their_pairs(data):
    assert list(text_pairs(data)) == PAIRS


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ("ab", "is one value"),
        (["Kiša", "Sneg"], "Pair 1 is 'Kiša', not two texts"),
        ([("a", "b"), ("a", "b", "c")], "Pair 2 is"),
        (pd.DataFrame({"id": [1], "text": ["Kiša"]}), "which two of 'id', 'text'"),
        ([dict.fromkeys("xyz", "Kiša")], "which two of 'x', 'y', 'z'"),
        ({"a": ["x"], "b": []}, "differ in length"),
        ([("a", "b " * 2001)], "Pair 1: a text of 2,001 tokens"),
    ],
    ids=range(7),
)
def test_what_is_no_pair_is_refused(data, message):
    with pytest.raises(InputError, match=message):
        list(text_pairs(data))


def test_the_columns_of_pairs_can_be_named():
    assert list(text_pairs([{"x": "1", "y": "2", "z": "3"}], ("z", 1))) == [("3", "1")]


CELLS = st.text("07ačЉ ,;\"'\t\n\r\x1b_{|", max_size=6) | st.sampled_from(["007", "_x000D_", "1e5"])


@pytest.mark.parametrize("suffix", ["csv", "csv.gz", "jsonl", "xlsx", "parquet"])
@settings(max_examples=25)
@given(others=st.lists(CELLS, min_size=1, max_size=4))
def test_cells_are_read_back_as_they_were_written(tmp_path_factory, suffix, others):
    if suffix == "parquet":
        pytest.importorskip("pyarrow", reason="needs the parquet extra")
    if "csv" in suffix:  # whose line ends are read as \n, and where a leading one is guarded
        others = ["x" + cell.replace("\r", "\rx") for cell in others]
    rows = [["Kiša", cell] for cell in others]
    path = tmp_path_factory.getbasetemp() / f"cells.{suffix}"
    copy([{"text": text, "other": other} for text, other in rows], path, "text")
    assert [row.cells for row in open_table(path, "text").rows] == rows


def test_json_values_keep_their_types_and_late_keys(write, tmp_path):
    rows = [{"text": "Kiša", "id": "007", "n": 7, "x": None, "tags": [1.5, {"a": True}]}] * 600
    rows.append({"text": "Sneg", "late": False})
    source = write("".join(json.dumps(row) + "\n" for row in rows))
    written = copy(source, tmp_path / "out.jsonl").read_text("utf-8").splitlines()
    assert list(map(json.loads, written)) == rows


def test_a_workbook_keeps_its_types_and_its_text_is_no_formula(tmp_path):
    workbook = openpyxl.Workbook()
    workbook.active.append(["text", "id", "code", "day", "share"])
    workbook.active.append(["x", "007", 7, dt.date(2024, 2, 1), 0.25])
    workbook.active["A2"].value, workbook.active["A2"].data_type = "=1+1", "s"
    workbook.active["C2"].number_format, workbook.active["E2"].number_format = "000", "0%"
    workbook.save(tmp_path / "in.xlsx")

    def cells(path):
        return [(c.value, c.data_type, c.number_format) for c in openpyxl.open(path).active[2]]

    assert cells(copy(tmp_path / "in.xlsx", tmp_path / "out.xlsx")) == cells(tmp_path / "in.xlsx")
    text = copy(tmp_path / "in.xlsx", tmp_path / "out.csv").read_text()
    assert list(csv.reader(io.StringIO(text)))[1] == ["'=1+1", "007", "007", "2024-02-01", "0.25"]


def test_what_a_format_cannot_hold_is_refused_and_leaves_no_file(write, tmp_path):
    source = write('text,other\nSneg,\nKiša,"' + "a\t" * 20_000 + '"\n', "in.csv")
    for name, message in [("out.xlsx", "32,767 characters"), ("out.tsv", "a cell has a tab")]:
        with pytest.raises(InputError, match=f"in.csv, line 3: .*{message}"):
            copy(source, tmp_path / name, "text")
    assert list(tmp_path.iterdir()) == [source]


def test_parquet_keeps_its_types_and_its_empty_rows(arrow, tmp_path):
    table = arrow.table(
        {
            "text": ["Kiša", None],
            "small": arrow.array([7, None], arrow.int8()),
            "price": [Decimal("1.50"), None],
            "when": arrow.array([1, None], arrow.timestamp("ns", "UTC")),
            "vector": arrow.array([[0.1], None], arrow.list_(arrow.float32())),
        }
    )
    arrow.parquet.write_table(table, source := tmp_path / "in")
    assert read(source) == [(1, "Kiša"), (2, "")]
    assert arrow.parquet.read_table(copy(source, tmp_path / "out.parquet")).equals(table)
    source.write_bytes(source.read_bytes()[:-9])
    with pytest.raises(InputError, match="not a readable Parquet file"):
        read(source)


def test_a_parquet_column_takes_a_type_that_fits_all_its_rows(arrow, tmp_path):
    rows = [{"text": "Kiša", "n": 1, "id": 7, "late": None}] * 5000
    rows.append({"text": "Sneg", "n": 1.5, "id": "007", "late": 2})
    table = arrow.parquet.read_table(copy(rows, tmp_path / "out.parquet", "text")).to_pylist()
    assert (table[0], table[-1]) == ({"text": "Kiša", "n": 1, "id": "7", "late": None}, rows[-1])


def test_memory_does_not_follow_the_number_of_rows(write, tmp_path, peak_bytes):
    def peak(repeats):
        source = write("id,text\n" + BODY * repeats)
        return peak_bytes(lambda: copy(source, tmp_path / "out.jsonl"))

    assert peak(4000) < 1.5 * peak(400)


@given(
    parts=st.lists(st.sampled_from([*'\t\n\n,;" {', "7", "kiša", "text", "id", "sep=;"])),
    name=st.sampled_from(["jumble", "jumble.csv", "jumble.jsonl"]),
    column=st.sampled_from([None, 2, "text"]),
)
@settings(max_examples=300)
def test_a_jumble_gives_even_rows_or_a_clear_error(tmp_path_factory, parts, name, column):
    path = tmp_path_factory.getbasetemp() / name
    path.write_bytes("".join(parts).encode())
    with suppress(InputError):
        assert len({len(row.cells) for row in open_table(path, column).rows}) <= 1
