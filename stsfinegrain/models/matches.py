"""Pairing words up greedily: the plain version, which `explain` uses."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike


class Match(NamedTuple):
    """The positions of two matched tokens, and how strongly they match."""

    a: int
    b: int
    strength: float


def greedy_match(weights: ArrayLike) -> list[Match]:
    """Pair rows with columns, heaviest cell first.

    This is the rule of Islam and Inkpen (2008), so the total can fall short of the best
    assignment. Ties go to the first cell in row order, and cells of zero or less never match.

    >>> greedy_match([[1.0, 0.75], [0.75, 0.25]])
    [Match(a=0, b=0, strength=1.0), Match(a=1, b=1, strength=0.25)]
    """
    left = np.array(weights, dtype=float)
    matches = []
    while left.size and left.max() > 0:
        row, column = divmod(int(left.argmax()), left.shape[1])
        matches.append(Match(row, column, float(left[row, column])))
        left[row, :] = left[:, column] = 0
    return matches
