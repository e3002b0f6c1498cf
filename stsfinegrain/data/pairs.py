"""Pairs of texts from a table: a file in any of the usual layouts, or a Python object."""

import math
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from stsfinegrain._typing import PathLike
from stsfinegrain.data import layouts
from stsfinegrain.data.layouts import NAME_THE_COLUMNS, Layout, columns_for
from stsfinegrain.data.stsanno import SKIPPED
from stsfinegrain.errors import InputError, warn
from stsfinegrain.io.cells import SAMPLE_SIZE, Row, check_text, parse_number, text_of, value_of
from stsfinegrain.io.columns import listed
from stsfinegrain.io.tables import Table, named_format, object_table, read_table

Columns = str | Sequence[str | int]

_SKIP_THEM = "or skip such rows with `skip_unscored=True`."
_NO_LABEL = {-1, -9, -99, -100, -999}
_WIDTH_WITH_CREDITS = 9  # of the STS Benchmark's own files


class PairRow(NamedTuple):
    """Two texts with their line and their gold score, and the table's `row` that holds them.

    A blank text is "", and `ratings` holds NaN where one is missing.
    """

    line: int
    a: str
    b: str
    score: float | None = None
    category: str | None = None
    ratings: tuple[float, ...] = ()
    group: str | None = None
    row: Row = Row(0, [])


def read_pairs(
    source: Any, columns: Columns | None = None, **reading: Any
) -> tuple[Table, Iterator[PairRow]]:
    """Stream a table's pairs, whether or not they have scores. A bad row raises when reached.

    `columns` gives the two texts and perhaps the score, by name or by number from 1, as a
    sequence or as "A,B[,SCORE]". `reading` is passed on to `read_table`.
    """
    table, wanted = _open(source, columns, reading)
    return table, _pairs(table, _layout(table, wanted))


def read_scored(
    source: Any,
    columns: Columns | None = None,
    scores: PathLike | None = None,
    skip: bool = False,
    group: str | int | None = None,
    **reading: Any,
) -> list[PairRow]:
    """Read pairs that each have two texts and a score, and `skip` or refuse the other rows.

    `scores` is a file whose scores take the place of the rows' own, and `group` is a column.
    """
    table, wanted = _open(source, columns, reading)
    roles = [columns_for(role, table.header or []) for role in ("question", "answer", "wrong")]
    if all(roles) and not (wanted or scores or group or columns_for("score", table.header or [])):
        return list(_choices(table, roles[0][0], roles[1][0], roles[2]))
    layout = _layout(table, wanted)
    if scores is None and layout.score is None:
        among = f" among {listed(table.header)}" if table.header else ""
        problem = f"cannot tell which column{among} holds the scores. {NAME_THE_COLUMNS}"
        if table.width == 2:
            problem = "the pairs have no scores. Add a column of them."
        raise InputError(f"{table.where()}: {problem} Or give a file of them with `scores=`.")

    pairs = []
    grouping = None if group is None else table.column(str(group), "Choose another with `group=`.")
    for pair in _pairs(table, layout):
        where = table.where(pair.line)
        if not (skip or (pair.a and pair.b)):
            which = "second" if pair.a else "first"
            raise InputError(f"{where}: the {which} text is empty. Fill it in, {_SKIP_THEM}")
        if pair.score is None and not (skip or scores or layout.score is None):
            parse_score(pair.row.cells[layout.score], where)
        value = None if grouping is None else "".join(pair.row.cells[grouping:][:1]).strip()
        if value == "":
            raise InputError(f"{where}: the column '{group}' is empty. Give every pair a group.")
        pairs.append(PairRow(*pair[:6], value))  # without its row, to save memory
    if scores is not None:
        pairs = _with_scores(pairs, table, scores, skip)
    return _labelled(pairs, table, skip)


