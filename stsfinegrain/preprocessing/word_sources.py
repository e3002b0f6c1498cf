"""Where a word's vector and rarity come from: the bundled resources, or the user's own.

Each source's `look_up` returns a value for each word, and whether the resource lists that word.
"""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import cache, cached_property, lru_cache
from pathlib import Path
from typing import Protocol

import numpy as np

from stsfinegrain._typing import PathLike
from stsfinegrain.data.bundled_resources import bundled_vectors
from stsfinegrain.data.lexical.frequencies import Frequencies
from stsfinegrain.data.lexical.vectors import Vectors, load_on_disk
from stsfinegrain.normalizers.base import Normalizer
from stsfinegrain.normalizers.folding import fold
from stsfinegrain.normalizers.word_normalizers import Snowball
from stsfinegrain.preprocessing.fallback import WordFallback

CORPUS_SIZE = 470_000_000  # that of the cleaned srWaC, which the paper counted
UNLISTED_FREQUENCY = 3e-7  # wordfreq's list stops at 1e-6
_WORDFREQ_LANGUAGES = {"sr": "sh", "en": "en"}
_BYTES_KEPT_WHOLE = 64 << 20

Found = tuple[np.ndarray, np.ndarray]


class WordSource(Protocol):
    """Keyed by surface words or, if `is_normalized`, by tokens."""

    is_normalized: bool

    def look_up(self, words: list[str]) -> Found: ...


class BundledVectors:
    """The Serbian vectors of the package. An unlisted word borrows from words like it."""

    is_normalized = False

    def look_up(self, words: list[str]) -> Found:
        found = [_bundled_vector(word) for word in words]
        return _stacked(found, bundled_vectors().matrix.shape[1])


class OwnVectors:
    """The user's vectors. A word is looked up as it stands, and then in any script or case."""

    def __init__(self, given: Vectors | PathLike, is_normalized: bool) -> None:
        self._given = given
        self._was_read = False
        self.is_normalized = is_normalized

    def look_up(self, words: list[str]) -> Found:
        vectors, index = self._whole or self._large(words)
        rows = [index.get(word, index.get(_plain(word))) for word in words]
        found = [None if row is None else vectors.matrix[row] for row in rows]
        return _stacked(found, vectors.matrix.shape[1])

    @cached_property
    def _whole(self) -> tuple[Vectors, dict[str, int]] | None:
        if isinstance(self._given, Vectors):
            return _indexed(self._given)
        is_small = Path(self._given).stat().st_size <= _BYTES_KEPT_WHOLE
        return _indexed(Vectors.load(self._given)) if is_small else None

    def _large(self, words: list[str]) -> tuple[Vectors, dict[str, int]]:
        """Keep only the needed rows. Asked again, as by a stream, keep them all, but on disk."""
        assert not isinstance(self._given, Vectors)
        if self._was_read:
            self._whole = _indexed(load_on_disk(self._given))
            return self._whole
        self._was_read = True
        needed = set(map(_plain, words))
        return _indexed(Vectors.load(self._given, keep=lambda word: _plain(word) in needed))


class WordfreqRarities:
    """Rarities from wordfreq, with the words of one stem or lemma counted together."""

    is_normalized = False

    def __init__(self, language: str, normalizer: Normalizer | None) -> None:
        self._language = _WORDFREQ_LANGUAGES[language]
        self._normalizer = normalizer

    def look_up(self, words: list[str]) -> Found:
        import wordfreq

        # wordfreq lists no number as such, but estimates each from its digits.
        found = [
            wordfreq.word_frequency(word, self._language)
            if word[0].isdigit()
            else self._frequencies.get(form, 0.0)
            for word, form in zip(words, _forms(words, self._normalizer), strict=True)
        ]
        frequencies = np.maximum(found, UNLISTED_FREQUENCY)
        return -np.log(frequencies) / math.log(CORPUS_SIZE), np.greater(found, 0)

    @cached_property
    def _frequencies(self) -> dict[str, float]:
        import wordfreq

        return _summed(wordfreq.get_frequency_dict(self._language, "small"), self._normalizer)


class OwnRarities:
    """Rarities from the user's counts. An unseen word has the greatest, 1."""

    def __init__(
        self, given: Frequencies | PathLike, is_normalized: bool, normalizer: Normalizer | None
    ) -> None:
        self._given = given
        self._normalizer = normalizer
        self.is_normalized = is_normalized

    def look_up(self, words: list[str]) -> Found:
        keys = words if self.is_normalized else _forms(words, self._normalizer)
        rarities = self._rarities
        listed = np.array([key in rarities for key in keys], bool)
        return np.array([rarities.get(key, 1.0) for key in keys]), listed

    @cached_property
    def _rarities(self) -> dict[str, float]:
        given = self._given
        frequencies = given if isinstance(given, Frequencies) else Frequencies.load(given)
        counts = frequencies.counts
        if frequencies.rarities and (self.is_normalized or self._normalizer is None):
            return frequencies.rarities
        if not self.is_normalized:
            counts = _summed(counts, self._normalizer)
        scale = math.log(frequencies.total)
        return {word: 1 - math.log(count) / scale for word, count in counts.items()}


@lru_cache(maxsize=1 << 14)
def _bundled_vector(word: str) -> np.ndarray | None:
    return _bundled_fallback().vector(word.lower())


@cache
def _bundled_fallback() -> WordFallback:
    return WordFallback(bundled_vectors(), Snowball().word)


@lru_cache(maxsize=1 << 14)
def _plain(word: str) -> str:
    return (word if word.isascii() else fold(word)).lower()


def _forms(words: Iterable[str], normalizer: Normalizer | None) -> list[str]:
    plain = [_plain(word) or word for word in words]
    return normalizer.words(plain) if normalizer else plain


def _summed(counts: Mapping[str, float], normalizer: Normalizer | None) -> dict[str, float]:
    totals: dict[str, float] = defaultdict(float)
    for form, count in zip(_forms(counts, normalizer), counts.values(), strict=True):
        totals[form] += count
    return totals


def _indexed(vectors: Vectors) -> tuple[Vectors, dict[str, int]]:
    """Also index each word by its plain spelling, where the first, commonest word wins."""
    plain = {_plain(word): row for word, row in reversed(vectors.index.items())}
    return vectors, plain | vectors.index


def _stacked(found: list[np.ndarray | None], dimensions: int) -> Found:
    zeros = np.zeros(dimensions, np.float32)
    rows = [zeros if vector is None else vector for vector in found]
    matrix = np.array(rows, np.float32).reshape(len(found), dimensions)
    return matrix, np.array([vector is not None for vector in found], bool)
