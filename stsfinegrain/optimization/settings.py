"""The points that the search visits. Weights are whole tenths, so that equal means equal."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from stsfinegrain.optimization.compiling import kernel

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

    def with_string_weight(self, string_weight: float) -> "Setting":
        """Return a copy with another string weight."""
        return replace(self, string_weight=string_weight)

    def changed(self, *changes: Change) -> "Setting":
        """Return a copy with these changes made."""
        weights, allowed = self.weights.copy(), self.allowed.copy()
        for first, second, weight in changes:
            if first == second:
                weights[first] = weight
            else:
                allowed[first, second] = allowed[second, first] = not allowed[first, second]
        return Setting(self.string_weight, weights, allowed)

    def spread(self, groups: np.ndarray) -> "Setting":
        """Turn a setting over groups into one over classes, given each class's group."""
        return Setting(self.string_weight, self.weights[groups], self.allowed[groups][:, groups])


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
        weights, masks = self.tables
        bits = np.arange(len(self.root.weights), dtype=np.uint64)
        allowed = (masks[index][:, None] >> bits & np.uint64(1)).astype(bool)
        return Setting(self.root.string_weight, weights[index].astype(int), allowed)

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
