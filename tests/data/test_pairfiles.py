import csv
import io
import json
import math
import zipfile
from collections import deque
from contextlib import suppress

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from stsfinegrain.data.pairs import read_pairs, read_scored
from stsfinegrain.errors import InputError, StsWarning

pytestmark = pytest.mark.filterwarnings("ignore::stsfinegrain.errors.StsWarning")

PAIRS = [
    ("Pada kiša, već danima.", "Lije kao iz kabla.", 3.5),
    ("Đoković je pobedio.", 'Raste "dinar" danas.', 0.0),
    ("Žetva počinje; kasni.", "Počela je žetva.", 4.25),
]
HEADER = ("sentence1", "sentence2", "score")


def read(path, scored=True, columns=None, scores=None, skip_unscored=False, **reading):
    if scored:
        rows = read_scored(path, columns, scores, skip_unscored, **reading)
    else:
        _, rows = read_pairs(path, columns, **reading)
    return [(row.a, row.b, row.score) for row in rows]


def lines(pattern, pairs=PAIRS):
    return "".join(
        pattern.format(a=a, b=b, s=s, comma=str(s).replace(".", ","), i=i) + "\n"
        for i, (a, b, s) in enumerate(pairs, 101)
    )


def as_csv(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(rows)
    return text.getvalue()


def as_jsonl(rows, keys=HEADER):
    return "".join(json.dumps(dict(zip(keys, row, strict=True))) + "\n" for row in rows)


def as_xlsx(*sheets):
    workbook, content = openpyxl.Workbook(write_only=True), io.BytesIO()
    for rows in sheets:
        sheet = workbook.create_sheet()
        for row in rows:
            sheet.append(row)
    workbook.save(content)
    return content.getvalue()


SERBIAN_EXCEL = [(a, b, str(score).replace(".", ",")) for a, b, score in PAIRS]
LAYOUTS = {
    "sts.news.sr": lines("{s}→1→2→3→4→5→{a}→{b}"),
    "score first": lines("{s}→{a}→{b}"),
    "score last": lines("{a}→{b}→{s}"),
    "decimal comma": lines("{comma}→{a}→{b}"),
    "sts benchmark": lines("main-news→MSRpar→2012test→{i}→{s}→{a}→{b}")[:-1] + "→source→source",
    "glue": "index→genre→source1→source2→sentence1→sentence2→score\n"
    + lines("{i}→news→none→none→{a}→{b}→{s}"),
    "sick": "pair_ID→sentence_A→sentence_B→relatedness_score→entailment_judgment\n"
    + lines("{i}→{a}→{b}→{s}→NEUTRAL"),
    "synonyms in another order": "LABEL→Text B→text_a\n" + lines("{s}→{b}→{a}"),
    "serbian header": "Rečenica 1→Rečenica 2→Ocena (0-5)\n" + lines("{a}→{b}→{s}"),
    "cyrillic header": "Текст 1→Текст 2→Оцена\n" + lines("{a}→{b}→{s}"),
    "unknown names for the texts": "original→paraphrase→score\n" + lines("{a}→{b}→{s}"),
    "blank rows": "\n" + lines("{s}→{a}→{b}\n→→\n  "),
    "padded": lines(" {s} → {a} →{b}→→"),
    "no last line end": lines("{s}→{a}→{b}")[:-1],
    "csv": as_csv([HEADER, *PAIRS]),
    "csv without a header": as_csv(PAIRS),
    "csv all quoted": as_csv([HEADER, *PAIRS], quoting=csv.QUOTE_ALL),
    "csv with pandas' index": as_csv([("", *HEADER), *((i, *p) for i, p in enumerate(PAIRS))]),
    "semicolons and decimal commas": as_csv([HEADER, *SERBIAN_EXCEL], delimiter=";"),
    "semicolons without a header": as_csv(SERBIAN_EXCEL, delimiter=";"),
    "excel's separator hint": "sep=;\n" + as_csv([HEADER, *PAIRS], delimiter=";"),
    "title": "Parovi, 2020;;\n;;\n" + as_csv([HEADER, *SERBIAN_EXCEL], delimiter=";"),
    "tabs quoted by a spreadsheet": as_csv([HEADER, *PAIRS], delimiter="\t"),
    "two files joined": as_csv([HEADER, PAIRS[0], HEADER, *PAIRS[1:]]),
    "json lines": as_jsonl(PAIRS),
    "xlsx": as_xlsx([HEADER, *PAIRS]),
    "xlsx with a title": as_xlsx([["Parovi"], [], HEADER, *PAIRS]),
    "xlsx after a sheet of notes": as_xlsx([["Uputstvo"]], [HEADER, *PAIRS]),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_gives_the_same_pairs(write, layout):
    assert read(write(LAYOUTS[layout])) == PAIRS


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1250"])
@pytest.mark.parametrize("layout", ["score first", "title", "serbian header"])
def test_files_from_windows_give_the_same_pairs(write, layout, encoding):
    text = LAYOUTS[layout].replace("\r", "").replace("\n", "\r\n")
    assert read(write(text, encoding=encoding)) == PAIRS


@pytest.mark.parametrize(
    ("layout", "note"),
    [
        ("title", "line 1 above the header skipped"),
        ("two files joined", "line 3 repeats the header"),
        ("tabs quoted by a spreadsheet", "quoting is undone"),
        ("xlsx after a sheet of notes", "2 sheets"),
    ],
)
def test_whatever_is_skipped_or_changed_is_said(write, layout, note):
    with pytest.warns(StsWarning, match=note):
        read(write(LAYOUTS[layout]))


def test_quotation_marks_between_tabs_are_text(write):
    path = write('4.0→"Zvezda je prvak→Zvezda je šampion\n1.0→Pada kiša→Raste "dinar"\n')
    assert read(path) == [
        ('"Zvezda je prvak', "Zvezda je šampion", 4),
        ("Pada kiša", 'Raste "dinar"', 1),
    ]
    assert read(write('4→"Pada kiša"→Lije\n1→Sneg→Led\n'))[0][0] == '"Pada kiša"'


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("2.0→Pada kiša→Lije→izvor", "4 fields against 3"),
        ("2.0→Pada kiša", "2 fields against 3"),
        ("Kraj", "1 field against 3"),
        ("→Pada kiša→Lije", "the score is missing"),
        ("nan→Pada kiša→Lije", "the score 'nan' is not a number"),
        ("inf→Pada kiša→Lije", "the score 'inf' is not a number"),
        ("tri→Pada kiša→Lije", "the score 'tri' is not a number"),
        ("?→Pada kiša→Lije", "the pair was skipped"),
        ("2.0→→Lije", "the first text is empty"),
        ("2.0→Pada kiša→ \u200b", "the second text is empty"),
        ("2.0→Lije→" + "kiša " * 2001, "a text of 2,001 tokens"),
        ("2.0→Lije→" + "a" * 1001, "a token of 1,001 characters"),
    ],
    ids=lambda value: value[:24],
)
@pytest.mark.parametrize("good_lines", [1, 600])
@pytest.mark.parametrize("score", ["4.0", "4"])
def test_a_bad_row_is_an_error_with_the_file_and_line(write, score, good_lines, line, message):
    good = f"{score}→Sneg veje→Pada sneg\n"
    with pytest.raises(InputError, match=f"input.txt, line {good_lines + 1}: {message}"):
        read(write(good * good_lines + line + "\n" + good))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("sentence1,sentence2,score\n", "a header and no pairs"),
        ("4.0→Sneg→Led\n2.0→Pada kiša→Lije→izvor\n", "line 2: 4 fields against 3"),
        ("nan→Sneg→Led\n1.5→Kiša→Lije\n2.5→Grad→Led\n", "line 1: the score 'nan' is not a number"),
        ("Pada kiša\nSneg veje\n", "one column only"),
        ("Pada kiša, lije\nSneg veje, zima je\n", "may be part of a sentence"),
        (lines("{a}→{b}"), "no scores.*`scores=`"),
        (lines("{i}→{a}→{b}"), "which column holds the scores"),
        (lines("{i}→{s}→{a}→{b}"), "`columns="),
        ("datum→text2→score\n" + lines("2024-02-{i}→{b}→{s}"), "which two of 'datum'"),
        ("id→recenica→ocena\n" + lines("p{i}→{b}→{s}"), "which two of 'id'"),
        ("a→b→score→label\n" + lines("{a}→{b}→{s}→1"), "which column among"),
        ('a,b,score\n"Dva\nreda",Led,1\nSneg,"Led,2\n', "line 4: not valid CSV"),
        (as_jsonl(PAIRS) + "{oops\n", "line 4: not valid JSON"),
        ("// parovi\n" + as_jsonl(PAIRS), "line 1: not valid JSON"),
        (json.dumps([dict.fromkeys(HEADER, "x")]), "one whole object on each line"),
        (as_jsonl([*PAIRS, ("a", None, 1)]), "line 4: the second text is empty"),
        (as_xlsx([HEADER, PAIRS[0], [], ("Sneg", "Led")]), "line 4: the score is missing"),
        (as_xlsx([]), "is empty"),
    ],
    ids=lambda value: value[:24] if isinstance(value, str) else "xlsx",
)
def test_a_bad_file_names_its_cause(write, content, message):
    with pytest.raises(InputError, match=message):
        read(write(content))


