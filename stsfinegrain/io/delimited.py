"""Tab-separated text, in which quotation marks are text, and CSV, in which they are not."""

import csv
import re
import warnings
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain

from stsfinegrain._typing import PathLike
from stsfinegrain.errors import InputError, StsWarning
from stsfinegrain.io.limits import MAX_LINE_CHARACTERS
from stsfinegrain.io.numerals import parse_number
from stsfinegrain.io.textfiles import SAMPLE_SIZE, Line, look_ahead

Row = tuple[int, list[str]]

_SEPARATORS = ";,|"
_SEPARATOR_HINT = re.compile(r"sep=([;,|\t])\W*", re.IGNORECASE)  # Excel's, on the first line
_QUOTED = re.compile(r'"(?:[^"]|"")*"')


def delimited_rows(lines: Iterable[Line], path: PathLike) -> tuple[str, Iterator[Row]]:
    """Return `tsv` or `csv`, and a stream of (line, cells)."""
    first, lines = look_ahead(lines, SAMPLE_SIZE)
    sample = [text for _, text in first if text.strip()]
    if sample and (hint := _SEPARATOR_HINT.fullmatch(first[0][1])):
        next(lines)
        separator = hint[1]
    else:
        separator = find_separator(sample) or "\t"
    if separator == "\t":
        return "tsv", _tab_rows(lines, path)
    return "csv", csv_rows(lines, separator, path)


def find_separator(sample: Sequence[str]) -> str | None:
    """Sentences are full of commas and hardly ever hold a tab, so tabs come first."""
    with_tabs = sum("\t" in text for text in sample)
    if 2 * with_tabs >= len(sample):
        return "\t"
    best = max(_SEPARATORS, key=lambda separator: _regularity(sample, separator))
    return best if _regularity(sample, best)[0] > with_tabs else None


def _regularity(sample: Sequence[str], separator: str) -> tuple[int, bool]:
    """Count the rows that share a width, and say whether the cuts look made by a program."""
    rows: list[list[str]] = []
    with suppress(csv.Error):
        rows.extend(csv.reader(sample, delimiter=separator))
    widths = Counter(len(row) for row in rows if len(row) > 1)
    # A comma inside a sentence has a space after it, and a separator seldom has.
    is_tight = not any(cell.startswith(" ") for row in rows for cell in row[1:])
    return max(widths.values(), default=0), is_tight


def csv_rows(lines: Iterable[Line], separator: str, path: PathLike) -> Iterator[Row]:
    """Stream (the line that a row starts on, its cells)."""
    numbers: list[int] = []  # the lines of the row being read

    def feed() -> Iterator[str]:
        for number, text in lines:
            numbers.append(number)
            yield text + "\n"

    csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE_CHARACTERS))
    try:
        for cells in csv.reader(feed(), delimiter=separator, skipinitialspace=True, strict=True):
            yield numbers[0], cells
            numbers.clear()
    except csv.Error as error:
        raise InputError(
            f"{path}, line {numbers[0]}: not valid CSV ({error}). A quoted field must be closed, "
            "with its own quotation marks doubled. In a tab-separated file they are plain text."
        ) from error


def _tab_rows(lines: Iterable[Line], path: PathLike) -> Iterator[Row]:
    """Split at tabs. Quotation marks are text, unless a program has plainly added them."""
    rows = ((number, text.split("\t")) for number, text in lines)
    for number, cells in rows:
        if any('"' in cell for cell in cells):
            sample, rest = look_ahead(chain([(number, cells)], rows), SAMPLE_SIZE)
            yield from _unquoted(rest, path) if _is_quoted_by_program(sample) else rest
            return
        yield number, cells


def _is_quoted_by_program(sample: list[Row]) -> bool:
    cells = [cell for _, row in sample for cell in row if cell.strip()]
    quoted = [cell for cell in cells if '"' in cell]
    if not all(map(_QUOTED.fullmatch, quoted)):
        return False
    has_doubled_marks = any('""' in cell[1:-1] for cell in quoted)  # Excel, pandas
    texts = [cell for cell in cells if parse_number(cell) is None]
    is_all_quoted = len(sample) > 1 and all('"' in cell for cell in texts)  # R
    is_quoted_at_commas = len(quoted) > 2 and all(('"' in c) == ("," in c) for c in texts)  # Excel
    return has_doubled_marks or is_all_quoted or is_quoted_at_commas


def _unquoted(rows: Iterable[Row], path: PathLike) -> Iterator[Row]:
    message = f"{path} has its fields quoted as a spreadsheet does it, so that quoting is undone."
    warnings.warn(message, StsWarning, stacklevel=2)
    for line, cells in rows:
        yield line, [c[1:-1].replace('""', '"') if _QUOTED.fullmatch(c) else c for c in cells]
