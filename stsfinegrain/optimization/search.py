"""Hill climbing, and the paper's coarse search over groups of classes that precedes it."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, reduce
from itertools import combinations, product
from typing import Any, NamedTuple

import numpy as np

from stsfinegrain.optimization.objective import (
    CLASS_WEIGHTS,
    TIE,
    Change,
    Objective,
    Setting,
    Variants,
    first_best,
)

_STEPS = (-2, -1, 1, 2)
_MIN_SHARE_OF_FIRST_GAIN = 0.05


class Move(NamedTuple):
    """One step of a climb.

    Args:
        parameter: What the move changes; anything but None.
        setting: Where it leads.
        correlation: The r there.
    """

    parameter: Any
    setting: Any
    correlation: float


def hill_climb(
    setting: Any,
    correlation: float,
    moves: Callable[[Any, float, Any], Iterable[Move]],
    keep_climbing: bool = False,
) -> Iterator[Move]:
    """Take the best move, but stay with the last parameter for as long as that raises r.

    Args:
        setting: Where the climb starts.
        correlation: The r there.
        moves: Given a setting, its r and a parameter, returns that parameter's moves, or all
            moves if the parameter is None. The first wins a tie.
        keep_climbing: Try the other parameters before stopping, as the paper says. Its Java tool
            stops once the chosen move gains no more than 5% of what the first did.

    Returns:
        Each move that is made, in turn.
    """

    def best(only: Any) -> Move | None:
        rising = [m for m in moves(setting, correlation, only) if m.correlation > correlation + TIE]
        return rising[first_best([move.correlation for move in rising])] if rising else None

    last, min_gain = None, 0.0
    while np.isfinite(correlation):
        move = None if last is None else best(last)
        if move is None or (keep_climbing and move.correlation - correlation <= min_gain):
            move = best(None)
        if move is None or move.correlation - correlation <= min_gain:
            return
        if last is None:
            min_gain = _MIN_SHARE_OF_FIRST_GAIN * (move.correlation - correlation)
        yield move
        last, setting, correlation = move


@dataclass(frozen=True)
class ClassMoves:
    """The paper's moves: of the string weight (), a class's weight (c,), or a pairing (c, d)."""

    objective: Objective
    string_weights: Sequence[float]

    def __call__(self, setting: Setting, correlation: float, only: Any) -> Iterator[Move]:
        for weight in self.string_weights if only in (None, ()) else ():
            if weight - setting.string_weight in _STEPS:
                moved = replace(setting, string_weight=weight)
                yield Move((), moved, self.objective(moved))
        if only is not None and len(only) != 1:  # flipping a pairing back could only lower r
            return
        classes = only or range(len(setting.weights))
        changes = [Change(c, d) for c, d in combinations(classes, 2)]  # quickest after the root
        changes += [
            Change(c, c, weight)
            for c, step in product(classes, _STEPS)
            if (weight := int(setting.weights[c]) + step) in CLASS_WEIGHTS
        ]
        found = self.objective.each(Variants.of(setting, [(0, *change) for change in changes]))[1:]
        rising = {changes[i]: found[i] for i in np.flatnonzero(found > correlation + TIE)}
        if reweighings := [change for change in rising if change.first == change.second]:
            yield from self._with_best_flips(setting, reweighings)
        for change, r in rising.items():
            if change.first != change.second:
                yield Move(change[:2], setting.changed(change), r)

    def _with_best_flips(self, setting: Setting, reweighings: list[Change]) -> Iterator[Move]:
        """Let each weight move carry the flip of its class that raises r most, if one does."""
        size = len(setting.weights)
        steps: list[tuple[int, ...]] = []
        for change in reweighings:
            parent, c = len(steps) + 1, change.first
            steps += [(0, *change), *((parent, c, d, 0) for d in range(size) if d != c)]
        variants = Variants.of(setting, steps)
        found = self.objective.each(variants)
        for alone, change in zip(range(1, len(variants), size), reweighings, strict=True):
            best = alone + first_best(found[alone : alone + size])
            yield Move((change.first,), variants[best], found[best])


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


class Start(NamedTuple):
    """The weight of every group, and whether different groups may pair."""

    weight: int
    allowed: bool


STARTS = tuple(Start(weight, allowed) for weight in (7, 10, 13) for allowed in (True, False))


@dataclass(frozen=True)
class CoarseSearch:
    """Searches the groups two at a time, then combines the weights that came up."""

    n_groups: int
    initial_string_weight: float
    string_weights: Sequence[float]

    def choose_start(
        self, objective: Objective, folds: Iterable[tuple[np.ndarray, np.ndarray]]
    ) -> Start:
        """Return the start whose result does best on the held-out parts of these inner folds."""
        parts = [(objective.on(train), objective.on(held_out)) for train, held_out in folds]
        means = [np.mean([test(self.run(train, s)) for train, test in parts]) for s in STARTS]
        return STARTS[first_best(np.array(means))]

    def run(self, objective: Objective, start: Start) -> Setting:
        """Return the best setting over groups that is found from this start."""
        flips, candidates = self._search_pairwise(objective, start)
        lowest = [Change(g, g, weights[0]) for g, weights in enumerate(candidates)]
        root = Setting.uniform(self.n_groups, self.initial_string_weight, *start)
        axes = [[Change(g, g, w) for w in weights[1:]] for g, weights in enumerate(candidates)]
        grid = Variants.grid(root.changed(*flips, *lowest), [axes[g] for g in _order(len(axes))])

        (weights, _), found = grid.tables, objective.each(grid)
        tied = np.flatnonzero(found >= found.max() - TIE)
        best = grid[tied[np.lexsort(weights[tied].T[::-1])[0]]]  # the first, with values ascending
        settings = [replace(best, string_weight=weight) for weight in self.string_weights]
        return settings[first_best(list(map(objective, settings))) if len(settings) > 1 else 0]

    def _search_pairwise(
        self, objective: Objective, start: Start
    ) -> tuple[list[Change], list[list[int]]]:
        """Return the pairings to flip, and each group's candidate weights."""
        grid, trials = _pairwise_grid(self.n_groups, self.initial_string_weight, start)
        best = objective.best_of_each(grid, trials[:, :, 0])
        chosen = trials[np.arange(len(trials)), best, 1:].tolist()
        flips = []
        candidates: list[set[int]] = [set() for _ in range(self.n_groups)]
        group_pairs = combinations(range(self.n_groups), 2)
        for (g, h), (weight_g, weight_h, flipped) in zip(group_pairs, chosen, strict=True):
            candidates[g].add(weight_g)
            candidates[h].add(weight_h)
            if flipped:
                flips.append(Change(g, h))
        return flips, [sorted(weights) for weights in candidates]


