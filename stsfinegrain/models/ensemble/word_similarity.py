"""How alike each token of one sentence is to each token of the other."""

from typing import NamedTuple

import numpy as np
from rapidfuzz.distance import Indel
from rapidfuzz.process import cdist

from stsfinegrain.models.ensemble.tokens import unit_rows
from stsfinegrain.models.matches import Match, greedy_match
from stsfinegrain.preprocessing.pairs import Pair

_CHANCE_SPELLING = 0.5  # unrelated words of one language often share this much
_CHANCE_MEANING = 0.15
_FAINT = 0.25


class WordSimilarities(NamedTuple):
    """Grids with a row for each token of the first sentence. `overall` is 1 for the same token."""

    spelling: np.ndarray
    meaning: np.ndarray
    overall: np.ndarray


def word_similarities(pair: Pair, units_a: np.ndarray, units_b: np.ndarray) -> WordSimilarities:
    """Compare the tokens by their letters and their unit vectors, and take the stronger sign."""
    spelling = cdist(pair.a.tokens, pair.b.tokens, scorer=Indel.normalized_similarity)
    meaning = units_a @ units_b.T
    overall = np.maximum(
        _above(spelling, _CHANCE_SPELLING), 0.95 * _above(meaning, _CHANCE_MEANING)
    )
    return WordSimilarities(spelling, meaning, overall)


def match_words(pair: Pair) -> list[Match]:
    """Pair the tokens up one to one, the most alike first."""
    grid = word_similarities(pair, unit_rows(pair.a.vectors), unit_rows(pair.b.vectors)).overall
    return [match for match in greedy_match(grid) if match.strength >= _FAINT]


def _above(values: np.ndarray, chance: float) -> np.ndarray:
    return np.maximum(values - chance, 0) / (1 - chance)
