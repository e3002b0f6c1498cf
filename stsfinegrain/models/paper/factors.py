"""The part-of-speech factors of many settings, as the tables that the kernels read."""

from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import numpy as np

from stsfinegrain.optimization.compiling import kernel
from stsfinegrain.optimization.settings import CLASS_WEIGHTS, Variants

COMBINATIONS: dict[str, Callable[[np.ndarray, np.ndarray], np.ndarray]] = {
    "arithmetic": lambda v, w: (v + w) / 2,
    "geometric": lambda v, w: np.sqrt(v * w),
    "harmonic": lambda v, w: 2 * v * w / (v + w),
    "larger": np.maximum,
    "smaller": np.minimum,
}
FORBIDDEN = np.uint8(128)  # a level with this bit has the factor 0
_ROUNDING = 1e-9


@cache
def mix_table(combine: str) -> np.ndarray:
    """Return the part-of-speech factor of each two class weights, given in tenths."""
    tenths = np.arange(CLASS_WEIGHTS.stop).clip(min=1).astype(float)
    return COMBINATIONS[combine](tenths[:, None], tenths) / 10


class Factors(NamedTuple):
    """A row for each setting, except that the flips which directly follow one go with its row.

    The pairing of classes c and d has the code `c * n_classes + d`. In row k its factor is
    `values[levels[k, code]]`: one byte for each keeps the table in the processor's cache.
    """

    numbers: np.ndarray  # of the setting, its parent, the one after its flips, and its family
    concerns: np.ndarray  # a pair with none of these classes keeps the parent's score
    levels: np.ndarray
    flips: np.ndarray  # by code, the number of that flip or 0; no columns if no row has one
    ceilings: np.ndarray  # each class's highest factor
    values: np.ndarray
    gains: np.ndarray  # [c, d] bounds factor(x, c) / factor(x, d), for any class x in any row
    top_gains: np.ndarray  # [d] bounds that for any c too

    @classmethod
    def of(cls, variants: Variants, combine: str) -> "Factors":
        """Lay the settings out. Those of one family differ in their weights alone."""
        weights, masks = variants.tables
        mix, (values, level_of) = mix_table(combine), _levels(combine)
        lowest, highest = weights.min(axis=0), weights.max(axis=0)
        used = mix[lowest.min() : highest.max() + 1]
        gains = (used[:, highest, None] / used[:, None, lowest]).max(axis=0) + _ROUNDING
        rows = _lay_out(variants.steps, weights, masks, mix, level_of)
        return cls(*rows, values, np.ascontiguousarray(gains), gains.max(axis=0))  # type: ignore[call-arg]


@cache
def _levels(combine: str) -> tuple[np.ndarray, np.ndarray]:
    """Return each level's factor, and the level of each two weights."""
    mix = mix_table(combine)
    distinct, level_of = np.unique(mix, return_inverse=True)
    values = np.pad(distinct, (0, 2 * int(FORBIDDEN) - len(distinct)))
    return values, level_of.reshape(mix.shape).astype(np.uint8)


@kernel()
def _lay_out(
    steps: np.ndarray, weights: np.ndarray, masks: np.ndarray, mix: np.ndarray, level_of: np.ndarray
) -> tuple[np.ndarray, ...]:
    total, size = weights.shape
    has_children = np.zeros(total, np.bool_)
    for k in range(total):
        has_children[steps[k, 0]] = True

    numbers = np.empty((total, 4), np.uint32)
    families, flipped_by = np.zeros(total, np.uint32), np.full((size, size), -1)
    count = 0
    for k in range(total):
        parent, c, d = steps[k, 0], steps[k, 1], steps[k, 2]
        families[k] = k if c != d else families[parent]
        is_leaf_flip = c != d and not has_children[k]
        if is_leaf_flip and parent == numbers[count - 1, 0] and flipped_by[c, d] != parent:
            flipped_by[c, d] = flipped_by[d, c] = parent
            numbers[count - 1, 2] = k + 1
        else:
            numbers[count, 0], numbers[count, 1] = k, parent
            numbers[count, 2], numbers[count, 3] = k + 1, families[k]
            count += 1

    concerns = np.zeros(count, np.uint64)
    levels, ceilings = np.empty((count, size * size), np.uint8), np.zeros((count, size))
    flips = np.zeros((count, size * size * (count < total)), np.uint32)
    for row in range(count):
        own = numbers[row, 0]
        for k in range(own, numbers[row, 2]):
            c, d = steps[k, 1], steps[k, 2]
            concerns[row] |= np.uint64(1 << c)
            if k > own:
                flips[row, min(c, d) * size + max(c, d)] = k
        for c in range(size):
            for d in range(size):
                v, w = weights[own, c], weights[own, d]
                is_forbidden = np.int64(masks[own, c]) >> d & 1 == 0
                levels[row, c * size + d] = level_of[v, w] + FORBIDDEN * is_forbidden
                ceilings[row, c] = max(ceilings[row, c], mix[v, w])
    return numbers[:count], concerns, levels, flips, ceilings
