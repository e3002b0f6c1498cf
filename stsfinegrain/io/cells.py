"""A table's cells. Each is text, and one that was stored as something else remembers what."""

import json
import re
import sys
from typing import Any

_INVISIBLE = re.compile("[\\s\u00ad\u200b-\u200f\u2060\ufeff]*")


class Cell(str):
    """The text of a number, date or other `value`, which a typed format writes back as it was.

    `style` is the value's number format in xlsx, or its type in Parquet.
    """

    value: Any
    style: Any

    def __new__(cls, text: str, value: Any = None, style: Any = None) -> "Cell":
        cell = super().__new__(cls, text)
        cell.value, cell.style = value, style
        return cell


ABSENT = Cell("")  # a key that a JSON object or a dict row lacks


def as_cell(value: Any, style: Any = None) -> str:
    """Return a value as a cell.

    >>> as_cell("007"), as_cell(7), value_of(as_cell(7)), as_cell(None), as_cell([True])
    ('007', '7', 7, '', '[true]')
    """
    if isinstance(value, str):
        return value
    if type(value).__module__ == "numpy":
        value = value.tolist()
    if is_missing(value):
        return Cell("", value if isinstance(value, float) else None, style)
    if isinstance(value, bool | list | dict):
        return Cell(json.dumps(value, ensure_ascii=False, default=str), value, style)
    return Cell(str(value), value, style)


def number_cell(number: float | None, digits: int = 2) -> Cell:
    """Return a rounded number as a cell, which is blank for None or NaN."""
    if number is None or is_missing(number):
        return Cell("")
    return Cell(f"{number:.{digits}f}", round(float(number), digits))


def value_of(cell: str) -> Any:
    """Return what a cell was stored as."""
    return cell.value if isinstance(cell, Cell) else cell


def is_missing(value: Any) -> bool:
    """Tell whether a value is None, NaN, or pandas' NA or NaT."""
    if pandas := sys.modules.get("pandas"):  # its markers can exist only once it is imported
        return pandas.isna(value) is True
    return value is None or (isinstance(value, float) and value != value)


def is_blank(text: str) -> bool:
    """Tell whether a text has nothing but white space and invisible characters."""
    return _INVISIBLE.fullmatch(text) is not None
