"""The `general` and `accurate` scorers: the encoder, the comparer and a head."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from stsfinegrain.models.ensemble.tokens import unit_rows
from stsfinegrain.models.general.checks import Clash
from stsfinegrain.models.general.comparer import CONFLICTS, Comparer, Comparison
from stsfinegrain.models.general.encoder import WIDTH, OnnxEncoder
from stsfinegrain.models.general.features import NAMES, pair_features
from stsfinegrain.models.general.head import Head
from stsfinegrain.models.general.runtime import in_threads
from stsfinegrain.models.general.spool import SpoolingEncoder
from stsfinegrain.models.matches import Match, greedy_match
from stsfinegrain.models.neural.encoder import Encoding
from stsfinegrain.normalizers.cleaning import is_link
from stsfinegrain.preprocessing.pairs import Pair, Sentence

_WORDS_PER_STEP = 50_000
_CELLS_PER_THREAD = 100_000  # larger pairs go one by one, or memory would grow with the cores
_FAINT = 0.45
_NAMED_CONFLICTS = CONFLICTS[:-1]  # "another thing" is no more than a word left over


@dataclass(frozen=True, eq=False)
class General:
    """Takes pairs from `words.PREPROCESSOR`."""

    encoder: OnnxEncoder
    comparer: Comparer
    head: Head

    def predict(self, pairs: Sequence[Pair]) -> np.ndarray:
        """Return a score for each pair."""
        scores = self.head.predict(self.features(pairs))
        return scores * [self.readable_share(pair) for pair in pairs]

    def features(self, pairs: Sequence[Pair]) -> np.ndarray:
        """Return a row for each pair."""
        found = np.zeros((len(pairs), len(NAMES)))
        for step in _steps([len(pair.a) + len(pair.b) for pair in pairs]):
            ordered = [_in_fixed_order(pair) for pair in pairs[step]]
            encodings = self.encoder.encode([s for pair in ordered for s in (pair.a, pair.b)])
            rows = list(zip(ordered, encodings[::2], encodings[1::2], strict=True))
            is_large = max(len(pair.a) * len(pair.b) for pair in ordered) > _CELLS_PER_THREAD
            apply = map if is_large else in_threads
            found[step] = list(apply(lambda row: self._features(*row), rows))
        return np.hstack([found, *(more.transform(pairs) for more in self.head.feature_sets)])

    def readable_share(self, pair: Pair) -> float:
        """Return 1, less the share of the words that are unmatched links or in another script.

        The encoder would take any two such words for nearly the same.
        """
        different = set(pair.a.words) ^ set(pair.b.words)
        opaque = sum(is_link(word) or not self.encoder.can_read(word) for word in different)
        return 1 - opaque / (len(pair.a) + len(pair.b)) if opaque else 1.0

    def embed(self, sentences: Sequence[Sentence]) -> np.ndarray:
        """Return a unit vector for each sentence, or zeros where it has no word."""
        vectors = np.zeros((len(sentences), WIDTH), np.float32)
        for step in _steps(list(map(len, sentences))):
            vectors[step] = [found.sentence for found in self.encoder.encode(sentences[step])]
        return unit_rows(vectors)

    def spooling(self) -> "General":
        """Return a copy for one large job, which encodes no text twice."""
        return replace(self, encoder=SpoolingEncoder(self.encoder.tokenizer, self.encoder.graph))

    def match_words(self, pair: Pair) -> list[Match]:
        """Pair the words up one to one, by the cosine of their vectors in context."""
        found = self._compare(pair)
        return [m for m in greedy_match(found.grid) if m.strength >= _FAINT] if found else []

    def clashes(self, pair: Pair) -> list[Clash]:
        """Return the conflicts that the comparer finds likelier than not, and at which words."""
        if not (found := self._compare(pair)) or pair.a.words == pair.b.words:
            return []
        both = found.evidence_a, found.evidence_b
        return [
            Clash(kind, *(_strongest(evidence[:, at]) for evidence in both))
            for at, kind in enumerate(_NAMED_CONFLICTS)
            if max(evidence[:, at].max() for evidence in both) > 0
        ]

    def _compare(self, pair: Pair) -> Comparison | None:
        if not (len(pair.a) and len(pair.b)):
            return None
        return self.comparer.compare(pair, *self.encoder.encode([pair.a, pair.b]))

    def _features(self, pair: Pair, a: Encoding, b: Encoding) -> list[float]:
        if not (len(pair.a) and len(pair.b)):
            return [0.0] * len(NAMES)
        return pair_features(pair, self.comparer.compare(pair, a, b))


def _in_fixed_order(pair: Pair) -> Pair:
    """Order by the words, so that even rounding is symmetric."""
    return pair if pair.a.words <= pair.b.words else Pair(pair.b, pair.a)


def _strongest(logits: np.ndarray) -> tuple[int, ...]:
    return tuple(np.flatnonzero(logits > max(logits.max() - 2, -3)).tolist())


def _steps(sizes: list[int]) -> Iterator[slice]:
    """Cut a run of items so that each step's encodings take little memory."""
    start, total = 0, 0
    for end, size in enumerate(sizes, 1):
        total += size
        if total >= _WORDS_PER_STEP or end == len(sizes):
            yield slice(start, end)
            start, total = end, 0
