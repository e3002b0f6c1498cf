"""Whether one model is really better than another: a paired bootstrap over stored predictions."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from stsfinegrain.errors import InputError
from stsfinegrain.experiments.bootstrap import interval, resampled_means
from stsfinegrain.experiments.result import Result
from stsfinegrain.tables import Table

_ROUNDING = 1e-12


@dataclass(frozen=True)
class Difference:
    """The mean r of `a` minus that of `b`, with its 95% interval and two-sided p-values."""

    a: str
    b: str
    pearson_a: float
    pearson_b: float
    difference: float
    interval: tuple[float, float]
    p_value: float
    p_holm: float


@dataclass(frozen=True)
class Comparison:
    """Every two results' `differences`. It prints as a table."""

    differences: list[Difference]
    resamples: int

    def __str__(self) -> str:
        return str(self.table())

    def table(self) -> Table:
        """Return a row for each two results."""
        columns = ["A", "B", "r of A", "r of B", "A - B", "95% interval", "p", "p (Holm)"]
        rows = [
            [
                d.a,
                d.b,
                d.pearson_a,
                d.pearson_b,
                d.difference,
                span(d.interval),
                d.p_value,
                d.p_holm,
            ]
            for d in self.differences
        ]
        method = f"Paired bootstrap over the tested pairs, {self.resamples:,} resamples, two-sided."
        return Table(columns, rows, notes=[method])


def compare(results: Sequence[Result], *, resamples: int = 10_000, seed: int = 0) -> Comparison:
    """Test each two results against each other, with Holm's correction over all those tests.

    The results must come from the same corpus and the same folds.
    """
    labels = _labels(results)
    _check_comparable(results, labels)
    folds = [
        (fold.test_indices, np.array([result.folds[number].predictions for result in results]))
        for number, fold in enumerate(results[0].folds)
    ]
    means = resampled_means(results[0].gold, folds, resamples, seed)
    if resamples < 1 or 2 * len(means) < resamples:
        raise InputError("The folds are too small to resample. Use fewer folds, or more pairs.")

    rows, p_values = [], []
    for i, j in combinations(range(len(results)), 2):
        a, b, resampled = results[i].pearson, results[j].pearson, means[:, i] - means[:, j]
        as_extreme = np.abs(resampled - resampled.mean()) >= abs(a - b) - _ROUNDING
        p_values.append((1 + int(as_extreme.sum())) / (1 + len(resampled)))
        rows.append((labels[i], labels[j], a, b, a - b, interval(resampled, resamples)))
    tests = zip(rows, p_values, holm(p_values), strict=True)
    return Comparison([Difference(*row, p, corrected) for row, p, corrected in tests], resamples)


def holm(p_values: Sequence[float]) -> list[float]:
    """Correct p-values for the number of tests.

    >>> holm([0.04, 0.01, 0.03])
    [0.06, 0.03, 0.06]
    """
    order = np.argsort(p_values)
    stepped = np.asarray(p_values)[order] * np.arange(len(order), 0, -1)
    return np.maximum.accumulate(stepped).clip(max=1)[np.argsort(order)].tolist()


def span(bounds: tuple[float, float]) -> str | float:
    """Write an interval for a table's cell."""
    return "{:.4f} to {:.4f}".format(*bounds) if np.isfinite(bounds).all() else np.nan


def _labels(results: Sequence[Result]) -> list[str]:
    """Name the results by as little as tells them apart."""
    labels = [result.model for result in results]
    if len({result.normalizer for result in results} - {""}) > 1:
        labels = [f"{r.model} ({r.normalizer})" if r.normalizer else r.model for r in results]
    counts = Counter(labels)
    return [f"{name} #{n}" if counts[name] > 1 else name for n, name in enumerate(labels, 1)]


def _check_comparable(results: Sequence[Result], labels: list[str]) -> None:
    if len(results) < 2:
        raise InputError("A comparison needs two results or more. Give another results file.")
    first = results[0]
    for result, label in zip(results, labels, strict=True):
        if result.corpus_fingerprint != first.corpus_fingerprint:
            raise InputError(
                f"{labels[0]} and {label} come from different corpora ({first.corpus} and "
                f"{result.corpus} differ in a text or score). Evaluate both on the same one."
            )
        if _tested(result) != _tested(first):
            raise InputError(
                f"{labels[0]} ({first.protocol}) and {label} ({result.protocol}) were tested on "
                "different folds. Evaluate both with the same --protocol, --folds and --seed."
            )
        if result.undefined:
            raise InputError(f"The r of {label} is undefined: {result.undefined}. Leave it out.")


def _tested(result: Result) -> list[list[int]]:
    return [fold.test_indices.tolist() for fold in result.folds]
