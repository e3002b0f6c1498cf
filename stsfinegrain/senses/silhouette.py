"""Choosing among candidate clusterings by their mean silhouette."""

import math
from collections.abc import Iterable

import numpy as np
from sklearn.metrics import silhouette_score

_TIE = 1e-12


def choose(
    attempts: Iterable[Iterable[np.ndarray]], distances: np.ndarray, *, authors_rule: bool = False
) -> np.ndarray:
    """Return the membership with the highest silhouette, the earliest on a tie.

    Each attempt is a series of candidates. The next is tried only while no silhouette is positive.
    """
    best, best_score = None, -math.inf
    for candidates in attempts:
        for membership in candidates:
            first_senses = membership.argmax(axis=1)
            score = silhouette(distances, first_senses, authors_rule=authors_rule)
            if best is None or score > best_score + _TIE:
                best, best_score = membership, score
        if best_score > 0:
            break
    assert best is not None
    return best


def silhouette(distances: np.ndarray, labels: np.ndarray, *, authors_rule: bool = False) -> float:
    """Return the mean silhouette, or minus infinity where it is undefined.

    Under the authors' rule, up to 2 clusters score 0, and so do n - 1 or more.
    """
    n_clusters = len(set(labels))
    if authors_rule and not 2 < n_clusters < len(labels) - 1:
        return 0.0
    if not 2 <= n_clusters < len(labels):
        return -math.inf
    return float(silhouette_score(distances, labels, metric="precomputed"))