def _order(n_groups: int) -> list[int]:
    """Return the order in which to change the groups. It affects only the speed.

    A change to a group that a pair lacks costs nothing if it comes last. The groups are listed
    from common to rare, except that the last, the function words, is in nearly every pair.
    """
    return [n_groups - 1, *range(n_groups - 1)]


@cache
def _pairwise_grid(
    n_groups: int, string_weight: float, start: Start
) -> tuple[Variants, np.ndarray]:
    """List all that differs from the start in two groups' weights and their pairing.

    Also return, for each two groups, rows of (variant, weight, weight, flipped), the nearest to
    the start first, since that one wins a tie.
    """
    steps: list[tuple[int, ...]] = []

    @cache
    def child(parent: int, change: Change) -> int:
        if change.first == change.second and change.weight == start.weight:
            return parent
        steps.append((parent, *change))
        return len(steps)

    def distance(option: tuple[int, int, int, bool]) -> int:
        _, weight_g, weight_h, flipped = option
        return abs(weight_g - start.weight) + abs(weight_h - start.weight) + flipped

    order, trials = _order(n_groups), []
    for g, h in combinations(range(n_groups), 2):
        options = []
        for weight_g, weight_h in product(CLASS_WEIGHTS, repeat=2):
            both = Change(g, g, weight_g), Change(h, h, weight_h)
            changes = sorted(both, key=lambda change: order.index(change.first))
            for flips in [], [Change(g, h)]:  # first, as a scorer gains most from new weights
                variant = reduce(child, [*flips, *changes], 0)
                options.append((variant, weight_g, weight_h, bool(flips)))
        trials.append(sorted(options, key=distance))

    grid = Variants.of(Setting.uniform(n_groups, string_weight, *start), steps)
    return replace(grid, key=(n_groups, string_weight, start)), np.array(trials)
