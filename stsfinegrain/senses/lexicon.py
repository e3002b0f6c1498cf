"""What is known about words: their stems, vectors, synonyms, links and translations."""

import re
from collections.abc import Callable, Collection, Iterable, Sequence
from functools import cache

import numpy as np

from stsfinegrain._typing import PathLike, Progress
from stsfinegrain.data.bundled_resources import bundled_vectors
from stsfinegrain.data.vectors import Vectors
from stsfinegrain.errors import InputError, import_extra, warn
from stsfinegrain.models.checks import check_choice
from stsfinegrain.models.neural.pretrained import load_sentence_transformer
from stsfinegrain.normalizers.base import make_normalizer
from stsfinegrain.normalizers.folding import fold
from stsfinegrain.normalizers.wordlist import respell
from stsfinegrain.preprocessing.resources import bundled_vector
from stsfinegrain.senses import links as readers
from stsfinegrain.senses.wiktionary import synonym_links, synonyms_of
from stsfinegrain.senses.wordsets import headword

BUNDLED = "the bundled vectors"
_DEFAULT_NORMALIZERS = {"sr": "snowball", "en": "lancaster"}
_ARGUMENTS = {
    "vectors": "`vectors=` or `encoder=`",
    "frames": '`encoder=` and `language="en"`',
    "links": "`ppdb=` or `links=`",
    "translations": "`translations=`",
}
# These make an encoder read `fly` as a noun or as a verb. Serbian endings do that by themselves.
_ENGLISH_FRAMES = {"n": "the {}", "v": "to {}", "a": "very {}"}
_BATCH_SIZE = 128
_PART = re.compile(r"[^_\s-]+")


class Lexicon:
    """The resources that words are compared with. `Lexicon.load` reads them from files.

    Args:
        language: `sr`, which has bundled vectors, or `en`.
        normalizer: What gives the stems; by default `snowball`, and for English `lancaster`.
        vectors: Word vectors.
        encoder: The name or folder of a sentence-transformers model, in place of `vectors`.
    """

    def __init__(
        self,
        *,
        language: str = "sr",
        normalizer: str | None = None,
        vectors: Vectors | None = None,
        encoder: PathLike | None = None,
    ) -> None:
        check_choice("language", language, *_DEFAULT_NORMALIZERS)
        if vectors is not None and encoder:
            raise InputError("`vectors=` and `encoder=` both give the vectors. Choose one.")
        self.language = language
        self.stem = _stemmer(normalizer or _DEFAULT_NORMALIZERS[language], language)
        self.encoder = WordEncoder(str(encoder), language) if encoder else None
        self.vector_source = str(encoder or "")
        self.links: readers.Links = {}
        self.translations: readers.Translations = {}
        if vectors is None and not encoder and language == "sr":
            vectors, self.vector_source = bundled_vectors(), BUNDLED
        self._vectors = Vectors([], np.zeros((0, 0))) if vectors is None else vectors
        has = {"vectors": vectors is not None or encoder, "frames": encoder and language == "en"}
        self.resources = {name for name, part in has.items() if part}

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
        """Read from each file only what some words need, and warn of those that it lacks.

        Args:
            words: All that are to be clustered.
            language: As for `Lexicon`, like `normalizer` and `encoder`.
            vectors: Word vectors, or a file of them.
            ppdb: A PPDB 2.0 file.
            links: A file with a word and its neighbours on each line, in place of `ppdb`.
            translations: A file of tab-separated word, foreign phrase and probability.
            wiktionary: Take Serbian links from Wiktionary's synonyms, which are downloaded.
            progress: Called with the words encoded or the lines read, and any total.

        Returns:
            The lexicon.
        """
        if sum(map(bool, (ppdb, links, wiktionary))) > 1:
            raise InputError("`ppdb=`, `links=` and `wiktionary=` each give the links. Choose one.")
        if wiktionary and language != "sr":
            raise InputError('`wiktionary=` gives Serbian links. Leave it out, or `language="en"`.')
        words, table = set(words), vectors
        if table is not None and not isinstance(table, Vectors):
            pieces = words.union(*map(_PART.findall, words))
            needed = {spelling for piece in pieces for spelling in _spellings(piece, language)}
            table = Vectors.load(table, keep=needed.__contains__)
        lexicon = cls(language=language, normalizer=normalizer, vectors=table, encoder=encoder)
        if lexicon.encoder:
            lexicon.encoder.encode(list(words), progress=progress)
        elif "vectors" in lexicon.resources:
            known = {word for word in words if lexicon.vector(word).any()}
            if known or vectors or not (ppdb or links or translations or wiktionary):
                _check_coverage(vectors or "The bundled Serbian vectors", "vector", words, known)
            else:  # nobody asked for the bundled vectors, and they are of no use
                lexicon.resources.remove("vectors")
        if ppdb:
            lexicon.links = readers.read_ppdb(ppdb, words, progress)
        elif links or wiktionary:
            lexicon.links = readers.read_link_list(links, words) if links else synonym_links(words)
        if ppdb or links or wiktionary:
            _check_coverage(ppdb or links or "Wiktionary", "link", words, lexicon.links)
            lexicon.resources |= {"links", "ppdb"} if ppdb else {"links"}
        if translations:
            lexicon.translations = readers.read_translations(translations, words)
            _check_coverage(translations, "translation", words, lexicon.translations)
            lexicon.resources.add("translations")
        return lexicon

    def require(self, resource: str, purpose: str) -> None:
        """Refuse to go on without `vectors`, `frames`, `links` or `translations`."""
        if resource not in self.resources:
            raise InputError(f"{purpose} needs {resource}. Give {_ARGUMENTS[resource]}.")

    def neighbours(self, word: str, count: int = 20) -> list[str]:
        """Find candidate paraphrases for a word that comes without any.

        Args:
            word: A word. In the thesaurus, an inflected or ijekavian one is taken to its entry.
            count: The most to return.

        Returns:
            With your own vectors, the commonest near form of each of the nearest stems. Otherwise
            the word's synonyms in the bundled Serbian thesaurus. The best come first.
        """
        word = headword(word)
        if self.language == "sr" and self.vector_source:
            return synonyms_of(word, bundled=True)[:count]
        if not self._vectors.words:
            raise InputError("Only Serbian synonyms are bundled. Give `vectors=`.")
        if not (vector := self.vector(word)).any():
            raise InputError(f"'{word}' has no vector. Check its spelling.")
        words, matrix = self._vectors.words, self._vectors.matrix
        lengths = np.sqrt(np.einsum("ij,ij->i", matrix, matrix, dtype=float))  # with no copy
        closeness = matrix @ vector.astype(np.float32) / np.where(lengths > 0, lengths, 1)
        rows: dict[str, int] = {}
        for row in np.argsort(-closeness, kind="stable")[: np.count_nonzero(closeness > 0)]:
            if (stem := self.stem(words[row])) != self.stem(word):
                if stem not in rows and len(rows) >= count:
                    break
                rows[stem] = min(row, rows.get(stem, row))  # frequent words come first in a file
        return [words[row] for row in rows.values()]

    def vector(self, word: str) -> np.ndarray:
        """Return the word's vector, else the mean of its known parts' vectors, else zeros."""
        if self.encoder:
            return self.encoder.encode([word])[0]
        for pieces in ([word], _PART.findall(word)):
            if known := [vector for vector in map(self._look_up, pieces) if vector is not None]:
                return np.mean(known, axis=0, dtype=float)
        return np.zeros(self._vectors.matrix.shape[1])

    def links_of(self, word: str) -> dict[str, readers.Link]:
        """Return the word's links, by the word at their other end."""
        return self.links.get(word, {})

    def scores(self, words: Sequence[str]) -> list[dict[str, float]]:
        """Return each word's link scores, with its own: the best for its stem, else the best."""
        rows = [{other: link.score for other, link in self.links_of(w).items()} for w in words]
        for word, row in zip(words, rows, strict=True):
            if row:
                kin = [score for other, score in row.items() if self.stem(other) == self.stem(word)]
                row[word] = max(kin or row.values())
        return rows

    def _look_up(self, word: str) -> np.ndarray | None:
        vectors, spellings = self._vectors, _spellings(word, self.language)
        for spelling in spellings:
            if spelling in vectors.index:
                return vectors.matrix[vectors.index[spelling]]
        # A phrase is the mean of its parts, though the fallback would find its first by prefix.
        if self.vector_source != BUNDLED or not _PART.fullmatch(word):
            return None
        plain = spellings[-1]
        return bundled_vector(respell(plain) if plain.isascii() else plain)