def test_a_zip_that_is_no_workbook_is_refused(tmp_path):
    with zipfile.ZipFile(tmp_path / "pairs.zip", "w") as archive:
        archive.writestr("pairs.tsv", "text")
    with pytest.raises(InputError, match="not a readable xlsx workbook"):
        read(tmp_path / "pairs.zip")


@pytest.mark.parametrize("columns", ["x,y,z", "3,4,2", ["X", 4, "z"]])
def test_columns_can_be_named_or_numbered(write, columns):
    header = "" if columns == "3,4,2" else "id→z→x→y\n"
    assert read(write(header + lines("{i}→{s}→{a}→{b}")), columns=columns) == PAIRS


@pytest.mark.parametrize(
    ("columns", "message"),
    [("sentence1,nope", "no column is named 'nope'"), ("1,9", "no column 9"), ("1,1", "different")],
)
def test_wrong_columns_are_refused(write, columns, message):
    with pytest.raises(InputError, match=message):
        read(write(LAYOUTS["csv"]), columns=columns)


@pytest.mark.parametrize("padding", ["", "→"])
def test_an_stsanno_file_may_be_partly_scored(write, padding):
    path = write(f"3→Kiša→Lije\n?→Sneg→Led\nGrad→Oluja{padding}\n")
    assert read(path, scored=False) == [
        ("Kiša", "Lije", 3),
        ("Sneg", "Led", None),
        ("Grad", "Oluja", None),
    ]
    with pytest.raises(InputError, match="line 2: the score is missing"):
        read(write(f"3→Kiša→Lije\nGrad→Oluja{padding}\n"))


