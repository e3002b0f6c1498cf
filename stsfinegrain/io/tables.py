"""The one way in and out for tables, whatever their format."""

import os
import statistics
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain
from pathlib import Path
from typing import IO, Any

from xopen import xopen

from stsfinegrain._typing import PathLike
from stsfinegrain.errors import InputError, ResourceError, warn
from stsfinegrain.io import columns
from stsfinegrain.io.atomic import refuse_overwriting, replacing, withheld
from stsfinegrain.io.cells import ABSENT, Edits, Placed, Row, as_cell, sampled
from stsfinegrain.io.delimited import (
    Dialect,
    Expected,
    edited_lines,
    new_lines,
    read_text,
    with_slot,
)
from stsfinegrain.io.files import BOM, HEAD_SIZE, can_reread, look_ahead, open_bytes
from stsfinegrain.io.frames import Parquet, read_object, write_parquet

_FORMATS = {".tsv": "tsv", ".tab": "tsv", ".csv": "csv", ".jsonl": "jsonl", ".ndjson": "jsonl"}
_FORMATS |= {".xlsx": "xlsx", ".parquet": "parquet", ".pq": "parquet", ".json": "json"}
_PLAIN = {f: Dialect(f, "," if f == "csv" else "\t") for f in ("lines", "tsv", "csv", "jsonl")}
_COMPRESSED = (".gz", ".bz2", ".xz", ".zst")
_UNWRITABLE = (
    ".xls .xlsm .xlsb .ods .numbers .zip .7z .rar .tar .tgz .xml .html .htm .pdf .doc .docx .odt "
    ".feather .arrow .orc .avro .pkl .pickle .db .sqlite .sav .dta .rds"
)


@dataclass
class Table:
    """A table whose `rows` can be read once, and which remembers how it was `saved`.

    `format` is lines, tsv, csv, jsonl, xlsx, parquet or python. `sample` holds the cells of the
    first rows. `width` leaves out empty columns on the right, and `span` does not. `withhold` are
    the permission bits that an output must lack if it quotes the table.
    """

    name: str
    format: str
    header: list[str] | None
    width: int
    span: int
    sample: list[list[str]]
    rows: Iterator[Row]
    saved: Any = None  # a Dialect, a Workbook or a Parquet, if it can be written back
    withhold: int = 0
    headers: list[Row] = field(default_factory=list)  # the header, and its repeats so far
    start: int = 0  # the line of the header, or of the first row

    def where(self, line: int | None = None) -> str:
        """Name a row's place for a message, or else the top of the table."""
        line = self.start if line is None else line
        unit = "row" if self.format in ("parquet", "python") else "line"
        return f"{self.name}, {unit} {line}" if line else self.name

    def cells(self, row: Row) -> list[str]:
        """Return a row without its empty cells past the table's width, or refuse it."""
        cells, width = row.cells, self.width
        if len(cells) >= width and not "".join(cells[width:]).strip():
            return cells[:width]
        advice = (
            "Remove the extra field, or the separator inside a text."
            if len(cells) > width
            else "Fill in what is missing, or remove the line if it is a title or a comment."
        )
        fields = "1 field" if len(cells) == 1 else f"{len(cells)} fields"
        raise InputError(f"{self.where(row.line)}: {fields} against {width} in the table. {advice}")

    def column(self, name: str, advice: str) -> int:
        """Return the position of a column that is given by its name or by its number from 1."""
        if name.isdecimal() and 1 <= int(name) <= self.width:
            return int(name) - 1
        if len(found := columns.columns_named(name, self.header or [])) == 1:
            return found[0]
        if name.isdecimal():
            raise InputError(
                f"{self.where()}: there is no column {name}. Choose from 1 to {self.width}."
            )
        names = columns.listed(self.header or [])
        choices = f"The columns are {names}." if names else "There is no header."
        subject = "several columns are" if found else "no column is"
        raise InputError(f"{self.where()}: {subject} named '{name}'. {choices} {advice}")


def read_table(
    source: Any,
    wanted: Sequence[str] = (),
    *,
    known: str = "",
    header: bool | None = None,
    sheet: str | int | None = None,
    lines: bool | None = False,
) -> Table:
    """Open a path, "-" or a Python object. A file's content tells its format, and it streams.

    `wanted` are the columns that the user chose, and `known` is a pattern for usual plain names:
    both help to find the header and the sheet, unless `header` or `sheet` says. `lines` tells
    whether a text file is plain lines, and with None the file decides. A `Table` is passed on.
    """
    if not isinstance(source, str | os.PathLike):
        return source if isinstance(source, Table) else object_table(source)
    stream = _saved_and_rows(source, wanted, known, sheet, lines)
    format, saved = next(stream)
    if sheet is not None and format != "xlsx":
        raise InputError(f"{source} is no workbook, so it has no sheets. Leave out `sheet=`.")
    bits = withheld(0 if os.fspath(source) == "-" else source)
    table = Table(str(source), format, None, 1, 1, [], stream, saved, bits)
    sample, rows = sampled(stream)
    if sample := [row for row in sample if not row.line or "".join(row.cells).strip()]:
        if format == "lines" and not named_format(source) and all(map(str.isdecimal, wanted)):
            header = bool(header)  # plain lines have none, unless the user says so
        top = {table.where(row.line): row.cells for row in sample}
        is_named = format in ("jsonl", "parquet")
        at = 0 if is_named else columns.find_header(top, wanted, known, header)
        _set_header(table, sample, at)
    elif format != "lines":
        raise InputError(f"{source} is empty. Give a table with texts in each row.")
    table.rows = _body(table, rows)
    return table


