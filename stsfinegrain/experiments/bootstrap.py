"""Resampling the tested pairs, to see how much a figure owes to the choice of them."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

_DRAWS_PER_STEP = 1 << 21


class Statistic(NamedTuple):
    """A figure as a function of how often each of `n_units` pairs, or groups of them, is drawn.

    `compute` takes counts with a row for each resample, and gives a column for each system.
    """

    n_units: int
    compute: Callable[[np.ndarray], np.ndarray]


def resample(statistic: Statistic, resamples: int, seed: int) -> np.ndarray:
    """Return the figures: a row for each resample, and a column for each system.

    Every system meets the same draws. A resample that leaves a figure undefined is left out.
    """
    n, random = statistic.n_units, np.random.default_rng(seed)
    step = max(1, _DRAWS_PER_STEP // n)
    figures = []
    for done in range(0, resamples, step):
        size = min(step, resamples - done)
        draws = random.integers(n, size=(size, n)) + n * np.arange(size)[:, None]
        counts = np.bincount(draws.ravel(), minlength=size * n).reshape(size, n)
        figures.append(statistic.compute(counts.astype(float)))
    found = np.concatenate(figures)
    return found[np.isfinite(found).all(axis=1)]


def interval(values: np.ndarray, resamples: int) -> tuple[float, float]:
    """Return the middle 95% of the values, or NaN if most of the resamples were left out."""
    if 2 * len(values) < resamples:
        return np.nan, np.nan
    low, high = np.quantile(values, [0.025, 0.975])
    return float(low), float(high)