def test_rows_keep_their_ratings_and_their_other_fields(write):
    (row,) = read_pairs(write("2.5→2→?→3→→2.5→Kiša→Lije\n"))[1]
    assert [None if math.isnan(r) else r for r in row.ratings] == [2, None, 3, None, 2.5]
    table, (row,) = read_pairs(write("id,text1,text2\n007,Kiša,Lije\n"))
    assert (table.header, row.row.cells, row.line) == (
        ["id", "text1", "text2"],
        ["007", "Kiša", "Lije"],
        2,
    )


def test_memory_does_not_follow_the_number_of_pairs(write, peak_bytes):
    def peak(repeats):
        path = write(LAYOUTS["score first"] * repeats)
        return peak_bytes(lambda: deque(read_pairs(path)[1], 0))

    assert peak(3000) < 1.2 * peak(300)


SENTENCES = st.text("abčćđšžАЉ \"',;|.0{", max_size=20).map(lambda text: f"Reč {text}".strip())
SCORES = st.integers(0, 500).map(lambda hundredths: hundredths / 100)
ROWS = st.lists(st.tuples(SENTENCES, SENTENCES, SCORES), min_size=1, max_size=8)
WRITERS = {
    "tsv": lambda rows: lines("{s}\t{a}\t{b}", rows),
    "csv": lambda rows: as_csv([HEADER, *rows]),
    "semicolons": lambda rows: as_csv([HEADER, *rows], delimiter=";"),
    "jsonl": as_jsonl,
}


@pytest.mark.parametrize("writer", WRITERS)
@given(rows=ROWS)
def test_whatever_is_written_is_read_back(tmp_path_factory, writer, rows):
    path = tmp_path_factory.getbasetemp() / "pairs"
    path.write_bytes(WRITERS[writer](rows).encode())
    assert read(path) == rows


@given(st.lists(st.sampled_from([*'\t\t\n\n,;"?3 {[', "2.5", "kiša", "score", "a", "b", "sep=;"])))
def test_a_jumble_gives_whole_pairs_or_a_clear_error(tmp_path_factory, parts):
    path = tmp_path_factory.getbasetemp() / "jumble"
    path.write_bytes("".join(parts).encode())
    with suppress(InputError):
        assert all(a and b for a, b, _ in read(path))


@pytest.mark.parametrize("blank_rows", [1, 600])
def test_unscored_rows_are_an_error_that_names_the_option_or_are_skipped(write, blank_rows):
    assert read(write("nan→Sneg→Led\n" + LAYOUTS["score first"]), skip_unscored=True) == PAIRS
    path = write("→Sneg→Led\n" * blank_rows + LAYOUTS["score first"] + "nan→Sneg→Led\n2→→b\n")
    with pytest.raises(InputError, match=r"line 1: the score is missing.*skip_unscored=True"):
        read(path)
    with pytest.warns(StsWarning, match=f"{blank_rows + 2} of {blank_rows + 5} rows lack"):
        assert read(path, skip_unscored=True) == PAIRS


def test_a_blank_line_among_the_scores_stands_for_its_pair(write):
    path, gold = write(lines("{a}→{b}")), write("3.5\n\n4.25\n\n", "gold")
    with pytest.raises(InputError, match=r"gold, line 2: the score is missing.*skip_unscored=True"):
        read(path, scores=gold)
    assert read(path, scores=gold, skip_unscored=True) == PAIRS[::2]
    assert read(path, scores=write("\nscore\n3.5\n\n0\n4.25\n", "gold")) == PAIRS
    with pytest.raises(InputError, match="line 3: a pair without a score"):
        read(path, scores=write("3.5\n\n", "gold"), skip_unscored=True)
    with pytest.raises(InputError, match="no row has both texts and a score"):
        read(path, scores=write("\n\n\n", "gold"), skip_unscored=True)