def object_table(data: Any) -> Table:
    """Open a Python object. Here a string is no path, and is refused."""
    names, labelled = read_object(data)
    header = None if list(names) == list(range(len(names))) else [str(name) for name in names]
    numbered = enumerate(labelled, 1)
    sample, rows = sampled(Row(n, list(map(as_cell, row)), label=key) for n, (key, row) in numbered)
    cells = [row.cells for row in sample]
    width = len(header) if header else max(map(len, cells), default=1)
    return Table("The table", "python", header, width, width, cells, rows)


def _saved_and_rows(
    path: PathLike, wanted: Sequence[str], known: str, sheet: str | int | None, lines: bool | None
) -> Iterator[Any]:
    """Yield the format and how it was saved, then the rows. The file is open for that long."""

    def has_names(rows: list[list[str]]) -> bool:
        return columns.named_header(rows, wanted, known) is not None

    with open_bytes(path) as stream:
        head = stream.peek()
        if head.startswith(b"PK\x03\x04"):  # a zip is read from its end, which a pipe cannot do
            from stsfinegrain.io.workbooks import Workbook

            workbook = Workbook(stream.read(), path)
            workbook.sheet = workbook.choose_sheet(sheet, has_names)
            yield "xlsx", workbook if workbook.is_xlsx else None
            yield from workbook.rows(workbook.sheet)
        elif head.startswith(b"PAR1") and b"\0" in head:
            is_file = can_reread(path) and not stream.raw.is_compressed  # type: ignore[attr-defined]
            parquet = Parquet(path, None if is_file else stream.read())
            yield "parquet", parquet
            yield from parquet.rows()
        else:
            expected = Expected(named_format(path), lines, bool(wanted), has_names)
            dialect, rows = read_text(stream, path, expected)
            yield dialect.format, dialect
            yield from rows


def _set_header(table: Table, sample: list[Row], at: int | None) -> None:
    table.start = sample[at or 0].line
    table.sample = [row.cells for row in sample[0 if at is None else at + 1 :]]
    top = table.sample if at is None else [sample[at].cells]
    usual = statistics.mode(map(len, top))
    filled = (i for row in top if len(row) == usual for i, cell in enumerate(row) if cell.strip())
    table.width = 1 + max(filled, default=0)
    table.span = max(map(len, [*top, *table.sample]))
    if at is not None:
        table.header = [name.strip() for name in sample[at].cells[: table.width]]
    if at:
        lines = f"line {sample[0].line}" if at == 1 else f"lines up to {sample[at - 1].line}"
        warn(f"{table.name}: {lines} above the header skipped as a title.")


def _body(table: Table, rows: Iterable[Row]) -> Iterator[Row]:
    """Set aside the title, the header, and the copies of it that joining files leaves."""
    above, header = "", table.header
    may_repeat = table.width > 1 and table.format not in ("jsonl", "parquet")
    for row in rows:
        is_repeat = (
            header and may_repeat and row.cells[0].strip() == header[0]
            and [cell.strip() for cell in row.cells[: len(header)]] == header
        )  # fmt: skip
        if header and row.line < table.start:
            above += row.above + row.text
        elif header and (row.line == table.start or is_repeat):
            if table.headers:
                warn(f"{table.where(row.line)} repeats the header: skipped.")
            table.headers.append(row)
            above += row.above + with_slot(row.text)
        else:
            yield row._replace(above=above + row.above) if above else row
            above = ""
    if isinstance(table.saved, Dialect):
        table.saved.tail = above + table.saved.tail


def named_format(path: PathLike) -> str | None:
    """Return the format that a file's name gives, under any suffix for compression.

    >>> named_format("Vesti.CSV.gz"), named_format("vesti.txt")
    ('csv', None)
    """
    return _FORMATS.get(_suffix(path))


