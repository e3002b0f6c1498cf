"""Pairs of texts, streamed from a file in any of the layouts that users bring."""

import math
import re
import warnings
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from stsfinegrain.data import layouts
from stsfinegrain.data.atomic import PathLike
from stsfinegrain.data.headers import columns_for
from stsfinegrain.data.layouts import NAME_THE_COLUMNS, SKIPPED, Layout
from stsfinegrain.data.limits import check_text
from stsfinegrain.data.numerals import parse_number
from stsfinegrain.data.records import SAMPLE_SIZE, Record, field_count, read_records
from stsfinegrain.data.textfiles import look_ahead, read_lines
from stsfinegrain.errors import InputError, StsWarning

Columns = str | Sequence[str | int]

_INVISIBLE = re.compile("[\\s\u00ad\u200b-\u200f\u2060\ufeff]*")


class Row(NamedTuple):
    """One pair. `ratings` holds NaN where one is missing, and `fields` every cell of the row."""

    line: int
    a: str
    b: str
    score: float | None
    ratings: tuple[float, ...]
    fields: list[str]


class PairFile(NamedTuple):
    """The names of a file's columns, if it has any, and its rows, which can be read once."""

    header: list[str] | None
    rows: Iterator[Row]


def read_pairs(path: PathLike, *, columns: Columns | None = None, scored: bool) -> PairFile:
    """Open a pair file. Memory does not grow with its length, and a bad row raises when reached.

    `columns` gives the two texts and perhaps the score, by name or by number from 1, as a
    sequence or as "A,B[,SCORE]". With `scored`, a row without a score is an error; without it,
    such a row's score is None.
    """
    wanted = _column_list(columns)
    format, records = read_records(path)
    sample, records = look_ahead(records, SAMPLE_SIZE)
    position = 0 if format == "jsonl" else layouts.find_header(sample, wanted)
    header = None if position is None else [name.strip() for name in sample[position].cells]
    start = 0 if position is None else position + 1
    if start == len(sample):
        raise InputError(f"{path} has a header and no pairs. Add a pair on each line below it.")
    where = f"{path}, line {sample[position or 0].line}"
    cells = [record.cells for record in sample[start:]]

    if wanted:
        layout = layouts.named_layout(wanted, header, cells, where)
    elif header:
        layout = layouts.header_layout(header, cells, where)
    else:
        layout = layouts.guessed_layout(cells, where)
        _check_guess(layout, cells, where, is_prose=format == "csv" and not _is_named_csv(path))
    if scored and layout.score is None:
        raise _no_scores(layout, header, where)
    _mention_title(sample[: position or 0], path)
    header = header and header[: layout.width]
    reader = _RowReader(path, layout, header, scored)
    return PairFile(header, reader.rows(islice(records, start, None)))


def read_scores(path: PathLike) -> list[tuple[int, float]]:
    """Read (line, score) from a file with one score on each line, and perhaps a header."""
    lines = [(number, text.strip()) for number, text in read_lines(path) if text.strip()]
    if lines and columns_for("score", [lines[0][1]]):
        del lines[0]
    return [(n, _score(text.strip('"'), f"{path}, line {n}")) for n, text in lines]


