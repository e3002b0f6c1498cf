"""The matcher as the search sees it: settings and pairs in, scores out."""

import random
from collections.abc import Callable, Sequence
from functools import cache

import numpy as np

from stsfinegrain.models.matching.kernels import Scratch, Settings, score_variants
from stsfinegrain.models.matching.packing import Labels, PackedPairs
from stsfinegrain.optimization.settings import CLASS_WEIGHTS, Variants
from stsfinegrain.preprocessing.pairs import Pair, per_pair

_PAIRS_PER_STEP = 32
COMBINATIONS: dict[str, Callable[[np.ndarray, np.ndarray], np.ndarray]] = {
    "arithmetic": lambda v, w: (v + w) / 2,
    "geometric": lambda v, w: np.sqrt(v * w),
    "harmonic": lambda v, w: 2 * v * w / (v + w),
    "larger": np.maximum,
    "smaller": np.minimum,
}


@cache
def mix_table(combine: str) -> np.ndarray:
    """Return the part-of-speech factor of each two class weights, given in tenths."""
    tenths = np.arange(CLASS_WEIGHTS.stop).clip(min=1).astype(float)
    return COMBINATIONS[combine](tenths[:, None], tenths) / 10


class Matcher:
    """Scores a fixed list of pairs. Scores that other folds will need too are kept on the pairs."""

    def __init__(
        self, pairs: Sequence[Pair], packed: PackedPairs, labels: Labels, combine: str, cap: float
    ) -> None:
        self._pairs = pairs
        self._packed = packed
        self._labels = labels
        self._combine = combine
        self._cap = cap
        self._latest: dict[object, np.ndarray] = {}

    def __call__(self, variants: Variants, indices: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        if variants.key is None:
            return self._scores(variants, indices), np.arange(len(indices))
        if variants.key not in self._latest:
            self._latest = {variants.key: self._shared_scores(variants)}
        return self._latest[variants.key], indices

    def _shared_scores(self, variants: Variants) -> np.ndarray:
        """Return every pair's scores, working out only those that no other fold has."""
        key = (variants.key, self._combine, self._packed.uses_frequencies)
        shelves = [_shelf(pair) for pair in self._pairs]
        missing = [i for i, shelf in enumerate(shelves) if key not in shelf]
        # The order changes no score. A random one lets folds on other threads share the work.
        random.Random().shuffle(missing)
        for start in range(0, len(missing), _PAIRS_PER_STEP):
            new = [i for i in missing[start : start + _PAIRS_PER_STEP] if key not in shelves[i]]
            for i, scores in zip(new, self._scores(variants, np.array(new, int)), strict=True):
                shelves[i][key] = scores
        return np.array([shelf[key] for shelf in shelves])

    def _scores(self, variants: Variants, indices: np.ndarray) -> np.ndarray:
        scores = np.empty((len(indices), len(variants)))
        cells = self._packed.sorted_cells(variants.root.string_weight)
        settings = Settings.of(variants, mix_table(self._combine))
        scratch = Scratch.sized(self._packed.longest, *settings.weights.shape)
        layout, labels = self._packed.layout, self._labels
        score_variants(layout, labels, cells, settings, indices, self._cap, scratch, scores)
        return scores


@per_pair
def _shelf(pair: Pair) -> dict[object, np.ndarray]:
    return {}