def check_output(output: PathLike) -> None:
    """Refuse a name whose suffix promises a format that is not written, or a closed folder."""
    folder = next(filter(Path.exists, Path(output).resolve().parents), Path())
    if Path(output).is_dir() or not (folder.is_dir() and os.access(folder, os.W_OK)):
        raise ResourceError(f"Cannot write {output}. Name a file in a folder open to you.")
    suffix, outer = _suffix(output), Path(output).suffix.lower()
    if suffix in _UNWRITABLE.split():
        raise InputError(f"{output}: {suffix} files are not written. Choose another suffix.")
    if suffix != outer and named_format(output) in ("xlsx", "parquet"):
        raise InputError(f"{output}: {suffix} is compressed already. Leave out {outer}.")


def _suffix(path: PathLike) -> str:
    suffixes = Path(Path(path).name.lower() or "-").suffixes
    return next((suffix for suffix in suffixes[::-1] if suffix not in _COMPRESSED), "")


def write_table(
    table: Table,
    edits: Edits,
    output: PathLike | IO[str],
    added: Sequence[str] = (),
    *,
    format: str | None = None,
) -> None:
    """Write a table's rows, each with its cells for the `added` columns, or None to drop it.

    The format is the one that the output's name gives, or else the table's own. A file in the
    table's own format is the table as it was saved, but for those edits and the guard on formulas.
    A file is replaced once it is whole. An open stream gets plain text in the given `format`.
    """
    names, saved = columns.added_names(table.header or [], added), table.saved
    if not isinstance(output, str | os.PathLike):
        _, edits = look_ahead(edits, 1)  # so that an early error prints nothing
        dialect = _PLAIN[format or "tsv"]
        output.writelines(new_lines(dialect, _new_rows(table, edits, names, dialect.format)))
        return
    check_output(output)
    format = format or output_format(table, output, bool(names))
    is_own = format == table.format and saved is not None
    # Beside an added column, the commas of a lone one would have to be quoted.
    is_copy = is_own and not (names and isinstance(saved, Dialect) and saved.has_one_column)
    if not is_copy:
        refuse_overwriting(output, [table.name])

    rows = _new_rows(table, edits, names, format)
    with replacing(output, table.withhold) as temporary:
        if is_copy and format == "xlsx":
            saved.write_back(temporary, edits, names, table.span + 1, table.headers)
        elif is_copy and format == "parquet":
            saved.write_back(temporary, edits, names)
        elif is_copy:
            _, edits = look_ahead(edits, 1)  # which reads the header
            n_named = len(table.headers[0].cells) if table.headers else 0
            lines = edited_lines(saved, edits, names, n_named, table.span, table.where)
            _encode(lines, saved, temporary, output)
        elif format == "parquet":
            write_parquet(temporary, rows)
        elif format == "xlsx":
            from stsfinegrain.io.workbooks import write_workbook

            write_workbook(temporary, rows)
        else:
            dialect = replace(saved, separator=",") if is_own else _PLAIN[format]
            _encode(new_lines(dialect, rows), dialect, temporary, output)


def output_format(table: Table, output: PathLike, adds_columns: bool = False) -> str:
    """Return the format in which a table would be written there, or refuse the output."""
    check_output(output)
    named = named_format(output)
    if named == "json" and table.format != "jsonl":
        raise InputError(f"{output}: a table is written as JSON Lines. Choose the suffix .jsonl.")
    if named and named not in ("json", table.saved and named_format(table.name)):
        return named
    if table.format in ("xlsx", "parquet", "python") or (table.format == "lines" and adds_columns):
        return named or "csv"
    return table.format


def _new_rows(table: Table, edits: Edits, names: list[str], format: str) -> Iterator[Placed]:
    """Yield the header, which is made up for a format that needs one, and the kept rows."""
    if format in ("jsonl", "parquet"):
        unnamed = ["text"] if table.width == 1 else [""] * table.width
        yield "The header", columns.distinct_names((table.header or unnamed) + names)
    elif table.header:
        yield "The header", table.header + names
    for row, added in edits:
        if added is not None:
            cells = row.cells[: table.width] + [ABSENT] * (table.width - len(row.cells))
            yield table.where(row.line), cells + added


def _encode(lines: Iterable[str], dialect: Dialect, temporary: Path, output: PathLike) -> None:
    """Write through a scratch file, since only the last cell shows that a code page will do."""
    encoding, bom = dialect.encoding, dialect.bom
    options: dict[str, Any] = {"errors": "backslashreplace", "newline": ""}
    with tempfile.TemporaryFile("w+", encoding="utf_8", dir=temporary.parent, **options) as scratch:
        for line in lines:
            scratch.write(line)
            if not encoding.startswith("utf") and len(line.encode(encoding, "ignore")) < len(line):
                encoding, bom = "utf_8", BOM
                warn(f"{output} is UTF-8, since an added cell does not fit its old encoding.")
        scratch.seek(0)
        with xopen(temporary, "wb", threads=0) as file:
            for text in chain([bom], iter(lambda: scratch.read(HEAD_SIZE), "")):
                file.write(text.encode(encoding))
