"""What is known about words: their stems, vectors, paraphrase links and translations."""

import re
import warnings
from collections.abc import Callable, Collection, Iterable
from functools import cache

import numpy as np

from stsfinegrain._typing import PathLike
from stsfinegrain.data.bundled_resources import bundled_vectors
from stsfinegrain.data.lexical.vectors import Vectors
from stsfinegrain.errors import InputError, StsWarning, import_extra
from stsfinegrain.normalizers.base import make_normalizer
from stsfinegrain.normalizers.diacritics import respell
from stsfinegrain.normalizers.folding import fold
from stsfinegrain.preprocessing.fallback import WordFallback
from stsfinegrain.senses.encoded import WordEncoder
from stsfinegrain.senses.links import (
    Link,
    Links,
    Progress,
    Translations,
    read_link_list,
    read_ppdb,
    read_translations,
)
from stsfinegrain.senses.neighbours import common_serbian_words, nearest_words
from stsfinegrain.senses.wiktionary import synonym_links
from stsfinegrain.senses.wordsets import headword

BUNDLED = "the bundled vectors"
_DEFAULT_NORMALIZERS = {"sr": "snowball", "en": "lancaster"}
_PART = re.compile(r"[^_\s-]+")


class Lexicon:
    """The resources that words are compared with. Serbian has the bundled vectors by default."""

    def __init__(
        self,
        *,
        language: str = "sr",
        normalizer: str | None = None,
        vectors: Vectors | None = None,
        encoder: PathLike | None = None,
    ) -> None:
        if language not in _DEFAULT_NORMALIZERS:
            raise InputError(f"Unknown language '{language}'. Choose sr or en.")
        if vectors is not None and encoder:
            raise InputError("--vectors and --encoder both give the vectors. Choose one.")
        self.language = language
        self.stem = _stemmer(normalizer or _DEFAULT_NORMALIZERS[language], language)
        self._vectors = vectors
        self.encoder = WordEncoder(str(encoder), language) if encoder else None
        self._fallback: WordFallback | None = None
        self._links: Links | None = None
        self._translations: Translations | None = None
        if vectors is None and not encoder and language == "sr":
            self._vectors = bundled_vectors()
            self._fallback = WordFallback(self._vectors, _stemmer("snowball", language))

    @classmethod
    def load(
        cls,
        words: Iterable[str],
        *,
        language: str = "sr",
        normalizer: str | None = None,
        vectors: Vectors | PathLike | None = None,
        ppdb: PathLike | None = None,
        links: PathLike | None = None,
        translations: PathLike | None = None,
        encoder: PathLike | None = None,
        wiktionary: bool = False,
        progress: Progress | None = None,
    ) -> "Lexicon":
        """Read from each file only what these words need, and warn of those that it lacks."""
        if ppdb and links:
            raise InputError("--ppdb and --links both give the links. Choose one.")
        if wiktionary and (ppdb or links or language != "sr"):
            raise InputError(
                "--wiktionary gives Serbian links. Leave it out, or else --ppdb, --links and "
                "--language en."
            )
        words = set(words)
        table = vectors
        if table is not None and not isinstance(table, Vectors):
            table = _needed_vectors(table, words, language)
        lexicon = cls(language=language, normalizer=normalizer, vectors=table, encoder=encoder)
        if lexicon.encoder:
            lexicon.encoder.encode(list(words), progress=progress)
        elif "vectors" in lexicon.resources:
            known = {word for word in words if lexicon.vector(word).any()}
            if known or vectors or not (ppdb or links or translations or wiktionary):
                _check_coverage(vectors or "The bundled Serbian vectors", "vector", words, known)
            else:  # nobody asked for the bundled vectors, and they are of no use
                lexicon._vectors = None
        if ppdb:
            lexicon._links = read_ppdb(ppdb, words, progress)
            _check_coverage(ppdb, "link", words, lexicon._links)
        if links:
            lexicon._links = read_link_list(links, words)
            _check_coverage(links, "link", words, lexicon._links)
        if wiktionary:
            lexicon._links = synonym_links(words)
            _check_coverage("Wiktionary", "synonym", words, lexicon._links)
        if translations:
            lexicon._translations = read_translations(translations, words)
            _check_coverage(translations, "translation", words, lexicon._translations)
        return lexicon

    @property
    def resources(self) -> set[str]:
        """Which of `vectors`, `links` and `translations` it has."""
        vectors = self.encoder or self._vectors
        parts = {"vectors": vectors, "links": self._links, "translations": self._translations}
        return {name for name, part in parts.items() if part is not None}

    @property
    def vector_source(self) -> str | None:
        """The encoder's name, `BUNDLED`, or None for the user's own vectors."""
        return self.encoder.name if self.encoder else BUNDLED if self._fallback else None

    @property
    def has_frames(self) -> bool:
        """Whether a word's vector can depend on its part of speech."""
        return bool(self.encoder and self.encoder.frames)

    def neighbours(self, word: str, count: int = 20) -> list[str]:
        """Return one word for each of the `count` nearest stems, apart from the word's own."""
        if self.encoder:
            raise InputError("An encoder has no word list to find neighbours in. Use vectors.")
        word, vectors = headword(word), self._required_vectors()
        vector = self.vector(word)
        if not vector.any():
            raise InputError(f"'{word}' has no vector. Check its spelling, or give --vectors.")
        candidates = common_serbian_words() if self._fallback else vectors
        return nearest_words(vector, candidates, count, self.stem, own_stem=self.stem(word))

    def vector(self, word: str) -> np.ndarray:
        """Return the word's vector, else the mean of its known parts' vectors, else zeros."""
        if self.encoder:
            return self.encoder.encode([word])[0]
        for pieces in ([word], _PART.findall(word)):
            known = [vector for vector in map(self._look_up, pieces) if vector is not None]
            if known:
                return np.mean(known, axis=0, dtype=float)
        return np.zeros(self._required_vectors().matrix.shape[1])

    def links_of(self, word: str) -> dict[str, Link]:
        """Return the word's links, by the word at their other end."""
        return (self._links or {}).get(word, {})

    def scores_of(self, word: str) -> dict[str, float]:
        """Return the word's row of scores, with its own: the best for its stem, else the best."""
        scores = {other: link.score for other, link in self.links_of(word).items()}
        if scores:
            kin = [score for other, score in scores.items() if self.stem(other) == self.stem(word)]
            scores[word] = max(kin or scores.values())
        return scores

    def translations_of(self, word: str) -> dict[str, float]:
        """Return p(foreign phrase | word), by the phrase."""
        return (self._translations or {}).get(word, {})

    def _look_up(self, word: str) -> np.ndarray | None:
        vectors, spellings = self._required_vectors(), _spellings(word, self.language)
        for spelling in spellings:
            if spelling in vectors.index:
                return vectors.matrix[vectors.index[spelling]]
        # A phrase is the mean of its parts, though the fallback would find its first by prefix.
        if not (self._fallback and _PART.fullmatch(word)):
            return None
        plain = spellings[-1]
        return self._fallback.vector(respell(plain) if plain.isascii() else plain)

    def _required_vectors(self) -> Vectors:
        if self._vectors is None:
            raise InputError("Only Serbian vectors are bundled. Give --vectors.")
        return self._vectors


