"""The model behind the `general` and `accurate` scorers: the encoder, the comparer and a head."""

import re
from collections.abc import Sequence
from dataclasses import astuple, dataclass, replace
from functools import cache
from typing import Any

import numpy as np
from rapidfuzz.distance import OSA
from rapidfuzz.process import extract

from stsfinegrain.data.bundled_resources import NETWORKS
from stsfinegrain.io.atomic import replacing
from stsfinegrain.models import base
from stsfinegrain.models.base import Clash, Match, ModelTags, SimilarityModel, greedy_match
from stsfinegrain.models.ensemble.feature_sets import FeatureSet
from stsfinegrain.models.ensemble.lexical import unit_rows
from stsfinegrain.models.general import networks
from stsfinegrain.models.general.features import NAMES, pair_features
from stsfinegrain.models.general.networks import Comparer, Comparison, OnnxEncoder, in_threads
from stsfinegrain.normalizers.cleaning import is_link
from stsfinegrain.normalizers.wordlist import is_known, is_typo
from stsfinegrain.preprocessing.pairs import Pair, Sentence, per_pair

_WORDS_PER_BATCH = 50_000
_CELLS_PER_THREAD = 100_000  # larger pairs go one by one, or memory would grow with the cores
_MIN_STRENGTH = 0.45
_NAMED_CONFLICTS = networks.CONFLICTS[:-1]  # "another thing" is only a word left over
_KNEE, _TOP = 4.8, 4.99  # scores bend toward the top, since cutting them there would make ties


@dataclass(frozen=True, eq=False)
class Head:
    """A weighted sum of the features, kept near the score of a network with one hidden layer.

    The `weights` give a sum that may exceed the network's score by `leeway` at most, and not fall
    below it. Both read the first of the features' `NAMES`, and then those of any `feature_sets`.
    """

    weights: np.ndarray
    intercept: float
    hidden_weights: np.ndarray
    hidden_intercepts: np.ndarray
    output_weights: np.ndarray
    output_intercept: float
    leeway: float
    feature_sets: tuple[FeatureSet, ...] = ()

    def predict(self, features: np.ndarray) -> np.ndarray:
        """Return a score for each row."""
        # One row at a time, since a matrix product rounds differently with the batch's size.
        return np.array([_under_top(self._score(row)) for row in features])

    def _score(self, row: np.ndarray) -> float:
        overlap = (self.weights * row).sum() + self.intercept
        hidden = np.tanh((self.hidden_weights * row).sum(axis=1) + self.hidden_intercepts)
        judged = (self.output_weights * hidden).sum() + self.output_intercept
        return min(max(overlap, judged), judged + self.leeway)


def _under_top(score: float) -> float:
    room = _TOP - _KNEE
    return _TOP - room**2 / (room + score - _KNEE) if score > _KNEE else score


