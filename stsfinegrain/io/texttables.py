"""One way from a file or a Python object to a column of texts, with the rest of each row."""

import os
import re
import statistics
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import islice
from typing import Any, NamedTuple

from stsfinegrain._typing import PathLike
from stsfinegrain.errors import InputError, StsWarning
from stsfinegrain.io import columns, records
from stsfinegrain.io.cells import as_cell, is_blank
from stsfinegrain.io.columns import Rows, columns_matching, fitted, listed
from stsfinegrain.io.delimited import csv_rows, delimited_rows
from stsfinegrain.io.frames import read_frame
from stsfinegrain.io.jsonlines import json_rows
from stsfinegrain.io.limits import check_text
from stsfinegrain.io.records import NumberedRows, Record
from stsfinegrain.io.textfiles import SAMPLE_SIZE, Line, look_ahead

_TEXT_NAMES = (
    rf"{columns.TEXT_NAME}s?|title|body|content|message|comment|review|description|query"
    "|recenice|pitanja|poruka|komentar|opis|sadrzaj|upit"
    "|реченице|питања|порука|коментар|опис|садржај|упит"
)
_HEADER_NAMES = rf"({_TEXT_NAMES})[12ab]?|id|index|rb|date|datum|url|рб|датум"
_LETTER = re.compile(r"[^\W\d_]")
_JSON_OBJECT = re.compile(r'\s*(\[\s*$|(\[\s*)?\{\s*"[^"]*"\s*:)')
_SEPARATOR = re.compile(r"\t|[,;|](?! )")
_NO_SEPARATOR = "\x1f"
_CHOOSE = "Choose with --column (`column=` in Python), by name or by number from 1."


class TextRow(NamedTuple):
    """A row's stripped text, which is "" where it is blank or missing, and all its `cells`.

    `number` counts from 1. Below a header it counts rows, and in a file without one it is the line.
    `label` is a Python object's index label, key or position, and in a file it is the number.
    """

    number: int
    label: Any
    text: str
    cells: list[str]
    where: str


class TextTable(NamedTuple):
    """A table whose rows can be read once. `column` is the position of the texts, from 0.

    `format` is lines, tsv, csv, jsonl, xlsx, parquet or python.
    """

    format: str
    header: list[str] | None
    column: int
    rows: Iterator[TextRow]


def open_table(
    source: Any, column: str | int | None = None, *, prefer_lines: bool = False, limits: bool = True
) -> TextTable:
    """Open a path, "-" or a Python object. Memory does not grow with a file's length.

    `column` is a name, or a number from 1. Without it, a text file is plain lines unless its name
    or its header says that it is a table. With `prefer_lines`, CSV and TSV are plain lines even
    then. With `limits`, a text that is too long to be scored is an error.
    """
    wanted = None if column is None else str(column).strip()
    if isinstance(source, str | os.PathLike):
        table = _open_file(source, wanted, prefer_lines)
    else:
        table = _open_object(source, wanted)
    return table._replace(rows=_within_limits(table.rows)) if limits else table


def single_texts(data: Any, column: str | int | None = None) -> Iterator[str]:
    """Stream the texts of a Python object, with "" for a blank or missing one."""
    table = _open_object(data, None if column is None else str(column))
    return (row.text for row in _within_limits(table.rows))


def _open_file(path: PathLike, column: str | None, prefer_lines: bool) -> TextTable:
    source = records.read_records(path, partial(_split, column=column, prefer_lines=prefer_lines))
    if source.format == "lines":
        return _one_column(source.records, path, column)

    sample, rest = look_ahead(source.records, SAMPLE_SIZE)
    cells = [record.cells for record in sample]
    position = 0 if source.format in records.NAMED_FORMATS else _find_header(cells, column)
    start = 0 if position is None else position + 1
    names = None if position is None else [name.strip() for name in cells[position]]
    width = columns.table_width(names, cells[start:])
    header = names and names[:width]
    where = source.where(path, sample[position or 0].line)
    chosen = _choose(column, header, cells[start:], width, where)
    records.mention_title(sample[: position or 0], path)

    def rows() -> Iterator[TextRow]:
        body = records.below_header(islice(rest, start, None), header, path)
        for count, (line, cells) in enumerate(body, 1):
            number, where = count if header else line, source.where(path, line)
            yield _row(number, number, fitted(cells, width, where), chosen, where)

    return TextTable(source.format, header, chosen, rows())


def _one_column(lines: Iterator[Record], path: PathLike, column: str | None) -> TextTable:
    """Keep the blank lines. Only a table's suffix or a column's name makes the first a header."""
    first, lines = look_ahead(lines, 1)
    named = records.named_format(path)
    names = [record.cells[0].strip() for record in first]
    is_header = (named and _has_known_name(names)) or (column and not column.isdecimal())
    header = names if names and is_header else None
    if column and names:
        columns.find_column(column, header, 1, f"{path}, line 1", _CHOOSE)

    def rows() -> Iterator[TextRow]:
        for count, (line, cells) in enumerate(islice(lines, 1 if header else 0, None), 1):
            number = count if header else line
            yield _row(number, number, cells, 0, f"{path}, line {line}")

    return TextTable("csv" if named == "csv" else "lines", header, 0, rows())


