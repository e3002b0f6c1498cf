"""The cells of an xlsx workbook, read and written."""

import io
import re
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from pathlib import Path
from typing import Any

from stsfinegrain._typing import PathLike
from stsfinegrain.errors import InputError, StsWarning
from stsfinegrain.io.cells import Cell, as_cell, value_of

_ESCAPE = re.compile("_x(00[01][0-9A-F]|005F|FFF[EF]|D[89A-F][0-9A-F]{2})_")
_NOT_FOR_XML = re.compile("[\0-\x08\x0b-\x1f\ufffe\uffff\ud800-\udfff]|_(?=x[0-9A-F]{4}_)")
_MOST_ROWS = 1_048_576
_MOST_CHARACTERS = 32_767
_LARGEST_EXACT_NUMBER = 10**15


def is_zip(head: bytes) -> bool:
    """Tell whether a file starts as a zip archive, and so as a workbook, does."""
    return head.startswith(b"PK\x03\x04")


def read_sheet(stream: io.BufferedReader, path: PathLike) -> Iterator[tuple[int, list[str]]]:
    """Stream (row number, cells) from the first visible sheet that holds a table."""
    import openpyxl

    content = io.BytesIO(stream.read())  # a zip is read from its end, which a pipe cannot do
    try:
        with closing(openpyxl.load_workbook(content, read_only=True, data_only=True)) as workbook:
            yield from _rows(_first_sheet(workbook, path))
    except (InputError, Warning):
        raise
    except Exception as error:  # openpyxl passes on whatever its zip and XML parsers raise
        raise InputError(
            f"{path} is a zip archive, but not a readable xlsx workbook ({error}). "
            "Unpack it, or save the table as xlsx or CSV."
        ) from error


def _first_sheet(workbook: Any, path: PathLike) -> Any:
    visible = [sheet for sheet in workbook.worksheets if sheet.sheet_state == "visible"]
    filled = [sheet for sheet in visible if any(any(cells) for _, cells in _rows(sheet))]
    if not filled:
        raise InputError(f"{path} is empty. Give a table with a text in each row.")
    chosen = next(filter(_has_two_columns, filled), filled[0])  # a sheet of notes may come first
    if len(filled) > 1:
        message = f"{path} has {len(filled)} sheets. Only '{chosen.title}' is read."
        warnings.warn(message, StsWarning, stacklevel=2)
    return chosen


def _has_two_columns(sheet: Any) -> bool:
    return any(sum(map(bool, cells)) > 1 for _, cells in _rows(sheet))


def _rows(sheet: Any) -> Iterator[tuple[int, list[str]]]:
    sheet.reset_dimensions()  # some programs state too few rows
    width = 0
    for number, row in enumerate(sheet.iter_rows(), start=1):
        width = max(width, len(row))
        yield number, list(map(_read_cell, row)) + [as_cell(None)] * (width - len(row))


def _read_cell(cell: Any) -> str:
    value, style = cell.value, cell.number_format
    if isinstance(value, str):
        return _ESCAPE.sub(lambda match: chr(int(match[1], 16)), value)
    if type(value) is int and not style.strip("0"):  # 7 is shown as 007
        return Cell(f"{value:0{len(style)}}", value, style)
    if isinstance(value, datetime) and value.time() == time() and "h" not in style.lower():
        value = value.date()
    return as_cell(value, style)


@contextmanager
def writing_sheet(path: Path) -> Iterator[Callable[[Sequence[str]], None]]:
    """Yield a function that takes a row. Text is stored as text, so none of it is a formula."""
    import openpyxl
    from openpyxl.cell import WriteOnlyCell

    workbook = openpyxl.Workbook(write_only=True)
    sheet, rows = workbook.create_sheet("Sheet1"), 0

    def stored(cell: str) -> Any:
        if cell and _has_sheet_type(value := value_of(cell)):
            written = WriteOnlyCell(sheet, value)
            if isinstance(cell, Cell) and isinstance(cell.style, str):
                written.number_format = cell.style
            return written
        text = _NOT_FOR_XML.sub(lambda match: f"_x{ord(match[0]):04X}_", cell)
        if len(text) > _MOST_CHARACTERS:
            raise InputError(f"xlsx holds {_MOST_CHARACTERS:,} characters in a cell. Write CSV.")
        written = WriteOnlyCell(sheet, str(text) or None)
        written.data_type = "s"
        return written

    def write(cells: Sequence[str]) -> None:
        nonlocal rows
        if (rows := rows + 1) > _MOST_ROWS:
            raise InputError(f"xlsx holds {_MOST_ROWS:,} rows. Write CSV or Parquet.")
        sheet.append(list(map(stored, cells)))

    try:
        yield write
    finally:  # after an error too, since only saving removes openpyxl's scratch file
        workbook.save(path)


def _has_sheet_type(value: Any) -> bool:
    if isinstance(value, int | float | Decimal):
        return (
            -_LARGEST_EXACT_NUMBER < value < _LARGEST_EXACT_NUMBER
        )  # Excel would round a longer id
    return isinstance(value, date | time | timedelta) and not getattr(value, "tzinfo", None)
