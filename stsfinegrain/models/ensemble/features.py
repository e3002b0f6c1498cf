"""The lexical features: what each sentence finds in the other, and what is left over.

Stored models hold regressors over these columns, so a change to them is a new feature set.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from stsfinegrain.models.ensemble.feature_sets import Description, FeatureSet
from stsfinegrain.models.ensemble.tokens import (
    FUNCTION_WORD,
    HASHES,
    KINDS,
    NAME,
    NUMERAL,
    VERB,
    Tokens,
    best_matches,
    both_ways,
    both_ways_names,
    unit_rows,
)
from stsfinegrain.models.ensemble.word_similarity import word_similarities
from stsfinegrain.models.ensemble.zones import zones
from stsfinegrain.normalizers.negation import NEGATIONS
from stsfinegrain.preprocessing.pairs import Pair

WORD_SLOTS = 2 * HASHES
WEIGHTINGS = ("all", "lead", "statement", "predicate", "unnamed")
COSINES = tuple(f"cosine_{part}" for part in (*WEIGHTINGS, "matched", "unmatched"))
_LEAD_TOKENS = 8  # news puts the event first, and its source and details after
_MATCHED = 0.5
_NEGATIONS = NEGATIONS["sr"] | NEGATIONS["en"]


@dataclass(frozen=True)
class LexicalFeatures(FeatureSet):
    """Word matches by spelling and by word vectors, and what they leave over."""

    @property
    def names(self) -> list[str]:
        kinds = [kind.replace(" ", "_") for kind in KINDS]
        by_sentence = [
            *(f"{how}_{part}" for how in ("matched", "same", "related") for part in WEIGHTINGS),
            *("spelling", "length", "matched_weight", "unmatched_weight"),
            *(f"{how}_{kind}" for kind in kinds for how in ("matched", "unmatched")),
            *("other_numbers", "other_names", "other_verbs", "lone_negation", "unmatched_stretch"),
            *("adjacent_matches", "displacement", "token_bigrams", "letter_trigrams"),
        ]
        return [*both_ways_names(by_sentence), *COSINES]

    def describe_batch(self, pairs: Sequence[Pair]) -> Iterator[Description]:
        return _describe(pairs)


def matched_shares(
    tokens: Tokens, parts: Sequence[np.ndarray], best: np.ndarray
) -> list[np.ndarray]:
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


def _describe(pairs: Sequence[Pair]) -> Iterator[Description]:
    tokens = Tokens(pairs)
    parts = weightings(tokens)
    vectors = [unit_rows(sentence.vectors) for sentence in tokens.sentences]
    spelling, meaning, overall = zip(
        *map(word_similarities, pairs, vectors[::2], vectors[1::2]), strict=True
    )
    best, best_spelling = best_matches(overall), best_matches(spelling)
    by_sentence = [
        *matched_shares(tokens, parts, best),
        *matched_shares(tokens, parts, best_spelling == 1),
        *matched_shares(tokens, parts, best_matches(meaning)),
        *matched_shares(tokens, parts[:1], best_spelling),
        *_amounts(tokens, best),
        *_conflicts(tokens, best, best_spelling == 1),
        *_word_order(tokens, best, overall),
        *_n_grams(tokens),
    ]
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


def _n_grams(tokens: Tokens) -> Iterator[np.ndarray]:
    """Yield the share of each sentence's token pairs, and letter triples, that the other has."""
    yield _shared_runs(tokens.hashes, tokens.lengths, 2)
    texts = [f" {' '.join(sentence.tokens)} " for sentence in tokens.sentences]
    letters = np.frombuffer("".join(texts).encode("utf-32-le", "surrogatepass"), np.uint32)
    yield _shared_runs(letters % HASHES, np.array([len(text) for text in texts]), 3)


def _shared_runs(items: np.ndarray, lengths: np.ndarray, size: int) -> np.ndarray:
    """Pack (pair, run, side) into one number, so that sorting brings shared runs together."""
    owners = np.repeat(np.arange(len(lengths)), lengths)
    starts = np.flatnonzero(owners[size - 1 :] == owners[: max(0, len(owners) - size + 1)])
    keys = owners[starts] // 2
    for offset in range(size):
        keys = keys * HASHES + items[starts + offset]
    keys = np.sort(2 * keys + owners[starts] % 2)
    keys = keys[np.diff(keys, prepend=-1) > 0]
    pairs = keys // (2 * HASHES**size)
    shared = np.bincount(pairs[1:][np.diff(keys // 2) == 0], minlength=len(lengths) // 2)
    return shared.repeat(2) / np.bincount(2 * pairs + keys % 2, minlength=len(lengths)).clip(min=1)


def _hashed_words(tokens: Tokens, best: np.ndarray) -> list[list[np.ndarray]]:
    """Give each token two slots, and put its unmatched share in one and the rest in the other."""
    slots = 2 * tokens.hashes[:, None] + np.array([0, 1], np.int32)
    amounts = np.column_stack([1 - best, best / 2]) / np.sqrt(tokens.lengths[tokens.owners, None])
    return [np.split(values.ravel(), 2 * tokens.starts[2::2]) for values in (slots, amounts)]
