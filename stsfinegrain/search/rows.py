"""A table's rows as an index keeps them: each distinct text once, with the other columns."""

import json
import warnings
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec

from stsfinegrain.data.texts import TextRow, TextTable, open_table, within_limits
from stsfinegrain.errors import InputError, StsWarning
from stsfinegrain.io.columns import distinct_names
from stsfinegrain.io.delimited import json_line
from stsfinegrain.io.files import can_reread

BLANK = -1


class Rows(msgspec.Struct):
    """For each row, the number of its text in `texts` (or `BLANK`), its label and its fields.

    A row's fields are its other columns as JSON, which takes less memory than a dict.
    `withhold` are the permission bits that an index of these rows must lack.
    """

    field_names: list[str] = []
    texts: list[str] = []
    entries: list[int] = []
    labels: list[Any] = []
    fields: list[str] = []
    withhold: int = 0

    def __post_init__(self) -> None:
        in_range = all(BLANK <= entry < len(self.texts) for entry in self.entries)
        if not in_range or not len(self.entries) == len(self.labels) == len(self.fields):
            raise ValueError("its rows do not fit its texts")

    def extended(self, table: TextTable, *, keep_overlong: bool = False) -> "Rows":
        """Return these rows with a table's after them."""
        numbers = {text: number for number, text in enumerate(self.texts)}
        entries, labels, fields = self.entries[:], self.labels[:], self.fields[:]
        names = _without(distinct_names(table.header or [""] * table.table.width), table.column)
        for row in numbered_rows(table, keep_overlong=keep_overlong):
            entries.append(numbers.setdefault(row.text, len(numbers)) if row.text else BLANK)
            labels.append(row.label)
            others = _without(row.cells, table.column)
            fields.append(json_line(names, others) if others else "")
        names, withhold = [*dict.fromkeys(self.field_names + names)], table.table.withhold
        return Rows(names, list(numbers), entries, labels, fields, self.withhold | withhold)

    def fields_of(self, position: int) -> dict[str, Any]:
        """Return a row's other columns by name."""
        return json.loads(self.fields[position] or "{}")


def as_table(texts: Any, column: str | int | None, **reading: Any) -> TextTable:
    """Open a Python object or a `Path`. A string could be meant as a text or as a file's name.

    `reading` goes to `open_table`: with `guess=False`, two columns of real text are an error.
    """
    if isinstance(texts, str):
        raise InputError(
            f"{texts!r:.40} is one text. Pass a list of them, or a file's name as a pathlib.Path."
        )
    return texts if isinstance(texts, TextTable) else open_table(texts, column, **reading)


def as_second_table(texts: Any, first_column: str | int | None, **reading: Any) -> TextTable:
    """Open a table by the name of the first table's column if it has one, or else by itself."""
    is_named = isinstance(first_column, str) and not first_column.isdecimal()
    is_read_once = isinstance(texts, Iterator) or (
        isinstance(texts, Path) and not can_reread(texts)
    )
    if is_named and not is_read_once:
        with suppress(InputError):
            return as_table(texts, first_column, **reading)
    return as_table(texts, None, **reading)


def numbered_rows(table: TextTable, *, keep_overlong: bool = False) -> Iterator[TextRow]:
    """Yield a table's rows, so that the first is number 1, and mention any without a text.

    A file with no header numbers its rows by line, so its blank lines come as rows with no cells.
    A row whose text is `overlong` is an error, or else is kept and mentioned.
    """
    count, blank, overlong = 0, [], []
    for row in table.rows if keep_overlong else within_limits(table.rows):
        yield from (TextRow(n, n, "", [], row.where) for n in range(count + 1, row.number))
        yield row
        count = row.number
        if not row.text and len(row.cells) > 1:
            blank.append(row.number)
        if keep_overlong and (problem := row.overlong):
            overlong.append(f"{row.where}: {problem}")
    if blank:
        message = f"{len(blank):,} of {count:,} rows have no text and match nothing."
        warnings.warn(f"{message} The first is row {blank[0]}.", StsWarning, stacklevel=2)
    if overlong:
        message = f"Such rows match only their exact copies: {len(overlong):,} of {count:,}."
        warnings.warn(f"{overlong[0]}. {message}", StsWarning, stacklevel=2)


def copies(values: Iterable[Any], blank: Any) -> dict[Any, list[int]]:
    """Return the positions of each distinct value, but the blank one.

    >>> copies(["a", "", "b", "a"], "")
    {'a': [0, 3], 'b': [2]}
    """
    positions: dict[Any, list[int]] = {}
    for position, value in enumerate(values):
        if value != blank:
            positions.setdefault(value, []).append(position)
    return positions


def _without(cells: list[str], column: int) -> list[str]:
    return cells[:column] + cells[column + 1 :]
