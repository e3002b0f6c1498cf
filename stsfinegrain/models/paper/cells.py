"""What the matcher needs of a pair that no gold score can change, packed into flat arrays.

A pair has as many cells as the product of its texts' lengths, so packs are bounded by cells. Those
of the longest pairs are not kept, but computed again whenever they are needed.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from itertools import accumulate, groupby
from threading import BoundedSemaphore
from typing import Any, Literal, NamedTuple

import numpy as np

from stsfinegrain.models.base import bounded_batches
from stsfinegrain.optimization.compiling import inlined, kernel
from stsfinegrain.preprocessing.pairs import Pair, Sentence, per_pair_in_batches

LabelKind = Literal["none", "groups", "classes"]

_MAX_PAIRS, _MAX_CELLS = 256, 1 << 18  # in a pack
# A kept cell takes 26 bytes, and 10 more for each further string weight or model.
_KEPT_CELLS, _KEPT_CELLS_PER_PAIR = 2_000_000, 10_000
_GAPS = (701, 301, 132, 57, 23, 10, 4, 1)  # Ciura's, for Shell sort
_long_pair_slots = BoundedSemaphore(2)  # or memory would grow with the number of cores


class Cells(NamedTuple):
    """A pair's tokens by position. Each row and column make a cell.

    The rows are the shorter sentence's tokens that the longer lacks, and the columns the reverse.
    Each of `shared_short` goes with its first occurrence in the longer sentence, `shared_long`.
    """

    short: Sentence
    long: Sentence
    shared_short: np.ndarray
    shared_long: np.ndarray
    rows: np.ndarray
    columns: np.ndarray

    @classmethod
    def of(cls, pair: Pair) -> "Cells":
        """Split a pair's tokens. At equal length, the second sentence counts as the shorter."""
        short, long = (pair.a, pair.b) if len(pair.a) < len(pair.b) else (pair.b, pair.a)
        a, b = short.tokens, long.tokens
        first_in_b = {token: j for j, token in reversed(list(enumerate(b)))}
        in_a = set(a)
        shared = [i for i, token in enumerate(a) if token in first_in_b]
        rows = [i for i, token in enumerate(a) if token not in first_in_b]
        columns = [j for j, token in enumerate(b) if token not in in_a]
        positions = (shared, [first_in_b[a[i]] for i in shared], rows, columns)
        return cls(short, long, *(np.array(part, np.int32) for part in positions))

    @property
    def size(self) -> int:
        """The number of cells."""
        return len(self.rows) * len(self.columns)

    def pick(self, attribute: str) -> tuple[np.ndarray, ...]:
        """Return the `classes` or `rarities` at each of the four kinds of position."""
        short, long = getattr(self.short, attribute), getattr(self.long, attribute)
        shared = short[self.shared_short], long[self.shared_long]
        return *shared, short[self.rows], long[self.columns]

    def similarities(self) -> tuple[np.ndarray, np.ndarray]:
        """Return how alike each row's token is to each column's, by spelling and by meaning."""
        a, b = self.short.tokens, self.long.tokens
        words = [a[i] for i in self.rows.tolist()], [b[j] for j in self.columns.tolist()]
        vectors = self.short.vectors[self.rows], self.long.vectors[self.columns]
        return string_similarities(*words), _cosines(*vectors)


def mixed(string: Any, semantic: Any, string_weight: float) -> Any:
    """Return s · Str + (1 - s) · Sem, with s in tenths."""
    return string_weight / 10 * string + (10 - string_weight) / 10 * semantic


def frequency_factor(first: Any, second: Any) -> Any:
    """Return TF = 2^(t·t - 1), from two words' rarities."""
    return np.exp2(first * second - 1)


def string_similarities(first: list[str], second: list[str]) -> np.ndarray:
    """Return (L² + P² + C²) / (3 · length · length) for each two words.

    L, P and C are the lengths of the longest common subsequence, prefix and substring.

    >>> string_similarities(["kiša"], ["kiše", "sneg"]).tolist()
    [[0.5625, 0.0]]
    """
    return _string_similarities(*_letters(first), *_letters(second))


def _letters(words: list[str]) -> tuple[np.ndarray, np.ndarray]:
    codes = np.frombuffer("".join(words).encode("utf-32-le", "surrogatepass"), np.uint32)
    return codes, np.array([0, *accumulate(map(len, words))])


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


