"""What the head weighs, with two rule checks. Each is the same for either order of the texts.

A stored head has weights for each, so a change to them needs a new kind of record.
"""

from collections import Counter
from math import log

import numpy as np
from rapidfuzz.distance import Indel
from rapidfuzz.process import cdist

from stsfinegrain.models.base import Clash
from stsfinegrain.models.general.networks import CONFLICTS, Comparison, match_keys
from stsfinegrain.normalizers.quantities import Quantity, quantities
from stsfinegrain.normalizers.tokenizers import NEGATIONS
from stsfinegrain.preprocessing.pairs import Pair, Sentence

_ENDS = ("min", "max")  # of the two texts' values
OVERLAPS = ("cosine", *(f"matched_by_{by}_{end}" for by in ("vector", "spelling") for end in _ENDS))
JUDGEMENTS = ("network", "no_negation", "no_other_number")
DIFFERENCES = (
    *(f"chance_of_{kind}" for kind in CONFLICTS),
    "conflict_logit",
    *(f"{name}_{end}" for name in ("log_length", "few_unmatched", "worst_match") for end in _ENDS),
    *("contained", "order_of_stems", "order_of_words"),
)
NAMES = (*OVERLAPS, *JUDGEMENTS, *DIFFERENCES)
_CHANCE_SPELLING = 0.5  # unrelated words of one language often share this much
_MAX_LOGIT = 6
_NEGATIONS = (NEGATIONS["sr"] - {"ni"}) | {"bez"}  # "ni" only repeats a verb's negation
_PREPOSITIONS = frozenset(["u", "o", "ka", "po", "prema"])  # "u Nišu" is typed like "nisu"
_REACH = 4  # words, from a negation to what it denies
_MIN_RARITY = 0.28  # below it lie the pronouns, prepositions and auxiliaries


def pair_features(pair: Pair, found: Comparison) -> list[float]:
    """Return a value for each of the `NAMES`."""
    keys = match_keys(pair.a), match_keys(pair.b)
    letters = cdist(*keys, scorer=Indel.normalized_similarity)
    spelling = np.maximum(letters - _CHANCE_SPELLING, 0) / (1 - _CHANCE_SPELLING)
    weights = pair.a.rarities**2, pair.b.rarities**2
    clashes = [clash.kind for clash in run_checks(pair)]
    return [
        found.cosine,
        *_matched_shares(found.grid, *weights),
        *_matched_shares(spelling, *weights),
        found.score,
        "negation" not in clashes,
        "number" not in clashes,
        *_differences(pair, found, keys),
    ]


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