def _stemmer(name: str, language: str) -> Callable[[str], str]:
    if name == "lancaster":
        return cache(import_extra("nltk.stem.lancaster", "senses").LancasterStemmer().stem)
    normalizer = make_normalizer(name, language)
    return cache(lambda phrase: "_".join(normalizer.words(_PART.findall(_plain(phrase)))) or phrase)


def _plain(word: str) -> str:
    return fold(word).lower()


def _spellings(word: str, language: str) -> tuple[str, str]:
    """The word as it stands, and then in American spelling or in lowercase Latin letters."""
    if language == "sr":
        return word, _plain(word)
    spelling = import_extra("breame.spelling", "senses")
    american = spelling.get_american_spelling(word)  # which also lowercases, and case matters
    return word, word if american == word.lower() else american


def _needed_vectors(path: PathLike, words: set[str], language: str) -> Vectors:
    pieces = words.union(*map(_PART.findall, words))
    needed = {spelling for piece in pieces for spelling in _spellings(piece, language)}
    return Vectors.load(path, keep=needed.__contains__)


def _check_coverage(source: object, kind: str, words: set[str], known: Collection[str]) -> None:
    missing = sorted(words.difference(known))
    if missing and not known:
        raise InputError(
            f"{source}: no {kind} for any of the words, such as '{missing[0]}'. "
            "Check the file, the spelling and --language."
        )
    if missing:
        examples = ", ".join(missing[:5]) + (", ..." if missing[5:] else "")
        message = f"{source}: no {kind} for {len(missing):,} of {len(words):,} words ({examples})."
        warnings.warn(message, StsWarning, stacklevel=3)
