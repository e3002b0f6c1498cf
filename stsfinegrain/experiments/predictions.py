"""Predictions that were made elsewhere, as a system to judge."""

import os
from collections.abc import Sequence
from dataclasses import replace
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np

from stsfinegrain.data.layouts import PAIR_TABLE_NAMES, columns_for
from stsfinegrain.data.pairs import parse_score
from stsfinegrain.errors import InputError, warn
from stsfinegrain.experiments.metrics import PEARSON, Fold
from stsfinegrain.experiments.protocols import Plan
from stsfinegrain.experiments.signature import short_hash
from stsfinegrain.experiments.systems import Pending, blank_result
from stsfinegrain.io.cells import Row, parse_number, value_of
from stsfinegrain.io.columns import columns_matching, columns_named, listed
from stsfinegrain.io.tables import Table, read_table
from stsfinegrain.optimization.copies import text_key

_COLUMNS = ("fold", "pair", "prediction")
_ROW_NUMBER = "id|idx|index|row|pair"
_PREDICTION = "(new)*similarity|predict(ions?|ed)|pred"


def read_predictions(name: str | None, given: Any, plan: Plan) -> Pending:
    """Judge a prediction for each pair, or the exported folds with a third column."""
    name = name or (Path(given).stem if isinstance(given, str | os.PathLike) else "predictions")
    given = given.tolist() if hasattr(given, "tolist") else given
    table = read_table(given, known=f"{_PREDICTION}|{_ROW_NUMBER}|fold|{PAIR_TABLE_NAMES}")
    rows = [row for row in table.rows if table.format == "python" or "".join(row.cells).strip()]
    if all(columns_named(name, table.header or []) for name in _COLUMNS[:2]):
        folds = _by_fold(table, rows, plan)
    else:
        folds = plan.deal(Fold(np.arange(len(plan.corpus)), _by_pair(table, rows, plan)))

    if plan.metric.kind == "binary":
        if all(np.isin(fold.predictions, (0, 1)).all() for fold in folds):
            folds = [replace(fold, threshold=0.5) for fold in folds]
        elif folds[0].threshold is None:
            warn(
                f"{name} has no predictions for training pairs to choose a threshold on, so it is "
                "judged by Pearson's r. For accuracy, give each prediction as 0 or 1."
            )
            plan = replace(plan, metric=PEARSON)
    content = short_hash([fold.predictions.tolist() for fold in folds])
    result = blank_result(plan, {"model": name, "predictions": content})
    return Pending(result, [], lambda _: replace(result, folds=folds))


def _by_pair(table: Table, rows: list[Row], plan: Plan) -> np.ndarray:
    column, wanted = _column(table, rows), len(plan.corpus)
    cells = [(row.line, "".join(row.cells[column : column + 1])) for row in rows]
    if len(cells) == 1 and isinstance(scores := value_of(rows[0].cells[column]), list):
        cells = [(rows[0].line, str(score)) for score in scores]  # from `score --format json`
    cells = [(line, {"true": "1", "false": "0"}.get(cell.lower(), cell)) for line, cell in cells]
    predictions = [parse_score(cell, table.where(line), "for every pair.") for line, cell in cells]
    if len(cells) != wanted:
        raise InputError(
            f"{table.where(cells[: wanted + 1][-1][0] if cells else None)}: {len(cells)} "
            f"predictions for {wanted} pairs. Give one for each pair, in the corpus's order."
        )
    if len(rows) == wanted and table.width > 2:
        _check_order(table, rows, plan.corpus.texts)
    return np.array(predictions)


def _column(table: Table, rows: list[Row]) -> int:
    """Find the last column, which `score` adds, or the one that is named for predictions."""
    if (header := table.header) is None:
        if table.format == "python" and table.width != 1:
            raise InputError(f"The predictions have {table.width} columns. Give one number a pair.")
        return max((i for row in rows for i, c in enumerate(row.cells) if c.strip()), default=0)
    named = columns_matching(_PREDICTION, header) or columns_for("score", header)
    if not named and (len(header) > 1 or columns_matching(_ROW_NUMBER, header)):
        raise InputError(
            f"{table.name}: cannot tell which of {listed(header)} holds the predictions. "
            "Name that column 'prediction'."
        )
    return named[-1] if named else 0


def _check_order(table: Table, rows: list[Row], texts: Sequence[tuple[str, str]]) -> None:
    """Refuse a row that holds the texts of another pair than its own."""
    keys = [frozenset(map(text_key, pair)) for pair in texts]
    known = set(keys)
    for number, (row, own) in enumerate(zip(rows, keys, strict=True), 1):
        held = set(map(frozenset, product(map(text_key, row.cells), repeat=2))) & known
        if own not in held and any(len(pair) == 2 for pair in held):
            raise InputError(
                f"{table.where(row.line)}: these are not the texts of pair {number}. "
                "Give the predictions in the corpus's order."
            )


def _by_fold(table: Table, rows: list[Row], plan: Plan) -> list[Fold]:
    columns = [table.column(name, f"Name them {', '.join(_COLUMNS)}.") for name in _COLUMNS]
    tests = [test for _, test in plan.splits]
    missing = {(float(fold), float(pair)) for fold, test in enumerate(tests) for pair in test}
    advice = "Export the folds with the same corpus, protocol, folds, groups and seed."
    found = {}
    for row in rows:
        cells, where = table.cells(row), table.where(row.line)
        fold, pair, prediction = (parse_number(cells[at]) for at in columns)
        if fold is None or pair is None or prediction is None:
            raise InputError(f"{where}: give a number in each of the three columns.")
        if (fold, pair) not in missing:
            problem = "is listed twice" if (fold, pair) in found else "is not a test pair"
            raise InputError(f"{where}: pair {pair:g} of fold {fold:g} {problem}. {advice}")
        missing.remove((fold, pair))
        found[fold, pair] = prediction
    if missing:
        fold, pair = min(missing)
        raise InputError(f"{table.name} lacks pair {pair:g} of fold {fold:g}. {advice}")
    return [Fold(test, np.array([found[n, i] for i in test])) for n, test in enumerate(tests)]
