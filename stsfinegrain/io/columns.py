"""Telling a table's header from its rows, and finding its columns by name, number or content."""

import re
import statistics
import unicodedata
from collections.abc import Callable, Sequence

from stsfinegrain.errors import InputError, warn
from stsfinegrain.io.cells import is_blank, parse_number

Rows = Sequence[Sequence[str]]

_ROWS_ABOVE_HEADER = 20
_ROWS_COMPARED = 100
_MISSING = ("?", "-", "nan", "na", "n/a", "null", "none", "inf")
_LETTER = re.compile(r"[^\W\d_]")


def find_header(
    top: dict[str, list[str]], wanted: Sequence[str], known: str, header: bool | None = None
) -> int | None:
    """Return the position of the header among a table's first rows, which may hold a title.

    `top` has those rows by their places, as a message names them. `wanted` are the columns that
    the user chose, `known` is a pattern for the usual plain names, and `header` is the user's own
    answer. A likely reading is named in a note, and a row that could be either is an error.
    """
    rows = list(top.values())[:_ROWS_COMPARED]
    if header is False and all(map(str.isdecimal, wanted)):
        return None
    if (position := named_header(rows, wanted, known)) is not None:
        return position
    position = _first_full_row(rows)
    first, below = rows[position], [row for row in rows[position + 1 :] if row != rows[position]]
    if header or not all(map(str.isdecimal, wanted)):
        return position

    signs = [_sign(cell, _column(below, at)) for at, cell in enumerate(first)]
    n_values = signs.count("value") + signs.count("figures")
    filled = list(filter(None, first))
    is_numbered = len(filled) > 1 and filled == list(map(str, range(len(filled))))  # by pandas
    subject = f"{list(top)[position]} ({listed(first)})"
    if signs.count("name") > n_values or (is_numbered and "" in signs):
        warn(f"{subject} is read as a header. If it is a row, give `header=False`.")
        return position
    named = {signs[at] for at in columns_matching(known, first)}
    is_named = "short" in named or (below and "" in named and "figures" not in signs)
    if "name" in signs or is_named or ("short" in signs and not n_values):
        raise InputError(
            f"{subject} may be a header or a row. "
            "Give `header=True` if it is a header, and `header=False` if it is a row."
        )
    if below and not n_values:
        warn(f"{subject} is read as a row. If it is a header, give `header=True`.")
    return None


def named_header(rows: Rows, wanted: Sequence[str], known: str) -> int | None:
    """Find the row that has the wanted columns' names, or else names that are known."""
    top = list(enumerate(rows[:_ROWS_ABOVE_HEADER]))
    if names := [name for name in wanted if not name.isdecimal()]:
        return next((at for at, row in top if all(columns_named(n, row) for n in names)), None)
    first = _first_full_row(rows)
    for at, row in top:
        filled, found = [cell for cell in row if cell.strip()], columns_matching(known, row)
        has_number = any(parse_number(cell) is not None for cell in filled)
        is_first = at == first and "sentence" not in map(_shape, filled)
        if len(found) > (0 if is_first else 1) and not has_number:
            below = _column([other for other in rows[at:] if other != row], found[0])
            if row[found[0]] not in below:  # or else it is a category, such as "question"
                return at
        if has_number and len(filled) > 2:
            break  # the data have begun
    return None


def _first_full_row(rows: Rows) -> int:
    """Skip a title, which fills fewer cells than the rows do. pandas gives its index no name."""
    usual = min(3, statistics.mode(sum(map(bool, row)) for row in rows))
    top = enumerate(rows[:_ROWS_ABOVE_HEADER])
    return next((at for at, row in top if 1 + sum(map(bool, row[1:])) >= usual), 0)


def _sign(cell: str, below: Sequence[str]) -> str:
    """Say what a first cell looks like above the rest of its column.

    A `name` has letters above figures. `figures` and a `value` are like the cells below. A `short`
    one has far fewer words than they do. Where nothing shows, the sign is "".
    """
    shape, shapes = _shape(cell), list(map(_shape, below))
    is_above_figures = 2 * shapes.count("figures") > len(shapes)
    if is_blank(cell) or (shape == "figures" and below and not is_above_figures):
        return ""
    if shape == "figures" or (is_above_figures and cell.strip().lower() in _MISSING):
        return "figures"
    if _masked(cell) in map(_masked, below):
        return "value"
    if is_above_figures:
        return "name"
    if shape == "sentence":
        return "value"
    if 5 * sum(other in (shape, "word") for other in shapes) < len(shapes):
        return "short"
    return "value" if shape == "phrase" else ""


def _shape(cell: str) -> str:
    words = len(cell.split(maxsplit=5))
    if not _LETTER.search(cell):
        return "figures"
    if words > 4 or cell.rstrip().endswith((".", "!", "?")):
        return "sentence"
    return "phrase" if words > 1 else "word"


def _masked(cell: str) -> str:
    return re.sub(r"\d+", "0", cell.strip()[:100])


def _column(rows: Rows, at: int) -> list[str]:
    cells = (row[at] for row in rows if at < len(row))
    return [cell for cell in cells if not is_blank(cell) and cell.strip().lower() not in _MISSING]


def plain_name(name: str) -> str:
    """Drop case, diacritics, spaces, punctuation and a remark in brackets, such as (0-5)."""
    name = re.sub(r"(?<=\S)\s*[(\[].{2,}[)\]]\s*$", "", name[:200])
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", name).casefold()))


def columns_matching(pattern: str, header: Sequence[str]) -> list[int]:
    """Return the columns whose plain name is that pattern."""
    return [at for at, name in enumerate(header) if re.fullmatch(pattern, plain_name(name) or "-")]


def columns_named(name: str, header: Sequence[str]) -> list[int]:
    """Return the columns of exactly that name, or else of that name however it is written."""
    exact = [at for at, cell in enumerate(header) if cell.strip() == name]
    return exact or columns_matching(plain_name(name), header)


def text_columns(rows: Rows, width: int) -> list[int]:
    """Go by the majority, so that one bad score is an error at its line and not a third text."""
    return _mostly(lambda cell: parse_number(cell) is None, rows, width)


def worded_columns(rows: Rows, width: int) -> list[int]:
    """Return the text columns, without those of dates, telephone numbers, codes and the like."""
    code = re.compile(r"\W*\d[\W\d]*|[^\s\d]*\d\S*")
    return _mostly(lambda cell: not code.fullmatch(cell.strip()[:100]), rows, width)


def _mostly(holds: Callable[[str], bool], rows: Rows, width: int) -> list[int]:
    columns = (_column(rows, at) for at in range(width))
    return [at for at, cells in enumerate(columns) if 2 * sum(map(holds, cells)) > len(cells)]


def added_names(header: Sequence[str], names: Sequence[str]) -> list[str]:
    """Return names for added columns that are not among the table's own.

    >>> added_names(["id", "Similarity"], ["similarity"])
    ['new_similarity']
    """
    taken = list(header)
    for name in names:
        while name.lower() in map(str.lower, taken):
            name = f"new_{name}"
        taken.append(name)
    return taken[len(header) :]


def distinct_names(header: Sequence[str]) -> list[str]:
    """Give each column a name of its own, for a format that keys its cells by name."""
    names: dict[str, None] = {}
    for number, given in enumerate(header, 1):
        name = given or f"column{number}"
        while name in names:
            name = f"{name}_{number}"
        names[name] = None
    return list(names)


def listed(names: Sequence[str]) -> str:
    """Quote some names or cells, for a message."""
    return ", ".join(f"'{name[:40]}'" for name in names[:30] if name.strip())
