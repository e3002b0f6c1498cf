"""Pearson's r, with NaN where it is undefined."""

import numpy as np
from numpy.typing import ArrayLike

_MIN_VARIANCE = 1e-10


def pearson(first: ArrayLike, second: ArrayLike) -> float:
    """Return r, or NaN if either side is constant or holds a NaN.

    >>> pearson([1, 2, 3], [2, 4, 6]), pearson([1, 1, 1], [2, 4, 6])
    (1.0, nan)
    """
    x, y = np.asarray(first, dtype=float), np.asarray(second, dtype=float)
    if not (varies(x) and varies(y)):
        return float("nan")
    return float(np.corrcoef(x, y)[0, 1])


def weighted_pearson(weights: np.ndarray, found: np.ndarray, gold: np.ndarray) -> np.ndarray:
    """Return r with a row for each row of `weights`, and a column for each row of `found`."""
    with np.errstate(invalid="ignore", divide="ignore"):
        x = ((found - found.mean(axis=1, keepdims=True)) / found.std(axis=1, keepdims=True)).T
        y = ((gold - gold.mean()) / gold.std())[:, None]
        shares = weights / weights.sum(axis=1, keepdims=True)
        mean_x, mean_y = shares @ x, shares @ y
        var_x, var_y = shares @ x**2 - mean_x**2, shares @ y**2 - mean_y**2
        r = (shares @ (x * y) - mean_x * mean_y) / np.sqrt(var_x * var_y)
    return np.where((var_x > _MIN_VARIANCE) & (var_y > _MIN_VARIANCE), r, np.nan)


def varies(values: np.ndarray) -> bool:
    """Tell whether the values are finite, and differ by more than rounding."""
    if len(values) < 2 or not np.isfinite(values).all():
        return False
    return bool(np.ptp(values) > 1e-12 * np.abs(values).max())
