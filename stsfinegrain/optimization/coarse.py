"""The coarse search over groups of classes, and the choice of where it starts."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache, reduce
from itertools import combinations
from typing import NamedTuple

import numpy as np

from stsfinegrain.optimization.objective import Objective, first_best, tied_for_best
from stsfinegrain.optimization.settings import CLASS_WEIGHTS, Change, Setting, Variants


class Start(NamedTuple):
    """The weight of every group, and whether different groups may pair."""

    weight: int
    allowed: bool


STARTS = tuple(Start(weight, allowed) for weight in (7, 10, 13) for allowed in (True, False))


def best_string_weight(
    objective: Objective, setting: Setting, string_weights: Sequence[float]
) -> Setting:
    """Return the setting with the best of these string weights."""
    settings = [setting.with_string_weight(weight) for weight in string_weights]
    return settings[first_best([objective(s) for s in settings]) if len(settings) > 1 else 0]


@dataclass(frozen=True)
class CoarseSearch:
    """Settles the groups two at a time, then combines the weights that came up."""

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
        flips, candidates = self._settle_in_twos(objective, start)
        lowest = [Change(g, g, weights[0]) for g, weights in enumerate(candidates)]
        root = Setting.uniform(self.n_groups, self.initial_string_weight, *start)
        axes = [[Change(g, g, w) for w in weights[1:]] for g, weights in enumerate(candidates)]
        grid = Variants.grid(root.changed(*flips, *lowest), [axes[g] for g in _order(len(axes))])

        weights, _ = grid.tables
        tied = tied_for_best(objective.each(grid))
        best = tied[np.lexsort(weights[tied].T[::-1])[0]]  # the first, with values ascending
        return best_string_weight(objective, grid[best], self.string_weights)

    def _settle_in_twos(
        self, objective: Objective, start: Start
    ) -> tuple[list[Change], list[list[int]]]:
        """Return the pairings to flip, and each group's candidate weights."""
        survey, trials = _survey(self.n_groups, self.initial_string_weight, start)
        best = objective.best_of_each(survey, trials[:, :, 0])
        chosen = trials[np.arange(len(trials)), best, 1:].tolist()
        flips = []
        candidates: list[set[int]] = [set() for _ in range(self.n_groups)]
        twos = combinations(range(self.n_groups), 2)
        for (g, h), (weight_g, weight_h, flipped) in zip(twos, chosen, strict=True):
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
def _survey(n_groups: int, string_weight: float, start: Start) -> tuple[Variants, np.ndarray]:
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
        for weight_g in CLASS_WEIGHTS:
            for weight_h in CLASS_WEIGHTS:
                both = Change(g, g, weight_g), Change(h, h, weight_h)
                changes = sorted(both, key=lambda change: order.index(change.first))
                for flips in [], [Change(g, h)]:  # first, as a scorer gains most from new weights
                    variant = reduce(child, [*flips, *changes], 0)
                    options.append((variant, weight_g, weight_h, bool(flips)))
        trials.append(sorted(options, key=distance))

    survey = Variants.of(Setting.uniform(n_groups, string_weight, *start), steps)
    return Variants(survey.root, survey.steps, key=(n_groups, string_weight, start)), np.array(
        trials
    )
