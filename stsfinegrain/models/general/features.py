"""What the head weighs. Each feature is the same for either order of the two texts.

A stored head has weights for each, so a change to them needs a new kind of record.
"""

from collections import Counter
from math import log

import numpy as np
from rapidfuzz.distance import Indel
from rapidfuzz.process import cdist

from stsfinegrain.models.general.checks import run_checks
from stsfinegrain.models.general.comparer import CONFLICTS, Comparison
from stsfinegrain.models.general.words import match_keys
from stsfinegrain.preprocessing.pairs import Pair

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
_SURE = 6  # a logit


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
        min(max(float(logits.max()), -_SURE), _SURE),
        *map(log, lengths),
        *(1 / (1 + length - shared) for length in reversed(lengths)),
        *sorted([(gaps[0] * pair.a.rarities).max(), (gaps[1] * pair.b.rarities).max()]),
        shared == lengths[0],
        Indel.normalized_similarity(*keys),
        Indel.normalized_similarity(pair.a.words, pair.b.words),
    ]
