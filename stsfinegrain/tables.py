"""The one table type that every command and report is written from."""

import csv
import io
import json
import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

UNDEFINED = "undefined"
_NUMBER = re.compile(r"[-+]?\d[\d,]*(\.\d+)?(e[-+]?\d+)?%?")
_MARKDOWN_SYNTAX = re.compile(r"[\\|*_`<>]|(?<=\])\(")
_TABULATE_FORMATS = {
    "table": "simple",
    "markdown": "pipe",
    "latex": "latex_booktabs",
    "html": "html",
}


@dataclass(frozen=True)
class Table:
    """Rows under named columns. A float shows `digits` decimals, NaN "undefined", None nothing.

    >>> print(Table(["model", "r"], [["joint", 0.70501], ["constant", float("nan")]]))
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
        cells = [[self._cell(value) for value in row] for row in self.rows]
        if format == "csv":
            buffer = io.StringIO()
            rows = ([spreadsheet_text(cell) for cell in row] for row in [self.columns, *cells])
            csv.writer(buffer, lineterminator="\n").writerows(rows)
            return buffer.getvalue().removesuffix("\n")

        from tabulate import tabulate

        escape = _markdown_text if format == "markdown" else str
        body = tabulate(
            [[escape(cell) for cell in row] for row in cells],
            [escape(column) for column in self.columns],
            tablefmt=_TABULATE_FORMATS[format],
            colalign=[_alignment(column) for column in zip(*cells, strict=True)] or None,
            disable_numparse=True,
        )
        if format == "html":
            return str(body)
        if format == "latex":
            remarks = "\n".join([self.title, *self.notes]).splitlines()
            return "\n".join([*(f"% {remark}" for remark in remarks if remark), body])
        bullet = "- " if format == "markdown" else ""
        notes = "\n".join(bullet + escape(note) for note in self.notes)
        return "\n\n".join(part for part in (escape(self.title), body, notes) if part)

    def _cell(self, value: Any) -> str:
        if isinstance(value, float):
            return f"{value:.{self.digits}f}" if math.isfinite(value) else UNDEFINED
        return "" if value is None else str(value)


def to_json(document: Any, indent: int | None = None) -> str:
    """Write strict JSON: NumPy values become plain ones, and NaN or infinity becomes null."""
    return json.dumps(_plain(document), ensure_ascii=False, allow_nan=False, indent=indent)


def spreadsheet_text(cell: str) -> str:
    """Put an apostrophe before text that a spreadsheet would run as a formula."""
    is_formula = cell.startswith(("=", "+", "-", "@", "\t", "\r")) and not _NUMBER.fullmatch(cell)
    return "'" + cell if is_formula else cell


def _markdown_text(text: str) -> str:
    return _MARKDOWN_SYNTAX.sub(r"\\\g<0>", text)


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