class Pack:
    """Some pairs of one language, which all folds and all four models share."""

    def __init__(self, cells: Sequence[Cells], is_kept: bool) -> None:
        self._cells = cells
        self.is_kept = is_kept
        self._sorted: dict[tuple[float, bool], SortedCells] = {}

        m, n = np.array([(len(pair.short), len(pair.long)) for pair in cells]).T
        self.longest = n.max()
        sizes = np.array([(0, 0, 0), *(tuple(map(len, pair[-3:])) for pair in cells)])
        shared_starts, row_starts, column_starts = sizes.cumsum(axis=0).T.copy()
        scales = np.divide(m + n, 2 * m * n, out=np.zeros(len(m)), where=m * n > 0)
        self._layout = Layout(
            shared_starts, row_starts, column_starts, np.ones(shared_starts[-1]), scales
        )

    def __len__(self) -> int:
        return len(self._cells)

    def layout(self, uses_frequencies: bool) -> Layout:
        """Return the layout, with or without the term-frequency weight in its values."""
        if not uses_frequencies:
            return self._layout
        return self._layout._replace(shared_values=frequency_factor(*self._rarities[:2]))

    def labels(self, kind: LabelKind) -> Labels:
        """Label each token with its class or its group, or all alike, which needs no tagger."""
        if kind == "none":
            shared, rows, columns = (starts[-1] for starts in self._layout[:3])
            return Labels(*(np.zeros(size, np.uint8) for size in (shared, shared, rows, columns)))
        if kind == "classes":
            return self._classes
        groups = np.array(self._cells[0].short.batch.tag_set.group_indices(), np.uint8)
        return Labels(*(groups[part] for part in self._classes))

    def prepare(self) -> None:
        """Compare the words now, if the result is to be kept."""
        if self.is_kept:
            _ = self._similarities

    @contextmanager
    def sorted_cells(self, string_weight: float, uses_frequencies: bool) -> Iterator[SortedCells]:
        """Yield the cells under a string weight, given in tenths."""
        key = (string_weight, uses_frequencies)
        if not self.is_kept:
            with _long_pair_slots:
                yield self._sort(self._compare(), *key)
            return
        if key not in self._sorted:
            self._sorted[key] = self._sort(self._similarities, *key)
        yield self._sorted[key]

    @cached_property
    def _classes(self) -> Labels:
        return Labels(*self._picked("classes"))

    @cached_property
    def _rarities(self) -> list[np.ndarray]:
        return self._picked("rarities")

    @cached_property
    def _similarities(self) -> list[np.ndarray]:
        return self._compare()

    def _picked(self, attribute: str) -> list[np.ndarray]:
        parts = zip(*(pair.pick(attribute) for pair in self._cells), strict=True)
        return list(map(np.concatenate, parts))

    def _compare(self) -> list[np.ndarray]:
        kinds = zip(*(pair.similarities() for pair in self._cells), strict=True)
        return [
            np.concatenate(grids, axis=None) if len(grids) > 1 else grids[0].ravel()
            for grids in kinds
        ]

    def _sort(
        self, similarities: list[np.ndarray], string_weight: float, uses_frequencies: bool
    ) -> SortedCells:
        size, layout = len(similarities[0]), self._layout
        starts = np.zeros(layout.row_starts[-1] + 1, np.uint32)
        cells = SortedCells(starts, np.empty(size), np.empty(size, np.uint16))
        rarities: Any = self._rarities[2:] if uses_frequencies else np.empty((2, 0))
        _sort_rows(layout, *similarities, float(string_weight), *rarities, cells)
        return cells


@per_pair_in_batches
def packs_of(pairs: Sequence[Pair]) -> list[tuple[Pack, int]]:
    """Return each pair's pack, and its position there. Pairs of like size go together."""
    cells = [Cells.of(pair) for pair in pairs]
    languages = [len(pair.a.batch.tag_set.classes) for pair in pairs]
    order = sorted(range(len(pairs)), key=lambda at: (languages[at], cells[at].size))
    room, limits = _KEPT_CELLS + _KEPT_CELLS_PER_PAIR * len(pairs), (_MAX_PAIRS, _MAX_CELLS)
    found: dict[int, tuple[Pack, int]] = {}
    for _, group in groupby(order, languages.__getitem__):
        for members in bounded_batches(group, lambda at: (1, cells[at].size), limits):
            size = sum(cells[at].size for at in members)
            pack = Pack([cells[at] for at in members], is_kept=size <= room)
            room -= size * pack.is_kept
            found |= {at: (pack, position) for position, at in enumerate(members)}
    return [found[at] for at in range(len(pairs))]


