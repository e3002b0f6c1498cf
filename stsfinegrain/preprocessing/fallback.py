"""Vectors for the inflected forms that a word list lacks."""

from bisect import bisect_left
from collections.abc import Callable
from functools import cached_property

import numpy as np

from stsfinegrain.data.lexical.vectors import Vectors

_SHORTEST_PREFIX = 5
_LONGEST_WORD = 40


class WordFallback:
    """Finds a word's own vector, else the mean of the words with its stem, else with its prefix."""

    def __init__(self, vectors: Vectors, stem: Callable[[str], str]) -> None:
        self._vectors = vectors
        self._stem = stem

    def vector(self, word: str) -> np.ndarray | None:
        """Return the word's vector, or None if no listed word is like it."""
        if word in self._vectors.index:
            return self._vectors.matrix[self._vectors.index[word]]
        rows = self._rows_by_stem.get(self._stem(word)) or self._rows_by_prefix(word)
        return self._vectors.matrix[rows].mean(axis=0) if rows else None

    @cached_property
    def _rows_by_stem(self) -> dict[str, list[int]]:
        rows: dict[str, list[int]] = {}
        for word, row in self._vectors.index.items():
            rows.setdefault(self._stem(word), []).append(row)
        return rows

    @cached_property
    def _sorted_words(self) -> list[str]:
        return sorted(self._vectors.index)

    def _rows_by_prefix(self, word: str) -> list[int]:
        words = self._sorted_words
        for length in range(min(len(word), _LONGEST_WORD), _SHORTEST_PREFIX - 1, -1):
            prefix = word[:length]
            first, end = bisect_left(words, prefix), bisect_left(words, prefix + "\U0010ffff")
            if first < end:
                return [self._vectors.index[found] for found in words[first:end]]
        return []
