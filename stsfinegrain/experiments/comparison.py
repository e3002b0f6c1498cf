"""Whether one model is really better than another: a paired bootstrap over stored predictions."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass
from itertools import combinations
from typing import TYPE_CHECKING, Any

import numpy as np

from stsfinegrain.errors import InputError
from stsfinegrain.experiments.bootstrap import interval, resample
from stsfinegrain.experiments.labels import find_baseline, grouped, labels_of
from stsfinegrain.experiments.metrics import METRICS
from stsfinegrain.experiments.result import SEEN, SEEN_NOTE, Result, statistic_of
from stsfinegrain.io.rendering import Marked, PrintedTable
from stsfinegrain.models.base import check_param, is_between

if TYPE_CHECKING:
    import pandas

RESAMPLES = 10_000
LEVEL = 0.05
_ROUNDING = 1e-12


@dataclass(frozen=True)
class Difference:
    """The figure of `a` minus that of `b`, with its 95% interval and two-sided p-values."""

    a: str
    b: str
    pearson_a: float
    pearson_b: float
    difference: float
    interval: tuple[float, float]
    p_value: float
    p_holm: float
    corpus: str
    seed: int | None
    metric: str
    value_a: float
    value_b: float
    seen_a: bool | None
    seen_b: bool | None


@dataclass(frozen=True)
class Comparison:
    """The `differences` between results. It prints as a table."""

    differences: list[Difference]
    resamples: int

    def __str__(self) -> str:
        return str(self.table())

    def table(self) -> PrintedTable:
        """Return a row for each difference. A significant one is bold, where a format has that."""
        found = self.differences
        where = [n for n in ("corpus", "seed", "metric") if len({getattr(d, n) for d in found}) > 1]
        what = "value" if "metric" in where else METRICS[found[0].metric].short_title
        rows = [
            [
                *(getattr(d, name) for name in where),
                Marked(d.a, marks=SEEN * bool(d.seen_a)),
                Marked(d.b, marks=SEEN * bool(d.seen_b)),
                *(d.value_a, d.value_b, Marked(d.difference, d.p_holm < LEVEL), span(d.interval)),
                *(d.p_value, Marked(d.p_holm, d.p_holm < LEVEL)),
            ]
            for d in found
        ]
        columns = ["A", "B", f"{what} of A", f"{what} of B", "A - B", "95% interval"]
        notes = [
            f"Paired bootstrap over the tested pairs, {self.resamples:,} resamples, two-sided."
        ]
        notes += [SEEN_NOTE] * any(d.seen_a or d.seen_b for d in found)
        return PrintedTable([*where, *columns, "p", "p (Holm)"], rows, notes=notes)

    def to_frame(self) -> "pandas.DataFrame":
        """Return a row for each difference, with the interval in two columns."""
        import pandas

        records = [asdict(difference) for difference in self.differences]
        for record in records:
            record["interval_low"], record["interval_high"] = record.pop("interval")
        return pandas.DataFrame(records)

    def document(self) -> dict[str, Any]:
        """Return it as JSON values."""
        return {"comparisons": list(map(asdict, self.differences)), "resamples": self.resamples}


def compare(
    results: Iterable[Result],
    *,
    resamples: int = RESAMPLES,
    seed: int = 0,
    baseline: str | None = None,
) -> Comparison:
    """Test each two results against each other, or each against the one labelled `baseline`.

    Only results from the same corpus and the same folds are compared, and each must have such a
    partner. Holm's correction covers all the tests within one such set.
    """
    check_param("resamples", resamples, is_between(resamples, 1, np.inf, int), "1 or more")
    check_param("seed", seed, is_between(seed, 0, np.inf, int), "a whole number from 0")
    results = [results] if isinstance(results, Result) else list(results)
    if strays := [given for given in results if not isinstance(given, Result)]:
        raise InputError(f"{strays[0]!r:.80} is not a result. Give those of evaluate_model.")
    if len(results) < 2:
        raise InputError("A comparison needs two results or more. Give another results file.")
    labels, sets = labels_of(results), comparable_sets(results)
    _check_comparable(results, labels, sets)

    differences: list[Difference] = []
    for positions in sets:
        members, names = [results[i] for i in positions], [labels[i] for i in positions]
        if len(set(names)) < len(names):
            names = [f"{name} (seed {r.seed})" for name, r in zip(names, members, strict=True)]
        reference = None if baseline is None else find_baseline(baseline, members, names)
        found = paired_tests(members, names, reference, resamples, seed)
        if not found:
            raise InputError("The folds are too small to resample. Use fewer folds, or more pairs.")
        differences += found.values()
    return Comparison(differences, resamples)


def comparable_sets(results: Sequence[Result]) -> list[list[int]]:
    """Group results by corpus, metric and folds, and by seed where each seed ran every model."""
    sets = []
    for same in grouped(results, lambda r: (r.corpus_fingerprint, r.metric, _tested(r))):
        by_seed = [[same[i] for i in part] for part in grouped([results[i] for i in same], _seed)]
        models = {tuple(sorted(results[i].model for i in part)) for part in by_seed}
        sets += by_seed if len(models) == 1 and len(by_seed[0]) > 1 else [same]
    return sets


def paired_tests(
    results: Sequence[Result],
    labels: Sequence[str],
    baseline: int | None = None,
    resamples: int = RESAMPLES,
    seed: int = 0,
) -> dict[tuple[int, int], Difference]:
    """Test comparable results, keyed by their positions. Folds too small for that give nothing."""
    figures = resample(statistic_of(results), resamples, seed)
    if 2 * len(figures) < resamples:
        return {}
    tests = list(combinations(range(len(results)), 2))
    if baseline is not None:
        tests = [(i, baseline) for i in range(len(results)) if i != baseline]
    p_values, intervals = [], []
    for i, j in tests:
        observed, resampled = results[i].value - results[j].value, figures[:, i] - figures[:, j]
        as_extreme = np.abs(resampled - resampled.mean()) >= abs(observed) - _ROUNDING
        p_values.append((1 + int(as_extreme.sum())) / (1 + len(resampled)))
        intervals.append(interval(resampled, resamples))

    found = {}
    for (i, j), bounds, p, p_holm in zip(tests, intervals, p_values, holm(p_values), strict=True):
        a, b = results[i], results[j]
        found[i, j] = Difference(
            *(labels[i], labels[j], a.pearson, b.pearson, a.value - b.value, bounds, p, p_holm),
            corpus=a.corpus,
            seed=a.seed if a.seed == b.seed else None,
            metric=a.metric,
            value_a=a.value,
            value_b=b.value,
            seen_a=a.seen,
            seen_b=b.seen,
        )
    return found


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


def _check_comparable(results: Sequence[Result], labels: list[str], sets: list[list[int]]) -> None:
    for alone in (positions[0] for positions in sets if len(positions) == 1):
        one = results[alone]
        others = [i for i in range(len(results)) if i != alone]
        at = max(others, key=lambda i: results[i].corpus_fingerprint == one.corpus_fingerprint)
        other, both = results[at], f"{labels[alone]} and {labels[at]}"
        if one.corpus_fingerprint != other.corpus_fingerprint:
            raise InputError(
                f"{both} come from different corpora ({one.corpus} and {other.corpus} differ in a "
                "text or score). Evaluate both on the same one."
            )
        if one.metric != other.metric:
            raise InputError(
                f"{both} have different metrics ({one.metric} and {other.metric}). "
                "Evaluate both with the same --metric."
            )
        raise InputError(
            f"{labels[alone]} ({one.protocol}) and {labels[at]} ({other.protocol}) were tested on "
            "different folds. Evaluate both with the same --protocol, --folds and --seed."
        )
    for result, label in zip(results, labels, strict=True):
        if result.undefined:
            what = METRICS[result.metric].short_title
            raise InputError(
                f"The {what} of {label} is undefined: {result.undefined}. Leave it out."
            )


def _seed(result: Result) -> int | None:
    return result.seed


def _tested(result: Result) -> tuple[tuple[int, ...], ...]:
    return tuple(tuple(fold.test_indices.tolist()) for fold in result.folds)
