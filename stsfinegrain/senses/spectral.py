"""Self-tuning spectral clustering, which gives each word one sense."""

import warnings
from collections.abc import Iterator

import numpy as np
from scipy.cluster.vq import kmeans2
from scipy.sparse.csgraph import connected_components
from sklearn.preprocessing import normalize

_NEIGHBOUR = 7
_MOST_CLUSTERS = 20
_STARTS = 5
_AUTHORS_LEAST_SINGULAR_VALUE = 0.95


def spectral_candidates(
    weights: np.ndarray, random: np.random.Generator, *, authors_rules: bool = False
) -> Iterator[np.ndarray]:
    """Yield a words-by-senses membership for each number of clusters that is worth trying.

    Every word must have a positive weight to some other word.
    """
    values, vectors = spectrum(weights, local_scales(weights, authors_rules=authors_rules))
    # As many components as eigenvalues of 1, and counting them needs no tolerance.
    n_components, components = connected_components(weights > 0, directed=False)
    fewest, most = n_components, _MOST_CLUSTERS
    if authors_rules:
        fewest, most = np.sum(np.abs(values) > _AUTHORS_LEAST_SINGULAR_VALUE), _MOST_CLUSTERS - 1

    sizes = range(max(2, fewest), min(most, len(weights) - 1) + 1)
    if not sizes:
        yield np.eye(n_components, dtype=bool)[components]
    for size in sizes:
        yield np.eye(size, dtype=bool)[_k_means(normalize(vectors[:, :size]), size, random)]


def local_scales(weights: np.ndarray, *, authors_rules: bool = False) -> np.ndarray:
    """Return each word's weight to its seventh neighbour, or to its last if it has fewer."""
    if authors_rules:
        rows, rank = weights, min(_NEIGHBOUR, round(len(weights) ** 0.5))
    else:
        rows, rank = without_diagonal(weights), _NEIGHBOUR
    return np.array([np.sort(row[row > 0])[-rank:][0] for row in rows])


def spectrum(weights: np.ndarray, scales: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the normalized affinities' eigenvalues and eigenvectors, the largest first."""
    affinities = without_diagonal(weights) / np.outer(scales, scales)
    roots = np.sqrt(affinities.sum(axis=1))
    values, vectors = np.linalg.eigh(affinities / np.outer(roots, roots))
    return values[::-1], vectors[:, ::-1]


def without_diagonal(matrix: np.ndarray) -> np.ndarray:
    """Return a copy of a square matrix with zeros on its diagonal."""
    return matrix - np.diag(matrix.diagonal())


def _k_means(points: np.ndarray, size: int, random: np.random.Generator) -> np.ndarray:
    """Return the best of several starts. On so few points SciPy is far quicker than `KMeans`."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "One of the clusters is empty")  # still a candidate
        starts = [
            kmeans2(points, size, minit="++", check_finite=False, seed=random)
            for _ in range(_STARTS)
        ]
    _, labels = min(starts, key=lambda start: np.square(points - start[0][start[1]]).sum())
    return labels
