"""What the head weighs, with two rule checks. Each is the same for either order of the texts.

A stored head has weights for the first so many, so features can be added but never changed.
"""

from collections import Counter
from collections.abc import Hashable, Iterable
from itertools import pairwise
from math import log

import numpy as np
from rapidfuzz.distance import Indel

from stsfinegrain.models.base import Clash
from stsfinegrain.models.general.networks import CONFLICTS, Comparison, match_keys
from stsfinegrain.normalizers.quantities import Quantity, quantities
from stsfinegrain.normalizers.tokenizers import NEGATIONS
from stsfinegrain.preprocessing.pairs import Pair, Sentence

_ENDS = ("min", "max")  # of the two texts' values
_SOFT_STEPS = (0.45, 0.65, 0.85)  # of a word's best match
_COVERAGE = (
    *(f"matched_at_{step}" for step in _SOFT_STEPS),
    *("unmatched_rarity", "matched_common_words", "matched_in_worst_half", "own_numbers"),
)
NAMES = (
    "cosine",
    *(f"matched_by_{by}_{end}" for by in ("vector", "spelling") for end in _ENDS),
    *("network", "no_negation", "no_other_number"),
    *(f"chance_of_{kind}" for kind in CONFLICTS),
    "conflict_logit",
    *(f"{name}_{end}" for name in ("log_length", "few_unmatched", "worst_match") for end in _ENDS),
    *("contained", "order_of_stems", "order_of_words"),
    *(f"{name}_{end}" for name in _COVERAGE for end in _ENDS),
    *("shared_stems", "shared_bigrams"),
)
_NAME_RARITY = 0.72  # above it lie most names
_MAX_LOGIT = 6
_NEGATIONS = (NEGATIONS["sr"] - {"ni"}) | {"bez"}  # "ni" only repeats a verb's negation
_PREPOSITIONS = frozenset(["u", "o", "ka", "po", "prema"])  # "u Nišu" is typed like "nisu"
_REACH = 4  # words, from a negation to what it denies
_MIN_RARITY = 0.28  # below it lie the pronouns, prepositions and auxiliaries


def pair_features(pair: Pair, found: Comparison) -> list[float]:
    """Return a value for each of the `NAMES`."""
    keys = match_keys(pair.a), match_keys(pair.b)
    weights = pair.a.rarities**2, pair.b.rarities**2
    clashes = [clash.kind for clash in run_checks(pair)]
    alike = np.maximum(found.grid, found.spelling)
    coverage = [
        _coverage(alike.max(axis=1), pair.a, set(keys[0]) - set(keys[1])),
        _coverage(alike.max(axis=0), pair.b, set(keys[1]) - set(keys[0])),
    ]
    return [
        found.cosine,
        *_matched_shares(found.grid, *weights),
        *_matched_shares(found.spelling, *weights),
        found.score,
        "negation" not in clashes,
        "number" not in clashes,
        *_differences(pair, found, keys),
        *np.sort(coverage, axis=0).T.ravel(),
        _dice(*keys),
        _dice(*map(pairwise, keys)),
    ]


def _coverage(best: np.ndarray, sentence: Sentence, own_keys: set[str]) -> list[float]:
    """Describe how much of a text the other covers, from each word's `best` match there."""
    rarities, half = sentence.rarities, (len(best) + 1) // 2
    weights = rarities**2 + 1e-3
    soft = 1 / (1 + np.exp(12 * (np.array(_SOFT_STEPS)[:, None] - best)))
    common = weights * np.where(rarities < _NAME_RARITY, 1, 0.01)
    return [
        *(soft * weights).sum(axis=1) / weights.sum(),
        log(1 + ((1 - soft[1]) * weights).sum()),
        (soft[1] * common).sum() / common.sum(),
        min(
            (soft[1] * weights)[at].sum() / weights[at].sum()
            for at in (slice(half), slice(-half, None))
        ),
        log(1 + sum(key.startswith("=") for key in own_keys)),
    ]


def _dice(first: Iterable[Hashable], second: Iterable[Hashable]) -> float:
    a, b = Counter(first), Counter(second)
    return 2 * (a & b).total() / max(a.total() + b.total(), 1)


def _matched_shares(grid: np.ndarray, first: np.ndarray, second: np.ndarray) -> list[float]:
    return sorted(
        [grid.max(axis=1) @ first / first.sum(), grid.max(axis=0) @ second / second.sum()]
    )


def _differences(pair: Pair, found: Comparison, keys: tuple[list[str], list[str]]) -> list[float]:
    """Describe how the texts differ, which tells a near copy with one change from a rewording."""
    logits = np.maximum(found.evidence_a.max(axis=0), found.evidence_b.max(axis=0))
    shared = (Counter(keys[0]) & Counter(keys[1])).total()
    lengths = sorted(map(len, keys))
    gaps = 1 - found.grid.max(axis=1), 1 - found.grid.max(axis=0)
    return [
        *((1 + np.tanh(logits / 2)) / 2).tolist(),  # the logistic function, with no overflow
        min(max(float(logits.max()), -_MAX_LOGIT), _MAX_LOGIT),
        *map(log, lengths),
        *(1 / (1 + length - shared) for length in reversed(lengths)),
        *sorted([(gaps[0] * pair.a.rarities).max(), (gaps[1] * pair.b.rarities).max()]),
        shared == lengths[0],
        Indel.normalized_similarity(*keys),
        Indel.normalized_similarity(pair.a.words, pair.b.words),
    ]


def run_checks(pair: Pair) -> list[Clash]:
    """Return what the checks for negation and for numbers find in a pair from `PREPROCESSOR`."""
    return [clash for clash in (_negation(pair), _numbers(pair)) if clash.a or clash.b]


def _negation(pair: Pair) -> Clash:
    """One sentence has more negations, and one of them denies a word that the other has too."""
    first, second = _negations(pair.a), _negations(pair.b)
    return Clash(
        "negation",
        _denying(first, pair.a, pair.b) if len(first) > len(second) else (),
        _denying(second, pair.b, pair.a) if len(second) > len(first) else (),
    )


def _negations(sentence: Sentence) -> list[int]:
    words = sentence.words
    return [
        at
        for at, (before, word) in enumerate(zip(("", *words), words, strict=False))
        if word in _NEGATIONS and not (word == "nisu" and before in _PREPOSITIONS)
    ]


def _denying(negations: list[int], own: Sentence, other: Sentence) -> tuple[int, ...]:
    rarities, shared = own.rarities, set(other.tokens)

    def denied(at: int) -> int:
        after = range(at + 1, min(at + 1 + _REACH, len(own)))
        content = [i for i in after if rarities[i] >= _MIN_RARITY]
        return [*content, *after, at - 1][0]

    return tuple(at for at in negations if own.tokens[denied(at)] in shared)


def _numbers(pair: Pair) -> Clash:
    """Each sentence names a number, month or weekday that the other lacks."""
    first, second = list(quantities(pair.a.words)), list(quantities(pair.b.words))
    a, b = _lacking(first, second), _lacking(second, first)
    return Clash("number", a, b) if a and b else Clash("number", (), ())


def _lacking(own: list[Quantity], other: list[Quantity]) -> tuple[int, ...]:
    extra = Counter(found.value for found in own) - Counter(found.value for found in other)
    return tuple(at for start, end, value in own if value in extra for at in range(start, end))
