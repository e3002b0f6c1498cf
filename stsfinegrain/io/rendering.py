"""The one table type that every command and report is written from."""

import html
import json
import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain
from typing import Any, NamedTuple

UNDEFINED = "undefined"
_NUMBER = re.compile(r"[-+]?\d[\d,]*(\.\d+)?([eE][-+]?\d+)?%?")
# What a terminal acts on, or what reorders the text around it; not tabs and line feeds.
_CONTROL = re.compile("[\0-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")
# A spreadsheet runs these, but not a signed number, a telephone number or a lone sign.
_FORMULA = re.compile(r"\s*(?![-+=@]+\s*$|[-+][-\d\s.,/()]*([eE][-+]?\d+|[%€$£])?\s*$)[-+=@]")
_MARKDOWN_SYNTAX = re.compile(r"[\\|*_`<>~$\[]|&(?=#?\w+;)|^[#+-](?=[# ])", re.MULTILINE)
_LATEX_TEXT = str.maketrans(
    {character: "\\" + character for character in "&%$#_{}"}
    | {"^": r"\^{}", "~": r"\textasciitilde{}", "\\": r"\textbackslash{}", "|": r"\textbar{}"}
    | {"<": r"\ensuremath{<}", ">": r"\ensuremath{>}"}
)
_TABULATE_FORMATS = {
    "table": "simple",
    "markdown": "pipe",
    "latex": "latex_raw",
    "html": "unsafehtml",
}
_BOLD = {"markdown": "**{}**", "latex": r"\textbf{{{}}}", "html": "<b>{}</b>"}


class Marked(NamedTuple):
    """A cell that is bold where the format allows it, with `marks` (* and †) after it."""

    value: Any
    bold: bool = False
    marks: str = ""


@dataclass(frozen=True)
class PrintedTable:
    """Rows under named columns. A float shows `digits` decimals, NaN "undefined", None nothing.

    >>> print(PrintedTable(["model", "r"], [["joint", 0.70501], ["constant", float("nan")]]))
    model             r
    --------  ---------
    joint        0.7050
    constant  undefined
    """

    columns: Sequence[str]
    rows: Sequence[Sequence[Any]]
    title: str = ""
    notes: Sequence[str] = ()
    digits: int = 4

    def __str__(self) -> str:
        return self.render()

    def render(self, format: str = "table") -> str:
        """Write it as `table`, `markdown`, `latex`, `html` or `csv`; text always stays text.

        CSV and HTML hold the rows alone, without the title and the notes.
        """
        if format == "csv":
            return "\n".join(self.csv_lines())

        from tabulate import tabulate

        body = tabulate(
            [[self._shown(value, format) for value in row] for row in self.rows],
            [self._shown(column, format) for column in self.columns],
            tablefmt=_TABULATE_FORMATS[format],
            colalign=[_alignment(list(map(self._cell, c))) for c in zip(*self.rows, strict=True)]
            or None,
            disable_numparse=True,
        )
        if format == "html":
            return str(body)
        if format == "latex":
            for rule in (r"\\toprule", r"\\midrule", r"\\bottomrule"):
                body = re.sub(r"^\\hline$", rule, body, count=1, flags=re.MULTILINE)
            remarks = printable("\n".join([self.title, *self.notes])).splitlines()
            return "\n".join([*(f"% {remark}" for remark in remarks if remark), body])
        bullet = "- " if format == "markdown" else ""
        notes = "\n".join(bullet + _escaped(note, format) for note in self.notes)
        return "\n\n".join(part for part in (_escaped(self.title, format), body, notes) if part)

    def csv_lines(self) -> Iterator[str]:
        """Stream the lines of CSV. For this alone, the rows may be an iterator."""
        field = lru_cache(4096)(lambda text: csv_cell(spreadsheet_text(text)))
        for row in chain([self.columns], self.rows):
            yield ",".join([field(self._shown(value, "csv")) for value in row]) or '""'

    def _shown(self, value: Any, format: str) -> str:
        text = self._cell(value)
        if format != "csv":
            text = _escaped(re.sub(r"\r?\n|\t", " ", text), format)
        if not isinstance(value, Marked):
            return text
        if value.bold:
            text = _BOLD.get(format, "{}").format(text)
        if format == "latex" and value.marks:
            return text + "$^{" + value.marks.replace("†", r"\dagger") + "}$"
        return text + _escaped(value.marks, format)

    def _cell(self, value: Any) -> str:
        if isinstance(value, Marked):
            return self._cell(value.value)
        if isinstance(value, float):
            return f"{value:.{self.digits}f}" if math.isfinite(value) else UNDEFINED
        return "" if value is None else str(value)


def to_json(document: Any, indent: int | None = None) -> str:
    """Write strict JSON: NumPy values become plain ones, and NaN or infinity becomes null."""
    text = json.dumps(_plain(document), ensure_ascii=False, allow_nan=False, indent=indent)
    return _CONTROL.sub(lambda match: f"\\u{ord(match[0]):04x}", text)


def printable(text: str) -> str:
    r"""Spell out the control characters, so that a terminal shows them and does not obey them.

    >>> print(printable("\x1b[2JKiša"))
    \x1b[2JKiša
    """
    return _CONTROL.sub(lambda match: ascii(match[0])[1:-1], text)


def spreadsheet_text(cell: str) -> str:
    """Put an apostrophe before text that a spreadsheet would run as a formula."""
    return "'" + cell if _FORMULA.match(cell) else cell


def csv_cell(text: str, separator: str = ",", always: bool = False) -> str:
    """Quote a cell if it needs that. So does one with a semicolon, for Excel in Europe."""
    is_plain = not (always or separator in text or re.search(r'[;"\t\r\n]|^ ', text))
    return text if is_plain else '"' + text.replace('"', '""') + '"'


def _escaped(text: str, format: str) -> str:
    text = printable(text)
    if format == "markdown":
        return _MARKDOWN_SYNTAX.sub(r"\\\g<0>", text)
    if format == "latex":  # after the \\ that ends a row, [ or * would be its argument
        return "{}" * text.startswith(("[", "*")) + text.translate(_LATEX_TEXT)
    return html.escape(text) if format == "html" else text


def _alignment(column: Sequence[str]) -> str:
    numbers = sum(cell == UNDEFINED or bool(_NUMBER.fullmatch(cell)) for cell in column)
    return "right" if 2 * numbers >= sum(map(bool, column)) else "left"


def _plain(value: Any) -> Any:
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value
