"""The matcher as the search sees it: settings and pairs in, scores out."""

from collections.abc import Callable, Sequence
from functools import cache

import numpy as np

from stsfinegrain.models.matching.kernels import Scratch, Settings, score_variants
from stsfinegrain.models.matching.packing import Labels, PackedPairs
from stsfinegrain.optimization.settings import CLASS_WEIGHTS, Variants
from stsfinegrain.preprocessing.pairs import Pair, per_pair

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

    def __call__(self, variants: Variants, indices: np.ndarray) -> np.ndarray:
        if variants.key is None:
            return self._scores(variants, indices)
        key = (variants.key, self._combine, self._packed.uses_frequencies)
        shelves = [_shelf(self._pairs[i]) for i in indices.tolist()]
        new = [at for at, shelf in enumerate(shelves) if key not in shelf]
        if new:
            for at, scores in zip(new, self._scores(variants, indices[new]), strict=True):
                shelves[at][key] = scores
        return np.array([shelf[key] for shelf in shelves])

    def _scores(self, variants: Variants, indices: np.ndarray) -> np.ndarray:
        scores = np.empty((len(indices), len(variants)))
        cells = self._packed.sorted_cells(variants.root.string_weight)
        weights, masks, precedes_flip = variants.tables
        settings = Settings(variants.steps, weights, masks, precedes_flip, mix_table(self._combine))
        scratch = Scratch.sized(self._packed.longest, *weights.shape)
        layout, labels = self._packed.layout, self._labels
        score_variants(layout, labels, cells, settings, indices, self._cap, scratch, scores)
        return scores


@per_pair
def _shelf(pair: Pair) -> dict[object, np.ndarray]:
    return {}