def text_pairs(
    data: Any, columns: Columns | None = None, *, may_lack: bool = True
) -> Iterator[tuple[Any, ...]]:
    """Stream the two texts of each row of a Python object as they are.

    A missing text is None if pairs `may_lack` one, and otherwise an error.

    >>> list(text_pairs([{"id": 7, "text2": "Sneg", "text1": "Kiša"}, {"text1": "Led"}]))
    [('Kiša', 'Sneg'), ('Led', None)]
    """
    table, wanted = object_table(data), column_list(columns)
    has_two = not table.header or (table.width == 2 and not columns_for("id", table.header))
    layout, width = Layout(0, 1), 2
    if table.sample and (wanted or not has_two):
        layout, width = layouts.find_layout(table, wanted), table.width
    allowed = str | None if may_lack else str
    for number, cells, *_ in table.rows:
        where = f"Pair {number}"
        texts = tuple(map(value_of, layout.texts(cells, where))) if len(cells) == width else ()
        if not texts or not all(isinstance(text, allowed) for text in texts):
            shown = value_of(cells[0]) if len(cells) == 1 else tuple(map(value_of, cells))
            raise InputError(
                f"{where} is {shown!r:.80}, not two texts. Give a list such as [('a', 'b')]."
            )
        for text in texts:
            check_text(text or "", where)
        yield texts


def parse_score(cell: str, where: str, advice: str = _SKIP_THEM) -> float:
    """Read a score, or say why there is none."""
    if (score := parse_number(cell)) is not None:
        return score
    problem = {"": "the score is missing", SKIPPED: "the pair was skipped, so it has no score"}.get(
        cell.strip(), f"the score '{cell[:40]}' is not a number"
    )
    raise InputError(f"{where}: {problem}. Write a number such as 3.5, {advice}")


def candidates(
    line: int, question: str, answer: str, wrong: Iterable[str], category: str | None = None
) -> list[PairRow]:
    """Return one question's pairs."""
    scored = [(answer, 1.0), *((text, 0.0) for text in wrong)]
    return [PairRow(line, question, text, score, category) for text, score in scored]


def numbered(keys: Iterable[object]) -> np.ndarray:
    """Give equal keys the same number, counting in order of appearance.

    >>> numbered("abac").tolist()
    [0, 1, 0, 2]
    """
    numbers: dict[object, int] = {}
    return np.array([numbers.setdefault(key, len(numbers)) for key in keys], dtype=int)


def column_list(columns: Columns | None) -> list[str]:
    """Return the names or numbers of the columns that a user has chosen."""
    parts = columns.split(",") if isinstance(columns, str) else columns or ()
    return [str(part).strip() for part in parts]


def _open(source: Any, columns: Columns | None, reading: dict[str, Any]) -> tuple[Table, list[str]]:
    wanted = column_list(columns)
    table = read_table(source, wanted, known=layouts.PAIR_TABLE_NAMES, **reading)
    if not table.sample:
        found = "a header and no pairs" if table.header else "no pairs"
        raise InputError(f"{table.name} has {found}. Give a pair in each row.")
    return table, wanted


def _layout(table: Table, wanted: list[str]) -> Layout:
    """Find the layout, and widen the table to the longest rows that it allows."""
    layout = layouts.find_layout(table, wanted)
    is_unsure = table.format == "csv" and named_format(table.name) != "csv"
    if is_unsure and table.width == 2 and not (wanted or table.header):
        raise InputError(
            f"{table.where()}: no tab and no header, so a comma or semicolon may be part of a "
            'sentence. Put a tab between the two texts, or confirm with `columns="1,2"`.'
        )
    if layout is layouts.STSANNO:
        table.width = table.span = 3
    if layout is layouts.STS_BENCHMARK:  # credits may first come thousands of rows into a file
        is_whole = len(table.sample) < SAMPLE_SIZE
        table.width = table.span = max(table.span, 0 if is_whole else _WIDTH_WITH_CREDITS)
    return layout


def _pairs(table: Table, layout: Layout) -> Iterator[PairRow]:
    for row in table.rows:
        where = table.where(row.line)
        if layout is layouts.STSANNO and layouts.is_unmarked(row.cells):
            separator = getattr(table.saved, "separator", "")
            row = row._replace(cells=["", *row.cells], text=separator + row.text)
        is_whole = layout is layouts.STS_BENCHMARK and len(row.cells) > layout.b
        cells = row.cells if is_whole else table.cells(row)
        a, b = (_text(cell, where) for cell in layout.texts(cells, where))
        score = None if layout.score is None else parse_number(cells[layout.score])
        ratings = tuple(_rating(cells[column], where) for column in layout.ratings)
        yield PairRow(row.line, a, b, score, None, ratings, None, row)


