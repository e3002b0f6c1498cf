"""A table's rows as an index keeps them: each distinct text once, with the other columns."""

import json
from collections.abc import Iterable, Iterator
from typing import Any

import msgspec

from stsfinegrain.data.texts import TextRow, TextTable, open_table
from stsfinegrain.errors import InputError, warn
from stsfinegrain.io.columns import columns_named, distinct_names, listed
from stsfinegrain.io.delimited import json_line

BLANK = -1


class Rows(msgspec.Struct):
    """For each row, the number of its text in `texts` (or `BLANK`), its label and its fields.

    A row's fields are its other columns as JSON, which takes less memory than a dict. `column` is
    the name of the texts' column, and `key` that of the one whose values tell the rows apart.
    """

    field_names: list[str] = []
    texts: list[str] = []
    entries: list[int] = []
    labels: list[Any] = []
    fields: list[str] = []
    column: str | None = None
    key: str | None = None

    def __post_init__(self) -> None:
        in_range = all(BLANK <= entry < len(self.texts) for entry in self.entries)
        if not in_range or not len(self.entries) == len(self.labels) == len(self.fields):
            raise ValueError("its rows do not fit its texts")

    def text_at(self, position: int) -> str:
        """Return the text of a row."""
        return "" if self.entries[position] == BLANK else self.texts[self.entries[position]]

    def fields_of(self, position: int) -> dict[str, Any]:
        """Return a row's other columns by name."""
        return json.loads(self.fields[position] or "{}")

    def is_text_column(self, name: str) -> bool:
        """Tell the column that the texts came from. The first format names only the others."""
        if self.column:
            return name.casefold() == self.column.casefold()
        return bool(self.field_names) and name not in self.field_names

    def positions_by_key(self, key: str | None) -> dict[str, int]:
        """Return each row's position by its value in a column, or else by its label."""
        found: dict[str, int] = {}
        for at, row in enumerate(self._records()):
            if row[0] or row[2]:
                _note_key(found, _key_of(row, key, self.column), at, f"Row {at + 1} of the index")
        return found

    def extended(self, table: TextTable, key: str | None = None) -> "Rows":
        """Return these rows with a table's: after them, or in the place of one with its key."""
        header = distinct_names(table.header or [""] * table.table.width)
        names = header[: table.column] + header[table.column + 1 :]
        column = self.column or (table.header and header[table.column]) or None
        if key := key or self.key:
            has_labels = table.table.format == "python" and key not in header
            key = key if has_labels else header[table.table.column(key, "Choose with `key=`.")]
        records, known = list(self._records()), self.positions_by_key(key) if key else {}
        new: dict[str, int] = {}
        for row in numbered_rows(table):
            others = row.cells[: table.column] + row.cells[table.column + 1 :]
            record = row.text, row.label, json_line(names, others) if others else ""
            if not key:
                records.append(record)
            elif row.cells:
                _note_key(new, value := _key_of(record, key, column), 0, row.where)
                at = known.get(value, len(records))
                records[at : at + 1] = [record]
        return _from_records(records, [*dict.fromkeys(self.field_names + names)], column, key)

    def without(self, keys: Iterable[Any], key: str | None = None) -> "Rows":
        """Return the rows but those with these keys."""
        known, wanted = self.positions_by_key(key or self.key), [str(k).strip() for k in keys]
        if unknown := [value for value in wanted if value not in known]:
            raise InputError(f"No row has the key {listed(unknown[:5])}, so nothing is removed.")
        gone = {known[value] for value in wanted}
        kept = [record for at, record in enumerate(self._records()) if at not in gone]
        return _from_records(kept, self.field_names, self.column, key or self.key)

    def _records(self) -> Iterator[tuple[str, Any, str]]:
        texts = map(self.text_at, range(len(self.entries)))
        return zip(texts, self.labels, self.fields, strict=True)


def _from_records(
    records: list[tuple[str, Any, str]], names: list[str], column: str | None, key: str | None
) -> Rows:
    numbers: dict[str, int] = {}
    entries = [numbers.setdefault(text, len(numbers)) if text else BLANK for text, _, _ in records]
    labels, fields = [record[1] for record in records], [record[2] for record in records]
    return Rows(names, list(numbers), entries, labels, fields, column, key)


def _key_of(record: tuple[str, Any, str], key: str | None, column: str | None) -> str:
    text, label, fields = record
    value = text if key and key == column else json.loads(fields or "{}").get(key, label)
    is_whole = isinstance(value, float) and value.is_integer()  # as pandas makes of 7 beside a NaN
    return "" if value is None else str(int(value) if is_whole else value).strip()


def _note_key(found: dict[str, int], value: str, position: int, where: str) -> None:
    if not value or value in found:
        problem = f"the key '{value:.40}' is another row's too" if value else "the key is empty"
        raise InputError(f"{where}: {problem}. Give each row its own, or choose another `key=`.")
    found[value] = position


def as_table(texts: Any, column: str | int | None, **reading: Any) -> TextTable:
    """Open a Python object or a `Path`. A string could be meant as a text or as a file's name."""
    if isinstance(texts, str):
        raise InputError(
            f"{texts!r:.40} is one text. Pass a list of them, or a file's name as a pathlib.Path."
        )
    return texts if isinstance(texts, TextTable) else open_table(texts, column, **reading)


def second_table(
    texts: Any, column: str | int | None, first: str | int | None, **reading: Any
) -> TextTable:
    """Open a table by its `column`, or else by the name of the `first` table's if it has that."""
    return as_table(
        texts, column, prefer=lambda name: bool(columns_named(str(first), [name])), **reading
    )


def numbered_rows(table: TextTable) -> Iterator[TextRow]:
    """Yield a table's rows, so that the first is number 1, and mention those that match nothing.

    A file with no header numbers its rows by line, so its blank lines come as rows with no cells.
    """
    count, blank, overlong = 0, [], []
    for row in table.rows:
        yield from (TextRow(n, n, "", [], row.where) for n in range(count + 1, row.number))
        yield row
        count = row.number
        if not row.text and len(row.cells) > 1:
            blank.append(row.number)
        if problem := row.overlong:
            overlong.append(f"{row.where}: {problem}")
    if blank:
        message = f"{len(blank):,} of {count:,} rows have no text and match nothing."
        warn(f"{message} The first is row {blank[0]}.")
    if overlong:
        message = f"Such rows match only their exact copies: {len(overlong):,} of {count:,}."
        warn(f"{overlong[0]}. {message}")
