"""One column of texts from a table or a file of lines, with the rest of each row."""

import statistics
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

from stsfinegrain._typing import PathLike
from stsfinegrain.data.layouts import TEXT_TABLE_NAMES, columns_for
from stsfinegrain.errors import InputError, warn
from stsfinegrain.io.cells import Row, beyond_limits, check_text, text_of
from stsfinegrain.io.columns import listed, worded_columns
from stsfinegrain.io.tables import Table, object_table, read_table

WHOLE_LINES = "all"

_CHOOSE = "Choose with `column=`, by name or by number from 1."
_OR_LINES = f' For whole lines, give `column="{WHOLE_LINES}"`.'


class TextRow(NamedTuple):
    """A row's stripped text, which is "" where it is blank or missing, and all its `cells`.

    `number` counts from 1. Below a header it counts rows, and in a file without one it is the line.
    `label` is a Python object's index label, key or position, and in a file it is the number.
    `row` is what `write_table` takes.
    """

    number: int
    label: Any
    text: str
    cells: list[str]
    where: str
    row: Row = Row(0, [])

    @property
    def overlong(self) -> str:
        """How the text is beyond the limits for scoring, or "" if it is within them."""
        return beyond_limits(self.text)


class TextTable(NamedTuple):
    """A `table`, the position of its `column` of texts from 0, and its rows, to be read once."""

    table: Table
    column: int
    rows: Iterator[TextRow]

    @property
    def header(self) -> list[str] | None:
        """The columns' names, if they have any."""
        return self.table.header


def open_table(
    source: Any,
    column: str | int | None = None,
    *,
    guess: bool = True,
    prefer: Callable[[str], bool] | None = None,
    **reading: Any,
) -> TextTable:
    """Open a path, "-" or a Python object. A text beyond the limits is passed on, as `overlong`.

    `column` is a name, a number from 1, or "all" for a text file's whole lines. Without `guess`,
    two columns of real text are an error, whatever their names. A column that alone has a
    name to `prefer` needs no choosing. `reading` goes to `read_table`.
    """
    wanted = [] if column in (None, WHOLE_LINES) else [str(column).strip()]
    lines = True if column == WHOLE_LINES else None
    table = read_table(source, wanted, known=TEXT_TABLE_NAMES, lines=lines, **reading)
    preferred = [at for at, name in enumerate(table.header or [], 1) if prefer and prefer(name)]
    if column is None and len(preferred) == 1:
        column = preferred[0]
    if column is None or (lines and table.width == 1) or not (table.sample or table.header):
        chosen = _choose(table, guess)
    else:
        chosen = table.column(str(column).strip(), _CHOOSE)

    def rows() -> Iterator[TextRow]:
        for count, row in enumerate(table.rows, 1):
            number, where = count if table.header else row.line, table.where(row.line)
            label, cells = row.label if table.format == "python" else number, table.cells(row)
            yield TextRow(number, label, text_of(cells[chosen], where), cells, where, row)

    return TextTable(table, chosen, rows())


def single_texts(data: Any, column: str | int | None = None) -> Iterator[str]:
    """Stream the texts of a Python object, with "" for a blank or missing one."""
    return (row.text for row in within_limits(open_table(object_table(data), column).rows))


def within_limits(rows: Iterable[TextRow]) -> Iterator[TextRow]:
    """Pass rows on, and refuse one whose text is beyond the limits."""
    for row in rows:
        check_text(row.text, row.where)
        yield row


def read_aligned(first: PathLike, second: PathLike, columns: str | None, **reading: Any) -> dict:
    """Return two files' texts as two columns, so that texts in the same place are a pair.

    `columns` is "A,B", or one column for both. Both files are read at once, so that a difference
    in length is found before any work is done.
    """
    names = [None] if columns is None else columns.split(",")
    if len(names) > 2:
        raise InputError(f"The columns are '{columns}'. Give one for each file, or one for both.")
    a, b = (
        [row.text for row in within_limits(open_table(path, name, **reading).rows)]
        for path, name in ((first, names[0]), (second, names[-1]))
    )
    shorter, longer = sorted((a, b), key=len)
    if any(longer[len(shorter) :]):
        raise InputError(
            f"{first} has {len(a):,} texts and {second} has {len(b):,}. "
            "Give one for each line of the other file, with a blank line where there is none."
        )
    if not any(longer):
        raise InputError(f"{first if longer is a else second} is empty. Give a text on each line.")
    return {"text1": a[: len(shorter)], "text2": b[: len(shorter)]}


def _choose(table: Table, guess: bool) -> int:
    """Take the only column of words, or else the only one that is named for texts."""
    if table.width == 1 or not table.sample:
        return 0
    header, rows = table.header or [], table.sample
    named, others = (
        columns_for("text", header),
        columns_for("id", header) + columns_for("date", header),
    )
    worded = [at for at in worded_columns(rows, table.width) if at not in others]
    found = [at for at in named if at in worded] or worded or named

    def words(at: int) -> float:
        return statistics.fmean(filter(None, (len("".join(r[at : at + 1]).split()) for r in rows)))

    if len(found) == 1 and len(worded) > 1 and not guess:  # one word is a category or a name
        found = [at for at in worded if words(at) >= min(2, words(found[0]))]
    if len(found) != 1:
        shown = f"The columns are {listed(header)}" if header else f"The row has {listed(rows[0])}"
        advice = _CHOOSE + _OR_LINES * (table.format in ("csv", "tsv"))
        raise InputError(
            f"{table.where()}: cannot tell which column holds the texts. {shown}. {advice}"
        )
    if len(worded) > 1 or not (header or table.format == "python"):
        name = f"the column '{header[found[0]]}'" if header else f"column {found[0] + 1}"
        warn(f"{table.where()}: the texts are taken from {name}.")
    return found[0]
