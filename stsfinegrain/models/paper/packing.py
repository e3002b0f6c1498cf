"""Pairs' cells, laid end to end in the flat arrays that the kernels read.

A pair has as many cells as the product of its texts' lengths, so packs are bounded by cells. Those
of the longest pairs are not kept, but worked out again whenever they are needed.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from threading import BoundedSemaphore
from typing import Any, Literal, NamedTuple

import numpy as np

from stsfinegrain.models.paper.cells import Cells, frequency_factor, mixed
from stsfinegrain.optimization.compiling import inlined, kernel
from stsfinegrain.preprocessing.pairs import Pair, per_pair_in_batches

LabelKind = Literal["none", "groups", "classes"]

_PAIRS_PER_PACK = 256
_CELLS_PER_PACK = 1 << 18
# A kept cell takes 26 bytes, and 10 more for each further string weight or model.
_KEPT_CELLS, _KEPT_CELLS_PER_PAIR = 2_000_000, 10_000
_GAPS = (701, 301, 132, 57, 23, 10, 4, 1)  # Ciura's, for Shell sort
_room_for_long_pairs = BoundedSemaphore(2)  # or memory would grow with the number of cores
_mixed, _frequency_factor = inlined(mixed), inlined(frequency_factor)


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
            with _room_for_long_pairs:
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
    room = _KEPT_CELLS + _KEPT_CELLS_PER_PAIR * len(pairs)
    found: dict[int, tuple[Pack, int]] = {}
    for members, size in _groups(languages, [pair.size for pair in cells]):
        pack = Pack([cells[at] for at in members], is_kept=size <= room)
        room -= size * pack.is_kept
        found |= {at: (pack, position) for position, at in enumerate(members)}
    return [found[at] for at in range(len(pairs))]


def _groups(languages: list[int], sizes: list[int]) -> Iterator[tuple[list[int], int]]:
    """Yield each pack's members and cells, the smallest pairs first. A large one comes alone."""
    members: list[int] = []
    total = 0
    for language, size, at in sorted(zip(languages, sizes, range(len(sizes)), strict=True)):
        is_full = len(members) == _PAIRS_PER_PACK or total + size > _CELLS_PER_PACK
        if members and (is_full or language != languages[members[0]]):
            yield members, total
            members, total = [], 0
        members.append(at)
        total += size
    yield members, total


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
