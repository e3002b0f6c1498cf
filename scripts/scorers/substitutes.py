"""Words that can take another's place in a sentence: like ones, synonyms and opposites."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cache

import numpy as np
import wordfreq

from scorers.own_pairs import Labelled
from stsfinegrain.data.bundled_resources import bundled_vectors
from stsfinegrain.normalizers.base import make_normalizer

_NEIGHBOURS = 8
_FUNCTION_WORDS = 120


class Substitutes:
    """Each table maps a listed word to others that have its ending, and so mostly its form."""

    def __init__(self, pairs: Sequence[Labelled]) -> None:
        listed = [word for word in wordfreq.iter_wordlist("sh") if word.isalpha()]
        self.words = [word for word in listed[_FUNCTION_WORDS:] if len(word) > 3]
        self._lemmatizer = make_normalizer("lemmagen", "sr")
        self.lemma = cache(lambda word: self._lemmatizer.words([word])[0])
        self.forms, self.by_ending = defaultdict(list), defaultdict(list)
        for word in self.words:
            self.forms[self.lemma(word)].append(word)
            self.by_ending[word[-2:]].append(word)
        self.similar = self._similar()
        self.synonyms, self.opposites, self.others = (
            self._inflected(pair[:2] for pair in pairs if pair.kind == kind)
            for kind in ("para", "opp", "thing")
        )

    def in_form_of(self, word: str, slot: str) -> str | None:
        """Return the form of a word that ends most like the slot, if any shares its last letter."""
        forms = self.forms.get(self.lemma(word), ())
        return next((f for n in (3, 2, 1) for f in forms if f[-n:] == slot[-n:]), None)

    def _inflected(self, pairs: Iterable[tuple[str, str]]) -> dict[str, list[str]]:
        table = defaultdict(dict)
        for pair in pairs:
            for old, new in (pair, pair[::-1]):
                if self.lemma(old) != self.lemma(new):
                    for form in self.forms.get(self.lemma(old), ()):
                        table[form][new if form == old else self.in_form_of(new, form)] = None
        return {word: found for word, others in table.items() if (found := [*filter(None, others)])}

    def _similar(self) -> dict[str, list[str]]:
        vectors, table = bundled_vectors(), {}
        for group in self.by_ending.values():
            words = [word for word in group if word in vectors.index]
            matrix = vectors.matrix[[vectors.index[word] for word in words]]
            for word, row in zip(words, np.argsort(-matrix @ matrix.T)[:, :30], strict=True):
                others = [words[i] for i in row if words[i][:5] != word[:5]]
                if others:
                    table[word] = others[:_NEIGHBOURS]
        return table
