"""Folds out to another program, and its predictions back in."""

from pathlib import Path

import numpy as np

from stsfinegrain.data.atomic import PathLike, write_text
from stsfinegrain.data.numerals import parse_number
from stsfinegrain.data.pairfiles import read_scores
from stsfinegrain.data.records import read_records
from stsfinegrain.data.textfiles import read_lines
from stsfinegrain.errors import InputError
from stsfinegrain.experiments.evaluation import Trial
from stsfinegrain.experiments.protocols import Plan
from stsfinegrain.experiments.result import Fold, Result
from stsfinegrain.experiments.signature import make_signature, short_hash

_COLUMNS = ("fold", "pair", "prediction")


def export_folds(plan: Plan, path: PathLike) -> None:
    """Write a `fold, pair` row for each test pair, counted from 0. A fold trains on all others."""
    rows = [(number, pair) for number, (_, test) in enumerate(plan.splits) for pair in test]
    write_text(path, "".join(f"{fold}\t{pair}\n" for fold, pair in [_COLUMNS[:2], *rows]))


def evaluate_predictions(path: PathLike, trial: Trial) -> Result:
    """Evaluate a score for each pair, one a line, or the exported folds with a third column."""
    first = next((line for _, line in read_lines(path) if line.strip()), "")
    read = _by_fold if "fold" in first.lower() else _by_pair
    folds = read(path, trial)
    name = Path(path).stem
    system = {"model": name, "predictions": short_hash([f.predictions.tolist() for f in folds])}
    signature = make_signature(system, {key: trial.fields[key] for key in ("corpus", "folds")})
    return trial.result(name, signature, folds, normalizer="")


def _by_pair(path: PathLike, trial: Trial) -> list[Fold]:
    scores, wanted = read_scores(path), len(trial.gold)
    if len(scores) != wanted:
        line = scores[min(wanted, len(scores) - 1)][0] if scores else 1
        raise InputError(
            f"{path}, line {line}: {len(scores)} predictions for {wanted} pairs. "
            "Give one for each pair, in the corpus's order."
        )
    predictions = np.array([score for _, score in scores])
    return [Fold(test, predictions[test]) for _, test in trial.plan.splits]


def _by_fold(path: PathLike, trial: Trial) -> list[Fold]:
    _, records = read_records(path)
    line, cells = next(records)
    header = [cell.strip().lower() for cell in cells]
    if not set(_COLUMNS) <= set(header):
        raise InputError(f"{path}, line {line}: name the columns {', '.join(_COLUMNS)}.")
    tests = [test for _, test in trial.plan.splits]
    missing = {(float(fold), float(pair)) for fold, test in enumerate(tests) for pair in test}
    advice = "Export the folds with the same --corpus, --protocol, --folds and --seed."
    found = {}
    for line, cells in records:
        row = dict(zip(header, cells, strict=False))
        fold, pair, prediction = (parse_number(row.get(name, "")) for name in _COLUMNS)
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
