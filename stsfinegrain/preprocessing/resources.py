"""The heavy parts of preprocessing: the normalizer, tagger, vectors and frequencies.

Each is opened when it is first needed, from the bundled resources or the user's own.
"""

import hashlib
import math
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import cache, cached_property, lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from stsfinegrain.data.bundled_resources import bundled_vectors
from stsfinegrain.data.frequencies import Frequencies
from stsfinegrain.data.vectors import Vectors, load_on_disk
from stsfinegrain.errors import InputError, warn
from stsfinegrain.normalizers.base import Tagger, make_normalizer, make_tagger
from stsfinegrain.normalizers.folding import fold
from stsfinegrain.normalizers.stemmers import Snowball
from stsfinegrain.plugins import blaming
from stsfinegrain.preprocessing.analysis import Analysis, Analyzer, for_words
from stsfinegrain.preprocessing.outside_tools import has_lemmas

FILE_OPTIONS = ("vectors", "frequencies", "tags", "conllu")
_MIN_PREFIX = 5
_MAX_PREFIX = 40
CORPUS_SIZE = 470_000_000  # that of the cleaned srWaC, which the paper counted
UNLISTED_FREQUENCY = 3e-7  # wordfreq's list stops at 1e-6
_WORDFREQ_LANGUAGES = {"sr": "sh", "en": "en"}
_BYTES_KEPT_WHOLE = 64 << 20

Found = tuple[np.ndarray, np.ndarray]  # a value for each word, and whether the resource lists it


class WordTable(NamedTuple):
    """A value for each distinct word; for each token, its row and whether its word is listed."""

    values: np.ndarray
    rows: np.ndarray
    is_listed: np.ndarray


class Resources:
    """Built from a `Preprocessor`'s options, and shared by its clones and its pairs."""

    def __init__(self, options: dict[str, Any]) -> None:
        self.options = options
        self.language: str = options["language"]
        self._is_verbatim = options["pretokenized"] or options["tokenizer"] == "whitespace"
        self._all_vectors: tuple[Vectors, dict[str, int]] | None = None
        self._has_read_vectors = False

    def __reduce__(self) -> tuple[Any, ...]:
        return Resources, (self.options,)

    @cached_property
    def normalizer_name(self) -> str:
        """The normalizer that was named, or else the default. `conllu` is that file's lemmas."""
        named, conllu = self.options["normalizer"], self.options["conllu"]
        usual = "none" if self._is_verbatim else "snowball"
        if conllu is None or named not in (None, "conllu"):
            return named or usual
        if has_lemmas(conllu):
            return "conllu"
        if named:
            raise InputError(f"{conllu} has no lemmas (column 3). Name another normalizer.")
        warn(f"{conllu} has no lemmas (column 3), so the normalizer is {usual}.")
        return usual

    @cached_property
    def description(self) -> dict[str, Any]:
        """The options, with a checksum in place of each file or table."""
        checksums = {name: checksum(self.options[name]) for name in FILE_OPTIONS}
        return {**self.options, **checksums, "normalizer": self.normalizer_name}

    @cached_property
    def analyzer(self) -> Analyzer:
        """What turns texts into tokens."""
        is_skipped = self.normalizer_name == "none" or self.uses_conllu_lemmas
        normalizer = None if is_skipped else make_normalizer(self.normalizer_name, self.language)
        names = ("tokenizer", "pretokenized", "negation", "language", "fold_diacritics", "folding")
        return Analyzer(normalizer, **{name: self.options[name] for name in names})

    def tag(self, texts: Sequence[Analysis]) -> list[tuple[str, ...]]:
        """Return the tags of each text's words."""
        given = [text.tags for text in texts if text.tags is not None]
        if len(given) == len(texts):
            return given
        with blaming(type(self._tagger)):
            return for_words(self._tagger.tag([text.pieces for text in texts]), texts, "tagger")

    def look_up(self, resource: str, texts: Sequence[Analysis]) -> WordTable:
        """Look each distinct word up once, in the `vectors` or the `frequencies`."""
        by_token = self._is_keyed_by_token(resource)
        keys = [key for text in texts for key in (text.tokens if by_token else text.words)]
        row_of = {key: row for row, key in enumerate(dict.fromkeys(keys))}
        values, listed = (self._vectors if resource == "vectors" else self._rarities)(list(row_of))
        rows = np.array([row_of[key] for key in keys], np.int32)
        return WordTable(values, rows, listed[rows])

    def _is_keyed_by_token(self, resource: str) -> bool:
        """Tell whether the `vectors` or `frequencies` list tokens, and not surface words."""
        # Tokens that are taken as they stand meet the user's counts as those stand.
        as_given = resource == "frequencies" and self._is_verbatim and not self.analyzer.normalizer
        is_own = self.options[resource] is not None
        return is_own and (self.options["keyed_by"] == "normalized" or as_given)

    def _vectors(self, words: list[str]) -> Found:
        """Look up word vectors. In the bundled ones, an unlisted word borrows from its kin."""
        if self.options["vectors"] is not None:
            vectors, index = self._own_vectors(words)
            rows = [index.get(word, index.get(_plain(word))) for word in words]
            return _stacked([None if row is None else vectors.matrix[row] for row in rows], vectors)
        if self.language != "sr":
            raise InputError(
                "The bundled word vectors are Serbian. Give your own with `vectors=`, "
                "or choose a model that needs none, such as word-overlap."
            )
        return _stacked([bundled_vector(word.lower()) for word in words], bundled_vectors())

    def _own_vectors(self, words: list[str]) -> tuple[Vectors, dict[str, int]]:
        """Of a large file, keep the needed rows. Asked again, as by a stream, keep all on disk."""
        given = self.options["vectors"]
        if self._all_vectors:
            return self._all_vectors
        if isinstance(given, Vectors):
            self._all_vectors = _indexed(given)
        elif Path(given).stat().st_size <= _BYTES_KEPT_WHOLE:
            self._all_vectors = _indexed(Vectors.load(given))
        elif self._has_read_vectors:
            self._all_vectors = _indexed(load_on_disk(given))
        else:
            self._has_read_vectors, needed = True, set(map(_plain, words))
            return _indexed(Vectors.load(given, keep=lambda word: _plain(word) in needed))
        return self._all_vectors

    def _rarities(self, words: list[str]) -> Found:
        """Look up rarities, with the words of one stem or lemma counted together."""
        keys = words if self._is_keyed_by_token("frequencies") else self._forms(words)
        if self.options["frequencies"] is not None:  # where an unseen word has the greatest, 1
            listed = np.array([key in self._own_rarities for key in keys], bool)
            return np.array([self._own_rarities.get(key, 1.0) for key in keys]), listed

        import wordfreq

        # wordfreq lists no number as such, but estimates each from its digits.
        found = [
            wordfreq.word_frequency(word, _WORDFREQ_LANGUAGES[self.language])
            if word[0].isdigit()
            else self._wordfreq.get(key, 0.0)
            for word, key in zip(words, keys, strict=True)
        ]
        frequencies = np.maximum(found, UNLISTED_FREQUENCY)
        return -np.log(frequencies) / math.log(CORPUS_SIZE), np.greater(found, 0)

    @cached_property
    def _wordfreq(self) -> dict[str, float]:
        import wordfreq

        listed = wordfreq.get_frequency_dict(_WORDFREQ_LANGUAGES[self.language], "small")
        return self._summed(listed)

    @cached_property
    def _own_rarities(self) -> dict[str, float]:
        given, by_token = self.options["frequencies"], self._is_keyed_by_token("frequencies")
        frequencies = given if isinstance(given, Frequencies) else Frequencies.load(given)
        if frequencies.rarities and (by_token or not self.analyzer.normalizer):
            return frequencies.rarities
        counts = frequencies.counts if by_token else self._summed(frequencies.counts)
        scale = math.log(frequencies.total)
        return {word: 1 - math.log(count) / scale for word, count in counts.items()}

    def _forms(self, words: Iterable[str]) -> list[str]:
        plain = [_plain(word) or word for word in words]
        return self.analyzer.normalizer.words(plain) if self.analyzer.normalizer else plain

    def _summed(self, counts: Mapping[str, float]) -> dict[str, float]:
        totals: dict[str, float] = defaultdict(float)
        for form, count in zip(self._forms(counts), counts.values(), strict=True):
            totals[form] += count
        return totals

    @property
    def uses_conllu_lemmas(self) -> bool:
        """Whether the lemmas of a CoNLL-U file take the normalizer's place."""
        return self.normalizer_name == "conllu" and self.options["conllu"] is not None

    @cached_property
    def _tagger(self) -> Tagger:
        return make_tagger(self.options["tagger"], self.language)


