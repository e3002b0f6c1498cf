"""Folds out to another program, and its predictions back in."""

import warnings
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np

from stsfinegrain._typing import PathLike
from stsfinegrain.data.corpora.headers import columns_for
from stsfinegrain.data.corpora.scorefiles import parse_score
from stsfinegrain.errors import InputError, StsWarning
from stsfinegrain.experiments.metrics import PEARSON, Fold
from stsfinegrain.experiments.protocols import Plan
from stsfinegrain.experiments.signature import short_hash
from stsfinegrain.experiments.systems import Pending, blank_result
from stsfinegrain.io.atomic import write_text
from stsfinegrain.io.cells import value_of
from stsfinegrain.io.columns import columns_matching, columns_named, fitted, listed
from stsfinegrain.io.numerals import parse_number
from stsfinegrain.io.records import (
    NumberedRows,
    Record,
    below_header,
    mention_title,
    read_records,
    split_table,
)
from stsfinegrain.io.textfiles import SAMPLE_SIZE, Line, look_ahead
from stsfinegrain.optimization.copies import text_key

_COLUMNS = ("fold", "pair", "prediction")
_ROW_NUMBER = "id|idx|index|row|pair"
_PREDICTION = "(new)*similarity|predict(ions?|ed)|pred"


def export_folds(plan: Plan, path: PathLike) -> None:
    """Write a `fold, pair` row for each test pair, counted from 0. A fold trains on all others."""
    rows = [(number, pair) for number, (_, test) in enumerate(plan.splits) for pair in test]
    lines = (f"{fold}\t{pair}\n" for fold, pair in [_COLUMNS[:2], *rows])
    write_text(path, "".join(lines), plan.corpus.withhold)


def read_predictions(path: PathLike, plan: Plan) -> Pending:
    """Judge a prediction for each pair, or the exported folds with a third column."""
    header, rows = _read(path)
    if header and columns_named("fold", header) and columns_named("pair", header):
        folds = _by_fold(path, header, rows, plan)
    else:
        folds = plan.deal(Fold(np.arange(len(plan.corpus)), _by_pair(path, header, rows, plan)))

    if plan.metric.kind == "binary":
        if all(np.isin(fold.predictions, (0, 1)).all() for fold in folds):
            folds = [replace(fold, threshold=0.5) for fold in folds]
        elif folds[0].threshold is None:
            message = (
                f"{path} has no predictions for training pairs to choose a threshold on, so it is "
                "judged by Pearson's r. For accuracy, give each prediction as 0 or 1."
            )
            warnings.warn(message, StsWarning, stacklevel=2)
            plan = replace(plan, metric=PEARSON)
    content = short_hash([fold.predictions.tolist() for fold in folds])
    result = blank_result(plan, {"model": Path(path).stem, "predictions": content})
    return Pending(result, [], lambda _: replace(result, folds=folds))


def _read(path: PathLike) -> tuple[list[str] | None, list[Record]]:
    """Return the header and the rows. The header is the last row above any that holds a number."""
    records = list(read_records(path, _split).records)
    if len(records) == 2 and (found := columns_named("scores", records[0].cells)):
        line, cells = records[1]
        if isinstance(scores := value_of(cells[found[0]]), list):  # from `score --format json`
            return None, [Record(line, [str(score)]) for score in scores]
    has_number = (any(parse_number(cell) is not None for cell in cells) for _, cells in records)
    start = next((at for at, found in enumerate(has_number) if found), 0)
    if start == 0:
        return None, records
    mention_title(records[: start - 1], path)
    header = [name.strip() for name in records[start - 1].cells]
    return header, list(below_header(records[start:], header, path))


def _split(lines: Iterable[Line], path: PathLike) -> tuple[str, NumberedRows]:
    """Keep a line that is one number whole, unless a header shows that commas separate fields."""
    sample, lines = look_ahead(lines, SAMPLE_SIZE)
    are_numbers = [parse_number(text.strip('" ')) is not None for _, text in sample if text.strip()]
    has_columns = any("," in text and any(map(str.isalpha, text)) for _, text in sample[:2])
    if 2 * sum(are_numbers) >= len(are_numbers) and (all(are_numbers) or not has_columns):
        return "tsv", ((number, [text.strip('" ')]) for number, text in lines)
    return split_table(lines, path)


def _by_pair(
    path: PathLike, header: list[str] | None, rows: list[Record], plan: Plan
) -> np.ndarray:
    column, wanted = _column(path, header, rows), len(plan.corpus)
    predictions = [
        parse_score("".join(cells[column : column + 1]), f"{path}, line {line}", "for every pair.")
        for line, cells in rows
    ]
    if len(rows) != wanted:
        raise InputError(
            f"{path}, line {rows[min(wanted, len(rows) - 1)].line}: {len(rows)} predictions for "
            f"{wanted} pairs. Give one for each pair, in the corpus's order."
        )
    if len(rows[0].cells) > 2:
        _check_order(path, rows, plan.corpus.texts)
    return np.array(predictions)


def _column(path: PathLike, header: list[str] | None, rows: list[Record]) -> int:
    """Find the last column, which `score` adds, or the one that is named for predictions."""
    if header is None:
        return max(i for _, cells in rows for i, cell in enumerate(cells) if cell.strip())
    named = columns_matching(_PREDICTION, header) or columns_for("score", header)
    if not named and (len(header) > 1 or columns_matching(_ROW_NUMBER, header)):
        raise InputError(
            f"{path}: cannot tell which of {listed(header)} holds the predictions. "
            "Name that column 'prediction'."
        )
    return named[-1] if named else 0


def _check_order(path: PathLike, rows: list[Record], texts: Sequence[tuple[str, str]]) -> None:
    """Refuse a row that holds the texts of another pair than its own."""
    keys = [frozenset(map(text_key, pair)) for pair in texts]
    known = set(keys)
    for number, ((line, cells), own) in enumerate(zip(rows, keys, strict=True), 1):
        held = set(map(frozenset, product(map(text_key, cells), repeat=2))) & known
        if own not in held and any(len(pair) == 2 for pair in held):
            raise InputError(
                f"{path}, line {line}: these are not the texts of pair {number}. "
                "Give the predictions in the corpus's order."
            )


def _by_fold(path: PathLike, header: list[str], rows: list[Record], plan: Plan) -> list[Fold]:
    columns = [columns_named(name, header) for name in _COLUMNS]
    if not all(columns):
        raise InputError(f"{path}: name the columns {', '.join(_COLUMNS)}.")
    tests = [test for _, test in plan.splits]
    missing = {(float(fold), float(pair)) for fold, test in enumerate(tests) for pair in test}
    advice = "Export the folds with the same corpus, protocol, folds, groups and seed."
    found = {}
    for line, cells in rows:
        row = fitted(cells + [""] * len(header), len(header), f"{path}, line {line}")
        fold, pair, prediction = (parse_number(row[at[0]]) for at in columns)
        if fold is None or pair is None or prediction is None:
            raise InputError(f"{path}, line {line}: give a number in each of the three columns.")
        if (fold, pair) not in missing:
            problem = "is listed twice" if (fold, pair) in found else "is not a test pair"
            raise InputError(
                f"{path}, line {line}: pair {pair:g} of fold {fold:g} {problem}. {advice}"
            )
        missing.remove((fold, pair))
        found[fold, pair] = prediction
    if missing:
        fold, pair = min(missing)
        raise InputError(f"{path} has no prediction for pair {pair:g} of fold {fold:g}. {advice}")
    return [Fold(test, np.array([found[n, i] for i in test])) for n, test in enumerate(tests)]
