"""The cells of an xlsx workbook, as text."""

import io
import re
import warnings
from collections.abc import Iterator
from contextlib import closing
from typing import Any

from stsfinegrain.data.atomic import PathLike
from stsfinegrain.errors import InputError, StsWarning

_ESCAPED_CONTROL = re.compile("_x(00[01][0-9A-F])_")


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
        raise InputError(f"{path} is empty. Give a pair of texts in each row.")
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
    for number, values in enumerate(sheet.iter_rows(values_only=True), start=1):
        width = max(width, len(values))
        yield number, [_text(value) for value in values] + [""] * (width - len(values))


def _text(value: Any) -> str:
    if value is None:
        return ""
    return _ESCAPED_CONTROL.sub(lambda match: chr(int(match[1], 16)), str(value))
