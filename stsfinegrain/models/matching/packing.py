"""Many pairs' cells, laid end to end in the flat arrays that the kernels read."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from stsfinegrain.models.matching.cells import cells_of, short_and_long
from stsfinegrain.optimization.compiling import kernel
from stsfinegrain.preprocessing.pairs import Pair, per_pair


class Layout(NamedTuple):
    """Pair p owns entries `starts[p]` to `starts[p + 1]` of the shared words, rows and columns."""

    shared_starts: np.ndarray
    row_starts: np.ndarray
    column_starts: np.ndarray
    shared_values: np.ndarray
    scales: np.ndarray


class Labels(NamedTuple):
    """The class, or the group, of each token."""

    shared_short: np.ndarray
    shared_long: np.ndarray
    rows: np.ndarray
    columns: np.ndarray


class SortedCells(NamedTuple):
    """Each row's positive cells, the largest first, before any part-of-speech weight."""

    starts: np.ndarray
    values: np.ndarray
    columns: np.ndarray


class PackedPairs:
    """The pairs' arrays, with or without the term-frequency weight in their values."""

    def __init__(self, pairs: Sequence[Pair], uses_frequencies: bool) -> None:
        self._pairs = pairs
        self.uses_frequencies = uses_frequencies
        cells = [cells_of(pair) for pair in pairs]
        shared_factors, factors = zip(
            *(frequency_factors(p, uses_frequencies) for p in pairs), strict=True
        )
        self._string = np.concatenate([c.string.ravel() for c in cells])
        self._semantic = np.concatenate([c.semantic.ravel() for c in cells])
        self._factors = np.concatenate([factor.ravel() for factor in factors])
        self._sorted: dict[float, SortedCells] = {}

        m, n = np.array([(len(pair.a), len(pair.b)) for pair in pairs]).T
        self.longest = max(m.max(), n.max())
        sizes = np.array([(0, 0, 0), *((len(c.shared_short), *c.string.shape) for c in cells)])
        shared_starts, row_starts, column_starts = sizes.cumsum(axis=0).T.copy()
        scales = np.divide(m + n, 2 * m * n, out=np.zeros(len(m)), where=m * n > 0)
        self.layout = Layout(
            shared_starts, row_starts, column_starts, np.concatenate(shared_factors), scales
        )

    def classes(self) -> Labels:
        """Label each token with its part-of-speech class."""
        return Labels(*map(np.concatenate, zip(*map(classes_of, self._pairs), strict=True)))

    def one_class(self) -> Labels:
        """Label all tokens alike, which needs no tagger."""
        shared, rows, columns = (starts[-1] for starts in self.layout[:3])
        return Labels(*(np.zeros(size, np.uint8) for size in (shared, shared, rows, columns)))

    def sorted_cells(self, string_weight: float) -> SortedCells:
        """Return the cells under a string weight, given in tenths."""
        if string_weight not in self._sorted:
            values = mixed(self._string, self._semantic, string_weight) * self._factors
            size = np.count_nonzero(values > 0)
            cells = SortedCells(
                np.zeros(self.layout.row_starts[-1] + 1, np.uint32),
                np.empty(size),
                np.empty(size, np.uint16),
            )
            _sort_rows(values, self.layout.row_starts, self.layout.column_starts, *cells)
            self._sorted[string_weight] = cells
        return self._sorted[string_weight]


def mixed(string: np.ndarray, semantic: np.ndarray, string_weight: float) -> np.ndarray:
    """Return s · Str + (1 - s) · Sem, with s in tenths."""
    return string_weight / 10 * string + (10 - string_weight) / 10 * semantic


@per_pair
def frequency_factors(pair: Pair, uses_frequencies: bool) -> tuple[np.ndarray, np.ndarray]:
    """Return TF = 2^(t·t - 1) for the shared words and for the cells, or else ones."""
    cells = cells_of(pair)
    if not uses_frequencies:
        return np.ones(len(cells.shared_short)), np.broadcast_to(1.0, cells.string.shape)
    short, long = (sentence.rarities for sentence in short_and_long(pair))
    return (
        np.exp2(short[cells.shared_short] * long[cells.shared_long] - 1),
        np.exp2(short[cells.rows, None] * long[cells.columns] - 1),
    )


@per_pair
def classes_of(pair: Pair) -> Labels:
    """Return the classes of one pair's tokens."""
    cells = cells_of(pair)
    short, long = (sentence.classes for sentence in short_and_long(pair))
    return Labels(
        short[cells.shared_short], long[cells.shared_long], short[cells.rows], long[cells.columns]
    )


@kernel()
def _sort_rows(
    values: np.ndarray,
    row_starts: np.ndarray,
    column_starts: np.ndarray,
    starts: np.ndarray,
    sorted_values: np.ndarray,
    columns: np.ndarray,
) -> None:
    """Insertion sort: rows are short, and equal cells keep their order."""
    read = end = 0
    for pair in range(len(row_starts) - 1):
        for row in range(row_starts[pair], row_starts[pair + 1]):
            first = end
            for column in range(column_starts[pair + 1] - column_starts[pair]):
                value = values[read]
                read += 1
                if value > 0:
                    at = end
                    while at > first and sorted_values[at - 1] < value:
                        sorted_values[at], columns[at] = sorted_values[at - 1], columns[at - 1]
                        at -= 1
                    sorted_values[at], columns[at] = value, column
                    end += 1
            starts[row + 1] = end
