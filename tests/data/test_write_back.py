"""A table that is written back is the user's own, with rows dropped or a column added."""

import csv
import gzip
import io
import json
import re
import zipfile

import openpyxl
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from openpyxl.chart import BarChart, Reference
from openpyxl.comments import Comment
from openpyxl.workbook.defined_name import DefinedName
from openpyxl.worksheet.datavalidation import DataValidation

from stsfinegrain.errors import InputError, StsWarning
from stsfinegrain.io.cells import number_cell
from stsfinegrain.io.tables import read_table, write_table

pytestmark = pytest.mark.filterwarnings("ignore::stsfinegrain.errors.StsWarning")


def rewrite(source, output=None, drop=(), add=None):
    """Drop the rows at these positions, and give the others a column `new` that holds `add`."""
    table, added = read_table(source, ["tekst"], lines=None), [] if add is None else [add]
    edits = ((row, None if at in drop else added) for at, row in enumerate(table.rows))
    write_table(table, edits, output or source, ["new"] * len(added))
    return output or source


SAFE = st.sampled_from(["+381 64 123", "-1.200,50", "-", "007", "1e3", "  x", " y ", ""])
CELLS = SAFE | st.text("až 1,;|\"'\t\n", max_size=6)
ROWS = st.lists(st.tuples(CELLS, st.booleans(), st.booleans()), min_size=1, max_size=6)


@settings(max_examples=200)
@given(
    rows=ROWS,
    separator=st.sampled_from(",;|\t"),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    saved_as=st.sampled_from(
        [("utf-8", ""), ("utf-8", "\ufeff"), ("utf-16-be", "\ufeff"), ("cp1250", "")]
    ),
    end=st.sampled_from(["\n", "\r\n"]),
    has_title=st.booleans(),
    adds=st.booleans(),
)
def test_delimited_text_changes_by_the_edits_alone(
    tmp_path_factory, rows, separator, quoting, saved_as, end, has_title, adds
):
    def line(*cells):
        if separator == "\t":
            return "\t".join(re.sub('[\t\n"]', "", cell) for cell in cells) + end
        text = io.StringIO()
        csv.writer(text, delimiter=separator, quoting=quoting).writerow(cells)
        return text.getvalue()[:-2] + end

    def content(is_edited):
        new = (lambda cell: [cell]) if adds and is_edited else (lambda cell: [])
        text = saved_as[1] + (line("Izvoz", "", "") + end) * has_title
        text += line("id", "tekst", "drugo", *new("new"))
        for number, (cell, is_dropped, has_gap) in enumerate(rows):
            if not (is_dropped and is_edited):
                text += line(str(number), "Pada kiša u Nišu", cell, *new("da"))
            text += end * has_gap
        return text.encode(saved_as[0])

    path = tmp_path_factory.getbasetemp() / "table"
    path.write_bytes(content(False))
    rewrite(path, drop=[at for at, row in enumerate(rows) if row[1]], add="da" if adds else None)
    assert path.read_bytes() == content(True)


VALUES = st.sampled_from(
    ["1.10", "1E+3", "12345678901234567890.5", '"\\u0161"', "[1.0, {}]", "null"]
)


@given(
    rows=st.lists(st.tuples(VALUES, st.booleans()), min_size=1),
    end=st.sampled_from(["\n", " \r\n\n"]),
)
def test_json_lines_keep_their_spelling(tmp_path_factory, rows, end):
    lines = [f'{{"tekst":"Kiša",  "x": {value}}}{end}' for value, _ in rows]
    path = tmp_path_factory.getbasetemp() / "table.jsonl"
    path.write_bytes("".join(lines).encode())
    rewrite(path, drop=[at for at, row in enumerate(rows) if row[1]], add=number_cell(4.5))
    assert path.read_bytes().decode() == "".join(
        end.partition("\n")[2] if is_dropped else line.replace(f"}}{end}", f', "new": 4.5}}{end}')
        for line, (_, is_dropped) in zip(lines, rows, strict=True)
    )


