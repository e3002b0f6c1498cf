"""The paper's search for weights and pairings: a coarse one over groups, and the moves of a climb.

Weights are whole tenths, so that equal means equal.
"""

from collections.abc import Hashable, Iterable, Iterator, Sequence
from functools import cache
from itertools import combinations, compress, product
from typing import Any, NamedTuple, Protocol

import numpy as np

from stsfinegrain.optimization.climbing import STEPS, TIE, Move, first_best

STRING_WEIGHTS = range(3, 8)
CLASS_WEIGHTS = range(7, 14)
STARTS = tuple(product((7, 10, 13), (True, False)))  # the weight, and whether groups may pair


class Setting(NamedTuple):
    """The string weight, each class's weight, and which classes may pair."""

    string_weight: float
    weights: tuple[int, ...]
    allowed: np.ndarray

    @classmethod
    def uniform(cls, size: int, string_weight: float, weight: int, allowed: bool) -> "Setting":
        """Return the setting that treats all classes alike. A class may always pair with itself."""
        return cls(string_weight, (weight,) * size, np.eye(size, dtype=bool) | allowed)

    def with_weight(self, c: int, weight: int) -> "Setting":
        """Return a copy with another weight for one class."""
        weights = *self.weights[:c], weight, *self.weights[c + 1 :]
        return Setting(self.string_weight, weights, self.allowed)

    def flipped(self, c: int, d: int) -> "Setting":
        """Return a copy with one pairing flipped. That of a class with itself stays allowed."""
        allowed = self.allowed.copy()
        allowed[c, d] = allowed[d, c] = c == d or not allowed[c, d]
        return self._replace(allowed=allowed)


class Objective(Protocol):
    """Pearson's r on some pairs; minus infinity, which never wins, where it is undefined."""

    def on(self, positions: np.ndarray) -> "Objective":
        """Return the objective over some of its pairs."""

    def each(self, settings: Sequence[Setting]) -> np.ndarray:
        """Return r under each of some settings that have one string weight."""

    def best_of_each(self, trials: Sequence[Sequence[Setting]], key: Hashable) -> np.ndarray:
        """Return the first best of each list. The `key` names them, for other folds to reuse."""

    def flips(self, settings: Sequence[Setting], classes: Sequence[Sequence[int]]) -> np.ndarray:
        """Return a row for each setting and each c of its `classes`: r of `flipped(c, d)`, by d.

        A setting may differ from the first only in the weights of those classes.
        """


def class_moves(
    objective: Objective, string_weights: Sequence[float], setting: Setting, r: float, only: Any
) -> Iterator[Move]:
    """Yield the moves of the string weight (), a class's weight (c,), or a pairing (c, d)."""
    for weight in string_weights if only in (None, ()) else ():
        if weight - setting.string_weight in STEPS:
            moved = setting._replace(string_weight=weight)
            yield Move((), moved, objective.each([moved])[0])
    if only is not None and len(only) != 1:  # flipping a pairing back could only lower r
        return
    classes = only or range(len(setting.weights))
    steps = [(c, setting.weights[c] + step) for c, step in product(classes, STEPS)]
    reweighed = [(c, setting.with_weight(c, w)) for c, w in steps if w in CLASS_WEIGHTS]
    is_rising = objective.each([moved for _, moved in reweighed]) > r + TIE
    if not (rising := list(compress(reweighed, is_rising))) and only:
        return
    settings, own = [setting, *(moved for _, moved in rising)], [] if only else classes
    found = objective.flips(settings, [own, *([c] for c, _ in rising)])
    flips, carried = found[: len(own)], found[len(own) :]
    # A weight move carries the flip of its class that raises r most, if one does.
    for (c, moved), row in zip(rising, carried, strict=True):
        d = c if row[c] >= row.max() - TIE else first_best(row)
        yield Move((c,), moved.flipped(c, d), row[d])
    for c, d in np.argwhere(np.triu(flips > r + TIE, 1)).tolist():
        yield Move((c, d), setting.flipped(c, d), flips[c, d])


def minimize_values(objective: Objective, setting: Setting) -> Setting:
    """Lower each weight, then forbid each pairing, for as long as r does not fall."""
    classes = range(len(setting.weights))
    for c in classes:
        weights = range(setting.weights[c], CLASS_WEIGHTS.start - 1, -1)
        lowered = [setting.with_weight(c, weight) for weight in weights]
        setting = _last_before_a_fall(objective, lowered)
    for c, d in combinations(classes, 2):
        if setting.allowed[c, d]:
            setting = _last_before_a_fall(objective, [setting, setting.flipped(c, d)])
    return setting


def _last_before_a_fall(objective: Objective, settings: list[Setting]) -> Setting:
    found = objective.each(settings)
    return settings[np.argmax([*(found[1:] < found[:-1] - TIE), True])]


class Start(NamedTuple):
    """Where a coarse search starts: the groups have one weight, and all or none may pair."""

    n_groups: int
    string_weight: float
    weight: int
    allowed: bool


def choose_start(
    objective: Objective,
    starts: Sequence[Start],
    string_weights: Sequence[float],
    folds: Iterable[tuple[np.ndarray, np.ndarray]],
) -> Start:
    """Return the start whose coarse search does best on the held-out parts of these inner folds."""
    found = [
        [test.each([coarse_search(train, start, string_weights)])[0] for start in starts]
        for train, test in (map(objective.on, fold) for fold in folds)
    ]
    return starts[first_best(np.mean(found, axis=0))]


def coarse_search(objective: Objective, start: Start, string_weights: Sequence[float]) -> Setting:
    """Search the groups two at a time, then combine the weights that came up."""
    setting, trials = Setting.uniform(*start), _pairwise_trials(start)
    candidates: list[set[int]] = [set() for _ in setting.weights]
    chosen = objective.best_of_each(list(trials.values()), start)
    for (g, h), at in zip(trials, chosen, strict=True):
        _, weights, allowed = trials[g, h][at]
        candidates[g].add(weights[g])
        candidates[h].add(weights[h])
        setting.allowed[g, h] = setting.allowed[h, g] = allowed[g, h]

    grid = [setting._replace(weights=weights) for weights in product(*map(sorted, candidates))]
    setting = grid[first_best(objective.each(grid))]
    grid = [setting._replace(string_weight=weight) for weight in string_weights]
    return grid[first_best([objective.each([s])[0] for s in grid]) if len(grid) > 1 else 0]


@cache
def _pairwise_trials(start: Start) -> dict[tuple[int, int], list[Setting]]:
    """List all that differs from the start in two groups' weights and their pairing.

    The nearest to the start come first, and so win a tie.
    """
    root, trials = Setting.uniform(*start), {}
    options = list(product(CLASS_WEIGHTS, CLASS_WEIGHTS, (0, 1)))
    options.sort(key=lambda to: abs(to[0] - start.weight) + abs(to[1] - start.weight) + to[2])
    for g, h in combinations(range(start.n_groups), 2):
        both = root, root.flipped(g, h)
        trials[g, h] = [both[flip].with_weight(g, v).with_weight(h, w) for v, w, flip in options]
    return trials
