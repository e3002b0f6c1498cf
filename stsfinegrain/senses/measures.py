"""How similar words are: the five measures, entailment weighting, and distances."""

import math
from collections.abc import Callable, Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.special import xlogy
from sklearn.feature_extraction import DictVectorizer
from sklearn.metrics.pairwise import cosine_similarity
from sklearn.preprocessing import normalize

from stsfinegrain.senses.algorithms import without_diagonal
from stsfinegrain.senses.lexicon import Lexicon

Rows = Sequence[Mapping[str, float]]
_ROUNDING_ERROR = 1e-12


class Measure(NamedTuple):
    """The part of a lexicon that a measure needs, and how to get its matrix for some words."""

    resource: str
    matrix: Callable[[Sequence[str], Lexicon], np.ndarray]


def cosines(rows: Rows) -> np.ndarray:
    """Return the cosine of every two sparse rows, 0 where one is empty."""
    if not any(rows):
        return np.zeros((len(rows), len(rows)))
    return cosine_similarity(DictVectorizer().fit_transform(rows))


def jensen_shannon(rows: Rows) -> np.ndarray:
    """Return 1 minus the Jensen-Shannon divergence of every two rows, 0 where one is empty.

    Only the columns that both rows fill add to it, so unrelated rows give exactly 0.
    """
    if not any(rows):
        return np.zeros((len(rows), len(rows)))
    by_row = sparse.csr_array(normalize(DictVectorizer().fit_transform(rows), norm="l1"))
    by_column = by_row.tocsc()
    result = np.empty((len(rows), len(rows)))
    for number, (start, end) in enumerate(pairwise(by_row.indptr)):
        p, q = by_row.data[start:end], by_column[:, by_row.indices[start:end]].toarray()
        result[number] = (xlogy(p + q, p + q) - xlogy(p, p) - xlogy(q, q)).sum(axis=1)
    return result / (2 * math.log(2))


def _direct(words: Sequence[str], lexicon: Lexicon) -> np.ndarray:
    return np.array([[row.get(word, 0.0) for word in words] for row in lexicon.scores(words)])


def _distributional(words: Sequence[str], lexicon: Lexicon) -> np.ndarray:
    similarities = cosine_similarity(np.array([lexicon.vector(word) for word in words]))
    return np.where(similarities > _ROUNDING_ERROR, similarities, 0.0)


def _translation(words: Sequence[str], lexicon: Lexicon) -> np.ndarray:
    return cosines([lexicon.translations.get(word, {}) for word in words])


MEASURES = {
    "direct": Measure("links", _direct),
    "second-order": Measure("links", lambda words, lexicon: cosines(lexicon.scores(words))),
    "jensen-shannon": Measure(
        "links", lambda words, lexicon: jensen_shannon(lexicon.scores(words))
    ),
    "distributional": Measure("vectors", _distributional),
    "translation": Measure("translations", _translation),
}


def available_measures(lexicon: Lexicon) -> list[str]:
    """Name the measures that the lexicon has the resources for."""
    return [name for name, measure in MEASURES.items() if measure.resource in lexicon.resources]


def entailment_weights(words: Sequence[str], lexicon: Lexicon) -> np.ndarray:
    """Return 1 - P(independent) for linked words, 0 for the others, and 1 on the diagonal."""
    rows = [lexicon.links_of(word) for word in words]
    weights = np.array([[1 - r[w].independent if w in r else 0.0 for w in words] for r in rows])
    np.fill_diagonal(weights, 1)
    return weights


def distances(measure: str, words: Sequence[str], lexicon: Lexicon) -> np.ndarray:
    """Return 1 - similarity. Direct scores exceed 1, so their rows are scaled to unit length."""
    similarities = MEASURES[measure].matrix(words, lexicon)
    if measure == "direct":
        similarities = normalize(similarities)
    return without_diagonal(np.maximum(1 - similarities, 0))


def linked_cosines(
    words: Sequence[str], pos: str, lexicon: Lexicon, link_weight: float, frame_weight: float
) -> np.ndarray:
    """Return the cosines, plus a bonus for being linked and for having links in common."""
    vectors = normalize(np.array([lexicon.vector(word) for word in words]))
    if frame_weight and lexicon.encoder:
        framed = normalize(lexicon.encoder.encode(words, pos))
        vectors = normalize((1 - frame_weight) * vectors + frame_weight * framed)
    found = vectors @ vectors.T
    if link_weight:
        linked = np.array([[other in lexicon.links_of(word) for other in words] for word in words])
        found += link_weight * (linked + MEASURES["second-order"].matrix(words, lexicon)) / 2
    return found
