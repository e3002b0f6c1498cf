"""The ensemble's view of a pair: what each sentence finds in the other, and what is left over.

Stored models hold regressors over these columns, so a change to them is a new file format.
"""

import zlib
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from stsfinegrain.models.ensemble.likeness import likeness
from stsfinegrain.models.ensemble.tokens import (
    FUNCTION_WORD,
    NAME,
    NUMERAL,
    VERB,
    Tokens,
    best_matches,
    both_ways,
    unit_rows,
)
from stsfinegrain.models.ensemble.zones import zones
from stsfinegrain.normalizers.negation import NEGATIONS
from stsfinegrain.preprocessing.pairs import Pair, Sentence, per_pair_in_batches

WORD_SLOTS = 1 << 17
_PAIRS_PER_STEP = 256
_LEAD_TOKENS = 8  # news puts the event first, and its source and details after
_MATCHED = 0.5
_NEGATIONS = NEGATIONS["sr"] | NEGATIONS["en"]


class Description(NamedTuple):
    """One pair, the same for either order of its sentences.

    `measures` are general. The rest tell which words are matched and which are left over, by
    their vectors (`topics`) and by their hashes, so that a model can learn which words matter.
    """

    measures: np.ndarray
    topics: np.ndarray
    word_slots: np.ndarray
    word_amounts: np.ndarray


@per_pair_in_batches
def describe(pairs: Sequence[Pair]) -> Iterator[Description]:
    """Describe each pair."""
    for start in range(0, len(pairs), _PAIRS_PER_STEP):
        yield from _describe([in_fixed_order(p) for p in pairs[start : start + _PAIRS_PER_STEP]])


def in_fixed_order(pair: Pair) -> Pair:
    """Order a pair's sentences by their text, so that even rounding is symmetric."""
    return pair if pair.a.text <= pair.b.text else Pair(pair.b, pair.a)


def coverage(tokens: Tokens, parts: Sequence[np.ndarray], best: np.ndarray) -> list[np.ndarray]:
    """Return how well each sentence is matched, under each weighting of its tokens."""
    return [tokens.mean(best, weights) for weights in parts]


def weightings(tokens: Tokens) -> list[np.ndarray]:
    """Weigh the tokens by rarity: all of them, those at the start, and those of each zone."""
    lead = np.exp(-tokens.positions / _LEAD_TOKENS)
    return [tokens.weights * part for part in (1, lead, *zones(tokens))]


def compare_sums(
    tokens: Tokens, parts: Sequence[np.ndarray], best: np.ndarray, vectors: Iterable[np.ndarray]
) -> tuple[np.ndarray, np.ndarray]:
    """Sum each sentence's word vectors under each weighting, and as matched and as left over.

    Return the cosines of a pair's sums, and its topics: the last two sums of both sentences.
    """
    weights = np.array([*parts, tokens.weights * best, tokens.weights * (1 - best)], np.float32)
    weights /= tokens.total(tokens.weights)[tokens.owners].clip(min=1e-9)
    starts = tokens.starts.tolist()
    sums = np.array([weights[:, i : i + len(v)] @ v for i, v in zip(starts, vectors, strict=True)])
    first, second = sums[::2], sums[1::2]
    cosines = np.einsum("pwd,pwd->pw", unit_rows(first), unit_rows(second))
    return cosines, (first + second)[:, -2:].reshape(len(first), -1)


def _describe(pairs: list[Pair]) -> Iterator[Description]:
    tokens = Tokens(pairs)
    parts = weightings(tokens)
    spelling, meaning, overall = zip(*map(likeness, pairs), strict=True)
    best, best_spelling = best_matches(overall), best_matches(spelling)
    by_sentence = [
        *coverage(tokens, parts, best),
        *coverage(tokens, parts, best_spelling == 1),
        *coverage(tokens, parts, best_matches(meaning)),
        *coverage(tokens, parts[:1], best_spelling),
        *_amounts(tokens, best),
        *_conflicts(tokens, best, best_spelling == 1),
        *_word_order(tokens, best, overall),
        *_n_grams(tokens.sentences),
    ]
    vectors = (unit_rows(sentence.vectors) for sentence in tokens.sentences)
    cosines, topics = compare_sums(tokens, parts, best, vectors)
    measures = np.hstack([both_ways(by_sentence), cosines])
    return map(Description, measures, topics, *_hashed_words(tokens, best))


