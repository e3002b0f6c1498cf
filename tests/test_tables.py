import csv
import io
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from stsfinegrain.io.rendering import Marked, PrintedTable, to_json

CONTROLS = "\x1b]0;x\x07\x9b2J\r\u202e"


@pytest.mark.parametrize("format", ["table", "markdown", "latex", "html"])
def test_no_control_character_is_rendered(format):
    text = PrintedTable([CONTROLS], [[CONTROLS]], CONTROLS, [CONTROLS]).render(format)
    assert text.replace("\n", "").isprintable()


def test_json_escapes_control_characters_and_keeps_them():
    assert to_json(CONTROLS).isprintable()
    assert json.loads(to_json(CONTROLS)) == CONTROLS


def test_markdown_syntax_stays_text():
    row = (
        PrintedTable(["text"], [["~~s~~ &lt; ![i][r] $x$\nR&D"]]).render("markdown").splitlines()[2]
    )
    assert row == r"| \~\~s\~\~ \&lt; !\[i]\[r] \$x\$ R&D |"


def test_latex_syntax_stays_text():
    lines = PrintedTable(["a_b"], [[r"[1] \hline 5%"]]).render("latex").splitlines()
    assert [line.strip() for line in lines[1:6:2]] == [r"\toprule", r"\midrule", r"\bottomrule"]
    assert lines[4].strip() == r"{}[1] \textbackslash{}hline 5\% \\"


@pytest.mark.parametrize(
    ("format", "cell"),
    [
        ("csv", "\n0.8400*†"),
        ("markdown", r"**0.8400**\*†"),
        ("latex", r"\textbf{0.8400}$^{*\dagger}$"),
        ("html", "<b>0.8400</b>*†"),
    ],
)
def test_a_marked_cell_is_bold_where_it_can_be(format, cell):
    assert cell in PrintedTable(["r"], [[Marked(0.84, True, "*†")]]).render(format)


@given(st.lists(st.text('a ,;"\t\r\n'), min_size=1))
def test_a_row_of_csv_is_read_back_as_one(cells):
    assert list(csv.reader(io.StringIO(PrintedTable(cells, []).render("csv"), newline=""))) == [
        cells
    ]
