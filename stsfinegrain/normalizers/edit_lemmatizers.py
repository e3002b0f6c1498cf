"""Lemmatization as tagging, after BTagger (Gesmundo and Samardžić, ACL 2012).

A word's label is the edit that turns it into its lemma. A linear classifier picks one of the edits
that fit the word, from its spelling, its neighbours and the bundled tagger's classes.
"""

from collections.abc import Iterable, Mapping, Sequence
from difflib import SequenceMatcher
from functools import cache, lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from rapidfuzz.distance import Prefix

from stsfinegrain.data.bundled_resources import TAGGER
from stsfinegrain.errors import InputError
from stsfinegrain.normalizers import crf_tagger
from stsfinegrain.normalizers.base import Normalizer

SUFFIX_MODEL = TAGGER.with_name("btagger-suffix.npz")
SUFFIX_PREFIX_MODEL = TAGGER.with_name("btagger-suffix-prefix.npz")
_SENTENCES_PER_STEP = 256
_TOKENS_PER_STEP = 1024
_SHORTEST_STEM = 2  # one shared letter in mid-word is chance, as in nije and biti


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
    if size < _SHORTEST_STEM:
        return suffix_edit(word, lemma)
    return Edit(word[:i], lemma[:j], word[i + size :], lemma[j + size :])


def features(tokens: Sequence[str], tags: Sequence[str]) -> list[list[str]]:
    """Add the classes of each token and its neighbours to the tagger's own features."""
    found, padded = crf_tagger.features(tokens), ["", *tags, ""]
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
        for start in range(0, len(words), _TOKENS_PER_STEP):
            step = slice(start, start + _TOKENS_PER_STEP)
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
    _model: Path

    def __init__(self, language: str = "sr") -> None:
        if language != "sr":
            raise InputError(f"{self._model.stem} knows Serbian only. Use the normalizer lemmagen.")
        super().__init__(language)

    def normalize(self, sentences: list[list[str]]) -> list[list[str]]:
        lemmas: list[list[str]] = []
        for start in range(0, len(sentences), _SENTENCES_PER_STEP):
            step = sentences[start : start + _SENTENCES_PER_STEP]
            tagged = map(features, step, crf_tagger.CrfTagger().tag(step))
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
