"""Whether one system is really better than another: a paired bootstrap over stored predictions."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from itertools import combinations
from typing import Any

import numpy as np
import pandas

from stsfinegrain.errors import InputError
from stsfinegrain.experiments.metrics import METRICS, ROUNDING, interval
from stsfinegrain.experiments.result import (
    SEEN,
    SEEN_NOTE,
    Result,
    grouped,
    labels_of,
    resample,
    run_of,
    told_apart,
)
from stsfinegrain.io.rendering import Marked, PrintedTable
from stsfinegrain.models.checks import check_range, check_seed

RESAMPLES = 10_000
LEVEL = 0.05

Labels = Mapping[Result, str]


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

    def to_frame(self) -> pandas.DataFrame:
        """Return a row for each difference, with the interval in two columns."""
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
    """Test the differences between results from the same corpus and the same folds.

    Args:
        results: Two or more. Each must have such a partner, unless some are of search tasks,
            which not every system can do.
        resamples: The size of the bootstrap.
        seed: Its seed.
        baseline: The label of the one to test the others against; by default, each two are tested.

    Returns:
        The `differences`. Holm's correction covers all the tests on one corpus and folds.
    """
    check_range("resamples", resamples, 1, kind=int)
    check_seed("seed", seed)
    results = [results] if isinstance(results, Result) else list(results)
    if strays := [given for given in results if not isinstance(given, Result)]:
        raise InputError(f"{strays[0]!r:.80} is not a result. Give those of evaluate_model.")
    if len(results) < 2:
        raise InputError("A comparison needs two results or more. Give another results file.")
    labels = labels_of(told_apart(results))
    sets = _comparable_sets(labels)
    if any(result.kind == "search" for result in labels):
        sets = [same for same in sets if len(same) > 1] or sets
    for same in sets:
        _check_comparable(same, labels)
        if len({labels[result] for result in same}) < len(same):
            labels |= {result: f"{labels[result]} (seed {result.seed})" for result in same}

    differences: list[Difference] = []
    for same, reference in _with_baselines(baseline, sets, labels):
        if not (found := _paired_tests(same, labels, reference, resamples, seed)):
            raise InputError("The folds are too small to resample. Use fewer folds, or more pairs.")
        differences += found.values()
    return Comparison(differences, resamples)


class Standings:
    """Results with their labels, the best of each set, and paired tests against a reference.

    The reference is the `baseline`, or else the best. The best is known only afterwards, so the
    tests against it are corrected over every two results. To be labelled, results need no folds.
    """

    def __init__(self, results: Sequence[Result], baseline: str | None = None) -> None:
        self.results, self.baseline = told_apart(results), baseline
        self.labels = labels_of(self.results)
        runs = _with_baselines(baseline, grouped(self.results, run_of), self.labels)
        self._baselines = {reference for _, reference in runs}

    @cached_property
    def best(self) -> list[Result]:
        """The highest of each set, leaving out those tested on their training sentences."""
        fair = ([result for result in same if not result.seen] for same in self._sets)
        return [result for same in fair for result in same if result.value == same[0].value]

    @cached_property
    def against_reference(self) -> dict[Result, Difference]:
        """Each other result's test against its set's reference, which may be its `a` or its `b`."""
        best = {next((r for r in same if r in self.best), None) for same in self._sets}
        references, tests = best if self.baseline is None else self._baselines, self._tests.items()
        return {a if b in references else b: t for (a, b), t in tests if references & {a, b}}

    @property
    def comparison(self) -> Comparison | None:
        """All the tests, if there are any."""
        return Comparison(list(self._tests.values()), RESAMPLES) if self._tests else None

    def cell(self, result: Result, with_tests: bool) -> Marked:
        """Return a result's value with its marks. A baseline always brings the tests."""
        test = self.against_reference.get(result) if with_tests or self.baseline else None
        is_poor = result.value <= result.chance
        marks = "*" * bool(test and test.p_holm < LEVEL) + SEEN * bool(result.seen) + "!" * is_poor
        return Marked(result.value, result in self.best and not is_poor, marks)

    @cached_property
    def _sets(self) -> list[list[Result]]:
        """The sets of defined results that share a corpus, folds and a seed, each best first."""
        defined = (result for result in self.results if not result.undefined)
        sets = grouped(defined, lambda result: (_test_of(result), result.seed))
        return [sorted(same, key=lambda result: -result.value) for same in sets if len(same) > 1]

    @cached_property
    def _tests(self) -> dict[tuple[Result, Result], Difference]:
        tests: dict[tuple[Result, Result], Difference] = {}
        for same in self._sets:
            for baseline in self._baselines & {None, *same}:
                tests |= _paired_tests(same, self.labels, baseline)
        return tests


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


