"""Tables in text files: plain lines, TSV, CSV and JSON Lines, read and written back as saved."""

import csv
import io
import json
import re
import statistics
import warnings
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain
from typing import Any, NamedTuple

from stsfinegrain._typing import PathLike
from stsfinegrain.errors import InputError, StsWarning, warn
from stsfinegrain.io.cells import (
    ABSENT,
    MAX_COLUMNS,
    Edits,
    Placed,
    Row,
    as_cell,
    parse_number,
    sampled,
    value_of,
)
from stsfinegrain.io.files import (
    BOM,
    LINE_ENDS,
    MAX_LINE_CHARACTERS,
    Line,
    bare,
    can_reread,
    decode,
    read_lines,
)
from stsfinegrain.io.rendering import csv_cell, spreadsheet_text

MAX_JSON_KEYS = 1_000  # every row has a cell for each
MAX_JSON_DEPTH = 100
SLOT = "\0"  # where a header takes added names; no text file holds this character

_ONE_COLUMN = "\x1f"  # the separator of a CSV that has none
_SEPARATOR_HINT = re.compile(r"sep=([;,|\t])\W*", re.IGNORECASE)  # Excel's, on the first line
_QUOTED = r'"[^"]*(?:""[^"]*)*"'
# A comma in a sentence has a space after it or digits around it, and a separator seldom has.
_TIGHT_SEPARATOR = re.compile(r"\t|[;|](?! )|(?<!\d),(?! )|,(?![ \d])")
_MAY_RUN = re.compile(rf'(?:^|[,;|\r\n{BOM}])[\s"]*[-+=@]')
_JSON = re.compile(r'\s*(\{\s*$|\[\s*$|(\[\s*)?\{\s*"[^"]*"\s*:)')


@dataclass
class Dialect:
    """How a text table is saved. `format` is lines, tsv, csv or jsonl.

    `quotes` says whether every text is quoted, and whether every number is. `is_quoted` tells of
    a TSV that quotes as CSV does. `tail` is what follows the last row, once that has been read.
    """

    format: str
    separator: str
    encoding: str = "utf_8"
    bom: str = ""
    newline: str = "\n"
    decimal: str = "."
    quotes: tuple[bool, bool] = (False, False)
    is_quoted: bool = False
    tail: str = ""

    @property
    def has_one_column(self) -> bool:
        return self.format == "lines" or self.separator == _ONE_COLUMN


class Expected(NamedTuple):
    """What is known of a text file beforehand."""

    format: str | None  # from its name
    lines: bool | None  # whether it is plain lines, or None if it may be
    has_columns: bool  # whether the user chose one
    has_names: Callable[[list[list[str]]], bool]  # whether some first rows hold a known header


def read_text(
    stream: io.BufferedReader, path: PathLike, expected: Expected
) -> tuple[Dialect, Iterator[Row]]:
    """Tell the dialect from the content, and stream the rows. JSON's first row holds its keys."""
    encoding, lines = decode(stream, path)
    start = next(lines, (1, ""))[1]
    bom, newline = BOM * start.startswith(BOM), start[len(start.rstrip("\r\n")) :] or "\n"
    first, lines = sampled(chain([(1, start[len(bom) :])] * (start != bom), lines), _length)
    format, separator = ("lines", ",") if expected.lines else _format(first, path, expected)
    dialect = Dialect(format, separator, encoding, bom, newline)
    return dialect, _without_blanks(_rows(lines, dialect, path), dialect, path)


def _length(line: Line) -> int:
    return len(line[1])


def _format(first: list[Line], path: PathLike, expected: Expected) -> tuple[str, str]:
    """Return the format and the separator. In plain lines, commas belong to the texts."""
    filled = [text for _, line in first if (text := bare(line)).strip()]
    named = expected.format
    is_json = [bool(_JSON.match(text)) for text in filled]  # a stray first line is then bad JSON
    if filled and (named == "jsonl" or is_json[0] or 2 * sum(is_json) > len(filled)):
        return "jsonl", ","
    numbers = [parse_number(text.strip('" ')) is not None for text in filled]
    if 2 * sum(numbers) >= len(numbers) > 0 and (numbers[0] or not re.search("[\t,;]", filled[0])):
        return "csv", _ONE_COLUMN  # whose commas are decimal ones
    hint = filled and _SEPARATOR_HINT.fullmatch(filled[0])
    separator = hint[1] if hint else find_separator(filled) or "\t"
    table = Dialect("tsv" if separator == "\t" else "csv", separator)
    if expected.lines is False:
        return table.format, separator
    sample = _trial(first, table, path)
    width = statistics.mode(map(len, sample)) if sample else 1
    is_even = 5 * sum(len(row) == width for row in sample) >= 4 * len(sample)
    is_tight = 2 * sum(bool(_TIGHT_SEPARATOR.search(text)) for text in filled) > len(filled)
    is_table = is_even and is_tight and (named or expected.has_columns or len(sample) > 1)
    if width > 1 and (hint or is_table or expected.has_names(sample)):
        return table.format, separator
    one_column = Dialect("csv", _ONE_COLUMN)
    if named == "csv" and 2 * len(_trial(first, one_column, path)) > len(filled):
        return "csv", _ONE_COLUMN
    return "lines", ","


