"""Rows of text cells from a table in any format: tab-separated, CSV, JSON Lines or xlsx."""

import csv
import json
import re
import warnings
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain
from typing import Any, NamedTuple

from stsfinegrain.data.atomic import PathLike
from stsfinegrain.data.numerals import parse_number
from stsfinegrain.data.spreadsheets import is_zip, read_sheet
from stsfinegrain.data.streams import open_bytes
from stsfinegrain.data.textfiles import Line, decode_lines, look_ahead
from stsfinegrain.errors import InputError, StsWarning

SAMPLE_SIZE = 500  # rows from which a file's dialect and layout are told

_SEPARATORS = ";,|"
_SEPARATOR_HINT = re.compile(r"sep=([;,|\t])\W*", re.IGNORECASE)  # Excel's, on the first line
_QUOTED = re.compile(r'"(?:[^"]|"")*"')
_JSON_START = re.compile(r'\s*(\{\s*("|$)|\[\s*(\{|\[|$))')


class Record(NamedTuple):
    """A row's cells, and the line that it starts on."""

    line: int
    cells: list[str]


class Source(NamedTuple):
    """A table's rows, without the blank ones. `format` is tsv, csv, jsonl or xlsx.

    The first row of JSON Lines holds the keys.
    """

    format: str
    records: Iterator[Record]


def read_records(path: PathLike) -> Source:
    """Open a table, telling its format from its content, and stream its rows."""
    rows = _rows_and_format(path)
    first, rows = look_ahead(rows, 1)
    if not first:
        raise InputError(f"{path} is empty. Give a pair of texts on each line.")
    return Source(first[0][1], (record for record, _ in rows))


def field_count(cells: list[str]) -> str:
    """Say how many fields a row has, for a message."""
    return "1 field" if len(cells) == 1 else f"{len(cells)} fields"


def _rows_and_format(path: PathLike) -> Iterator[tuple[Record, str]]:
    """Keep the file open for as long as its rows are wanted."""
    with open_bytes(path) as stream:
        if is_zip(stream.peek()):
            format, rows = "xlsx", read_sheet(stream, path)
        else:
            format, rows = _text_rows(decode_lines(stream, path), path)
        for line, cells in rows:
            if "".join(cells).strip():
                yield Record(line, cells), format


def _text_rows(
    lines: Iterable[Line], path: PathLike
) -> tuple[str, Iterator[tuple[int, list[str]]]]:
    first, lines = look_ahead(lines, SAMPLE_SIZE)
    sample = [text for _, text in first if text.strip()]
    if _is_json(sample):
        return "jsonl", _json_rows(lines, path)
    if sample and (hint := _SEPARATOR_HINT.fullmatch(first[0][1])):
        next(lines)
        separator = hint[1]
    else:
        separator = _separator(sample)
    if separator == "\t":
        return "tsv", _tab_rows(lines, path)
    return "csv", _csv_rows(lines, separator, path)


def _is_json(sample: list[str]) -> bool:
    """Go by the first line or by most, so that a stray first line is reported as bad JSON."""
    starts = [bool(_JSON_START.match(text)) for text in sample]
    return any(starts[:1]) or 2 * sum(starts) > len(starts)


def _separator(sample: list[str]) -> str:
    """Sentences are full of commas and hardly ever hold a tab, so tabs come first."""
    with_tabs = sum("\t" in text for text in sample)
    if 2 * with_tabs >= len(sample):
        return "\t"
    best = max(_SEPARATORS, key=lambda separator: _regularity(sample, separator))
    return best if _regularity(sample, best)[0] > with_tabs else "\t"


def _regularity(sample: list[str], separator: str) -> tuple[int, bool]:
    """Count the rows that share a width, and say whether the cuts look made by a program."""
    rows: list[list[str]] = []
    with suppress(csv.Error):
        rows.extend(csv.reader(sample, delimiter=separator))
    widths = Counter(len(row) for row in rows if len(row) > 1)
    # A comma inside a sentence has a space after it, and a separator seldom has.
    is_tight = not any(cell.startswith(" ") for row in rows for cell in row[1:])
    return max(widths.values(), default=0), is_tight


