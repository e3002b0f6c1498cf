"""One way from rows of cells to a file in any of the formats that are read."""

import os
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, Protocol

from stsfinegrain._typing import PathLike
from stsfinegrain.errors import InputError, StsWarning
from stsfinegrain.io.atomic import replacing
from stsfinegrain.io.jsonlines import json_line
from stsfinegrain.io.parquet import writing_parquet
from stsfinegrain.io.records import named_format
from stsfinegrain.io.rendering import csv_line, spreadsheet_text
from stsfinegrain.io.spreadsheets import writing_sheet
from stsfinegrain.io.streams import COMPRESSED_SUFFIXES, writing_text

_Write = Callable[[Sequence[str]], object]
_BINARY_FORMATS = ("xlsx", "parquet")


class WriteRow(Protocol):
    """Writes a row. `where` is its place in the input, for a message."""

    def __call__(self, cells: Sequence[str], where: str = ...) -> None: ...


def output_format(output: PathLike | None, input_format: str) -> str:
    """Return the format that the output's name gives, or else the input's, if that is text."""
    if named := output and named_format(output):
        return named
    return input_format if input_format in ("lines", "tsv", "csv", "jsonl") else "csv"


@contextmanager
def writing_rows(
    output: PathLike | IO[str], header: Sequence[str] | None, format: str
) -> Iterator[WriteRow]:
    """Yield a function that writes a row as lines, tsv, csv, jsonl, xlsx or parquet.

    A path is replaced once the file is whole, and text is compressed if its name says so. A cell
    that was read as a number or a date is one again in the formats that have types.
    """
    with ExitStack() as stack:
        write: _Write | None = None
        target = _target(output, format, stack)

        def start(width: int) -> _Write:
            opened = _writer(target, header, width, format, stack)
            if header and format not in ("jsonl", "parquet"):
                opened(header)
            return opened

        def write_row(cells: Sequence[str], where: str = "A row") -> None:
            nonlocal write
            try:
                write = write or start(len(cells))  # late, so that an early error prints nothing
                write(cells)
            except InputError as error:
                raise InputError(f"{where}: {error}") from error

        yield write_row
        if write is None:
            start(len(header) if header else 1)


def _target(output: PathLike | IO[str], format: str, stack: ExitStack) -> Path | IO[str]:
    if not isinstance(output, str | os.PathLike):
        if format in _BINARY_FORMATS:
            raise InputError(f"{format} is not text. Name a file with --output.")
        return output
    if format not in _BINARY_FORMATS:
        return stack.enter_context(writing_text(output))
    if (suffix := Path(output).suffix.lower()) in COMPRESSED_SUFFIXES:
        raise InputError(f"{output}: {format} is compressed already. Leave out {suffix}.")
    return stack.enter_context(replacing(output))


def _writer(
    target: Path | IO[str], header: Sequence[str] | None, width: int, format: str, stack: ExitStack
) -> _Write:
    names = distinct_names(header or ([""] * width if width > 1 else ["text"]))
    if not isinstance(target, Path):
        lines = {"csv": _csv_line, "jsonl": lambda cells: json_line(names, cells)}
        line = lines.get(format, _plain_line if format == "lines" and width == 1 else _tab_line)
        return lambda cells: target.write(line(cells) + "\n")
    writing = writing_sheet(target) if format == "xlsx" else writing_parquet(target, names)
    return stack.enter_context(writing)


def distinct_names(header: Sequence[str]) -> list[str]:
    """Give each column a name of its own, for a format that keys its cells by name."""
    names: list[str] = []
    for number, given in enumerate(header, 1):
        name = given or f"column{number}"
        while name in names:
            name = f"{name}_{number}"
        names.append(name)
    return names


def _csv_line(cells: Sequence[str]) -> str:
    written = list(map(spreadsheet_text, cells))
    if written != list(cells):
        message = "An apostrophe was put before cells that a spreadsheet would run."
        warnings.warn(message, StsWarning, stacklevel=2)
    return csv_line(written)


def _tab_line(cells: Sequence[str]) -> str:
    if any(mark in cell for cell in cells for mark in "\t\r\n"):
        raise InputError("a cell has a tab or a line break. Write CSV, JSON Lines or xlsx.")
    return "\t".join(cells)


def _plain_line(cells: Sequence[str]) -> str:
    return cells[0]
