"""Pairs of texts, streamed from a file in any of the layouts that users bring."""

import math
import warnings
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import NamedTuple

from stsfinegrain._typing import PathLike
from stsfinegrain.data.corpora import layouts
from stsfinegrain.data.corpora.layouts import NAME_THE_COLUMNS, SKIPPED, Layout
from stsfinegrain.data.corpora.scorefiles import SKIP_THEM, parse_score, scores_for_pairs
from stsfinegrain.errors import InputError, StsWarning
from stsfinegrain.io.cells import ABSENT, is_blank
from stsfinegrain.io.columns import Rows, fitted, is_like_a_name, listed, may_be_header
from stsfinegrain.io.limits import check_text
from stsfinegrain.io.numerals import parse_number
from stsfinegrain.io.records import (
    NAMED_FORMATS,
    Record,
    Source,
    below_header,
    mention_title,
    named_format,
    read_records,
)
from stsfinegrain.io.streams import can_reread
from stsfinegrain.io.textfiles import SAMPLE_SIZE, look_ahead

Columns = str | Sequence[str | int]

_NO_NUMBER = ("nan", "na", "n/a", "null", "none", "inf")
_WIDTH_WITH_CREDITS = 9  # of the STS Benchmark's own files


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


def read_pairs(
    path: PathLike,
    *,
    columns: Columns | None = None,
    scored: bool,
    scores: PathLike | None = None,
    skip_unscored: bool = False,
    keep_blank: bool = False,
) -> PairFile:
    """Open a pair file. Memory does not grow with its length, and a bad row raises when reached.

    `columns` gives the two texts and perhaps the score, by name or by number from 1, as a
    sequence or as "A,B[,SCORE]". With `scored`, a row without a score is an error; without it,
    such a row's score is None. `scores` is a file whose scores take the place of the rows' own.
    `skip_unscored` leaves out, with a warning, the rows that lack a score or a text.
    `keep_blank` gives "" for a blank text, which is otherwise an error.
    """
    source = read_records(path)
    sample, records = look_ahead(source.records, SAMPLE_SIZE)
    wanted = _column_list(columns)
    position = 0 if source.format in NAMED_FORMATS else layouts.find_header(sample, wanted)
    header = None if position is None else [name.strip() for name in sample[position].cells]
    start = 0 if position is None else position + 1
    if start == len(sample):
        raise InputError(f"{path} has a header and no pairs. Add a pair on each line below it.")
    where = source.where(path, sample[position or 0].line)
    cells = [record.cells for record in sample[start:]]

    if wanted:
        layout = layouts.named_layout(wanted, header, cells, where)
    elif header:
        layout = layouts.header_layout(header, cells, where)
    else:
        layout = layouts.guessed_layout(cells, where)
        is_prose = source.format == "csv" and named_format(path) != "csv"
        if is_prose and layout.width == 2:
            raise InputError(
                f"{where}: no tab and no header, so a comma or semicolon may be part of a "
                "sentence. Put a tab between the two texts, or confirm with --columns 1,2."
            )
        if not skip_unscored:  # which skips a first line without a number, and says so
            _check_first_row(layout, cells, where)
    if layout.open_ended:
        layout = replace(layout, padded=_widest(sample, path))
    if scored and scores is None and layout.score is None:
        raise _no_scores(layout, header, where)
    mention_title(sample[: position or 0], path)
    header = header and header[: layout.width]

    needs_scores = scored and scores is None and not skip_unscored
    reader = _RowReader(path, source, layout, needs_scores, keep_blank or skip_unscored)
    rows = reader.rows(below_header(islice(records, start, None), header, path))
    if scores is not None:
        rows = _with_scores(list(rows), path, scores, skip_unscored)
    return PairFile(header, _scored_only(rows, path) if skip_unscored else rows)


@dataclass(frozen=True)
class _RowReader:
    path: PathLike
    source: Source
    layout: Layout
    needs_scores: bool
    keeps_blank: bool

    def rows(self, records: Iterable[Record]) -> Iterator[Row]:
        for line, cells in records:
            where = self.source.where(self.path, line)
            if self.layout.stsanno:
                yield self._stsanno_row(line, cells, where)
            else:
                yield self._row(line, self._fitted(cells, where), self.layout, where)

    def _stsanno_row(self, line: int, cells: list[str], where: str) -> Row:
        """Read `a b` or `mark a b`, and give both the same number of fields."""
        is_marked = parse_number(cells[0]) is not None or cells[0] == SKIPPED
        if layouts.has_texts_alone(cells) and not is_marked:
            if self.needs_scores:
                raise InputError(f"{where}: the pair has no score yet. Score it, {SKIP_THEM}")
            marked = ["", *cells[:2]]
        elif len(cells) == 3 and is_marked:
            marked = cells
        else:
            marked = [""] * (3 - self.layout.width) + self._fitted(cells, where)
        row = self._row(line, marked, Layout(3, 1, 2, 0), where)
        return row._replace(fields=marked[-self.layout.width :])

    def _fitted(self, cells: list[str], where: str) -> list[str]:
        if self.layout.open_ended and len(cells) >= self.layout.width:
            return cells + [ABSENT] * (self.layout.padded - len(cells))
        return fitted(cells, self.layout.width, where)

    def _row(self, line: int, cells: list[str], layout: Layout, where: str) -> Row:
        a = self._text(cells[layout.a], "first", where)
        b = self._text(cells[layout.b], "second", where)
        cell = "" if layout.score is None else cells[layout.score]
        score = parse_score(cell, where) if self.needs_scores else parse_number(cell)
        ratings = tuple(_rating(cells[column], where) for column in layout.ratings)
        return Row(line, a, b, score, ratings, cells)

    def _text(self, cell: str, which: str, where: str) -> str:
        if not is_blank(cell):
            check_text(cell, where)
            return cell.strip()
        if not self.keeps_blank:
            raise InputError(f"{where}: the {which} text is empty. Fill it in, {SKIP_THEM}")
        return ""


