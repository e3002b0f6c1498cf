"""The lexical features: what each sentence finds in the other, and what is left over.

Stored models hold regressors over these columns, so a change to them is a new feature set.
"""

import re
import zlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache

import numpy as np
from rapidfuzz.distance import Indel
from rapidfuzz.process import cdist

from stsfinegrain.models.ensemble.feature_sets import FeatureRow, FeatureSet
from stsfinegrain.normalizers.tokenizers import NEGATIONS
from stsfinegrain.preprocessing.pairs import Pair

# Serbian classes, then English ones. Any other class is a function word.
KINDS = {
    "common nouns": "Nc NN NNS",
    "names": "Np Y X NNP NNPS",
    "verbs": "Vm VB VBD VBG VBN VBP VBZ",
    "adjectives": "Ag As Ap JJ JJR JJS",
    "numerals": "M_c M_o M_m M_s CD",
    "adverbs": "Rg Rr RB RBR RBS",
}
NOUN, NAME, VERB, ADJECTIVE, NUMERAL, ADVERB, FUNCTION_WORD = range(len(KINDS) + 1)
HASHES = 1 << 16
_EPSILON = 1e-9
WORD_SLOTS = 2 * HASHES
WEIGHTINGS = ("all", "lead", "statement", "predicate", "unnamed")
COSINES = tuple(f"cosine_{part}" for part in (*WEIGHTINGS, "matched", "unmatched"))
_LEAD_TOKENS = 8  # news puts the event first, and its source and details after
_MATCHED = 0.5
_NEGATIONS = NEGATIONS["sr"] | NEGATIONS["en"]
_CHANCE_SPELLING = 0.5  # unrelated words of one language often share this much
_CHANCE_MEANING = 0.15
_REPORTING_VERB = re.compile(
    r"(izjavi|saopšti|oceni|poruči|najavi|objavi|javi|potvrdi|upozori|naglasi)(o|la|lo|li|le)"
    r"|rek(ao|la|li)|kaza(o|la|li)|ista(kao|kla|kli)|(nave|prene)(o|la|li|le)"
    r"|(saopšte|reče|najavlje|objavlje|potvrđe|ocenje)no|kaže|tvrdi|smatra|piše|pišu"
    r"|navod[ie]|prenos[ie]|javlja(ju)?|saznaje|said|says|told|announced|reported"
)
_reports = lru_cache(maxsize=1 << 15)(_REPORTING_VERB.fullmatch)
_THAT = ("da", "that")
_TITLE_TOKENS = 3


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
        return [*min_max_names(by_sentence), *COSINES]

    def extract_batch(self, pairs: Sequence[Pair]) -> Iterator[FeatureRow]:
        tokens = Tokens(pairs)
        parts = weightings(tokens)
        vectors = [unit_rows(sentence.vectors) for sentence in tokens.sentences]
        spelling, meaning, overall = zip(
            *map(word_similarities, pairs, vectors[::2], vectors[1::2]), strict=True
        )
        best, best_spelling = best_matches(overall), best_matches(spelling)
        by_sentence = [
            *tokens.means(parts, best),
            *tokens.means(parts, best_spelling == 1),
            *tokens.means(parts, best_matches(meaning)),
            tokens.mean(best_spelling, parts[0]),
            *_amounts(tokens, best),
            *_conflicts(tokens, best, best_spelling == 1),
            *_word_order(tokens, best, overall),
            *_n_grams(tokens),
        ]
        cosines, topics = compare_sums(tokens, parts, best, vectors)
        features = np.hstack([min_max(by_sentence), cosines])
        return map(FeatureRow, features, topics, *_hashed_words(tokens, best))


