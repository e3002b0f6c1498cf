"""The settings that the search visits, and what it maximizes: Pearson's r on training pairs.

Weights are whole tenths, so that equal means equal.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from stsfinegrain.optimization.compiling import kernel

TIE = 1e-12
STRING_WEIGHTS = range(3, 8)
CLASS_WEIGHTS = range(7, 14)


class Change(NamedTuple):
    """A new weight for one class where `first == second`, else a flip of their pairing."""

    first: int
    second: int
    weight: int = 0


@dataclass(frozen=True, eq=False)
class Setting:
    """The string weight, each class's weight, and which classes may pair."""

    string_weight: float
    weights: np.ndarray
    allowed: np.ndarray

    @classmethod
    def uniform(cls, size: int, string_weight: float, weight: int, allowed: bool) -> "Setting":
        """Return the setting that treats all classes alike. A class may always pair with itself."""
        return cls(string_weight, np.full(size, weight), np.eye(size, dtype=bool) | allowed)

    def changed(self, *changes: Change) -> "Setting":
        """Return a copy with these changes made."""
        weights, allowed = self.weights.copy(), self.allowed.copy()
        for first, second, weight in changes:
            if first == second:
                weights[first] = weight
            else:
                allowed[first, second] = allowed[second, first] = not allowed[first, second]
        return Setting(self.string_weight, weights, allowed)


@dataclass(frozen=True, eq=False)
class Variants:
    """Many settings, as a tree: number 0 is the root, and each other is an earlier one changed.

    A row of `steps` is a setting's parent and then its `Change`. Where a change does not touch
    a pair, a scorer can copy the parent's score. Variants with a `key` depend on no gold score,
    so a scorer may keep their scores for other folds.
    """

    root: Setting
    steps: np.ndarray
    key: object = None

    @classmethod
    def of(cls, root: Setting, steps: Sequence[Sequence[int]] | np.ndarray = ()) -> "Variants":
        """Return the root, followed by the settings that these steps lead to."""
        rows = np.zeros((len(steps) + 1, 4), np.int32)
        rows[1:] = np.reshape(steps, (-1, 4))
        return cls(root, rows)

    @classmethod
    def grid(cls, root: Setting, axes: Sequence[Sequence[Change]]) -> "Variants":
        """Return every way of making at most one change from each axis."""
        steps = np.zeros((1, 4), np.int32)
        for axis in axes:
            parents = np.arange(len(steps), dtype=np.int32)[:, None]
            children = [np.hstack([parents, np.tile(change, (len(parents), 1))]) for change in axis]
            steps = np.vstack([steps, *children], dtype=np.int32)
        return cls(root, steps)

    def __len__(self) -> int:
        return len(self.steps)

    def __getitem__(self, index: int) -> Setting:
        parent, *change = self.steps[index].tolist()
        return self[parent].changed(Change(*change)) if index else self.root

    @cached_property
    def tables(self) -> tuple[np.ndarray, np.ndarray]:
        """For each setting and class: its weight, and a bit mask of its allowed partners."""
        size = len(self.root.weights)
        weights = np.empty((len(self), size), np.uint8)
        masks = np.empty((len(self), size), np.uint64)
        weights[0] = self.root.weights
        masks[0] = self.root.allowed @ (1 << np.arange(size, dtype=np.int64))
        if len(self) > 1:
            _unfold(self.steps, weights, masks)
        return weights, masks


class Scores(NamedTuple):
    """The pairs at `positions` among those asked for have these `rows` of the table.

    The table has a column for each setting. If it holds whole numbers, they are rounded multiples.
    """

    table: np.ndarray
    rows: np.ndarray
    positions: np.ndarray


@dataclass(frozen=True)
class Objective:
    """The correlation of a scorer with the gold scores, over the pairs at `indices`.

    Given variants and the indices of some pairs, `scorer` yields their scores, a block at a time.
    """

    scorer: Callable[[Variants, np.ndarray], Iterable[Scores]]
    gold: np.ndarray
    indices: np.ndarray

    def on(self, positions: np.ndarray) -> "Objective":
        """Return the objective over some of these pairs."""
        return Objective(self.scorer, self.gold[positions], self.indices[positions])

    def __call__(self, setting: Setting) -> float:
        return float(self.each(Variants.of(setting))[0])

    def each(self, variants: Variants) -> np.ndarray:
        """Return r under each setting; minus infinity, which never wins, where it is undefined."""
        return self._correlations(replace(variants, key=None) if variants.key else variants)[0]

    def best_of_each(self, variants: Variants, options: np.ndarray) -> np.ndarray:
        """Return the position of the first best setting in each row of settings' numbers.

        Rounded scores serve, unless a call is so close that their rounding could decide it.
        """
        correlations, error = self._correlations(variants)
        found = correlations[options]
        cutoff = found.max(axis=1, keepdims=True) - TIE
        if ((found < cutoff) & (found >= cutoff - 2 * error)).any():
            found = self.each(variants)[options]
            cutoff = found.max(axis=1, keepdims=True) - TIE
        return (found >= cutoff).argmax(axis=1)

    def _correlations(self, variants: Variants) -> tuple[np.ndarray, float]:
        """Also return the most by which rounded scores can have moved an r."""
        gold = self.gold - self.gold.mean()
        sums, rounding = np.zeros((3, len(variants))), 0.0
        for table, rows, positions in self.scorer(variants, self.indices):
            _add_sums(table, rows, gold[positions], sums)
            rounding = 0.5 if table.dtype.kind == "i" else 0.0

        total, squares, products = sums
        spread = squares - total**2 / len(gold)
        defined = (spread > TIE * squares) & (np.ptp(self.gold) > 0)
        scale = np.sqrt(np.abs(spread) * np.square(gold).sum())
        found = np.divide(products, scale, out=np.full(len(variants), -np.inf), where=defined)
        return found, rounding * np.sqrt(len(gold) / spread.min(initial=np.inf, where=defined))


def first_best(correlations: Sequence[float] | np.ndarray) -> int:
    """Return the first index whose r ties with the highest.

    >>> first_best([0.5, 0.7, 0.7 + 1e-13])
    1
    """
    return int(np.argmax(np.asarray(correlations) >= np.max(correlations) - TIE))


@kernel()
def _unfold(steps: np.ndarray, weights: np.ndarray, masks: np.ndarray) -> None:
    for k in range(1, len(steps)):
        parent, first, second = steps[k, 0], steps[k, 1], steps[k, 2]
        for c in range(weights.shape[1]):
            weights[k, c], masks[k, c] = weights[parent, c], masks[parent, c]
        if first == second:
            weights[k, first] = steps[k, 3]
        else:
            masks[k, first] ^= np.uint64(1 << second)
            masks[k, second] ^= np.uint64(1 << first)


@kernel()
def _add_sums(scores: np.ndarray, rows: np.ndarray, gold: np.ndarray, sums: np.ndarray) -> None:
    total, squares, products = sums[0], sums[1], sums[2]
    for pair in range(len(gold)):
        wanted, row = gold[pair], scores[rows[pair]]
        for k in range(len(total)):
            score = np.float64(row[k])
            total[k] += score
            squares[k] += score * score
            products[k] += score * wanted