def find_separator(sample: Sequence[str]) -> str | None:
    """Sentences are full of commas and hardly ever hold a tab, so unquoted tabs come first."""
    quoted_field = rf"(?<![^,;|\n]) ?{_QUOTED}(?![^,;|\n])"
    lines = re.sub(quoted_field, "-", "\n".join(sample)).split("\n")
    with_tabs = sum("\t" in line for line in lines)

    def regularity(separator: str) -> tuple[int, bool]:
        """Count the rows that share a width, and say whether the cuts look made by a program."""
        widths = Counter(line.count(separator) for line in lines if separator in line)
        return max(widths.values(), default=0), not any(f"{separator} " in line for line in lines)

    best = max(";,|", key=regularity)
    count = regularity(best)[0]
    if 2 * with_tabs >= len(lines) and not with_tabs < count == len(lines):
        return "\t"
    return best if count > with_tabs else None


def _trial(lines: list[Line], dialect: Dialect, path: PathLike) -> list[list[str]]:
    """Return the first rows as a dialect gives them, up to any that it fails on."""
    found: list[list[str]] = []
    with warnings.catch_warnings(), suppress(InputError):
        warnings.simplefilter("ignore", StsWarning)
        found.extend(row.cells for row in _rows(lines, dialect, path) if "".join(row.cells).strip())
    return found


def _rows(lines: Iterable[Line], dialect: Dialect, path: PathLike) -> Iterator[Row]:
    if dialect.format == "lines":
        return (Row(number, [bare(line)], line) for number, line in lines)
    readers = {"jsonl": _json_rows, "csv": _csv_rows, "tsv": _tab_rows}
    return readers[dialect.format](lines, dialect, path)


def _without_blanks(rows: Iterable[Row], dialect: Dialect, path: PathLike) -> Iterator[Row]:
    """Set blank lines aside, unless there is one column, where a blank line is a blank text."""
    above, keeps_blanks = "", dialect.has_one_column or dialect.format == "jsonl"
    for row in rows:
        if len(row.cells) > MAX_COLUMNS:
            raise InputError(f"{path}, line {row.line}: more than {MAX_COLUMNS:,} columns.")
        is_hint = row.line == 1 and not keeps_blanks and _SEPARATOR_HINT.fullmatch(bare(row.text))
        if not is_hint and (row.cells if keeps_blanks else "".join(row.cells).strip()):
            yield row._replace(above=above) if above else row
            above = ""
        else:
            above += row.text
    dialect.tail = above


def _csv_rows(lines: Iterable[Line], dialect: Dialect, path: PathLike) -> Iterator[Row]:
    start, text = 0, io.StringIO(newline="")  # of the row that is being read

    def feed() -> Iterator[str]:
        nonlocal start
        for number, line in lines:
            start = start or number
            if text.tell() + text.write(line) > MAX_LINE_CHARACTERS:
                raise csv.Error(f"a row of more than {MAX_LINE_CHARACTERS:,} characters")
            yield bare(line) + "\n"

    csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE_CHARACTERS))
    reader = csv.reader(feed(), delimiter=dialect.separator, skipinitialspace=True, strict=True)
    try:
        for cells in reader:
            yield Row(start, cells or [""], text.getvalue())
            start, text = 0, io.StringIO(newline="")
    except csv.Error as error:
        raise InputError(
            f"{path}, line {start}: not valid CSV ({error}). A quoted field must be closed, "
            "with its own quotation marks doubled. In a tab-separated file they are plain text."
        ) from error


def _tab_rows(lines: Iterable[Line], dialect: Dialect, path: PathLike) -> Iterator[Row]:
    """Split at tabs. Quotation marks are text, unless a program has plainly added them."""
    rows: Iterator[Row] = (Row(n, bare(line).split("\t"), line) for n, line in lines)
    for row in rows:
        if '"' in row.text:
            sample, rows = sampled(chain([row], rows))
            dialect.is_quoted = _is_quoted_by_program(sample)
            break
        yield row
    if dialect.is_quoted:
        warn(f"{path} has its fields quoted as a spreadsheet does it, so that quoting is undone.")
        rows = (row._replace(cells=list(map(_unquoted, row.cells))) for row in rows)
    yield from rows