def _csv_rows(lines: Iterable[Line], separator: str, path: PathLike) -> Iterator[Record]:
    numbers: list[int] = []  # the lines of the row being read

    def feed() -> Iterator[str]:
        for number, text in lines:
            numbers.append(number)
            yield text + "\n"

    try:
        for cells in csv.reader(feed(), delimiter=separator, skipinitialspace=True, strict=True):
            yield Record(numbers[0], cells)
            numbers.clear()
    except csv.Error as error:
        raise InputError(
            f"{path}, line {numbers[0]}: not valid CSV ({error}). A quoted field must be closed, "
            "with its own quotation marks doubled. In a tab-separated file they are plain text."
        ) from error


def _tab_rows(lines: Iterable[Line], path: PathLike) -> Iterator[Record]:
    """Split at tabs. Quotation marks are text, unless a program has plainly added them."""
    records = (Record(number, text.split("\t")) for number, text in lines)
    for record in records:
        if any('"' in cell for cell in record.cells):
            sample, rest = look_ahead(chain([record], records), SAMPLE_SIZE)
            yield from _unquoted(rest, path) if _is_quoted_by_program(sample) else rest
            return
        yield record


def _is_quoted_by_program(sample: list[Record]) -> bool:
    cells = [cell for record in sample for cell in record.cells if cell.strip()]
    quoted = [cell for cell in cells if '"' in cell]
    if not all(map(_QUOTED.fullmatch, quoted)):
        return False
    has_doubled_marks = any('""' in cell[1:-1] for cell in quoted)  # Excel, pandas
    texts = [cell for cell in cells if parse_number(cell) is None]
    is_all_quoted = len(sample) > 1 and all('"' in cell for cell in texts)  # R
    is_quoted_at_commas = len(quoted) > 2 and all(('"' in c) == ("," in c) for c in texts)  # Excel
    return has_doubled_marks or is_all_quoted or is_quoted_at_commas


def _unquoted(records: Iterable[Record], path: PathLike) -> Iterator[Record]:
    message = f"{path} has its fields quoted as a spreadsheet does it, so that quoting is undone."
    warnings.warn(message, StsWarning, stacklevel=2)
    for line, cells in records:
        yield Record(
            line, [c[1:-1].replace('""', '"') if _QUOTED.fullmatch(c) else c for c in cells]
        )


def _json_rows(lines: Iterable[Line], path: PathLike) -> Iterator[Record]:
    objects = ((n, _json_object(text, f"{path}, line {n}")) for n, text in lines if text.strip())
    sample, rest = look_ahead(objects, SAMPLE_SIZE)
    keys = list(dict.fromkeys(key for _, fields in sample for key in fields))
    yield Record(sample[0][0], keys)
    known = set(keys)
    for number, fields in rest:
        for key in fields.keys() - known:
            known.add(key)
            message = f"{path}, line {number}: '{key}' is left out, as the first rows lack it."
            warnings.warn(message, StsWarning, stacklevel=2)
        cells = [_json_cell(fields.get(key)) for key in keys]
        if not "".join(cells).strip():
            raise InputError(f"{path}, line {number}: the object holds no texts. Remove the line.")
        yield Record(number, cells)


def _json_object(text: str, where: str) -> dict[str, Any]:
    advice = 'JSON Lines has one whole object on each line: {"sentence1": …, "sentence2": …}.'
    try:
        value = json.loads(text)
    except (ValueError, RecursionError) as error:
        reason = getattr(error, "msg", "too large")
        raise InputError(f"{where}: not valid JSON by itself ({reason}). {advice}") from error
    if not isinstance(value, dict):
        raise InputError(f"{where}: not a JSON object. {advice}")
    return value


def _json_cell(value: Any) -> str:
    if value is None:
        return ""
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