def _amounts(tokens: Tokens, best: np.ndarray) -> Iterator[np.ndarray]:
    """Yield the sentences' sizes, and the matched and unmatched weight of each kind of word."""
    yield np.log1p(tokens.lengths)
    yield np.sqrt(tokens.total(tokens.weights * best))
    yield np.sqrt(tokens.total(tokens.weights * (1 - best)))
    for kind in range(FUNCTION_WORD):
        yield tokens.mean(best * (tokens.kinds == kind), tokens.weights)
        yield tokens.mean((1 - best) * (tokens.kinds == kind), tokens.weights)


def _conflicts(tokens: Tokens, best: np.ndarray, same: np.ndarray) -> Iterator[np.ndarray]:
    """Yield counts of what the other sentence lacks. If both have some, they disagree."""
    yield np.log1p(tokens.total((tokens.kinds == NUMERAL) & ~same))
    yield np.log1p(tokens.total((tokens.kinds == NAME) & (best < _MATCHED)))
    yield np.log1p(tokens.total((tokens.kinds == VERB) & (best < _MATCHED)))
    negated = np.array([not _NEGATIONS.isdisjoint(s.words) for s in tokens.sentences])
    yield negated & ~negated.reshape(-1, 2)[:, ::-1].ravel()

    # The heaviest stretch with no matched content word: a clause that the other lacks.
    ends_stretch = (best >= _MATCHED) & (tokens.kinds != FUNCTION_WORD)
    stretches = np.cumsum(ends_stretch | (tokens.positions == 0))
    weights = np.bincount(stretches, tokens.weights * (1 - best))[stretches]
    heaviest = np.zeros(len(tokens.lengths))
    np.maximum.at(heaviest, tokens.owners, weights)
    yield np.sqrt(heaviest)


def _word_order(
    tokens: Tokens, best: np.ndarray, grids: Sequence[np.ndarray]
) -> Iterator[np.ndarray]:
    """Yield how many matches run on side by side, and how far the matched words move."""
    partners = np.concatenate(
        [
            grid.argmax(axis=axis) if grid.size else np.zeros(grid.shape[1 - axis], int)
            for grid in grids
            for axis in (1, 0)
        ]
    )
    runs_on = (np.abs(partners - np.roll(partners, 1)) <= 2) & (tokens.positions > 0)
    yield tokens.mean(runs_on * best * np.roll(best, 1), tokens.weights)
    own, other = tokens.lengths[tokens.owners], tokens.lengths[tokens.owners ^ 1].clip(min=1)
    yield tokens.mean(np.abs(tokens.positions / own - partners / other), tokens.weights * best)


def _n_grams(sentences: Sequence[Sentence]) -> np.ndarray:
    """Return the share of each sentence's token pairs and letter triples that the other has."""
    found = [(_runs(s.tokens, 2), _runs(f" {' '.join(s.tokens)} ", 3)) for s in sentences]
    return np.array(
        [
            [
                len(own & other) / max(1, len(own))
                for own, other in zip(grams, found[i ^ 1], strict=True)
            ]
            for i, grams in enumerate(found)
        ]
    ).T


def _runs(items: Sequence[str], size: int) -> set[tuple[str, ...]]:
    return set(zip(*(items[start:] for start in range(size)), strict=False))


def _hashed_words(tokens: Tokens, best: np.ndarray) -> list[list[np.ndarray]]:
    """Give each token two slots, and put its unmatched share in one and the rest in the other."""
    hashes = np.array([_hash(token) for s in tokens.sentences for token in s.tokens], np.int32)
    slots = 2 * hashes[:, None] + np.array([0, 1], np.int32)
    amounts = np.column_stack([1 - best, best / 2]) / np.sqrt(tokens.lengths[tokens.owners, None])
    return [np.split(values.ravel(), 2 * tokens.starts[2::2]) for values in (slots, amounts)]


@lru_cache(maxsize=1 << 15)
def _hash(token: str) -> int:
    return zlib.crc32(token.encode(errors="surrogatepass")) % (WORD_SLOTS // 2)
