"""Headers, sheets, layouts and limits: what is told from a table, and what must be asked."""

import gzip
import json
import zipfile

import openpyxl
import pandas as pd
import pytest

from stsfinegrain.data import load_corpus
from stsfinegrain.data.texts import open_table, within_limits
from stsfinegrain.errors import InputError, StsWarning
from stsfinegrain.search.rows import as_table

pytestmark = pytest.mark.filterwarnings("ignore::stsfinegrain.errors.StsWarning")

BODY = "Gde je moja pošiljka?,Nalog,5\nLift ne radi već danima.,Zgrada,7\n"
PAIRS = [("Gori šuma.", "Šuma je u plamenu.", 0.9), ("Pada sneg.", "Raste dinar.", 0.1)]


def texts(source, column=1, **reading):
    return [row.text for row in open_table(source, column, **reading).rows]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("first", "n_rows"),
    [("pitanje,Oblast u kojoj je,broj", 2), ("Voz kasni,Prevoz,3", 3), ("Hvala,Nalog,", 3)],
)
def test_an_evident_first_row_needs_no_word(write, first, n_rows):
    assert len(texts(write(f"{first}\n{BODY}", "t.csv"))) == n_rows


@pytest.mark.parametrize(
    ("content", "n_rows", "note"),
    [
        ("zahtev,oblast,broj\n" + BODY, 2, "read as a header"),
        ("0,1,2\n" + BODY, 2, "read as a header"),
        ("kiša,pljusak\nsneg,mećava\n", 2, "read as a row"),
    ],
)
def test_a_likely_reading_is_said(write, content, n_rows, note):
    with pytest.warns(StsWarning, match=f"line 1 .* {note}"):
        assert len(texts(write(content, "t.csv"))) == n_rows


@pytest.mark.parametrize(
    "content",
    [
        "Ne mogu da se prijavim,Nalog,nepoznato\n" + BODY,
        "Vreme,Šta mislite o usluzi?\n2024-02-01,Sve je u redu.\n2024-02-02,Predugo se čeka.\n",
        "vest\nGori deponija kod grada.\nStigle su prve rode.\n",
    ],
)
def test_a_first_row_that_could_be_either_must_be_told(write, content):
    path = write(content, "t.csv")
    with pytest.raises(InputError, match=r"line 1 .*`header=True`.*`header=False`"):
        texts(path)
    assert (len(texts(path, header=True)), len(texts(path, header=False))) == (2, 3)


def test_tabs_inside_quoted_cells_leave_it_a_csv(write):
    path = write('id,text\n1,"Kiša→sneg"\n2,"Led→\n→mraz"\n3,"Grad→oluja"\n')
    assert texts(path, None) == ["Kiša\tsneg", "Led\t\n\tmraz", "Grad\toluja"]


def test_the_sheet_that_has_the_column_is_read_unless_one_is_chosen(tmp_path, write):
    book, path = openpyxl.Workbook(), tmp_path / "t.xlsx"
    book.active.append(["Izvoz", "mart"])
    for title, text in (("Stari", "Kiša"), ("Novi", "Sneg")):
        sheet = book.create_sheet(title)
        sheet.append(["br", "vest"])
        sheet.append([1, text])
    sheet["XFD1048576"].number_format = "0%"
    book.save(path)
    with pytest.warns(StsWarning, match="3 sheets, and 'Stari' is read"):
        assert texts(path, "vest") == ["Kiša"]
    assert texts(path, "vest", sheet="novi") == texts(path, "vest", sheet=3) == ["Sneg"]
    with pytest.raises(InputError, match=r"no sheet 'Treći'. Choose from 'Sheet', 'Stari', 'Novi'"):
        texts(path, sheet="Treći")
    with pytest.raises(InputError, match="no workbook"):
        texts(write("Kiša"), sheet=1)


@pytest.mark.parametrize(
    ("header", "row", "columns"),
    [
        ("PairID,Text,Score", 'SRP-{n},"{a}\n{b}",{s}', None),
        ("Quality→#1 ID→#2 ID→#1 String→#2 String", "{s}→{n}→{n}→{a}→{b}", None),
        ("Quality→#1 ID→#2 ID→#1 String→#2 String", "{s}→{n}→{n}→{a}→{b}", "4,5,1"),
        ("Sud→Prvi br→Drugi br→Levo→Desno", "{s}→{n}→{n}→{a}→{b}", "4,5,1"),
    ],
)
def test_the_semeval_and_mrpc_layouts_load(write, header, row, columns):
    lines = [header, *(row.format(n=n, a=a, b=b, s=s) for n, (a, b, s) in enumerate(PAIRS))]
    corpus = load_corpus(write("\n".join(lines)), columns=columns)
    assert (corpus.texts, corpus.scores.tolist()) == ([pair[:2] for pair in PAIRS], [0.9, 0.1])


class Dataset:
    """What a Hugging Face `Dataset` shows of itself."""

    column_names = ("label", "sentence2", "sentence1")

    def __len__(self):
        return len(PAIRS)

    def __getitem__(self, at):
        return dict(zip(self.column_names, PAIRS[at][::-1], strict=True))