@pytest.mark.parametrize("suffix", ["xlsx", "parquet"])
@settings(max_examples=15)
@given(rows=st.lists(st.tuples(CELLS, st.integers(-9, 9), st.booleans()), min_size=1, max_size=5))
def test_typed_formats_change_by_the_edits_alone(tmp_path_factory, suffix, rows):
    path = tmp_path_factory.getbasetemp() / f"table.{suffix}"
    frame = pd.DataFrame([("Kiša", *row) for row in rows], columns=["tekst", "a", "n", "gone"])
    if suffix == "parquet":
        pytest.importorskip("pyarrow", reason="needs the parquet extra")
        frame = frame.astype({"n": "Int8", "a": "category"}).set_axis(
            [f"k{n}" for n in frame.index]
        )
        frame.to_parquet(path)
    else:
        frame.to_excel(path, index=False)
    read = pd.read_parquet if suffix == "parquet" else lambda p: pd.read_excel(p, dtype=object)
    expected = read(path)[~frame["gone"]].assign(new=4.5)
    found = read(rewrite(path, drop=[n for n, r in enumerate(rows) if r[2]], add=number_cell(4.5)))
    if suffix == "xlsx":
        expected = expected.astype(object).reset_index(drop=True)
    if len(expected):
        pd.testing.assert_frame_equal(found, expected, check_categorical=False)
    assert (list(found), len(found)) == (list(expected), len(expected))


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("tekst;cena\nKiša;1.200,50", "tekst;cena;new\nKiša;1.200,50;4,50"),
        ("tekst;cena\nKiša;3.5\n", "tekst;cena;new\nKiša;3.5;4.50\n"),
        ("tekst;dan\nKiša;1.02.2024\n", "tekst;dan;new\nKiša;1.02.2024;4,50\n"),
        ('tekst,cena\nKiša,"3,5"\n', 'tekst,cena,new\nKiša,"3,5","4,50"\n'),
        ('"tekst","n"\n"Kiša",1\n', '"tekst","n","new"\n"Kiša",1,4.50\n'),
        ("sep=|\ntekst|n||\nKiša|1\n", "sep=|\ntekst|n|||new\nKiša|1|||4.50\n"),
        (
            "tekst,n\nKiša,1\ntekst,n\nLed,2\n",
            "tekst,n,new\nKiša,1,4.50\ntekst,n,new\nLed,2,4.50\n",
        ),
        ("tekst\r\nKiša, led\r\n", 'tekst,new\r\n"Kiša, led",4.50\r\n'),
        ("tekst,n\rKiša,1\r", "tekst,n,new\rKiša,1,4.50\r"),
    ],
)
def test_an_added_number_is_written_as_the_file_writes_its_own(write, before, after):
    written = rewrite(write(before, "t.csv"), write("", "out.csv"), add=number_cell(4.5))
    assert written.read_bytes().decode() == after


def test_only_what_a_spreadsheet_would_run_is_guarded(write):
    safe = ["+381 (0)64/123-456", "-1.200,50", "-", "-5%", "-1e-5", "a=b"]
    unsafe = ["=1+1", "@pera", "-2+3", "+cmd|x", " =A1"]
    lines = [f'Kiša;{cell};"{cell}"\n' for cell in safe + unsafe]
    with pytest.warns(StsWarning, match="apostrophe"):
        written = rewrite(write("tekst;a;b\n" + "".join(lines), "t.csv")).read_text("utf-8")
    guarded = [f"Kiša;'{cell};\"'{cell}\"\n" for cell in unsafe]
    assert written == "tekst;a;b\n" + "".join(lines[: len(safe)] + guarded)


def test_a_cell_that_the_code_page_lacks_makes_all_of_it_utf8(write):
    path = write("tekst;n\r\nPada kiša u Čačku;1\r\n", "t.csv", "cp1250")
    with pytest.warns(StsWarning, match="is UTF-8, since an added cell"):
        rewrite(path, add="Киша")
    assert path.read_bytes().decode() == "\ufefftekst;n;new\r\nPada kiša u Čačku;1;Киша\r\n"


