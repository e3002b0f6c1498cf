"""LemmaGen, CLASSLA, CST (Jongejan and Dalianis, ACL 2009), and lemmatization as tagging.

The last follows BTagger (Gesmundo and Samardžić, ACL 2012). A word's label is the edit that turns
it into its lemma. A linear classifier picks one of the edits that fit the word, from its spelling,
its neighbours and the bundled tagger's classes.
"""

import os
from collections.abc import Iterable, Mapping, Sequence
from difflib import SequenceMatcher
from functools import cache, lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from rapidfuzz.distance import Prefix

from stsfinegrain.data.bundled_resources import TAGGER
from stsfinegrain.errors import import_extra
from stsfinegrain.io.downloads import Download
from stsfinegrain.io.files import batched
from stsfinegrain.normalizers.base import Normalizer, WordNormalizer
from stsfinegrain.normalizers.taggers import CrfTagger, run_classla
from stsfinegrain.normalizers.taggers import features as tagger_features
from stsfinegrain.normalizers.wordlist import function_words

CST_RULES = Download(
    name="cst/flexrules",
    address="kuhumcst/texton-linguistic-resources/0655442b41f7dca31203999722cf1f737d9f503c"
    "/sr/lemmatiser/notags/1/flexrules",
    sha256="87a945fc1448698c01229032e75324b167f862822f705efacddc7a7aef7ad7f1",
    licence="CC BY-NC 4.0",
    citation="the CST lemmatizer of Jongejan and Dalianis (ACL 2009), with rules from the "
    "MULTEXT-East lexicon.",
)
SUFFIX_MODEL = TAGGER.with_name("btagger-suffix.npz")
SUFFIX_PREFIX_MODEL = TAGGER.with_name("btagger-suffix-prefix.npz")
_SENTENCES_PER_BATCH = 256
_TOKENS_PER_BATCH = 1024
_MIN_STEM = 2  # one shared letter in mid-word is chance, as in nije and biti


class LemmaGen(WordNormalizer):
    """The LemmaGen lemmatizer, which sees one word at a time."""

    def word(self, word: str) -> str:
        # Its C++ core cuts words as bytes, and keeps their length in one byte.
        if len(word.encode()) > 200:
            return word
        try:
            return _lemmagen(self.language).lemmatize(word)
        except UnicodeDecodeError:
            return word


@cache  # here and not on the normalizer, since the native object cannot be pickled
def _lemmagen(language: str) -> Any:
    lemmagen3 = import_extra("lemmagen3", "lemmagen")  # left out where it has no wheel, as on ARM
    folder = Path(str(lemmagen3.__file__)).with_name("models")
    if str(folder).isascii():
        return lemmagen3.Lemmatizer(language)
    # Its C++ core opens the path's UTF-8 bytes, which Windows reads in its own code page.
    lemmatizer, previous = lemmagen3.Lemmatizer(), Path.cwd()
    os.chdir(folder)
    try:
        lemmatizer.load_model(f"{language}.bin")
    finally:
        os.chdir(previous)
    return lemmatizer


class ClasslaLemmatizer(Normalizer):
    """Lemmas in context, from CLASSLA's standard Serbian models."""

    serbian_only = True

    def normalize(self, sentences: list[list[str]]) -> list[list[str]]:
        return run_classla(sentences, "tokenize,pos,lemma", "lemma")


class Cst(WordNormalizer):
    """The CST lemmatizer, which sees one word at a time. Non-commercial; needs the `cst` extra.

    Its rules mangle closed-class words (`li` becomes `ti`), so those are left as they are.
    """

    serbian_only = True

    def __init__(self, language: str = "sr") -> None:
        super().__init__(language)
        self._rules = import_extra("cstlempy", "cst").Lemmatizer(CST_RULES.fetch())

    def __reduce__(self) -> tuple[Any, ...]:
        return Cst, ()  # the native object cannot be pickled

    def word(self, word: str) -> str:
        return word if word in function_words() else next(iter(self._rules.lemmatize(word)), word)


class Edit(NamedTuple):
    """What to remove from each end of a word, and what to add there. The default does nothing."""

    old_prefix: str = ""
    new_prefix: str = ""
    old_suffix: str = ""
    new_suffix: str = ""

    def apply(self, word: str) -> str:
        """Return the lemma of a word that this edit fits."""
        stem = word.removeprefix(self.old_prefix).removesuffix(self.old_suffix)
        return self.new_prefix + stem + self.new_suffix


def suffix_edit(word: str, lemma: str) -> Edit:
    """Keep the start that the two have in common.

    >>> tuple(suffix_edit("najnovijeg", "nov"))
    ('', '', 'ajnovijeg', 'ov')
    """
    shared = Prefix.similarity(word, lemma)
    return Edit("", "", word[shared:], lemma[shared:])


