"""Which columns of a table hold the two texts, the score and the annotators' ratings."""

import re
import statistics
import warnings
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from stsfinegrain.data.corpora.headers import columns_for
from stsfinegrain.errors import InputError, StsWarning
from stsfinegrain.io.columns import (
    ROWS_ABOVE_HEADER,
    Rows,
    columns_named,
    find_column,
    listed,
    table_width,
    text_columns,
    worded_columns,
)
from stsfinegrain.io.numerals import parse_number
from stsfinegrain.io.records import Record

SKIPPED = "?"
_STSANNO_MARK = re.compile(r"[0-9?]")
NAME_THE_COLUMNS = "Name the columns with --columns A,B[,SCORE], by header or by number from 1."

_STS_NEWS_WIDTH = 8
_ROUNDING_OF_MEANS = 0.051
_FEWEST_IDS = 7  # fewer rising whole numbers may well be the scores 0 to 5


@dataclass(frozen=True)
class Layout:
    """Column positions, from 0, in rows of `width` cells."""

    width: int
    a: int
    b: int
    score: int | None = None
    ratings: tuple[int, ...] = ()
    open_ended: bool = False  # the STS Benchmark credits some rows' sources in extra cells
    padded: int = 0  # the width that such rows are filled up to
    stsanno: bool = False  # a row has its first cell only once it is scored or skipped


def find_header(sample: Sequence[Record], columns: Sequence[str] | None) -> int | None:
    """Return the position of the header among the first rows, which may hold a title."""
    names = [column for column in columns or () if not column.isdecimal()]
    for position, (_, cells) in enumerate(sample[:ROWS_ABOVE_HEADER]):
        if names and all(columns_named(name, cells) for name in names):
            return position
        filled = [cell for cell in cells if cell.strip()]
        has_number = any(parse_number(cell) is not None for cell in filled)
        names_texts = columns_for("a", cells) and columns_for("b", cells)
        if not has_number and (names_texts or (columns_for("score", cells) and len(filled) > 2)):
            return position
        if has_number and len(filled) > 2:
            break  # the pairs have begun
    return None


def named_layout(
    columns: Sequence[str], header: list[str] | None, rows: Rows, where: str
) -> Layout:
    """Take the columns that the user names."""
    width = table_width(header, rows)
    positions = [find_column(name, header, width, where, NAME_THE_COLUMNS) for name in columns]
    if len(positions) not in (2, 3) or len(set(positions)) < len(positions):
        raise InputError(
            f"--columns is '{','.join(columns)}'. "
            "Give two or three different columns: the two texts, then the score."
        )
    return Layout(width, positions[0], positions[1], *positions[2:3])  # type: ignore[arg-type]


def header_layout(header: list[str], rows: Rows, where: str) -> Layout:
    """Take the columns by their names; failing those, the only two that hold text."""
    width = table_width(header, rows)
    a, b, scores = (columns_for(role, header) for role in ("a", "b", "score"))
    others = scores + columns_for("id", header)
    texts = a + b if a and b else [i for i in worded_columns(rows, width) if i not in others]
    if len(texts) != 2:
        raise InputError(
            f"{where}: cannot tell which two of {listed(header)} hold the texts. "
            + NAME_THE_COLUMNS
        )
    if bool(a) != bool(b):  # the other may be missing, and a third column taken for it
        message = f"{where}: the texts are taken from {listed([header[i] for i in texts])}."
        warnings.warn(message, StsWarning, stacklevel=2)
    score = scores[0] if len(scores) == 1 else None
    ratings = [i for i in columns_for("rating", header) if i not in text_columns(rows, width)]
    return Layout(width, texts[0], texts[1], score, tuple(ratings))


def guessed_layout(rows: Rows, where: str) -> Layout:
    """Tell the columns of a file without a header from what they hold."""
    if _is_stsanno(rows):
        is_begun = any(_STSANNO_MARK.fullmatch(row[0]) for row in rows)
        return replace(Layout(3, 1, 2, 0) if is_begun else Layout(2, 0, 1), stsanno=True)
    if _is_sts_benchmark(rows):
        return Layout(7, 5, 6, 4, open_ended=True)
    width = table_width(None, rows)
    rows = [row for row in rows if len(row) >= width]
    texts = text_columns(rows, width)
    if width == 2 and not texts:
        texts = [0, 1]
    if len(texts) != 2:
        raise InputError(_why_no_texts(rows, width, len(texts), where))
    a, b = texts
    others = [i for i in range(width) if i not in texts and any(row[i].strip() for row in rows)]
    if (width, a, others) == (3, 1, []):
        return Layout(3, 1, 2, 0)  # the first scores are blank
    if len(others) == 1 and not _holds_ids(rows, others[0]) and a < 3:
        return Layout(width, a, b, others[0])
    if others and others[-1] < a and _holds_means(rows, others[0], a):
        return Layout(width, a, b, others[0], tuple(range(others[0] + 1, a)))
    return Layout(width, a, b)


def has_texts_alone(row: Sequence[str]) -> bool:
    """Tell whether a row has two cells, apart from the empty ones that a spreadsheet adds."""
    return len(row) >= 2 and not "".join(row[2:]).strip()


def _why_no_texts(rows: Rows, width: int, texts: int, where: str) -> str:
    if width == 1:
        return (
            f"{where}: one column only. Give the two texts of a pair on one line, with a tab "
            "between them, or give CSV, JSON Lines or xlsx with a header."
        )
    first = listed([cell[:30] for cell in rows[0][:width]])
    return (
        f"{where}: {texts} of the {width} columns hold text and not numbers ({first}), where a "
        f"pair has 2. Fix an empty text or a score that is not a number. Or: {NAME_THE_COLUMNS}"
    )


def _holds_ids(rows: Rows, column: int) -> bool:
    cells = [row[column].strip() for row in rows]
    if not all(cell.isdecimal() for cell in cells) or len(set(cells)) < len(cells):
        return False
    numbers = [float(cell) for cell in cells]
    is_rising = len(numbers) >= _FEWEST_IDS and all(x < y for x, y in pairwise(numbers))
    return is_rising or max(numbers) > 100 or len(numbers) > 50


def _holds_means(rows: Rows, column: int, end: int) -> bool:
    """Tell a mean followed by its ratings from, say, an id followed by a score."""
    if (column, end + 2) == (0, _STS_NEWS_WIDTH):
        return not _holds_ids(rows, column)
    agreements = []
    for row in rows:
        mean, *cells = map(parse_number, row[column:end])
        ratings = [rating for rating in cells if rating is not None]
        if mean is not None and ratings:
            agreements.append(abs(mean - statistics.fmean(ratings)) <= _ROUNDING_OF_MEANS)
    return sum(agreements) > 0.6 * len(agreements)


def _is_stsanno(rows: Rows) -> bool:
    def is_marked(row: Sequence[str]) -> bool:
        return len(row) == 3 and bool(_STSANNO_MARK.fullmatch(row[0]))

    def is_unscored(row: Sequence[str]) -> bool:
        return has_texts_alone(row) and parse_number(row[0]) is None

    is_row_numbers = all(map(is_marked, rows)) and _holds_ids(rows, 0)
    return not is_row_numbers and all(is_marked(row) or is_unscored(row) for row in rows)


def _is_sts_benchmark(rows: Rows) -> bool:
    """Its columns are genre, source, year, id, score and the texts."""
    fitting = [row for row in rows if len(row) >= 7 and re.match(r"(19|20)\d\d|none", row[2])]
    texts = text_columns(fitting, 7)
    return 2 * len(fitting) >= len(rows) and [i for i in texts if i != 2] == [0, 1, 5, 6]
