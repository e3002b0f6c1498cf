"""A table's rows and cells: their text, the value that it stands for, and how large it may be."""

import json
import math
import re
import sys
from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from typing import Any, NamedTuple

from stsfinegrain.errors import InputError
from stsfinegrain.io.files import MAX_LINE_CHARACTERS, Item, has_broken_bytes

# Matching two texts costs the product of their sizes.
MAX_TOKENS = 2_000
MAX_TOKEN_CHARACTERS = 1_000
MAX_TEXT_CHARACTERS = 100_000
MAX_COLUMNS = 16_384  # as in a spreadsheet
SAMPLE_SIZE = 500  # rows from which a table's dialect and layout are told

_INVISIBLE = re.compile("[\\s\u00ad\u200b-\u200f\u2060\ufeff]*")
_NUMBER = re.compile(r"[-+]?(\d+(\.\d*)?|\.\d+)([eE][-+]?\d+)?")
_WORD = re.compile(r"\w+(?:-\w+)*")


class Row(NamedTuple):
    """A row's cells, and the line, the sheet's row or the place from 1 that it starts on.

    In a text file, `text` is the row as it was saved, and `above` is what stands between it and
    the row before: a title, the header, blank lines. `label` is a Python object's index label.
    """

    line: int
    cells: list[str]
    text: str = ""
    above: str = ""
    label: Any = None


Edits = Iterable[tuple[Row, list[str] | None]]  # each row with its added cells, or None to drop it
Placed = tuple[str, list[str]]  # where a row came from, for a message, and its cells


class Cell(str):
    """The text of a number, date or other `value`, which a typed format writes back as it was.

    `style` is the value's number format in xlsx.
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
        return Cell("", None, style)
    if isinstance(value, bytes):
        return Cell(value.decode(errors="surrogateescape"), value, style)
    if isinstance(value, bool | list | dict):
        return Cell(json.dumps(value, ensure_ascii=False, default=str), value, style)
    return Cell(str(value), value, style)


def number_cell(number: float | None, digits: int = 2) -> str:
    """Return a rounded number as a cell, which is blank for None or NaN."""
    if number is None or is_missing(number):
        return Cell("")
    return Cell(f"{number:.{digits}f}", round(float(number), digits))


def value_of(cell: str) -> Any:
    """Return what a cell was stored as."""
    return cell.value if isinstance(cell, Cell) else cell


def text_of(cell: str, where: str) -> str:
    """Return a cell's stripped text, which is "" if it shows nothing."""
    if isinstance(value_of(cell), bytes) and has_broken_bytes(cell):
        raise InputError(f"{where}: bytes that are not UTF-8. Store the column as text.")
    return "" if is_blank(cell) else cell.strip()


def is_missing(value: Any) -> bool:
    """Tell whether a value is None, NaN, or pandas' NA or NaT."""
    if pandas := sys.modules.get("pandas"):  # its markers can exist only once it is imported
        return pandas.isna(value) is True
    return value is None or (isinstance(value, float) and value != value)


def is_blank(text: str) -> bool:
    """Tell whether a text has nothing but white space and invisible characters."""
    return _INVISIBLE.fullmatch(text) is not None


def parse_number(text: str) -> float | None:
    """Read a finite number with a decimal point or comma, or return None.

    >>> parse_number(" 3,5"), parse_number("nan"), parse_number("1_0")
    (3.5, None, None)
    """
    plain = text.strip().replace(",", ".").replace("\N{MINUS SIGN}", "-")
    if _NUMBER.fullmatch(plain) and math.isfinite(number := float(plain)):
        return number
    return None


def beyond_limits(text: str) -> str:
    """Say how a text is too large to be scored, or return ""."""
    if len(text) <= MAX_TOKEN_CHARACTERS:
        return ""
    if len(text) > MAX_TEXT_CHARACTERS:
        return f"a text of {len(text):,} characters, and the limit is {MAX_TEXT_CHARACTERS:,}"
    pieces = text.split()
    if (longest := max(map(len, pieces), default=0)) > MAX_TOKEN_CHARACTERS:
        return f"a token of {longest:,} characters, and the limit is {MAX_TOKEN_CHARACTERS:,}"
    tokens = max(len(pieces), len(_WORD.findall(text)))  # punctuation separates words too
    return f"a text of {tokens:,} tokens, and the limit is {MAX_TOKENS:,}" * (tokens > MAX_TOKENS)


def check_text(text: str, where: str) -> None:
    """Refuse a text beyond the limits, with a message that starts with `where`."""
    if problem := beyond_limits(text):
        raise InputError(f"{where}: {problem}. Shorten it, or split it up.")


def sampled(
    items: Iterable[Item], size: Callable[[Any], int] = lambda row: sum(map(len, row.cells))
) -> tuple[list[Item], Iterator[Item]]:
    """Return the first rows, fewer if they are huge, and the stream with those still in it."""
    first, rest, characters = [], iter(items), 0
    for item in rest:
        first.append(item)
        characters += size(item)
        if len(first) == SAMPLE_SIZE or characters > MAX_LINE_CHARACTERS // 2:
            break
    return first, chain(first, rest)