@dataclass(eq=False, repr=False)
class General(SimilarityModel):
    """Two small networks and a head. It takes pairs from `networks.PREPROCESSOR`."""

    encoder: OnnxEncoder
    comparer: Comparer
    head: Head

    model_tags = ModelTags(
        parallel="itself", explains=True, embeds=True, finds_conflicts=True, on_gold_scale=True
    )

    def __sklearn_clone__(self) -> "General":
        return self  # it never changes, and is too large to copy

    def __reduce__(self) -> tuple[Any, ...]:
        is_bundled = bundled_general.cache_info().currsize and self is bundled_general()
        return (
            (bundled_general, ())
            if is_bundled
            else (General, (self.encoder, self.comparer, self.head))
        )

    def predict(self, pairs: Sequence[Pair]) -> np.ndarray:
        base.check_pairs(pairs)
        return self.scores(pairs, self.features(pairs))

    def scores(self, pairs: Sequence[Pair], features: np.ndarray) -> np.ndarray:
        """Return the scores of pairs that have these `features`."""
        scores = self.head.predict(features) * [self.readable_share(pair) for pair in pairs]
        return np.where(list(map(_is_mistyped_copy, pairs)), scores.clip(min=_KNEE), scores)

    def features(self, pairs: Sequence[Pair]) -> np.ndarray:
        """Return a row for each pair, of what its head weighs."""
        return self.features_and_states(pairs)[0]

    def features_and_states(self, pairs: Sequence[Pair]) -> tuple[np.ndarray, list[np.ndarray]]:
        """Return the `features`, and the comparer's last layer for each pair."""
        found: list[tuple[list[float], np.ndarray]] = []
        pairs = list(map(_without_typos, pairs))
        ordered, limit = map(_in_fixed_order, pairs), [_WORDS_PER_BATCH]
        for batch in base.bounded_batches(ordered, lambda p: [len(p.a) + len(p.b)], limit):
            encodings = self.encoder.encode([s for pair in batch for s in (pair.a, pair.b)])
            rows = list(zip(batch, encodings[::2], encodings[1::2], strict=True))
            is_large = max(len(pair.a) * len(pair.b) for pair in batch) > _CELLS_PER_THREAD
            found += (map if is_large else in_threads)(lambda r: self._features(*r), rows)
        own = np.array([row for row, _ in found], float).reshape(-1, len(NAMES))
        more = [feature_set.transform(pairs) for feature_set in self.head.feature_sets]
        width = len(self.head.weights) - sum(columns.shape[1] for columns in more)
        return np.hstack([own[:, :width], *more]), [states for _, states in found]

    def readable_share(self, pair: Pair) -> float:
        """Return 1, less the share of the words that are unmatched links or in another script.

        The encoder would take any two such words for nearly the same.
        """
        different = set(pair.a.words) ^ set(pair.b.words)
        opaque = sum(is_link(word) or not self.encoder.can_read(word) for word in different)
        return 1 - opaque / (len(pair.a) + len(pair.b)) if opaque else 1.0

    def embed(self, sentences: Sequence[Sentence]) -> np.ndarray:
        batches = base.bounded_batches(sentences, lambda s: [len(s)], [_WORDS_PER_BATCH])
        vectors = [found.sentence for batch in batches for found in self.encoder.encode(batch)]
        return unit_rows(np.array(vectors, np.float32).reshape(-1, networks.WIDTH))

    def spooling(self) -> "General":
        encoder = networks.SpoolingEncoder(self.encoder.tokenizer, self.encoder.graph)
        return replace(self, encoder=encoder)

    def match_words(self, pair: Pair) -> list[Match]:
        """Pair the words up one to one, by the cosine of their vectors in context."""
        found = self._compare(pair)
        return [m for m in greedy_match(found.grid) if m.strength >= _MIN_STRENGTH] if found else []

    def conflicts(self, pair: Pair) -> list[Clash]:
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
        return _compared(pair, self) if len(pair.a) and len(pair.b) else None

    def _features(
        self, pair: Pair, *encodings: networks.Encoding
    ) -> tuple[list[float], np.ndarray]:
        if not (len(pair.a) and len(pair.b)):
            return [0.0] * len(NAMES), np.zeros(networks.WIDTH, np.float32)
        found = self.comparer.compare(pair, *encodings)
        return pair_features(pair, found), found.hidden


@cache
def bundled_general() -> General:
    """Return the model of the default scorer."""
    with np.load(NETWORKS) as stored:
        tokenizer, encoder, comparer, *head = (stored[name] for name in stored if name != "seen")
    weights: list[Any] = [part if part.ndim else float(part) for part in head]
    return General(OnnxEncoder(tokenizer, encoder), Comparer(comparer), Head(*weights))


def save_bundled(model: General, seen: np.ndarray) -> None:
    """Write the file that `bundled_general` reads, with the hashes of the training texts."""
    parts = model.encoder.tokenizer, model.encoder.graph, model.comparer.graph
    with replacing(NETWORKS) as path:
        np.savez_compressed(path, *parts, *astuple(model.head)[:-1], seen=seen)


@per_pair
def _compared(pair: Pair, model: General) -> Comparison:
    pair = _without_typos(pair)
    return model.comparer.compare(pair, *model.encoder.encode([pair.a, pair.b]))


def _without_typos(pair: Pair) -> Pair:
    """Read a mistyped word as the other text has it, since the encoder would see another word."""

    def corrected(own: Sentence, other: Sentence) -> Sentence:
        lacking, text = sorted(set(other.words) - set(own.words)), own.text
        for typed in (word for word in set(own.words) - set(other.words) if not is_known(word)):
            for word, _, _ in extract(typed, lacking, scorer=OSA.distance, score_cutoff=4):
                if is_typo(typed, word):
                    text = re.sub(rf"\b{typed}\b", word, text, flags=re.IGNORECASE)
        found = own if text == own.text else networks.PREPROCESSOR.sentences([text])[0]
        return found if len(found) == len(own) else own

    if pair.a.batch.folding != networks.PREPROCESSOR.folding:  # a stored scorer's scores stay
        return pair
    a, b = corrected(pair.a, pair.b), corrected(pair.b, pair.a)
    return pair if (a is pair.a and b is pair.b) else Pair(a, b)


def _is_mistyped_copy(pair: Pair) -> bool:
    """The head doubts any very short pair, so a typo alone would cost it much."""
    meant = _without_typos(pair) if len(pair.a) == len(pair.b) else pair
    return meant is not pair and meant.a.words == meant.b.words


def _in_fixed_order(pair: Pair) -> Pair:
    """Order by the words, so that even rounding is symmetric."""
    return pair if pair.a.words <= pair.b.words else Pair(pair.b, pair.a)


def _strongest(logits: np.ndarray) -> tuple[int, ...]:
    return tuple(np.flatnonzero(logits > max(logits.max() - 2, -3)).tolist())