@pytest.mark.parametrize(
    "data",
    [PAIRS, pd.DataFrame(PAIRS), Dataset(), list(Dataset()), pd.DataFrame(list(Dataset()))],
    ids=range(5),
)
def test_a_python_object_is_the_same_corpus_as_its_file(write, data):
    saved = load_corpus(write("".join(f"{s}→{a}→{b}\n" for a, b, s in PAIRS)))
    assert load_corpus(data).fingerprint == saved.fingerprint


def test_a_column_gives_the_groups():
    frame = pd.DataFrame(PAIRS * 2, columns=["s1", "s2", "score"]).assign(doc=[7, 7, 3, 7])
    assert load_corpus(frame, group="doc").groups.tolist() == [0, 0, 1, 0]
    with pytest.raises(InputError, match="row 2: the column 'doc' is empty"):
        load_corpus(frame.assign(doc=["x", None, "y", "y"]), group="doc")


def test_an_objects_faults_are_named():
    with pytest.raises(InputError, match="row 3: the score is missing"):
        load_corpus(pd.DataFrame([*PAIRS, ("Led", "Mraz", None)], columns=["s1", "s2", "score"]))
    with pytest.raises(InputError, match="several tables: 'train', 'test'"):
        load_corpus({"train": Dataset(), "test": Dataset()})


@pytest.mark.parametrize(
    ("scores", "n_kept"), [([0, 1, -1], 2), ([4.5, 2, -99], 2), ([-1, 1, 1], 3), ([-1, -0.5, 1], 3)]
)
def test_a_mark_for_no_label_is_never_a_score(scores, n_kept):
    rows = [(f"Kiša {n}", "Sneg", score) for n, score in enumerate(scores)]
    assert len(load_corpus(rows, skip_unscored=True)) == n_kept
    if n_kept < len(rows):
        with pytest.raises(InputError, match=r"row 3: -\d+ is the only negative.*skip_unscored"):
            load_corpus(rows)
    else:
        assert load_corpus(rows).scores.tolist() == scores


def test_two_columns_of_real_text_are_not_guessed_between_if_rows_may_go():
    frame = pd.DataFrame({"naslov": ["Kvar na liftu"] * 2, "grad": ["Niš", "Novi Sad"]})
    assert as_table(frame, None, guess=False).column == 0
    frame["šta se desilo"] = ["Ne otvara vrata", "Stoji između spratova"]
    with pytest.raises(InputError, match=r"cannot tell which column.*`column=`"):
        as_table(frame, None, guess=False)
    with pytest.warns(StsWarning, match="taken from the column 'naslov'"):
        assert as_table(frame, None).column == 0


def test_an_overlong_row_is_passed_on_and_marked():
    rows = ["Kiša", "a " * 2001, "Sneg"]
    assert [bool(row.overlong) for row in open_table(rows).rows] == [False, True, False]
    with pytest.raises(InputError, match="row 2: a text of 2,001 tokens"):
        list(within_limits(open_table(rows).rows))


@pytest.mark.parametrize(
    ("start", "piece", "message"),
    [
        (b"id,text\n1,", b"ab", "line 2: more than 10,000,000 characters"),
        (b'id,text\n1,"', b"a" * 999 + b"\n", "line 2: not valid CSV"),
        (b"", b"a" * 4_000_000 + b"\n", "line 1: a text of 4,000,000 characters"),
    ],
    ids=["line", "cell of many lines", "many long lines"],
)
def test_a_huge_cell_is_refused_before_it_is_in_memory(write, peak_bytes, start, piece, message):
    block = gzip.compress(piece * (4_000_001 // len(piece)))
    path = write(gzip.compress(start) + block * 75)

    def refuse():
        with pytest.raises(InputError, match=message):
            list(within_limits(open_table(path).rows))

    assert peak_bytes(refuse) < 150e6


def test_a_workbook_with_a_huge_cell_is_refused_unread(tmp_path):
    openpyxl.Workbook().save(path := tmp_path / "t.xlsx")
    with zipfile.ZipFile(path, "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/sharedStrings.xml", b"<sst><si><t>" + b"a" * 41_000_000)
    with pytest.raises(InputError, match="a row of over 40,000,000 bytes"):
        texts(path)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("".join(json.dumps({"text": "a", n: 1}) + "\n" for n in range(5000)), "1,000 different"),
        ('{"text": "a", "x": ' + "[" * 101 + "]" * 101 + "}", "nested more than 100 deep"),
        ('{"text": "a", "x": ' + "[" * 100_000, "nested more than 100 deep"),
        ("id,text" + "," * 20_000, "more than 16,384 columns"),
    ],
    ids=["keys", "deep", "deeper than Python goes", "columns"],
)
def test_what_is_too_wide_or_too_deep_is_refused(write, content, message):
    with pytest.raises(InputError, match=rf"input.txt, line \d+: .*{message}"):
        texts(write(content))