def _open_object(data: Any, column: str | None) -> TextTable:
    header, labelled = read_frame(data)
    sample, rest = look_ahead(((k, list(map(as_cell, row))) for k, row in labelled), SAMPLE_SIZE)
    cells = [row for _, row in sample]
    width = len(header) if header else max(map(len, cells), default=1)
    chosen = _choose(column, header, cells, width, "The table") if sample else 0

    def rows() -> Iterator[TextRow]:
        for number, (label, row) in enumerate(rest, 1):
            where = f"Text {number}"
            if len(row) != width:
                raise InputError(f"{where} has {len(row)} values, and other rows have {width}.")
            yield _row(number, label, row, chosen, where)

    return TextTable("python", header, chosen, rows())


def _row(number: int, label: Any, cells: list[str], column: int, where: str) -> TextRow:
    text = "" if is_blank(cells[column]) else cells[column].strip()
    return TextRow(number, label, text, cells, where)


def _within_limits(rows: Iterable[TextRow]) -> Iterator[TextRow]:
    for row in rows:
        check_text(row.text, row.where)
        yield row


def _split(
    lines: Iterable[Line], path: PathLike, *, column: str | None, prefer_lines: bool
) -> tuple[str, NumberedRows]:
    """Tell a table from plain lines, whose commas and tabs belong to the texts."""
    first, lines = look_ahead(lines, SAMPLE_SIZE)
    filled = [text for _, text in first if text.strip()]
    named = records.named_format(path)
    if filled and (named == "jsonl" or _JSON_OBJECT.match(filled[0])):
        return "jsonl", json_rows(lines, path)

    sample = _trial(delimited_rows(first, path)[1])
    width = statistics.mode(map(len, sample)) if sample else 1
    has_header = width > 1 and _named_header(sample, column) is not None
    is_even = width > 1 and 5 * sum(len(row) == width for row in sample) >= 4 * len(sample)
    if has_header or (is_even and not _is_prose(filled)):
        if column is not None or (not prefer_lines and (named or has_header)):
            return delimited_rows(lines, path)
        if len(sample) > 1:
            message = f"{path} looks like a table, but whole lines are read. Choose with --column."
            warnings.warn(message, StsWarning, stacklevel=2)
    elif named == "csv" and len(_trial(csv_rows(first, _NO_SEPARATOR, path))) * 2 > len(filled):
        return "lines", ((n, cells or [""]) for n, cells in csv_rows(lines, _NO_SEPARATOR, path))
    return "lines", ((number, [text]) for number, text in lines)


def _is_prose(lines: Sequence[str]) -> bool:
    """A comma inside a sentence has a space after it, and a separator seldom has."""
    return 2 * sum(_SEPARATOR.search(line) is not None for line in lines) <= len(lines)


def _trial(rows: NumberedRows) -> list[list[str]]:
    """Return the first rows as one way of splitting gives them, up to any that it fails on."""
    found: list[list[str]] = []
    with warnings.catch_warnings(), suppress(InputError):
        warnings.simplefilter("ignore", StsWarning)
        found.extend(cells for _, cells in rows if "".join(cells).strip())
    return found


def _find_header(rows: Rows, column: str | None) -> int | None:
    """Return the position of the header among the first rows, which may hold a title."""
    if (position := _named_header(rows, column)) is not None:
        return position
    first = _first_full_row(rows)
    is_header = (column and not column.isdecimal()) or _stands_out(rows[first], rows[first + 1 :])
    return first if is_header else None


def _named_header(rows: Rows, column: str | None) -> int | None:
    """Find the row that has the wanted column's name, or else names that are known."""
    if column and not column.isdecimal():
        top = enumerate(rows[: columns.ROWS_ABOVE_HEADER])
        return next((at for at, row in top if columns.columns_named(column, row)), None)
    first = _first_full_row(rows)
    return first if _has_known_name(rows[first]) else None


def _first_full_row(rows: Rows) -> int:
    """Skip a title, which fills fewer cells than the rows do. pandas gives its index no name."""
    usual = statistics.mode(sum(map(bool, row)) for row in rows)
    for position, row in enumerate(rows[: columns.ROWS_ABOVE_HEADER]):
        if 1 + sum(map(bool, row[1:])) >= min(usual, 3):
            return position
    return 0


def _has_known_name(row: Sequence[str]) -> bool:
    is_names = all(map(columns.is_like_a_name, filter(None, row)))
    return is_names and bool(columns_matching(_HEADER_NAMES, row))


def _stands_out(row: Sequence[str], below: Rows) -> bool:
    """Tell a row of unknown names: it has words above numbers or dates, or above sentences."""
    if len(row) < 2 or not below or not all(map(_LETTER.search, filter(None, row))):
        return False
    for at, name in enumerate(row):
        cells = [other[at] for other in below if at < len(other) and other[at].strip()]
        if name and 2 * sum(not _LETTER.search(cell) for cell in cells) > len(cells):
            return True
    return columns.may_be_header(row, below)


def _choose(
    column: str | None, header: list[str] | None, rows: Rows, width: int, where: str
) -> int:
    if column is not None:
        return columns.find_column(column, header, width, where, _CHOOSE)
    if width == 1:
        return 0
    worded = columns.worded_columns(rows, width)
    named = columns_matching(_TEXT_NAMES, header or [])
    found = [at for at in named if at in worded] or worded or named
    if len(found) != 1:
        shown = f"The columns are {listed(header)}" if header else f"The row has {listed(rows[0])}"
        raise InputError(f"{where}: cannot tell which column holds the texts. {shown}. {_CHOOSE}")
    if header and len(worded) > 1:
        message = f"{where}: the texts are taken from the column '{header[found[0]]}'."
        warnings.warn(message, StsWarning, stacklevel=4)
    return found[0]