def suffix_prefix_edit(word: str, lemma: str) -> Edit:
    """Keep the longest substring that the two have in common.

    >>> tuple(suffix_prefix_edit("najnovijeg", "nov"))
    ('naj', '', 'ijeg', '')
    """
    i, j, size = SequenceMatcher(None, word, lemma, autojunk=False).find_longest_match()
    if size < _MIN_STEM:
        return suffix_edit(word, lemma)
    return Edit(word[:i], lemma[:j], word[i + size :], lemma[j + size :])


def features(tokens: Sequence[str], tags: Sequence[str]) -> list[list[str]]:
    """Add the classes of each token and its neighbours to the tagger's own features."""
    found, padded = tagger_features(tokens), ["", *tags, ""]
    for own, token, before, tag, after in zip(
        found, tokens, padded, tags, padded[2:], strict=False
    ):
        word = token.lower()
        own += [f"t{tag}", f"t{before} {tag}", f"T{tag} {after}"]
        own += [f"e{tag} {word[-n:]}" for n in range(1, 5)]
    return found


class EditSet:
    """The labels, indexed by the suffix that each removes."""

    def __init__(self, edits: Iterable[Edit]) -> None:
        self.edits = list(edits)
        self._by_suffix: dict[str, list[int]] = {}
        for label, edit in enumerate(self.edits):
            self._by_suffix.setdefault(edit.old_suffix, []).append(label)
        self._longest = max(map(len, self._by_suffix))

    def fitting(self, word: str) -> list[int]:
        """Return the labels of the edits that the word has both ends for, in order."""
        starts = range(max(0, len(word) - self._longest), len(word) + 1)
        return sorted(
            label
            for start in starts
            for label in self._by_suffix.get(word[start:], ())
            if word.startswith(self.edits[label].old_prefix, 0, start)
        )


class EditClassifier:
    """The weight of each feature for each edit. Of edits that tie, the first wins."""

    def __init__(self, path: Path) -> None:
        from scipy.sparse import csr_array

        with np.load(path) as stored:
            self._labels = EditSet(Edit(*edit) for edit in stored["edits"].tolist())
            names = stored["features"].tobytes().decode().split("\n")
            rows = np.repeat(np.arange(len(names)), stored["counts"])
            cells = stored["weights"].astype(np.int32), (rows, stored["labels"])
        self._weights = csr_array(cells, shape=(len(names), len(self._labels.edits)))
        self._rows = {name: row for row, name in enumerate(names)}
        self._fitting = lru_cache(1 << 15)(lambda word: np.array(self._labels.fitting(word)))

    def lemmatize(self, words: Sequence[str], described: Sequence[Sequence[str]]) -> list[str]:
        """Return the lemmas of lowercase words, given the features of each."""
        lemmas = []
        for start in range(0, len(words), _TOKENS_PER_BATCH):
            step = slice(start, start + _TOKENS_PER_BATCH)
            for word, scores in zip(words[step], self._scores(described[step]), strict=True):
                labels = self._fitting(word)
                lemmas.append(self._labels.edits[labels[scores[labels].argmax()]].apply(word))
        return lemmas

    def _scores(self, described: Sequence[Sequence[str]]) -> np.ndarray:
        from scipy.sparse import csr_array

        rows = [[self._rows[name] for name in names if name in self._rows] for names in described]
        flat = np.array([row for found in rows for row in found], int)
        parts = np.ones(len(flat), np.int32), flat, np.cumsum([0, *map(len, rows)])
        return (csr_array(parts, shape=(len(rows), len(self._rows))) @ self._weights).toarray()


def save_classifier(
    edits: Sequence[Edit], weights: Mapping[str, Mapping[int, int]], path: Path
) -> None:
    """Store whole-number weights, by feature and then label, as `EditClassifier` reads them."""
    np.savez_compressed(
        path,
        edits=np.array(edits),
        features=np.frombuffer("\n".join(weights).encode(), np.uint8),
        counts=np.array([len(row) for row in weights.values()], np.uint16),
        labels=np.array([label for row in weights.values() for label in row], np.uint16),
        weights=np.array([value for row in weights.values() for value in row.values()], np.int16),
    )


class _EditLemmatizer(Normalizer):
    serbian_only = True
    _model: Path

    def normalize(self, sentences: list[list[str]]) -> list[list[str]]:
        lemmas: list[list[str]] = []
        for step in batched(sentences, _SENTENCES_PER_BATCH):
            tagged = map(features, step, CrfTagger().tag(step))
            words = [token.lower() for sentence in step for token in sentence]
            described = [names for sentence in tagged for names in sentence]
            found = iter(_classifier(self._model).lemmatize(words, described))
            lemmas += [[next(found) for _ in sentence] for sentence in step]
        return lemmas


class SuffixLemmatizer(_EditLemmatizer):
    """BTagger's method, trained on SETimes.SR: it picks an edit of each word's suffix."""

    _model = SUFFIX_MODEL


class SuffixPrefixLemmatizer(_EditLemmatizer):
    """BTagger's method, trained on SETimes.SR: it edits each word's suffix and prefix."""

    _model = SUFFIX_PREFIX_MODEL


_classifier = cache(EditClassifier)