@kernel()
def _string_similarities(
    a: np.ndarray, a_starts: np.ndarray, b: np.ndarray, b_starts: np.ndarray
) -> np.ndarray:
    found = np.empty((len(a_starts) - 1, len(b_starts) - 1))
    work = np.empty((2, len(b)), np.int32)
    for i in range(found.shape[0]):
        x = a[a_starts[i] : a_starts[i + 1]]
        for j in range(found.shape[1]):
            y = b[b_starts[j] : b_starts[j + 1]]
            prefix = 0
            while prefix < len(x) and prefix < len(y) and x[prefix] == y[prefix]:
                prefix += 1

            # One row of each dynamic programme: subsequences in work[0], substrings in work[1].
            for k in range(len(y)):
                work[0, k] = work[1, k] = 0
            subsequence = substring = 0
            for letter in x:
                subsequence = diagonal = run = 0
                for k in range(len(y)):
                    same = letter == y[k]
                    above, run_above = work[0, k], work[1, k]
                    subsequence = max(diagonal + same, max(above, subsequence))
                    work[0, k], work[1, k] = subsequence, (run + 1) * same
                    substring = max(substring, (run + 1) * same)
                    diagonal, run = above, run_above
            found[i, j] = (subsequence**2 + prefix**2 + substring**2) / (3 * len(x) * len(y))
    return found


# Not a matrix product, whose last digit can depend on a row's position and so break a tie.
@kernel(fastmath={"reassoc"})
def _cosines(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    found = np.zeros((len(a), len(b)))
    b_squares = np.empty(len(b))
    for j in range(len(b)):
        b_squares[j] = _dot(b[j], b[j])
    for i in range(len(a)):
        a_square = _dot(a[i], a[i])
        for j in range(len(b)):
            if a_square > 0 and b_squares[j] > 0:
                found[i, j] = _dot(a[i], b[j]) / np.sqrt(a_square * b_squares[j])
    return found


@inlined
def _dot(x: np.ndarray, y: np.ndarray) -> float:
    total = 0.0
    for k in range(len(x)):
        total += np.float64(x[k]) * np.float64(y[k])
    return total


_mixed, _frequency_factor = inlined(mixed), inlined(frequency_factor)


@kernel()
def _sort_rows(
    layout: Layout,
    string: np.ndarray,
    semantic: np.ndarray,
    string_weight: float,
    row_rarities: np.ndarray,
    column_rarities: np.ndarray,
    cells: SortedCells,
) -> None:
    """Weigh the cells, by frequency too if there are rarities, and sort each row's."""
    starts, values, columns = cells
    read = end = 0
    for pair in range(len(layout.scales)):
        first_column = layout.column_starts[pair]
        for row in range(layout.row_starts[pair], layout.row_starts[pair + 1]):
            for column in range(layout.column_starts[pair + 1] - first_column):
                value = _mixed(string[read], semantic[read], string_weight)
                if len(row_rarities):
                    rarity = column_rarities[first_column + column]
                    value *= _frequency_factor(row_rarities[row], rarity)
                values[end], columns[end] = value, column
                read, end = read + 1, end + (value > 0)
            starts[row + 1] = end
            _shell_sort(values[starts[row] : end], columns[starts[row] : end])


@inlined
def _shell_sort(values: np.ndarray, columns: np.ndarray) -> None:
    """Put the largest value first, and of equal ones the first column."""
    for gap in _GAPS:
        if gap > 1 and 4 * gap > len(values):  # a short row is quickest by plain insertion
            continue
        for start in range(gap, len(values)):
            value, column, at = values[start], columns[start], start
            while at >= gap and (
                values[at - gap] < value
                or (values[at - gap] == value and columns[at - gap] > column)
            ):
                values[at], columns[at] = values[at - gap], columns[at - gap]
                at -= gap
            values[at], columns[at] = value, column
