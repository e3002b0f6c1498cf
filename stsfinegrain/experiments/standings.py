"""Where each result stands among those that it can be compared with."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from stsfinegrain.experiments.comparison import (
    LEVEL,
    RESAMPLES,
    Comparison,
    Difference,
    comparable_sets,
    paired_tests,
)
from stsfinegrain.experiments.labels import find_baseline, grouped, labels_of
from stsfinegrain.experiments.result import SEEN, Result
from stsfinegrain.io.rendering import Marked


@dataclass(frozen=True)
class Standings:
    """Results with their labels, the best of each set, and paired tests against a reference.

    The reference is the `baseline`, or else the best. The best is known only afterwards, so the
    tests against it are corrected over every two results. All is keyed by position in `results`.
    """

    results: Sequence[Result]
    baseline: str | None = None

    @cached_property
    def labels(self) -> list[str]:
        """Each result's label."""
        return labels_of(self.results)

    def check_baseline(self) -> None:
        """Refuse a baseline that some corpus lacks. The results need no folds for this."""
        for same in grouped(self.results, lambda r: (r.corpus_fingerprint, r.seed)):
            self._baseline_among(same)

    @cached_property
    def best(self) -> set[int]:
        """The highest of each set, leaving out those tested on their training sentences."""
        best = set()
        for same in self._sets:
            values = {i: self.results[i].value for i in same if not self.results[i].seen}
            best |= {i for i, value in values.items() if value == max(values.values())}
        return best

    @cached_property
    def against_reference(self) -> dict[int, Difference]:
        """Each other result's test against its set's reference, which may be its `a` or its `b`."""
        found = {}
        for same in self._sets:
            reference = min(self.best.intersection(same), default=None)
            if self.baseline is not None:
                reference = self._baseline_among(same)
            for (i, j), difference in self._tests.items():
                if reference in (i, j):
                    found[j if i == reference else i] = difference
        return found

    @property
    def comparison(self) -> Comparison | None:
        """All the tests, if there are any."""
        return Comparison(list(self._tests.values()), RESAMPLES) if self._tests else None

    def cell(self, position: int, with_tests: bool) -> Marked:
        """Return a result's value with its marks."""
        result = self.results[position]
        test = self.against_reference.get(position) if with_tests else None
        marks = "*" * bool(test and test.p_holm < LEVEL) + SEEN * bool(result.seen)
        return Marked(result.value, position in self.best, marks)

    def legend(self, with_bold: bool) -> list[str]:
        """Say what the bold type and the asterisk mean."""
        fair = f" of those without {SEEN}" * any(result.seen for result in self.results)
        notes = [f"The best{fair} is in bold."] if with_bold and self.best else []
        if self.against_reference:
            reference = "the best" if self.baseline is None else self.baseline
            notes.append(
                f"* Differs from {reference}: p < {LEVEL} in a paired bootstrap, "
                "with Holm's correction."
            )
        return notes

    @cached_property
    def _sets(self) -> list[list[int]]:
        """The sets of two or more defined results that share a corpus, folds and a seed."""
        sets = []
        for same in comparable_sets(self.results):
            defined = [i for i in same if not self.results[i].undefined]
            by_seed = grouped([self.results[i] for i in defined], lambda result: result.seed)
            sets += [[defined[i] for i in part] for part in by_seed if len(part) > 1]
        return sets

    @cached_property
    def _tests(self) -> dict[tuple[int, int], Difference]:
        tests: dict[tuple[int, int], Difference] = {}
        for same in self._sets:
            # Best first, so that a difference between any two is positive.
            order = sorted(same, key=lambda i: -self.results[i].value)
            reference = self._baseline_among(same)
            if self.baseline is not None and reference not in same:
                continue
            found = paired_tests(
                [self.results[i] for i in order],
                [self.labels[i] for i in order],
                None if reference is None else order.index(reference),
            )
            tests |= {(order[i], order[j]): test for (i, j), test in found.items()}
        return tests

    def _baseline_among(self, positions: Sequence[int]) -> int | None:
        """Return the baseline for the corpus and seed of these results."""
        if self.baseline is None:
            return None
        first = self.results[positions[0]]
        key = first.corpus_fingerprint, first.seed
        same = [i for i, r in enumerate(self.results) if (r.corpus_fingerprint, r.seed) == key]
        results, labels = [self.results[i] for i in same], [self.labels[i] for i in same]
        return same[find_baseline(self.baseline, results, labels)]
