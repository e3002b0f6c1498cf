"""Pearson's r, with NaN where it is undefined."""

import numpy as np
from numpy.typing import ArrayLike


def pearson(first: ArrayLike, second: ArrayLike) -> float:
    """Return r, or NaN if either side is constant or holds a NaN.

    >>> pearson([1, 2, 3], [2, 4, 6]), pearson([1, 1, 1], [2, 4, 6])
    (1.0, nan)
    """
    x, y = np.asarray(first, dtype=float), np.asarray(second, dtype=float)
    if not (varies(x) and varies(y)):
        return float("nan")
    return float(np.corrcoef(x, y)[0, 1])


def varies(values: np.ndarray) -> bool:
    """Tell whether the values are finite, and differ by more than rounding."""
    if len(values) < 2 or not np.isfinite(values).all():
        return False
    return bool(np.ptp(values) > 1e-12 * np.abs(values).max())