def _choices(table: Table, question: int, answer: int, wrong: list[int]) -> Iterator[PairRow]:
    """Read a question, its answer and wrong answers from each row."""
    category = columns_for("category", table.header or [])
    for row in table.rows:
        where = table.where(row.line)
        cells = table.cells(row._replace(cells=row.cells + [""] * (table.width - len(row.cells))))
        texts = [_text(cells[at], where) for at in (question, answer, *wrong)]
        if not (texts[0] and texts[1] and any(texts[2:])):
            raise InputError(
                f"{where}: a row needs a question, its answer and a wrong answer. "
                "Fill them in, or remove the line."
            )
        kind = cells[category[0]].strip() if category else None
        yield from candidates(row.line, texts[0], texts[1], filter(None, texts[2:]), kind)


def _text(cell: str, where: str) -> str:
    check_text(cell, where)
    return text_of(cell, where)


def _rating(cell: str, where: str) -> float:
    if cell.strip() in ("", SKIPPED):
        return math.nan
    if (rating := parse_number(cell)) is None:
        raise InputError(
            f"{where}: the rating '{cell[:40]}' is not a number. Write {SKIPPED} if it is missing."
        )
    return rating


def _with_scores(pairs: list[PairRow], table: Table, path: PathLike, skip: bool) -> list[PairRow]:
    """Take a score for each pair from a file. A blank line is a missing one, as in SemEval's.

    Blank lines mean nothing where there is a score for each pair without them.
    """
    file = read_table(path, known=layouts.NAMES["score"], lines=None)
    lines = [(row.line, file.cells(row)[-1].strip()) for row in file.rows]
    filled = [line for line in lines if line[1]]
    lines = filled if len(filled) >= len(pairs) else lines
    while len(lines) > len(pairs) and not lines[-1][1]:
        lines.pop()
    if file.width > 1:
        raise InputError(f"{file.where()}: {file.width} columns. Give one score on each line.")
    if len(lines) != len(pairs):
        where = (
            f"{file.where(lines[len(pairs)][0])}: a score without a pair"
            if len(lines) > len(pairs)
            else f"{table.where(pairs[len(lines)].line)}: a pair without a score"
        )
        blanks = f" and {len(lines) - len(filled)} blank lines," if lines != filled else ""
        raise InputError(
            f"{where}. {path} has {len(filled)} scores{blanks} and {table.name} has "
            f"{len(pairs)} pairs. Give one score for each pair, in the same order."
        )
    scores = [parse_number(t) if skip else parse_score(t, file.where(n)) for n, t in lines]
    if any(pair.score is not None for pair in pairs):
        warn(f"The scores in {path} are used in place of those in {table.name}.")
    return [pair._replace(score=s, ratings=()) for pair, s in zip(pairs, scores, strict=True)]


def _labelled(pairs: list[PairRow], table: Table, skip: bool) -> list[PairRow]:
    """Keep the pairs with texts and a score. Many data sets write -1 for "no label"."""
    scores = {pair.score for pair in pairs if pair.score is not None}
    negative = {score for score in scores if score < 0}
    marks = negative & _NO_LABEL if len(negative) == 1 and scores != {-1, 1} else set()
    if not skip and (first := next((pair for pair in pairs if pair.score in marks), None)):
        raise InputError(
            f"{table.where(first.line)}: {first.score:g} is the only negative score, and may mean "
            "'no label'. If so, skip such rows with `skip_unscored=True`. If it is a score, add "
            f"{-min(marks):g} to every score, which changes no correlation."
        )
    missing = {None, *marks}
    skipped = [pair.line for pair in pairs if pair.score in missing or not (pair.a and pair.b)]
    if len(skipped) == len(pairs):
        raise InputError(
            f"{table.name}: no row has both texts and a score. Check the score column."
        )
    if skipped:
        message = (
            f"{table.where(skipped[0])}: skipped. In all, {len(skipped):,} of {len(pairs):,} rows "
            "lack a score or a text" + "".join(f", or have {m:g} for 'no label'" for m in marks)
        )
        warn(f"{message}.")
    return [pair for pair in pairs if pair.score not in missing and pair.a and pair.b]
