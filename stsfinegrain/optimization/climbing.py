"""Hill climbing over single classes, from the coarse search's result."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import NamedTuple

import numpy as np

from stsfinegrain.optimization.objective import TIE, Objective, first_best
from stsfinegrain.optimization.settings import CLASS_WEIGHTS, Change, Setting, Variants

_STEPS = (-2, -1, 1, 2)
_LEAST_SHARE_OF_FIRST_GAIN = 0.05

# () is the string weight, (c,) the weight of class c, and (c, d) the pairing of c and d.
Parameter = tuple[int, ...]


class Move(NamedTuple):
    """The parameter that a move changes, where it leads, and the r there."""

    parameter: Parameter
    setting: Setting
    correlation: float


@dataclass(frozen=True)
class HillClimbing:
    """Takes the best move, but stays with the last parameter for as long as that raises r.

    Like the authors' Java tool it stops once that parameter gains too little, unless
    `keep_climbing` lets it turn to the others first, as their paper describes.
    """

    objective: Objective
    string_weights: Sequence[float]
    keep_climbing: bool = False

    def run(self, setting: Setting) -> Iterator[Move]:
        """Yield each move that is made."""
        correlation = self.objective(setting)
        last: Parameter | None = None
        least_gain = 0.0
        while np.isfinite(correlation):
            move = None if last is None else self._best_move(setting, correlation, last)
            if move is None or (
                self.keep_climbing and move.correlation - correlation <= least_gain
            ):
                move = self._best_move(setting, correlation)
            if move is None or move.correlation - correlation <= least_gain:
                return
            if last is None:
                least_gain = _LEAST_SHARE_OF_FIRST_GAIN * (move.correlation - correlation)
            yield move
            last, setting, correlation = move

    def _best_move(
        self, setting: Setting, correlation: float, only: Parameter | None = None
    ) -> Move | None:
        """Return the best move that raises r, of one parameter or of all."""
        classes = range(len(setting.weights))
        moves = []
        if only in (None, ()):
            moves += self._string_moves(setting)
        if only is None:
            moves += self._class_moves(
                setting, correlation, classes, list(combinations(classes, 2))
            )
        elif len(only) == 1:  # flipping the last pairing back could only lower r
            moves += self._class_moves(setting, correlation, only, [])
        moves = [move for move in moves if move.correlation > correlation + TIE]
        return moves[first_best([move.correlation for move in moves])] if moves else None

    def _string_moves(self, setting: Setting) -> list[Move]:
        near = [w for w in self.string_weights if w - setting.string_weight in _STEPS]
        return [
            Move((), moved, self.objective(moved))
            for moved in map(setting.with_string_weight, near)
        ]

    def _class_moves(
        self,
        setting: Setting,
        correlation: float,
        classes: Sequence[int],
        pairings: list[tuple[int, int]],
    ) -> list[Move]:
        """Return the weight moves and the flips that raise r."""
        changes = [Change(c, d) for c, d in pairings]  # quickest right after their parent
        changes += [
            Change(c, c, setting.weights[c] + step)
            for c in classes
            for step in _STEPS
            if int(setting.weights[c]) + step in CLASS_WEIGHTS
        ]
        found = self.objective.each(Variants.of(setting, [(0, *change) for change in changes]))[1:]
        rising = [(changes[i], found[i]) for i in np.flatnonzero(found > correlation + TIE)]

        reweighings = [change for change, _ in rising if change.first == change.second]
        flips = [(change, r) for change, r in rising if change.first != change.second]
        return self._with_best_flips(setting, reweighings) + [
            Move(flip[:2], setting.changed(flip), r) for flip, r in flips
        ]

    def _with_best_flips(self, setting: Setting, reweighings: list[Change]) -> list[Move]:
        """Let each weight move carry the flip of its class that raises r most, if one does."""
        if not reweighings:
            return []
        size = len(setting.weights)
        steps: list[tuple[int, ...]] = []
        for change in reweighings:
            parent, c = len(steps) + 1, change.first
            steps += [(0, *change), *((parent, c, d, 0) for d in range(size) if d != c)]
        variants = Variants.of(setting, steps)
        found = self.objective.each(variants)

        moves = []
        for alone, change in zip(range(1, len(variants), size), reweighings, strict=True):
            best = alone + first_best(found[alone : alone + size])
            moves.append(Move((change.first,), variants[best], found[best]))
        return moves


def minimize_values(objective: Objective, setting: Setting) -> Setting:
    """Lower each weight, then forbid each pairing, for as long as r does not fall."""
    correlation = objective(setting)

    def attempt(change: Change) -> bool:
        nonlocal setting, correlation
        lowered = setting.changed(change)
        found = objective(lowered)
        if found < correlation - TIE:
            return False
        setting, correlation = lowered, found
        return True

    classes = range(len(setting.weights))
    for c in classes:
        for weight in reversed(range(CLASS_WEIGHTS.start, setting.weights[c])):
            if not attempt(Change(c, c, weight)):
                break
    for c, d in combinations(classes, 2):
        if setting.allowed[c, d]:
            attempt(Change(c, d))
    return setting