def test_json_numbers_keep_their_digits_in_csv(write, tmp_path):
    source = write('{"tekst": "Kiša", "x": 0.10000000000000000001}\n')
    assert "0.10000000000000000001" in rewrite(source, tmp_path / "t.csv").read_text("utf-8")


def test_a_suffix_counts_in_any_case_or_is_refused(write, tmp_path):
    source = write("tekst,n\nKiša,1\n", "t.csv")
    packed = rewrite(source, tmp_path / "A.JSONL.GZ").read_bytes()
    assert json.loads(gzip.decompress(packed)) == {"tekst": "Kiša", "n": "1"}
    for name in ("t.XLS", "t.csv.zip", "t.xlsx.gz", "t.json"):
        with pytest.raises(InputError, match=name):
            rewrite(source, tmp_path / name)
    assert len(list(tmp_path.iterdir())) == 2


@pytest.fixture
def workbook(tmp_path):
    book = openpyxl.Workbook()
    sheet, other = book.active, book.create_sheet("Zbir")
    sheet.title = "Moji upiti"
    sheet.append(["oblast", "tekst", "cena", "duplo", "ukupno"])
    for n in range(2, 6):
        sheet.append([None, f"Upit {n}", n, f'=C{n}*2&" C9"', f"=SUM($C$2:C{n})"])
        sheet[f"B{n}"].hyperlink = f"https://example.invalid/{n}"
        sheet[f"B{n}"].comment = Comment(f"Beleška {n}", "A")
        sheet[f"C{n}"].number_format = "0." + "0" * n
        sheet.row_dimensions[n].height = 10 * n
    sheet["A2"], sheet["A4"] = "Plaćanje", "Dostava"
    sheet.merge_cells("A2:A3")
    sheet.merge_cells("A4:A5")
    sheet.auto_filter.ref = "A1:E5"
    sheet.add_data_validation(DataValidation("whole", sqref="C2"))
    other.append(["=SUM('Moji upiti'!C2:C5)", "='Moji upiti'!$C$5+C5"])
    chart = BarChart()
    chart.add_data(Reference(sheet, 3, 2, 3, 5))
    other.add_chart(chart)
    book.defined_names["cene"] = DefinedName("cene", attr_text="'Moji upiti'!$C$3:$C$5")
    book.save(tmp_path / "in.xlsx")
    return tmp_path / "in.xlsx"


def parts(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name).decode() for name in archive.namelist()}


def edit_sheet(path, change, part="sheet1"):
    content = parts(path)
    content[f"xl/worksheets/{part}.xml"] = change(content[f"xl/worksheets/{part}.xml"])
    with zipfile.ZipFile(path, "w") as archive:
        for name, text in content.items():
            archive.writestr(name, text)


def test_what_belongs_to_a_workbooks_rows_moves_with_them(workbook):
    book = openpyxl.open(rewrite(workbook, drop=[0]))
    sheet = book["Moji upiti"]
    assert list(sheet.values)[1:] == [
        ("Plaćanje", "Upit 3", 3, '=C2*2&" C9"', "=SUM($C$2:C2)"),
        ("Dostava", "Upit 4", 4, '=C3*2&" C9"', "=SUM($C$2:C3)"),
        (None, "Upit 5", 5, '=C4*2&" C9"', "=SUM($C$2:C4)"),
    ]
    for row, n in enumerate((3, 4, 5), 2):
        assert sheet[f"B{row}"].hyperlink.target[-1] == sheet[f"B{row}"].comment.text[-1] == str(n)
        assert (sheet[f"C{row}"].number_format.count("0"), sheet.row_dimensions[row].height) == (
            n + 1,
            10 * n,
        )
    assert (str(sheet.merged_cells), sheet.auto_filter.ref) == ("A3:A4", "A1:E4")
    assert not sheet.data_validations.dataValidation
    assert list(book["Zbir"].values) == [("=SUM('Moji upiti'!C2:C4)", "='Moji upiti'!$C$4+C5")]
    assert book.defined_names["cene"].attr_text == "'Moji upiti'!$C$2:$C$4"
    assert "$C$2:$C$4" in parts(workbook)["xl/charts/chart1.xml"]
    (shapes,) = (text for name, text in parts(workbook).items() if name.endswith(".vml"))
    assert re.findall(r"Row>(\d)<", shapes) == ["1", "2", "3"]


