"""What the search maximizes: Pearson's r on a set of training pairs."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from stsfinegrain.optimization.compiling import kernel
from stsfinegrain.optimization.settings import Setting, Variants

TIE = 1e-12
_SCORES_PER_BLOCK = 1 << 17  # stays in the processor's cache

# Given variants and the indices of some pairs, returns a table of scores and each pair's row.
Scoring = Callable[[Variants, np.ndarray], tuple[np.ndarray, np.ndarray]]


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
        gold = self.gold - self.gold.mean()
        sums = np.zeros((3, len(variants)))
        block = max(1, _SCORES_PER_BLOCK // len(variants))
        for start in range(0, len(gold), block):
            scores, rows = self.scorer(variants, self.indices[start : start + block])
            _add_sums(scores, rows, gold[start : start + block], *sums)

        total, squares, products = sums
        spread = squares - total**2 / len(gold)
        defined = (spread > TIE * squares) & (np.ptp(self.gold) > 0)
        scale = np.sqrt(np.abs(spread) * np.square(gold).sum())
        return np.divide(products, scale, out=np.full(len(variants), -np.inf), where=defined)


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
            score = row[k]
            total[k] += score
            squares[k] += score * score
            products[k] += score * wanted