def _is_quoted_by_program(sample: list[Row]) -> bool:
    cells = [cell for row in sample for cell in row.cells if cell.strip()]
    quoted = [cell for cell in cells if '"' in cell]
    if not all(re.fullmatch(_QUOTED, cell) for cell in quoted):
        return False
    has_doubled_marks = any('""' in cell[1:-1] for cell in quoted)  # Excel, pandas
    texts = [cell for cell in cells if parse_number(cell) is None]
    is_all_quoted = len(sample) > 1 and all('"' in cell for cell in texts)  # R
    is_quoted_at_commas = len(quoted) > 2 and all(('"' in c) == ("," in c) for c in texts)  # Excel
    return has_doubled_marks or is_all_quoted or is_quoted_at_commas


def _unquoted(field: str) -> str:
    return field[1:-1].replace('""', '"') if re.fullmatch(_QUOTED, field) else field


def _decimal(sample: list[Row], dialect: Dialect) -> str:
    """Go by the numbers that are not just thousands. Without any, `;` means a decimal comma."""
    number = re.compile(r"\s*[-+]?\d[\d., ]{0,30}([.,])(\d{1,2}|\d{4,})\s*|\s*-?0([.,])\d+\s*")
    found = (number.fullmatch(cell) for row in sample for cell in row.cells)
    marks = [
        match[1] or match[3] for match in found if match and match[0].count(match[1] or " ") < 2
    ]
    return statistics.mode(marks or ["," if dialect.separator == ";" else "."])


def _quotes(sample: list[Row], dialect: Dialect) -> tuple[bool, bool]:
    pattern = _field_pattern(dialect.separator)
    fields = [field.strip() for row in sample for field in pattern.findall(row.above + row.text)]
    bare_fields = [parse_number(field) for field in fields if field and field[0] != '"']
    quotes_texts = None not in bare_fields and len(bare_fields) < len(fields)
    return quotes_texts, quotes_texts and not bare_fields


def _field_pattern(separator: str) -> re.Pattern[str]:
    return re.compile(rf"{BOM}? *{_QUOTED}|[^\0\r\n{separator}]+")


class _Digits(float):
    """A JSON number that remembers how it was spelled."""

    def __init__(self, text: str) -> None:
        self.text = text

    def __str__(self) -> str:
        return self.text


def _json_rows(lines: Iterable[Line], dialect: Dialect, path: PathLike) -> Iterator[Row]:
    """The columns are the objects' keys. Of a pipe, only the first rows' are known."""
    first, lines = sampled(lines, _length)
    keys: dict[str, None] = {}
    for number, line in read_lines(path) if can_reread(path) else first:
        keys |= dict.fromkeys(_object(line, f"{path}, line {number}") or ())
        if len(keys) > MAX_JSON_KEYS:
            raise InputError(
                f"{path}, line {number}: more than {MAX_JSON_KEYS:,} different keys so far. "
                "Each key is a column, so put those that vary into one nested object."
            )
    yield Row(0, list(keys))
    for number, line in lines:
        fields = _object(line, f"{path}, line {number}", _Digits)
        if fields and not fields.keys() <= keys.keys():
            warn(f"{path}: keys that the first rows lack are no columns. Read it from a file.")
        cells = [] if fields is None else [as_cell(fields.get(key, ABSENT)) for key in keys]
        yield Row(number, cells, line)


def _object(line: str, where: str, parse_float: type | None = None) -> dict[str, Any] | None:
    if not (text := bare(line)).strip():
        return None
    advice = 'JSON Lines has one whole object on each line, such as {"id": 7, "text": "…"}.'
    try:
        value = json.loads(text, parse_float=parse_float)
        if text.count("[") + text.count("{") > MAX_JSON_DEPTH and _depth(value) > MAX_JSON_DEPTH:
            raise RecursionError
    except RecursionError as error:
        message = f"{where}: JSON that is nested more than {MAX_JSON_DEPTH} deep. Flatten it."
        raise InputError(message) from error
    except ValueError as error:
        reason = getattr(error, "msg", "too many digits")
        raise InputError(f"{where}: not valid JSON by itself ({reason}). {advice}") from error
    if not isinstance(value, dict):
        raise InputError(f"{where}: not a JSON object. {advice}")
    return value


def _depth(value: Any) -> int:
    items = value.values() if isinstance(value, dict) else value
    return 1 + max((_depth(item) for item in items if isinstance(item, list | dict)), default=0)