def _test_of(result: Result) -> tuple[Any, ...]:
    folds = (fold.test_indices.tobytes() for fold in result.folds)
    return result.corpus_fingerprint, result.metric, *folds


def _comparable_sets(results: Iterable[Result]) -> list[list[Result]]:
    """Group results by corpus, metric and folds, and by seed where each seed ran every model."""
    sets = []
    for same in grouped(results, _test_of):
        by_seed = grouped(same, lambda result: result.seed)
        models = {tuple(sorted(result.model for result in part)) for part in by_seed}
        sets += by_seed if len(models) == 1 and len(by_seed[0]) > 1 else [same]
    return sets


def _paired_tests(
    results: Sequence[Result],
    labels: Labels,
    baseline: Result | None,
    resamples: int = RESAMPLES,
    seed: int = 0,
) -> dict[tuple[Result, Result], Difference]:
    """Test comparable results. Folds that are too small to resample give nothing."""
    if not len(figures := resample(results, resamples, seed)):
        return {}
    columns = dict(zip(results, figures.T, strict=True))
    tests = [(a, baseline) for a in results if baseline and a is not baseline]
    gaps = {(a, b): columns[a] - columns[b] for a, b in tests or combinations(results, 2)}
    p_values = []
    for (a, b), gap in gaps.items():
        as_extreme = np.abs(gap - gap.mean()) >= abs(a.value - b.value) - ROUNDING
        p_values.append((1 + int(as_extreme.sum())) / (1 + len(gap)))
    return {
        (a, b): Difference(
            *(labels[a], labels[b], a.pearson, b.pearson, a.value - b.value),
            *(interval(gaps[a, b]), p, p_holm, a.corpus, a.seed if a.seed == b.seed else None),
            *(a.metric, a.value, b.value, a.seen, b.seen),
        )
        for (a, b), p, p_holm in zip(gaps, p_values, holm(p_values), strict=True)
    }


def _with_baselines(
    name: str | None, sets: list[list[Result]], labels: Labels
) -> list[tuple[list[Result], Result | None]]:
    """Return each set that has the baseline, with the result of that label or else that model."""
    each = [
        (same, [r for r in same if labels[r] == name] or [r for r in same if r.model == name])
        for same in sets
    ]
    for same, found in each if name is not None else ():
        if len(found) > 1 or not any(found for _, found in each):
            problem = "fits several rows" if found else "is not among the rows"
            choices = ", ".join(f"'{labels[result]}'" for result in found or same)
            raise InputError(
                f"The baseline '{name}' {problem} for {same[0].corpus}. Choose from: {choices}."
            )
    return [(same, found[0] if found else None) for same, found in each if found or name is None]


def _check_comparable(same: Sequence[Result], labels: Labels) -> None:
    for result in same:
        if result.undefined:
            what = f"{METRICS[result.metric].short_title} of {labels[result]}"
            raise InputError(f"The {what} is undefined: {result.undefined}. Leave it out.")
    if len(same) == 1:
        one, others = same[0], (result for result in labels if result not in same)
        other = max(others, key=lambda r: r.corpus_fingerprint == one.corpus_fingerprint)
        if one.corpus_fingerprint != other.corpus_fingerprint:
            problem = f"come from different corpora ({one.corpus} and {other.corpus})"
        elif one.metric != other.metric:
            problem = f"have different metrics ({one.metric} and {other.metric})"
        else:
            problem = f"were tested on different folds ({one.protocol} and {other.protocol})"
        raise InputError(
            f"{labels[one]} and {labels[other]} {problem}. Evaluate both with the same corpus, "
            "metric, protocol, folds, groups and seed."
        )
