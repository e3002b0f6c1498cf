"""How similar words are: the five measures, entailment weighting, and distances."""

import math
from collections.abc import Mapping, Sequence
from itertools import pairwise

import numpy as np
from scipy import sparse
from scipy.special import xlogy
from sklearn.feature_extraction import DictVectorizer
from sklearn.metrics.pairwise import cosine_similarity
from sklearn.preprocessing import normalize

from stsfinegrain.senses.algorithms import without_diagonal
from stsfinegrain.senses.lexicon import Lexicon

Rows = Sequence[Mapping[str, float]]
# The part of a lexicon that each measure needs.
MEASURES = {
    "direct": "links",
    "second-order": "links",
    "jensen-shannon": "links",
    "distributional": "vectors",
    "translation": "translations",
}
_ROUNDING_ERROR = 1e-12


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


def similarities(measure: str, words: Sequence[str], lexicon: Lexicon) -> np.ndarray:
    """Return the similarity of every two words under one of the `MEASURES`."""
    if measure == "distributional":
        found = cosine_similarity(np.array([lexicon.vector(word) for word in words]))
        return np.where(found > _ROUNDING_ERROR, found, 0.0)
    if measure == "translation":
        return cosines([lexicon.translations.get(word, {}) for word in words])
    rows = lexicon.scores(words)
    if measure == "direct":
        return np.array([[row.get(word, 0.0) for word in words] for row in rows])
    return cosines(rows) if measure == "second-order" else jensen_shannon(rows)


def available_measures(lexicon: Lexicon) -> list[str]:
    """Name the measures that the lexicon has the resources for."""
    return [name for name, resource in MEASURES.items() if resource in lexicon.resources]


def entailment_weights(words: Sequence[str], lexicon: Lexicon) -> np.ndarray:
    """Return 1 - P(independent) for linked words, 0 for the others, and 1 on the diagonal."""
    rows = [lexicon.links_of(word) for word in words]
    weights = np.array([[1 - r[w].independent if w in r else 0.0 for w in words] for r in rows])
    np.fill_diagonal(weights, 1)
    return weights


def distances(measure: str, words: Sequence[str], lexicon: Lexicon) -> np.ndarray:
    """Return 1 - similarity. Direct scores exceed 1, so their rows are scaled to unit length."""
    found = similarities(measure, words, lexicon)
    return without_diagonal(np.maximum(1 - (normalize(found) if measure == "direct" else found), 0))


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
        found += link_weight * (linked + similarities("second-order", words, lexicon)) / 2
    return found
