"""Resampling the held-out predictions, to see how much the mean r owes to the choice of pairs."""

from collections.abc import Sequence

import numpy as np

_DRAWS_PER_STEP = 1 << 21
_LEAST_SPREAD = 1e-10

# The pairs that a fold tests, and each system's predictions for them, a row for each system.
FoldPredictions = tuple[np.ndarray, np.ndarray]


def resampled_means(
    gold: np.ndarray, folds: Sequence[FoldPredictions], resamples: int, seed: int
) -> np.ndarray:
    """Return the mean of the folds' r: a row for each resample, and a column for each system.

    Pairs are drawn from all those that are tested, so a pair that several folds test counts in
    all of them or in none, and every system meets the same draws. A resample that leaves some
    fold's r undefined is left out.
    """
    tested = np.unique(np.concatenate([indices for indices, _ in folds]))
    n, random = len(tested), np.random.default_rng(seed)
    step = max(1, _DRAWS_PER_STEP // n)
    means = []
    for done in range(0, resamples, step):
        size = min(step, resamples - done)
        draws = random.integers(n, size=(size, n)) + n * np.arange(size)[:, None]
        counts = np.bincount(draws.ravel(), minlength=size * n).reshape(size, n).astype(float)
        each = [
            _weighted_pearson(counts[:, np.searchsorted(tested, indices)], found, gold[indices])
            for indices, found in folds
        ]
        means.append(np.mean(each, axis=0))
    found = np.concatenate(means)
    return found[np.isfinite(found).all(axis=1)]


def interval(values: np.ndarray, resamples: int) -> tuple[float, float]:
    """Return the middle 95% of the values, or NaN if most of the resamples were left out."""
    if 2 * len(values) < resamples:
        return np.nan, np.nan
    low, high = np.quantile(values, [0.025, 0.975])
    return float(low), float(high)


def _weighted_pearson(counts: np.ndarray, found: np.ndarray, gold: np.ndarray) -> np.ndarray:
    with np.errstate(invalid="ignore", divide="ignore"):
        x = ((found - found.mean(axis=1, keepdims=True)) / found.std(axis=1, keepdims=True)).T
        y = ((gold - gold.mean()) / gold.std())[:, None]
        shares = counts / counts.sum(axis=1, keepdims=True)
        mean_x, mean_y = shares @ x, shares @ y
        spread_x, spread_y = shares @ x**2 - mean_x**2, shares @ y**2 - mean_y**2
        r = (shares @ (x * y) - mean_x * mean_y) / np.sqrt(spread_x * spread_y)
    return np.where((spread_x > _LEAST_SPREAD) & (spread_y > _LEAST_SPREAD), r, np.nan)
