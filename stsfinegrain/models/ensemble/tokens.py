"""The tokens of many pairs in flat arrays, so that a feature is one sum over all of them."""

import zlib
from collections.abc import Iterable, Sequence
from functools import cache, lru_cache

import numpy as np

from stsfinegrain.preprocessing.pairs import Pair

# Serbian classes, then English ones. Any other class is a function word.
KINDS = {
    "common nouns": "Nc NN NNS",
    "names": "Np Y X NNP NNPS",
    "verbs": "Vm VB VBD VBG VBN VBP VBZ",
    "adjectives": "Ag As Ap JJ JJR JJS",
    "numerals": "M_c M_o M_m M_s CD",
    "adverbs": "Rg Rr RB RBR RBS",
}
NOUN, NAME, VERB, ADJECTIVE, NUMERAL, ADVERB, FUNCTION_WORD = range(len(KINDS) + 1)
HASHES = 1 << 16
_TINY = 1e-9


class Tokens:
    """Sentence 2p is the first of pair p, and sentence 2p + 1 its second."""

    def __init__(self, pairs: Sequence[Pair]) -> None:
        self.sentences = [sentence for pair in pairs for sentence in (pair.a, pair.b)]
        self.lengths = np.array([len(sentence) for sentence in self.sentences])
        self.starts = self.lengths.cumsum() - self.lengths
        self.owners = np.repeat(np.arange(len(self.sentences)), self.lengths)
        self.positions = np.arange(len(self.owners)) - self.starts[self.owners]
        self.rarities = np.concatenate([sentence.rarities for sentence in self.sentences])
        classes = np.concatenate([sentence.classes for sentence in self.sentences])
        self.kinds = _kinds(pairs[0].a.batch.tag_set.classes)[classes]
        self.weights = self.rarities**2
        self.hashes = np.array([_hash(t) for s in self.sentences for t in s.tokens], np.int32)

    def total(self, values: np.ndarray) -> np.ndarray:
        """Sum a value of each token over each sentence."""
        return np.bincount(self.owners, values, len(self.sentences)).astype(float)

    def mean(self, values: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """Take each sentence's weighted mean, which is 0 where nothing has weight."""
        return self.total(values * weights) / (self.total(weights) + _TINY)


def best_matches(grids: Iterable[np.ndarray]) -> np.ndarray:
    """From each pair's token-by-token grid, return each token's highest value, at least 0."""
    sides = [side for grid in grids for side in (grid, grid.T)]
    widths = np.repeat([side.shape[1] for side in sides], [len(side) for side in sides])
    cells = np.concatenate([*(side.ravel() for side in sides), np.zeros(1, np.float32)])
    best = np.maximum.reduceat(cells, widths.cumsum() - widths)  # one call, where each costs much
    return np.where(widths > 0, best.clip(min=0), 0).astype(float)


def both_ways(features: Iterable[np.ndarray]) -> np.ndarray:
    """Turn features of sentences into symmetric ones of pairs: the lower and the higher."""
    by_sentence = np.column_stack(list(features))
    first, second = by_sentence[::2], by_sentence[1::2]
    return np.hstack([np.minimum(first, second), np.maximum(first, second)])


def both_ways_names(names: Sequence[str]) -> list[str]:
    """Name the columns of `both_ways`."""
    return [f"{name}_{end}" for end in ("min", "max") for name in names]


def unit_rows(matrix: np.ndarray) -> np.ndarray:
    """Scale each row to length 1, leaving zeros as they are."""
    return matrix / (np.sqrt(np.einsum("...i,...i->...", matrix, matrix))[..., None] + _TINY)


@lru_cache(maxsize=1 << 15)
def _hash(token: str) -> int:
    return zlib.crc32(token.encode(errors="surrogatepass")) % HASHES


@cache
def _kinds(classes: tuple[str, ...]) -> np.ndarray:
    found = {name: kind for kind, names in enumerate(KINDS.values()) for name in names.split()}
    return np.array([found.get(name, FUNCTION_WORD) for name in classes])
