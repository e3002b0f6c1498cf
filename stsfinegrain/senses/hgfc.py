"""Hierarchical graph factorization clustering (HGFC), which lets a word have several senses."""

from collections.abc import Iterator

import numpy as np

_UPDATES = 50
# Stands in for zero. Products of three such numbers are still not denormal, and so not slow.
_TINY = 1e-100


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