def with_slot(text: str) -> str:
    """Mark the end of a saved header, where the names of added columns go."""
    return text.rstrip(LINE_ENDS) + SLOT + text[len(text.rstrip(LINE_ENDS)) :]


def new_lines(dialect: Dialect, rows: Iterator[Placed]) -> Iterator[str]:
    """Write a table anew. For JSON Lines, the first row has the keys."""
    keys = next(rows)[1] if dialect.format == "jsonl" else None
    for where, cells in rows:
        text = json_line(keys, cells) if keys else _joined(dialect, cells, where)
        yield (text or '""' * (dialect.format == "csv")) + dialect.newline


def edited_lines(
    dialect: Dialect, edits: Edits, names: list[str], n_named: int, span: int, where: Callable
) -> Iterator[str]:
    """Write a table back. The header has `n_named` cells, and added ones come after `span`."""
    separator, is_json = dialect.separator, dialect.format == "jsonl"
    first, edits = sampled(edits, lambda edit: len(edit[0].text))
    sample = [row for row, _ in first]
    dialect.decimal, dialect.quotes = _decimal(sample, dialect), _quotes(sample, dialect)

    def extension(cells: list[str], width: int, place: str) -> str:
        return separator * (span - width + 1) + _joined(dialect, cells, place)

    heading = extension(names, n_named, "The header") if names and not is_json else ""
    last = "\n"
    for row, added in edits:
        text = "" if added is None else _guarded(row.text, dialect)
        if added and is_json:
            text = _with_members(text, json_line(names, added))
        elif added:
            head, end = with_slot(text).split(SLOT)
            excess = row.cells[span:]  # empty cells, which make way for the added ones
            head = head.rsplit(separator, 0 if "".join(excess).strip() else len(excess))[0]
            text = head + extension(added, min(len(row.cells), span), where(row.line)) + end
        if text := _guarded(row.above, dialect).replace(SLOT, heading) + text:
            yield dialect.newline * (last not in "\r\n") + text  # a last row may be written twice
            last = text[-1]
    yield _guarded(dialect.tail, dialect).replace(SLOT, heading)


def _with_members(saved: str, added: str) -> str:
    head, _, after = saved.rpartition("}")
    comma = "" if head.rstrip().endswith("{") else ", "
    return head.rstrip() + comma + added[1:-1] + head[len(head.rstrip()) :] + "}" + after


def json_line(names: Sequence[str], cells: Sequence[str]) -> str:
    """Return a row as a JSON object. A value that JSON has no type for is written as its text."""

    def member(name: str, cell: str) -> str:
        value = value_of(cell)
        typed = value if isinstance(value, int | float | list | dict | None) else str(cell)
        return f"{_to_json(name)}: {cell if isinstance(value, _Digits) else _to_json(typed)}"

    pairs = zip(names, cells, strict=True)
    return "{" + ", ".join(member(name, cell) for name, cell in pairs if cell is not ABSENT) + "}"


_to_json = json.JSONEncoder(ensure_ascii=False, default=str).encode


def _joined(dialect: Dialect, cells: Sequence[str], where: str) -> str:
    """Spell cells as the dialect spells its own."""
    fields = []
    for cell in cells:
        is_number = isinstance(value_of(cell), int | float)
        text = cell.replace(".", dialect.decimal) if is_number else cell
        always = bool(text) and dialect.quotes[is_number]
        if dialect.format == "csv":
            text = csv_cell(_text_only(text), dialect.separator, always)
        elif dialect.format == "tsv" and re.search("[\t\r\n]", text):
            raise InputError(f"{where}: a cell has a tab or a line break. Write CSV or xlsx.")
        elif dialect.is_quoted:
            text = csv_cell(text, "\t", always)
        fields.append(text)
    return dialect.separator.join(fields)


def _guarded(saved: str, dialect: Dialect) -> str:
    """Put the apostrophes into saved CSV, and change nothing else."""
    if dialect.format != "csv" or not _MAY_RUN.search(saved):
        return saved

    def guard(field: re.Match[str]) -> str:
        opening = re.match(rf'{BOM}?( *")?', field[0])[0]  # type: ignore[index]
        text = field[0][len(opening) :]
        closing = '"' * opening.endswith('"')
        return opening + _text_only(text.removesuffix(closing)) + closing

    return _field_pattern(dialect.separator).sub(guard, saved)


def _text_only(cell: str) -> str:
    if (guarded := spreadsheet_text(cell)) != cell:
        warn("An apostrophe was put before cells that a spreadsheet would run.")
    return guarded
