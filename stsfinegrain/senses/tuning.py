"""Choosing the agglomerative method's settings on targets other than those that are scored."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from stsfinegrain.senses.agglomerative import Settings
from stsfinegrain.senses.benchmarks import Benchmark
from stsfinegrain.senses.clustering import cluster_by_settings
from stsfinegrain.senses.lexicon import Lexicon
from stsfinegrain.senses.metrics import class_count, paired_f, v_measure

ODD, EVEN = slice(0, None, 2), slice(1, None, 2)  # of the targets, counting from 1
LEAST_V = 0.2  # where classes overlap a lot, F alone picks settings that never split
_DIGITS = 9  # means that differ only by rounding error tie


class GridScores(NamedTuple):
    """F and V by target and setting, and each target's weight."""

    scores: np.ndarray
    weights: np.ndarray

    def means(self, targets: slice = slice(None)) -> np.ndarray:
        """Return each setting's F and V over these targets."""
        return np.average(self.scores[targets], axis=0, weights=self.weights[targets])

    def best(self, targets: slice = slice(None)) -> int:
        """Return the setting with the highest F, among those that reach `LEAST_V` if any does.

        Of those that tie it takes the middle one, as the first lies at the edge of what works.
        """
        f, v = self.means(targets).round(_DIGITS).T
        if (v >= LEAST_V).any():
            f = np.where(v >= LEAST_V, f, -1)
        tied = np.flatnonzero(f == f.max())
        return int(tied[len(tied) // 2])


def score_grid(
    benchmark: Benchmark,
    lexicon: Lexicon,
    grid: Sequence[Settings],
    progress: Callable[[int, int], None] | None = None,
) -> GridScores:
    """Cluster and score every target under every setting."""
    rows, weights = [], []
    for target, words in benchmark.sets.items():
        reference = benchmark.reference[target]
        solutions, chosen = cluster_by_settings(target, words, lexicon, grid)
        scores = [(paired_f(reference, s).f, v_measure(reference, s).v) for s in solutions]
        rows.append(np.array(scores)[chosen])
        weights.append(class_count(reference, words))
        if progress:
            progress(len(rows), len(benchmark.sets))
    return GridScores(np.array(rows), np.array(weights))
