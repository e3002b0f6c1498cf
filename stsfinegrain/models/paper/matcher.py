"""The matcher as the search sees it: settings in, and scores or their correlations out."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, field, replace
from functools import cached_property
from threading import BoundedSemaphore

import numpy as np

from stsfinegrain.io.files import batched
from stsfinegrain.models.paper.cells import Grid, LabelKind, Pack, packs_of
from stsfinegrain.models.paper.kernels import Factors, Work, score_settings, sum_flips, sum_scores
from stsfinegrain.optimization.class_weights import Setting
from stsfinegrain.optimization.climbing import TIE
from stsfinegrain.preprocessing.pairs import Pair

COMBINATIONS: dict[str, Callable[[np.ndarray, np.ndarray], np.ndarray]] = {
    "arithmetic": lambda v, w: (v + w) / 2,
    "geometric": lambda v, w: np.sqrt(v * w),
    "harmonic": lambda v, w: 2 * v * w / (v + w),
    "larger": np.maximum,
    "smaller": np.minimum,
}
_SETTINGS_PER_CALL = 128  # their factors stay in the processor's cache
_UNIT = np.iinfo(np.int32).max  # scores are kept as whole numbers, which take half the memory
_CLOSE = 1e-7  # more than that rounding can move an r, unless all scores are within 0.01
_long_pair_slots = BoundedSemaphore(2)  # or memory would grow with the number of cores


@dataclass(frozen=True, eq=False)
class Matcher:
    """Scores some pairs, and with their `gold` scores is the search's `Objective`."""

    pairs: Sequence[Pair]
    kind: LabelKind
    uses_frequencies: bool
    combine: str = "arithmetic"
    gold: np.ndarray = field(default_factory=lambda: np.empty(0))

    def scores(self, setting: Setting) -> np.ndarray:
        """Return each pair's score. With part-of-speech labels, it is at most 1."""
        found, factors = np.empty(len(self.pairs)), [self.factors([setting])]
        for pack, (rows, positions) in self._places.items():
            (table,) = self._tables(pack, rows, setting.string_weight, factors)
            found[positions] = table[:, 0]
        return found

    def factors(self, settings: Sequence[Setting]) -> Factors:
        """Lay settings out for the kernels."""
        weights = np.array([setting.weights for setting in settings], float).T.copy()
        mix = COMBINATIONS[self.combine]
        if_allowed = mix(weights[:, None], weights) / 10
        values = if_allowed * np.array([setting.allowed for setting in settings]).T.copy()
        ceilings = mix(weights, weights.max(axis=0)) / 10
        ceilings = np.column_stack([ceilings, ceilings.max(axis=1)])
        cap = np.inf if self.kind == "none" else 1.0
        return Factors(values, if_allowed, ceilings, values.min(axis=2), values.max(axis=2), cap)

    def on(self, positions: np.ndarray) -> "Matcher":
        return replace(
            self, pairs=[self.pairs[at] for at in positions.tolist()], gold=self.gold[positions]
        )

    def each(self, settings: Sequence[Setting]) -> np.ndarray:
        factors = list(map(self.factors, batched(settings, _SETTINGS_PER_CALL)))
        sums = [np.zeros((3, some.values.shape[2])) for some in factors]
        for pack, (rows, positions) in self._places.items():
            tables = self._tables(pack, rows, settings[0].string_weight, factors)
            for table, own in zip(tables, sums, strict=True):
                sum_scores(table, np.arange(len(rows)), self._centred[positions], own)
        return self._correlations(np.hstack(sums))

    def best_of_each(self, trials: Sequence[Sequence[Setting]], key: Hashable) -> np.ndarray:
        # Threads share the work: each takes a pack that no other is busy with, while there is one.
        while missing := [pack for pack, kept in self._kept.items() if key not in kept]:
            with (pack := min(missing, key=lambda pack: pack.lock.locked())).lock:
                if key not in self._kept[pack]:
                    self._kept[pack][key] = self._rounded(pack, trials)
        sums = np.zeros((3, sum(map(len, trials))))
        for pack, (rows, positions) in self._places.items():
            sum_scores(self._kept[pack][key], rows, self._centred[positions], sums)
        found = self._correlations(sums).reshape(len(trials), -1)
        top = found.max(axis=1, keepdims=True)
        for close in np.flatnonzero(((found < top - TIE) & (found > top - _CLOSE)).any(axis=1)):
            found[close] = self.each(trials[int(close)])
        return (found >= found.max(axis=1, keepdims=True) - TIE).argmax(axis=1)

    def flips(self, settings: Sequence[Setting], classes: Sequence[Sequence[int]]) -> np.ndarray:
        factors, masks = self.factors(settings), np.array([sum(1 << c for c in s) for s in classes])
        sums = np.zeros((len(settings), *factors.lowest.shape, 3))
        for pack, (rows, positions) in self._places.items():
            with self._grid(pack, settings[0].string_weight) as grid:
                work = Work.sized(pack.longest, 0)
                sum_flips(grid, rows, factors, work, masks, self._centred[positions], sums)
        unflipped, sums[:, 0, 0] = sums[:, :1, 0].copy(), 0
        k, c = np.array([(k, c) for k, own in enumerate(classes) for c in own]).T
        return self._correlations((unflipped[k] + sums[k, c] + sums[k, :, c]).T).T

    @cached_property
    def _places(self) -> dict[Pack, np.ndarray]:
        """For each pack, its rows that are among the pairs, and their positions there."""
        places = defaultdict(list)
        for position, (pack, row) in enumerate(packs_of(self.pairs)):
            places[pack].append((row, position))
        return {pack: np.array(found).T.copy() for pack, found in places.items()}

    @cached_property
    def _kept(self) -> dict[Pack, dict[Hashable, np.ndarray]]:
        return {pack: pack.scores((self.uses_frequencies, self.combine)) for pack in self._places}

    @cached_property
    def _centred(self) -> np.ndarray:
        return (self.gold - self.gold.mean()) * (np.ptp(self.gold) > 0)

    @contextmanager
    def _grid(self, pack: Pack, string_weight: float) -> Iterator[Grid]:
        with nullcontext() if pack.is_kept else _long_pair_slots:
            yield pack.grid(self.kind, string_weight, self.uses_frequencies)

    def _tables(
        self, pack: Pack, rows: np.ndarray, string_weight: float, factors: Sequence[Factors]
    ) -> Iterator[np.ndarray]:
        with self._grid(pack, string_weight) as grid:
            for some in factors:
                table = np.empty((len(rows), some.values.shape[2]))
                score_settings(grid, rows, some, Work.sized(pack.longest, table.shape[1]), table)
                yield table

    def _rounded(self, pack: Pack, trials: Sequence[Sequence[Setting]]) -> np.ndarray:
        rows, factors = np.arange(len(pack.cells)), list(map(self.factors, trials))
        tables = self._tables(pack, rows, trials[0][0].string_weight, factors)
        return np.hstack([np.rint(table * _UNIT).astype(np.int32) for table in tables])

    def _correlations(self, sums: np.ndarray) -> np.ndarray:
        """From the sums of the scores, of their squares, and of their products with the gold."""
        total, squares, products = sums
        spread = squares - total**2 / len(self.gold)
        scale = np.sqrt(np.abs(spread) * np.square(self._centred).sum())
        defined = (spread > TIE * squares) & (scale > 0)
        return np.divide(products, scale, out=np.full(total.shape, -np.inf), where=defined)
