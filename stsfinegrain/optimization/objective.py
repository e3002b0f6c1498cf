"""What the search maximizes: Pearson's r on a set of training pairs."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from stsfinegrain.optimization.compiling import kernel
from stsfinegrain.optimization.settings import Setting, Variants

TIE = 1e-12


class Scores(NamedTuple):
    """The pairs at `positions` among those asked for have these `rows` of the table.

    The table has a column for each setting. If it holds whole numbers, they are rounded multiples.
    """

    table: np.ndarray
    rows: np.ndarray
    positions: np.ndarray


# Given variants and the indices of some pairs, yields their scores, a block at a time.
Scoring = Callable[[Variants, np.ndarray], Iterable[Scores]]


@dataclass(frozen=True)
class Objective:
    """The correlation of a scorer with the gold scores, over the pairs at `indices`."""

    scorer: Scoring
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
        least = found.max(axis=1, keepdims=True) - TIE
        if ((found < least) & (found >= least - 2 * error)).any():
            found = self.each(variants)[options]
            least = found.max(axis=1, keepdims=True) - TIE
        return (found >= least).argmax(axis=1)

    def _correlations(self, variants: Variants) -> tuple[np.ndarray, float]:
        """Also return the most by which rounded scores can have moved an r."""
        gold = self.gold - self.gold.mean()
        sums, rounding = np.zeros((3, len(variants))), 0.0
        for table, rows, positions in self.scorer(variants, self.indices):
            _add_sums(table, rows, gold[positions], *sums)
            rounding = 0.5 if table.dtype.kind == "i" else 0.0

        total, squares, products = sums
        spread = squares - total**2 / len(gold)
        defined = (spread > TIE * squares) & (np.ptp(self.gold) > 0)
        scale = np.sqrt(np.abs(spread) * np.square(gold).sum())
        found = np.divide(products, scale, out=np.full(len(variants), -np.inf), where=defined)
        return found, rounding * np.sqrt(len(gold) / spread.min(initial=np.inf, where=defined))


def tied_for_best(correlations: Sequence[float] | np.ndarray) -> np.ndarray:
    """Return, in order, the indices whose r ties with the highest.

    >>> tied_for_best([0.5, 0.7, 0.7 + 1e-13]).tolist()
    [1, 2]
    """
    return np.flatnonzero(np.asarray(correlations) >= np.max(correlations) - TIE)


def first_best(correlations: Sequence[float] | np.ndarray) -> int:
    """Return the first index whose r ties with the highest."""
    return int(tied_for_best(correlations)[0])


@kernel()
def _add_sums(
    scores: np.ndarray,
    rows: np.ndarray,
    gold: np.ndarray,
    total: np.ndarray,
    squares: np.ndarray,
    products: np.ndarray,
) -> None:
    for pair in range(len(gold)):
        wanted, row = gold[pair], scores[rows[pair]]
        for k in range(len(total)):
            score = np.float64(row[k])
            total[k] += score
            squares[k] += score * score
            products[k] += score * wanted
