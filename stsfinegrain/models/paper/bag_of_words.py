"""The paper's three unsupervised models: the cosine of two sentence vectors."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from stsfinegrain.models.base import Match, ModelTags, SimilarityModel
from stsfinegrain.models.checks import check_range
from stsfinegrain.preprocessing.pairs import Pair, Sentence, per_pair


class WordOverlap(SimilarityModel):
    """The cosine of the sentences' sets of tokens."""

    model_tags = ModelTags(parallel="threads", explains=True)

    def similarity(self, pair: Pair) -> float:
        return _cosine(_token_products(pair))

    def match_words(self, pair: Pair) -> list[Match]:
        a, b = pair.a.tokens, pair.b.tokens
        return [Match(i, b.index(token), 1.0) for i, token in enumerate(a) if token in b]


class Word2VecMean(SimilarityModel):
    """The cosine of the sentences' mean word vectors."""

    model_tags = ModelTags(parallel="threads")

    def prepare(self, pairs: Sequence[Pair]) -> None:
        for pair in pairs:
            _vector_products(pair)

    def similarity(self, pair: Pair) -> float:
        return _cosine(_vector_products(pair))


@dataclass(kw_only=True, eq=False, repr=False)
class Joint(Word2VecMean):
    """The cosine of the token set and the mean word vector, joined end to end.

    The two halves count by their lengths. `vector_scale` multiplies the word vectors, so a larger
    one gives them more weight.
    """

    vector_scale: float = 1.0

    def similarity(self, pair: Pair) -> float:
        check_range("vector_scale", self.vector_scale, 0, 1_000_000)
        weight = float(self.vector_scale) ** 2
        return _cosine(_token_products(pair) + weight * _vector_products(pair))


def _cosine(products: np.ndarray) -> float:
    """From a·b, a·a and b·b, which add up when vectors are joined. 0 if either vector is zero."""
    ab, aa, bb = products
    return float(ab / math.sqrt(aa * bb)) if aa and bb else 0.0


def _token_products(pair: Pair) -> np.ndarray:
    a, b = set(pair.a.tokens), set(pair.b.tokens)
    return np.array([len(a & b), len(a), len(b)])


@per_pair
def _vector_products(pair: Pair) -> np.ndarray:
    a, b = _mean_vector(pair.a), _mean_vector(pair.b)
    return np.array([a @ b, a @ a, b @ b])


def _mean_vector(sentence: Sentence) -> np.ndarray:
    vectors = sentence.vectors
    return vectors.sum(axis=0, dtype=float) / max(1, np.count_nonzero(vectors.any(axis=1)))