class WordEncoder:
    """Encodes each word or phrase once, as if it were a sentence."""

    def __init__(self, name: str, language: str) -> None:
        self._frames = _ENGLISH_FRAMES if language == "en" else {}
        self._spell = _plain if language == "sr" else str
        self._model = load_sentence_transformer(name)
        self._encoded: dict[str, np.ndarray] = {}

    def encode(
        self, words: Sequence[str], pos: str = "", progress: Progress | None = None
    ) -> np.ndarray:
        """Return a row for each word, read in the frame of this part of speech if it has one."""
        frame = self._frames.get(pos, "{}")
        texts = [frame.format(self._spell(word).replace("_", " ")) for word in words]
        new = sorted(sorted({text for text in texts if text not in self._encoded}), key=len)
        for start in range(0, len(new), _BATCH_SIZE):
            batch = new[start : start + _BATCH_SIZE]
            rows = self._model.encode(batch, batch_size=_BATCH_SIZE, show_progress_bar=False)
            self._encoded.update(zip(batch, rows, strict=True))
            if progress:
                progress(start + len(batch), len(new))
        return np.array([self._encoded[text] for text in texts], float)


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


def _check_coverage(source: object, kind: str, words: set[str], known: Collection[str]) -> None:
    missing = sorted(words.difference(known))
    if missing and not known:
        raise InputError(
            f"{source}: no {kind} for any of the words, such as '{missing[0]}'. "
            "Check the file, the spelling and `language=`."
        )
    if missing:
        examples = ", ".join(missing[:5]) + (", ..." if missing[5:] else "")
        warn(f"{source}: no {kind} for {len(missing):,} of {len(words):,} words ({examples}).")
