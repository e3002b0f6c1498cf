"""Rows of cells from a table in any format: tab-separated, CSV, JSON Lines, xlsx or Parquet."""

import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from stsfinegrain._typing import PathLike
from stsfinegrain.errors import InputError, StsWarning
from stsfinegrain.io.delimited import delimited_rows
from stsfinegrain.io.jsonlines import is_json, json_rows
from stsfinegrain.io.parquet import is_parquet, read_parquet
from stsfinegrain.io.spreadsheets import is_zip, read_sheet
from stsfinegrain.io.streams import open_bytes
from stsfinegrain.io.textfiles import SAMPLE_SIZE, Line, decode_lines, look_ahead

NumberedRows = Iterator[tuple[int, list[str]]]
Splitter = Callable[[Iterable[Line], PathLike], tuple[str, NumberedRows]]

NAMED_FORMATS = ("jsonl", "parquet")  # their first record always holds the columns' names
_SUFFIXES = {
    **{".tsv": "tsv", ".tab": "tsv", ".csv": "csv", ".jsonl": "jsonl", ".ndjson": "jsonl"},
    **{".xlsx": "xlsx", ".parquet": "parquet"},
}


class Record(NamedTuple):
    """A row's cells, and the line that it starts on."""

    line: int
    cells: list[str]


class Source(NamedTuple):
    """A table's rows, without its blank lines. `format` is tsv, csv, jsonl, xlsx or parquet."""

    format: str
    records: Iterator[Record]

    def where(self, path: PathLike, line: int) -> str:
        """Name a record's place for a message."""
        if self.format == "parquet":
            return f"{path}, row {line}" if line else str(path)
        return f"{path}, line {line}"


def split_table(lines: Iterable[Line], path: PathLike) -> tuple[str, NumberedRows]:
    """Return the format of a table in a text file, and its rows."""
    first, lines = look_ahead(lines, SAMPLE_SIZE)
    if is_json([text for _, text in first if text.strip()]):
        return "jsonl", json_rows(lines, path)
    return delimited_rows(lines, path)


def read_records(path: PathLike, split: Splitter = split_table) -> Source:
    """Open a table, telling its format from its content, and stream its rows.

    Where `split` finds a text file's format to be `lines`, the blank ones are kept.
    """
    stream = _format_and_records(path, split)
    format = next(stream)
    first, records = look_ahead(stream, 1)
    if not first and format != "lines":
        raise InputError(f"{path} is empty. Give a table with texts in each row.")
    return Source(format, records)


def named_format(path: PathLike) -> str | None:
    """Return the format that a file's name gives, under any suffix for compression.

    >>> named_format("Vesti.CSV.gz"), named_format("vesti.txt")
    ('csv', None)
    """
    suffixes = Path(path).suffixes
    return next((_SUFFIXES[s.lower()] for s in suffixes[::-1] if s.lower() in _SUFFIXES), None)


def below_header(
    records: Iterable[Record], header: Sequence[str] | None, path: PathLike
) -> Iterator[Record]:
    """Pass rows on, without the copies of the header that joining files leaves."""
    for record in records:
        if header and [cell.strip() for cell in record.cells[: len(header)]] == header:
            message = f"{path}, line {record.line} repeats the header: skipped."
            warnings.warn(message, StsWarning, stacklevel=2)
        else:
            yield record


def mention_title(above: Sequence[Record], path: PathLike) -> None:
    """Say that these rows above the header are skipped, if there are any."""
    if above:
        lines = f"line {above[0].line}" if len(above) == 1 else f"lines up to {above[-1].line}"
        message = f"{path}: {lines} above the header skipped as a title."
        warnings.warn(message, StsWarning, stacklevel=3)


def _format_and_records(path: PathLike, split: Splitter) -> Iterator[Any]:
    """Keep the file open for as long as its rows are wanted."""
    with open_bytes(path) as stream:
        if is_zip(stream.peek()):
            format, rows = "xlsx", read_sheet(stream, path)
        elif is_parquet(stream.peek()):
            format, rows = "parquet", read_parquet(stream, path)
        else:
            format, rows = split(decode_lines(stream, path), path)
        yield format
        keeps_blanks = format in ("lines", *NAMED_FORMATS)
        for line, cells in rows:
            if keeps_blanks or "".join(cells).strip():
                yield Record(line, cells)