def checksum(resource: Any) -> str | None:
    """Return the SHA-256 of a file, or of vectors or frequencies that are held in memory."""
    if resource is None:
        return None
    digest = hashlib.sha256()
    if isinstance(resource, Vectors):
        digest.update("\n".join(resource.words).encode() + resource.matrix.tobytes())
    elif isinstance(resource, Frequencies):
        digest.update(repr((resource.counts, resource.total, resource.rarities)).encode())
    else:
        with Path(resource).open("rb") as file:
            while block := file.read(1 << 20):
                digest.update(block)
    return digest.hexdigest()


@lru_cache(maxsize=1 << 14)
def bundled_vector(word: str) -> np.ndarray | None:
    """Return a word's own vector, else the mean of those with its stem, else with its prefix."""
    vectors = bundled_vectors()
    if word in vectors.index:
        return vectors.matrix[vectors.index[word]]
    by_stem, words = _bundled_words()
    kin = by_stem.get(Snowball().word(word)) or _with_longest_prefix(word, words)
    return vectors.matrix[[vectors.index[other] for other in kin]].mean(axis=0) if kin else None


@cache
def _bundled_words() -> tuple[dict[str, list[str]], list[str]]:
    """Return the words that have a bundled vector: by their stems, and sorted."""
    by_stem, stem = defaultdict(list), Snowball().word
    for word in bundled_vectors().words:
        by_stem[stem(word)].append(word)
    return by_stem, sorted(bundled_vectors().words)


def _with_longest_prefix(word: str, words: list[str]) -> list[str]:
    for length in range(min(len(word), _MAX_PREFIX), _MIN_PREFIX - 1, -1):
        first, end = (bisect_left(words, word[:length] + last) for last in ("", "\U0010ffff"))
        if first < end:
            return words[first:end]
    return []


@lru_cache(maxsize=1 << 14)
def _plain(word: str) -> str:
    return (word if word.isascii() else fold(word)).lower()


def _indexed(vectors: Vectors) -> tuple[Vectors, dict[str, int]]:
    """Also index each word by its plain spelling, where the first, commonest word wins."""
    plain = {_plain(word): row for word, row in reversed(vectors.index.items())}
    return vectors, plain | vectors.index


def _stacked(found: list[np.ndarray | None], vectors: Vectors) -> Found:
    zeros = np.zeros(vectors.matrix.shape[1], np.float32)
    rows = [zeros if vector is None else vector for vector in found]
    matrix = np.array(rows, np.float32).reshape(len(found), len(zeros))
    return matrix, np.array([vector is not None for vector in found], bool)
