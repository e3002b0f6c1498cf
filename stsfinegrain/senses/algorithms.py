"""Average linkage, hierarchical graph factorization (HGFC) and self-tuning spectral clustering.

Each works on a matrix of similarities. The last two propose candidates, of which the silhouette
picks one. A candidate is a words-by-senses membership matrix.
"""

import math
import warnings
from collections.abc import Iterable, Iterator

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.cluster.vq import kmeans2
from scipy.sparse.csgraph import connected_components
from sklearn.metrics import silhouette_score
from sklearn.preprocessing import normalize

Labels = tuple[int, ...]

_UPDATES = 50
# Stands in for zero. Products of three such numbers are still not denormal, and so not slow.
_TINY = 1e-100
_NEIGHBOUR = 7
_MAX_CLUSTERS = 20
_STARTS = 5
_AUTHORS_MIN_SINGULAR_VALUE = 0.95
_TIE = 1e-12


class Dendrogram:
    """The merges of two or more items under average linkage."""

    def __init__(self, similarities: np.ndarray) -> None:
        pairs = similarities[np.triu_indices(len(similarities), 1)]
        self.mean = float(pairs.mean())
        self._top = float(pairs.max())
        self._merges = linkage(self._top - pairs, "average")
        self._labels: dict[int, Labels] = {}

    def cut(self, similarity: float) -> Labels:
        """Return each item's cluster after the merges that have at least this mean similarity."""
        height = self._top - similarity
        count = int(self._merges[:, 2].searchsorted(height, "right"))
        if count not in self._labels:
            self._labels[count] = tuple(fcluster(self._merges, height, "distance").tolist())
        return self._labels[count]


def hgfc_candidates(
    weights: np.ndarray, random: np.random.Generator, *, margin: float, absolute: bool
) -> Iterator[np.ndarray]:
    """Yield each level's words-by-senses membership, from the finest to a single cluster."""
    graph = _divide(weights, np.linalg.norm(weights, axis=1, keepdims=True))
    distributions = np.eye(len(graph))
    n_senses = len(graph)
    while n_senses > 1:
        start = random.uniform(1, 2, (len(graph), n_senses - 1))
        links, transitions = bipartite_graph(*factorize(graph, start, start.sum(axis=0)))
        distributions = distributions @ transitions
        graph = links.T @ transitions
        membership = assign(distributions, margin=margin, absolute=absolute)
        n_senses = int(membership.any(axis=0).sum())
        yield membership


def factorize(
    graph: np.ndarray, columns: np.ndarray, masses: np.ndarray, updates: int = _UPDATES
) -> tuple[np.ndarray, np.ndarray]:
    """Improve H (`columns`) and λ (`masses`), so that H diag(λ) Hᵀ nears the graph."""
    total = graph.sum()
    for _ in range(updates):
        links = columns * masses
        gains = links * (_divide(graph, links @ columns.T) @ columns)
        sums = gains.sum(axis=0)
        columns = np.maximum(_divide(gains, sums), _TINY)
        masses = _divide(sums * total, sums.sum())
    return columns, masses


def bipartite_graph(columns: np.ndarray, masses: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return B, the links from nodes to senses, and P, which is B with rows that sum to 1."""
    links = columns * masses
    return links, _divide(links, links.sum(axis=1, keepdims=True))


def assign(distributions: np.ndarray, *, margin: float, absolute: bool) -> np.ndarray:
    """Put each word in every sense within the margin of its likeliest one."""
    best = distributions.max(axis=1, keepdims=True)
    return distributions >= (best - margin if absolute else best * (1 - margin))


def _divide(numerator: np.ndarray, denominator: np.ndarray) -> np.ndarray:
    return numerator / np.maximum(denominator, _TINY)


def spectral_candidates(
    weights: np.ndarray, random: np.random.Generator, *, authors_rules: bool = False
) -> Iterator[np.ndarray]:
    """Yield a words-by-senses membership for each number of clusters that is worth trying.

    Every word must have a positive weight to some other word.
    """
    values, vectors = spectrum(weights, local_scales(weights, authors_rules=authors_rules))
    # As many components as eigenvalues of 1, and counting them needs no tolerance.
    n_components, components = connected_components(weights > 0, directed=False)
    fewest, most = n_components, _MAX_CLUSTERS
    if authors_rules:
        fewest, most = np.sum(np.abs(values) > _AUTHORS_MIN_SINGULAR_VALUE), _MAX_CLUSTERS - 1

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