class Tokens:
    """The tokens of many pairs in flat arrays, so that a feature is one sum over all of them.

    Sentence 2p is the first of pair p, and sentence 2p + 1 its second.
    """

    def __init__(self, pairs: Sequence[Pair]) -> None:
        self.sentences = [sentence for pair in pairs for sentence in (pair.a, pair.b)]
        self.lengths = np.array([len(sentence) for sentence in self.sentences])
        self.starts = self.lengths.cumsum() - self.lengths
        self.owners = np.repeat(np.arange(len(self.sentences)), self.lengths)
        self.positions = np.arange(len(self.owners)) - self.starts[self.owners]
        self.rarities = np.concatenate([sentence.rarities for sentence in self.sentences])
        classes = np.concatenate([sentence.classes for sentence in self.sentences])
        self.kinds = _kinds(pairs[0].a.batch.tag_set.classes)[classes]
        self.weights = self.rarities**2
        self.hashes = np.array([_hash(t) for s in self.sentences for t in s.tokens], np.int32)

    def total(self, values: np.ndarray) -> np.ndarray:
        """Sum a value of each token over each sentence."""
        return np.bincount(self.owners, values, len(self.sentences)).astype(float)

    def mean(self, values: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """Take each sentence's weighted mean, which is 0 where nothing has weight."""
        return self.total(values * weights) / (self.total(weights) + _EPSILON)

    def means(self, weightings: Sequence[np.ndarray], values: np.ndarray) -> list[np.ndarray]:
        """Take each sentence's mean under each weighting of its tokens."""
        return [self.mean(values, weights) for weights in weightings]


def best_matches(grids: Iterable[np.ndarray]) -> np.ndarray:
    """From each pair's token-by-token grid, return each token's highest value, at least 0."""
    sides = [side for grid in grids for side in (grid, grid.T)]
    widths = np.repeat([side.shape[1] for side in sides], [len(side) for side in sides])
    cells = np.concatenate([*(side.ravel() for side in sides), np.zeros(1, np.float32)])
    best = np.maximum.reduceat(cells, widths.cumsum() - widths)  # one call, where each costs much
    return np.where(widths > 0, best.clip(min=0), 0).astype(float)


def min_max(features: Iterable[np.ndarray]) -> np.ndarray:
    """Turn features of sentences into symmetric ones of pairs: the lower and the higher."""
    by_sentence = np.column_stack(list(features))
    first, second = by_sentence[::2], by_sentence[1::2]
    return np.hstack([np.minimum(first, second), np.maximum(first, second)])


def min_max_names(names: Sequence[str]) -> list[str]:
    """Name the columns of `min_max`."""
    return [f"{name}_{end}" for end in ("min", "max") for name in names]


def unit_rows(matrix: np.ndarray) -> np.ndarray:
    """Scale each row to length 1, leaving zeros as they are."""
    return matrix / (np.sqrt(np.einsum("...i,...i->...", matrix, matrix))[..., None] + _EPSILON)


def word_similarities(pair: Pair, a: np.ndarray, b: np.ndarray) -> tuple[np.ndarray, ...]:
    """Compare the tokens by spelling, by their unit vectors, and by the stronger of the two."""
    spelling = cdist(pair.a.tokens, pair.b.tokens, scorer=Indel.normalized_similarity)
    meaning = a @ b.T
    by_meaning = 0.95 * _above_chance(meaning, _CHANCE_MEANING)
    return spelling, meaning, np.maximum(_above_chance(spelling, _CHANCE_SPELLING), by_meaning)


def _above_chance(values: np.ndarray, chance: float) -> np.ndarray:
    """Rescale similarities so that chance, and all below it, is 0."""
    return np.maximum(values - chance, 0) / (1 - chance)


def weightings(tokens: Tokens) -> list[np.ndarray]:
    """Weigh the tokens by rarity: all of them, those at the start, and those of each zone."""
    lead = np.exp(-tokens.positions / _LEAD_TOKENS)
    return [tokens.weights * part for part in (1, lead, *_zones(tokens))]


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


def _zones(tokens: Tokens) -> Iterator[np.ndarray]:
    """Yield masks: the statement, what follows the first verb, and what is no name or title.

    Two news sentences often share their speaker, and differ in what is said.
    """
    statement = np.zeros(len(tokens.owners), bool)
    for sentence, start in zip(tokens.sentences, tokens.starts.tolist(), strict=True):
        first, end = _statement(sentence.words)
        statement[start + first : start + end] = True
    yield statement

    verbs_so_far = np.cumsum(tokens.kinds == VERB)
    verbs_before = np.concatenate([[0], verbs_so_far])[tokens.starts]
    has_verb = tokens.total(tokens.kinds == VERB) > 0
    yield (verbs_so_far > verbs_before[tokens.owners]) | ~has_verb[tokens.owners]

    is_name = tokens.kinds == NAME
    before_name = np.zeros(len(is_name), bool)
    for distance in range(1, _TITLE_TOKENS + 1):
        before_name |= np.roll(is_name & (tokens.positions >= distance), -distance)
    yield statement & ~is_name & (~before_name | (tokens.kinds == VERB))


def _statement(words: tuple[str, ...]) -> tuple[int, int]:
    """Return the span of what is reported: in "X said that Y" and "Y, said X", that of Y."""
    for at, word in enumerate(words):
        if _reports(word):
            that = next((i for i in range(at, len(words) - 1) if words[i] in _THAT), None)
            if that is not None:
                return that + 1, len(words)
            if 3 * at > len(words):
                return 0, at
    return 0, len(words)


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


@lru_cache(maxsize=1 << 15)
def _hash(token: str) -> int:
    return zlib.crc32(token.encode(errors="surrogatepass")) % HASHES


@cache
def _kinds(classes: tuple[str, ...]) -> np.ndarray:
    found = {name: kind for kind, names in enumerate(KINDS.values()) for name in names.split()}
    return np.array([found.get(name, FUNCTION_WORD) for name in classes])