def _widest(sample: Sequence[Record], path: PathLike) -> int:
    """Return the most cells in a row. Credits may first come thousands of rows into a file."""
    widest = max(len(cells) for _, cells in sample)
    if len(sample) < SAMPLE_SIZE:
        return widest
    if can_reread(path):
        return max(len(cells) for _, cells in read_records(path).records)
    return max(widest, _WIDTH_WITH_CREDITS)


def _with_scores(
    rows: list[Row], path: PathLike, scores_path: PathLike, skip_unscored: bool
) -> Iterator[Row]:
    scores = scores_for_pairs(scores_path, path, [row.line for row in rows], skip_unscored)
    if any(row.score is not None for row in rows):
        message = f"The scores in {scores_path} are used in place of those in {path}."
        warnings.warn(message, StsWarning, stacklevel=3)
    return (row._replace(score=s, ratings=()) for row, s in zip(rows, scores, strict=True))


def _scored_only(rows: Iterable[Row], path: PathLike) -> Iterator[Row]:
    kept = skipped = first = 0
    for row in rows:
        if row.score is None or not (row.a and row.b):
            skipped, first = skipped + 1, first or row.line
        else:
            kept += 1
            yield row
    if not kept:
        raise InputError(f"{path}: no row has both texts and a score. Check the score column.")
    if skipped:
        warnings.warn(
            f"{path}: {skipped:,} of {kept + skipped:,} rows lack a score or a text and are "
            f"skipped, the first on line {first}.",
            StsWarning,
            stacklevel=2,
        )


def _column_list(columns: Columns | None) -> list[str] | None:
    if columns is None:
        return None
    parts = columns.split(",") if isinstance(columns, str) else columns
    return [str(part).strip() for part in parts]


def _check_first_row(layout: Layout, rows: Rows, where: str) -> None:
    """Keep a header of unknown names from passing silently for a pair."""
    first = rows[0][: layout.width]
    for column, cell in enumerate(first):
        is_word = parse_number(cell) is None and cell.strip() not in ("", SKIPPED)
        is_numeric = column not in (layout.a, layout.b) and not layout.open_ended
        if is_word and is_numeric and len(first) == layout.width and not layout.stsanno:
            if all(map(is_like_a_name, first)) and cell.strip().lower() not in _NO_NUMBER:
                raise InputError(
                    f"{where}: cannot tell which two of {listed(first)} hold the texts. "
                    "Name them with --columns A,B[,SCORE]. If the line is no header, make "
                    f"column {column + 1} a number, as it is below."
                )
            raise InputError(
                f"{where}: '{cell[:40]}' is not a number, unlike the rest of column {column + 1}. "
                "If the line is a header, give its names with --columns A,B[,SCORE]. "
                f"Else fix it, {SKIP_THEM}"
            )
    if may_be_header(first, rows[1:]):
        warnings.warn(
            f"{where} ({listed(first)}) is read as a pair. "
            f"If it is a header, give --columns {','.join(cell.strip() for cell in first)}.",
            StsWarning,
            stacklevel=3,
        )


def _no_scores(layout: Layout, header: list[str] | None, where: str) -> InputError:
    if layout.width == 2:
        return InputError(
            f"{where}: the pairs have no scores. Add a score column, or give --scores FILE."
        )
    among = f" among {listed(header)}" if header else ""
    return InputError(
        f"{where}: cannot tell which column{among} holds the scores. {NAME_THE_COLUMNS} "
        "Or give --scores FILE."
    )


def _rating(cell: str, where: str) -> float:
    if cell.strip() in ("", SKIPPED):
        return math.nan
    if (rating := parse_number(cell)) is None:
        raise InputError(
            f"{where}: the rating '{cell[:40]}' is not a number. Write {SKIPPED} if it is missing."
        )
    return rating
