"""Finding a table's columns by name, by number or by what they hold."""

import re
import statistics
import unicodedata
from collections.abc import Sequence

from stsfinegrain.errors import InputError
from stsfinegrain.io.numerals import parse_number

Rows = Sequence[Sequence[str]]

ROWS_ABOVE_HEADER = 20
TEXT_NAME = (
    "(sentence|sent|text|string|phrase|question|headline|recenica|tekst|pitanje|naslov"
    "|реченица|текст|питање|наслов)"
)


def plain_name(name: str) -> str:
    """Drop case, diacritics, spaces, punctuation and a remark in brackets, such as (0-5)."""
    name = re.sub(r"(?<=\S)\s*[(\[].{2,}[)\]]\s*$", "", name)
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", name).casefold()))


def columns_matching(pattern: str, header: Sequence[str]) -> list[int]:
    """Return the columns whose plain name is that pattern."""
    return [i for i, name in enumerate(header) if re.fullmatch(pattern, plain_name(name))]


def columns_named(name: str, header: Sequence[str]) -> list[int]:
    """Return the columns of exactly that name, or else of that name however it is written."""
    exact = [i for i, cell in enumerate(header) if cell.strip() == name]
    plain = plain_name(name)
    return exact or [i for i, cell in enumerate(header) if plain_name(cell) == plain != ""]


def find_column(
    column: str, header: Sequence[str] | None, width: int, where: str, advice: str
) -> int:
    """Return the position of a column that is given by its name or by its number from 1."""
    if column.isdecimal() and 1 <= int(column) <= width:
        return int(column) - 1
    found = columns_named(column, header or [])
    if len(found) == 1:
        return found[0]
    if column.isdecimal():
        raise InputError(f"{where}: there is no column {column}. Choose from 1 to {width}.")
    choices = f"The columns are {listed(header)}." if header else "No header has this name."
    raise InputError(
        f"{where}: {'several columns are' if found else 'no column is'} named '{column}'. "
        f"{choices} {advice}"
    )


def text_columns(rows: Rows, width: int) -> list[int]:
    """Go by the majority, so that one bad score is an error at its line and not a third text."""

    def holds_text(column: int) -> bool:
        cells = [row[column].strip() for row in rows if column < len(row)]
        kinds = [parse_number(cell) is None for cell in cells if cell not in ("", "?")]
        return 2 * sum(kinds) > len(kinds)

    return list(filter(holds_text, range(width)))


def worded_columns(rows: Rows, width: int) -> list[int]:
    """Return the text columns, without those of dates, telephone numbers and the like."""
    numeric = re.compile(r"[\W_]*\d[\W\d_]*")
    return text_columns([["0" if numeric.fullmatch(c) else c for c in row] for row in rows], width)


def table_width(header: Sequence[str] | None, rows: Rows) -> int:
    """Count the columns, without those that a spreadsheet adds on the right and leaves empty."""
    usual = len(header) if header else statistics.mode(map(len, rows))
    whole = [header] if header else [row for row in rows if len(row) == usual]
    return 1 + max((i for row in whole for i, cell in enumerate(row) if cell.strip()), default=0)


def fitted(cells: list[str], width: int, where: str) -> list[str]:
    """Return a row without its empty cells past the table's width, or refuse it."""
    has_more = "".join(cells[width:]).strip()
    if len(cells) < width or has_more:
        advice = (
            "Remove the extra field, or the separator inside a text."
            if has_more
            else "Fill in what is missing, or remove the line if it is a title or a comment."
        )
        raise InputError(f"{where}: {field_count(cells)} against {width} in the file. {advice}")
    return cells[:width]


def field_count(cells: Sequence[str]) -> str:
    """Say how many fields a row has, for a message."""
    return "1 field" if len(cells) == 1 else f"{len(cells)} fields"


def listed(names: Sequence[str]) -> str:
    """Quote some names or cells, for a message."""
    return ", ".join(f"'{name[:40]}'" for name in names if name.strip())


def new_name(name: str, header: Sequence[str]) -> str:
    """Return a name for an added column that is not among the table's own.

    >>> new_name("similarity", ["id", "Similarity"])
    'new_similarity'
    """
    while name in map(str.lower, header):
        name = f"new_{name}"
    return name


def is_like_a_name(cell: str) -> bool:
    """Tell whether a cell could name a column: it is a few words, and no sentence or number."""
    text = cell.strip()
    is_sentence = len(text.split()) > 4 or (" " in text and text.endswith((".", "!", "?")))
    return not is_sentence and any(map(str.isalpha, text))


def may_be_header(row: Sequence[str], below: Rows) -> bool:
    """Tell whether a row of unknown names has one word in each cell, above longer texts."""

    def is_words(cells: Sequence[str]) -> bool:
        return all(re.fullmatch(r"[^\W\d][\w-]*", cell.strip()) for cell in cells if cell.strip())

    return is_words(row) and 2 * sum(map(is_words, below)) < len(below)