@dataclass(frozen=True)
class _RowReader:
    path: PathLike
    layout: Layout
    header: list[str] | None
    scored: bool

    def rows(self, records: Iterable[Record]) -> Iterator[Row]:
        for line, cells in records:
            where = f"{self.path}, line {line}"
            if self.header and [cell.strip() for cell in cells[: self.layout.width]] == self.header:
                warnings.warn(f"{where} repeats the header: skipped.", StsWarning, stacklevel=2)
            elif self.layout.stsanno:
                yield self._stsanno_row(line, cells, where)
            else:
                yield self._row(line, self._fitted(cells, where), self.layout, where)

    def _stsanno_row(self, line: int, cells: list[str], where: str) -> Row:
        """Read `a b` or `mark a b`, and give both the same number of fields."""
        is_marked = parse_number(cells[0]) is not None or cells[0] == SKIPPED
        if layouts.has_texts_alone(cells) and not is_marked:
            if self.scored:
                raise InputError(f"{where}: the pair has no score yet. Score it, or remove it.")
            marked = ["", *cells[:2]]
        elif len(cells) == 3 and is_marked:
            marked = cells
        else:
            marked = [""] * (3 - self.layout.width) + self._fitted(cells, where)
        row = self._row(line, marked, Layout(3, 1, 2, 0), where)
        return row._replace(fields=marked[-self.layout.width :])

    def _fitted(self, cells: list[str], where: str) -> list[str]:
        width = self.layout.width
        has_more = "".join(cells[width:]).strip() and not self.layout.open_ended
        if len(cells) < width or has_more:
            advice = (
                "Remove the extra field, or the separator inside a text."
                if has_more
                else "Fill in what is missing, or remove the line if it is a title or a comment."
            )
            raise InputError(f"{where}: {field_count(cells)} against {width} in the file. {advice}")
        return cells if self.layout.open_ended else cells[:width]

    def _row(self, line: int, cells: list[str], layout: Layout, where: str) -> Row:
        a, b = _text(cells[layout.a], "first", where), _text(cells[layout.b], "second", where)
        cell = "" if layout.score is None else cells[layout.score]
        score = _score(cell, where) if self.scored else parse_number(cell)
        ratings = tuple(_rating(cells[column], where) for column in layout.ratings)
        return Row(line, a, b, score, ratings, cells)


def _column_list(columns: Columns | None) -> list[str] | None:
    if columns is None:
        return None
    parts = columns.split(",") if isinstance(columns, str) else columns
    return [str(part).strip() for part in parts]


def _is_named_csv(path: PathLike) -> bool:
    return ".csv" in Path(Path(path).name.lower()).suffixes


def _check_guess(layout: Layout, rows: layouts.Rows, where: str, *, is_prose: bool) -> None:
    """Refuse the files that would read without an error, but as something that they are not."""
    if is_prose and layout.width == 2:
        raise InputError(
            f"{where}: no tab and no header, so a comma or semicolon may be part of a sentence. "
            "Put a tab between the two texts, or confirm the split with --columns 1,2."
        )
    first = rows[0]
    for column, cell in enumerate(first[: layout.width]):
        is_word = parse_number(cell) is None and cell.strip() not in ("", SKIPPED)
        is_numeric = column not in (layout.a, layout.b) and not layout.open_ended
        if is_word and is_numeric and len(first) >= layout.width and not layout.stsanno:
            raise InputError(
                f"{where}: '{cell[:40]}' is not a number, unlike the rest of column {column + 1}. "
                "Mend it. If the line is a header, give its names with --columns A,B[,SCORE]."
            )


def _no_scores(layout: Layout, header: list[str] | None, where: str) -> InputError:
    if layout.width == 2:
        return InputError(
            f"{where}: the pairs have no scores. Add a score column, or give --scores FILE."
        )
    among = " among " + ", ".join(f"'{name}'" for name in header if name) if header else ""
    return InputError(
        f"{where}: cannot tell which column{among} holds the scores. {NAME_THE_COLUMNS} "
        "Or give --scores FILE."
    )


def _mention_title(above: Sequence[Record], path: PathLike) -> None:
    if above:
        lines = f"line {above[0].line}" if len(above) == 1 else f"lines up to {above[-1].line}"
        message = f"{path}: {lines} above the header skipped as a title."
        warnings.warn(message, StsWarning, stacklevel=3)


def _text(cell: str, which: str, where: str) -> str:
    if _INVISIBLE.fullmatch(cell):
        raise InputError(f"{where}: the {which} text is empty. Fill it in, or remove the line.")
    check_text(cell, where)
    return cell.strip()


def _score(cell: str, where: str) -> float:
    if (score := parse_number(cell)) is not None:
        return score
    problem = {"": "the score is missing", SKIPPED: "the pair was skipped, so it has no score"}.get(
        cell.strip(), f"the score '{cell[:40]}' is not a number"
    )
    raise InputError(f"{where}: {problem}. Write a number such as 3.5, or remove the line.")


def _rating(cell: str, where: str) -> float:
    if cell.strip() in ("", SKIPPED):
        return math.nan
    if (rating := parse_number(cell)) is None:
        raise InputError(
            f"{where}: the rating '{cell[:40]}' is not a number. Write {SKIPPED} if it is missing."
        )
    return rating