def test_a_merged_value_is_in_each_row_and_a_formula_is_never_blank(workbook):
    rows = [row.cells for row in read_table(workbook).rows]
    assert [cells[0] for cells in rows] == ["Plaćanje", "Plaćanje", "Dostava", "Dostava"]
    assert rows[0][4] == "=SUM($C$2:C2)"


def test_stored_values_stay_and_shared_formulas_survive_their_first_row(workbook):
    def as_excel_saves(xml):
        xml = re.sub(r"<f>C(\d)\*2.*?<v ?/>", r'<f t="shared" si="0"/><v>\g<1>0</v>', xml)
        xml = xml.replace('si="0"/>', 'si="0" ref="D2:D5">C2*10</f>', 1)
        xml = re.sub(r"(C4\)</f>)<v ?/>", r"\1<v>9</v>", xml)
        return re.sub(r"<f>SUM\(.C.2:C5\)</f><v ?/>", "<f>C2+C5</f><v>7</v>", xml)

    edit_sheet(workbook, as_excel_saves)
    with pytest.warns(StsWarning, match="became their stored values"):
        rewrite(workbook, drop=[0], add="=1+1")
    sheet = openpyxl.open(workbook).active
    assert [cell.value for cell in sheet["D"][1:]] == ["=C2*10", "=C3*10", "=C4*10"]
    assert (sheet["E4"].value, sheet["F4"].value, sheet["F4"].data_type) == (7, "=1+1", "s")
    assert pd.read_excel(workbook)["duplo"].tolist() == [30, 40, 50]


@pytest.mark.parametrize("part", ["sheet1", "sheet2"])
def test_a_formula_that_looks_beyond_its_row_keeps_its_value_with_a_note(workbook, part):
    edit_sheet(workbook, lambda xml: re.sub("<v ?/>", "<v>9</v>", xml), part)
    with pytest.warns(StsWarning, match="keep the values that they had before"):
        rewrite(workbook, drop=[1])
    at, place = (0, "E3") if part == "sheet1" else (1, "A1")
    assert openpyxl.open(workbook, data_only=True).worksheets[at][place].value == 9
    assert openpyxl.open(workbook).worksheets[at][place].value.startswith("=SUM(")
    assert 'fullCalcOnLoad="1"' in parts(workbook)["xl/workbook.xml"]


def test_a_merged_formula_outlives_its_first_row(workbook):
    formula = '<c r="A2"><f>1+1</f><v/></c>'
    edit_sheet(workbook, lambda xml: re.sub('<c r="A2".*?</c>', formula, xml))
    assert openpyxl.open(rewrite(workbook, drop=[0])).active["A2"].value == "=1+1"


def test_a_sheet_may_have_prefixes_and_no_cell_addresses(workbook):
    def as_a_library_saves(xml):
        xml = re.sub(r'(<row) r="\d"|(<c) r="[C-E]\d"', r"\1\2", xml)
        return re.sub(r"<(/?)(?=\w)", r"<\1x:", xml).replace("xmlns=", "xmlns:x=")

    edit_sheet(workbook, as_a_library_saves)
    sheet = openpyxl.open(rewrite(workbook, drop=[1], add="da")).active
    assert list(sheet.values)[2] == ("Dostava", "Upit 4", 4, '=C3*2&" C9"', "=SUM($C$2:C3)", "da")


def test_parquet_bytes_are_text_only_if_they_are_utf8(tmp_path):
    pytest.importorskip("pyarrow", reason="needs the parquet extra")
    from stsfinegrain.data.texts import open_table

    pd.DataFrame({"t": ["Kiša".encode(), "Kiša".encode("cp1250")]}).to_parquet(tmp_path / "t")
    rows = open_table(tmp_path / "t").rows
    assert next(rows).text == "Kiša"
    with pytest.raises(InputError, match="row 2: bytes that are not UTF-8"):
        next(rows)
