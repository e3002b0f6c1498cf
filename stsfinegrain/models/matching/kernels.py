"""The compiled matcher: the scores of many pairs under many settings.

It gives the result of `greedy_match`, and gains its speed in three ways. Pairs are the outer loop,
so that a pair's cells stay in the cache. Rows propose to columns from sorted cells, so that few
cells are read. And a setting whose change cannot touch a pair takes its parent's score.

A set of classes is a bit mask. Indices are unsigned, which spares the check for negative ones.
The kernels allocate nothing, so numba need not count references (`_nrt`), which would cost much.
"""

from typing import NamedTuple

import numpy as np

from stsfinegrain.models.matching.packing import Labels, Layout, SortedCells
from stsfinegrain.optimization.compiling import kernel
from stsfinegrain.optimization.settings import Variants

ONE = np.uint64(1)
NONE = np.uint64(0)
NO_ROW = np.uint32(1 << 30)
_MANY_FLIPS = 10


class Settings(NamedTuple):
    """The tables of `Variants`. `mix[v, w]` is the part-of-speech factor of the weights v and w."""

    steps: np.ndarray
    weights: np.ndarray
    masks: np.ndarray
    is_studied: np.ndarray  # whether it pays to find the pairings that decide its matching
    mix: np.ndarray

    @classmethod
    def of(cls, variants: Variants, mix: np.ndarray) -> "Settings":
        """Study the settings from which many flips are tried, and then the root too."""
        parents, first, second, _ = variants.steps.T
        is_studied = np.bincount(parents[first != second], minlength=len(parents)) >= _MANY_FLIPS
        is_studied[0] = is_studied.any()
        return cls(variants.steps, *variants.tables, is_studied, mix)


class Scratch(NamedTuple):
    """Room to work in."""

    column_weights: np.ndarray
    held: np.ndarray  # each column's matched cell
    holder: np.ndarray  # and that cell's row
    taken: np.ndarray  # each row's matched cell
    origin: np.ndarray  # for each setting, the one whose matching it shares
    totals: np.ndarray  # the sum of that matching
    decisive: np.ndarray  # and the pairings on which that matching depends
    shared: np.ndarray  # the distinct pairings of the shared words
    shared_values: np.ndarray  # and the words' sum for each

    @classmethod
    def sized(cls, n_tokens: int, n_settings: int, n_classes: int) -> "Scratch":
        """Make room for sentences of up to this many tokens."""
        return cls(
            column_weights=np.empty(n_tokens, np.uint8),
            held=np.empty(n_tokens),
            holder=np.empty(n_tokens, np.uint32),
            taken=np.empty(n_tokens),
            origin=np.zeros(n_settings, np.uint32),
            totals=np.empty(n_settings),
            decisive=np.empty((n_settings, n_classes), np.uint64),
            shared=np.empty((2, n_tokens), np.uint8),
            shared_values=np.empty(n_tokens),
        )


@kernel(_nrt=False)
def score_variants(
    layout: Layout,
    labels: Labels,
    cells: SortedCells,
    settings: Settings,
    indices: np.ndarray,
    cap: float,
    scratch: Scratch,
    scores: np.ndarray,
) -> None:
    """Fill `scores[i, k]` with the score of pair `indices[i]` under setting k."""
    steps, weights, masks, is_studied, mix = settings
    origin, totals, decisive = scratch.origin, scratch.totals, scratch.decisive
    for i, pair in enumerate(indices):
        n_shared = _merge_shared(layout, labels, pair, scratch)
        shared_values = scratch.shared_values[:n_shared]
        shared_short, shared_long = scratch.shared[0, :n_shared], scratch.shared[1, :n_shared]
        rows = labels.rows[layout.row_starts[pair] : layout.row_starts[pair + 1]]
        columns = labels.columns[layout.column_starts[pair] : layout.column_starts[pair + 1]]
        starts = cells.starts[layout.row_starts[pair] :]
        in_shared, in_mixed = _set_of(shared_short) | _set_of(shared_long), NONE
        for s in range(len(shared_values)):
            if shared_short[s] != shared_long[s]:
                in_mixed |= ONE << shared_short[s] | ONE << shared_long[s]
        in_rows, in_columns = _set_of(rows), _set_of(columns)

        for k in range(len(steps)):
            parent = np.uint32(steps[k, 0])
            first, second = np.uint32(steps[k, 1]), np.uint32(steps[k, 2])
            o = origin[parent]
            if first == second:
                partners = in_columns * _has(in_rows, first) | in_rows * _has(in_columns, first)
                touches_cells = masks[k, first] & partners != NONE
                touches_shared = _has(in_shared, first)
            elif is_studied[parent]:
                touches_cells = _has(decisive[o, first], second) | _has(decisive[o, second], first)
                touches_shared = _has(in_mixed, first) & _has(in_mixed, second)
            else:
                touches_cells = _has(in_rows, first) & _has(in_columns, second)
                touches_cells |= _has(in_rows, second) & _has(in_columns, first)
                touches_shared = _has(in_mixed, first) & _has(in_mixed, second)
            if is_studied[k]:  # its parent's study serves only if the pair lacks the class
                touches_cells = not is_studied[parent] or _has(in_rows | in_columns, first)

            if touches_cells or k == 0:
                o = np.uint32(k)
                totals[k] = _match(rows, columns, starts, cells, weights[k], masks[k], mix, scratch)
                if is_studied[k]:
                    _mark_decisive(
                        rows, columns, starts, cells, weights[k], mix, scratch, decisive[k]
                    )
            elif not touches_shared:
                scores[i, k], origin[k] = scores[i, parent], o
                continue
            origin[k] = o

            total = totals[o]
            for s in range(len(shared_values)):
                c, d = shared_short[s], shared_long[s]
                if _has(masks[k, c], d):
                    total += shared_values[s] * mix[weights[k, c], weights[k, d]]
            scores[i, k] = min(cap, total * layout.scales[pair])


@kernel(inline="always")
def _merge_shared(layout: Layout, labels: Labels, pair: int, scratch: Scratch) -> int:
    """Add up the shared words that have the same two classes, and count the sums."""
    found, sums, count = scratch.shared, scratch.shared_values, 0
    for s in range(layout.shared_starts[pair], layout.shared_starts[pair + 1]):
        c, d, at = labels.shared_short[s], labels.shared_long[s], 0
        while at < count and (found[0, at] != c or found[1, at] != d):
            at += 1
        if at == count:
            found[0, at], found[1, at], sums[at] = c, d, 0.0
            count += 1
        sums[at] += layout.shared_values[s]
    return count


@kernel(inline="always")
def _match(
    rows: np.ndarray,
    columns: np.ndarray,
    starts: np.ndarray,
    cells: SortedCells,
    weights: np.ndarray,
    masks: np.ndarray,
    mix: np.ndarray,
    scratch: Scratch,
) -> float:
    """Return the sum of the matched cells, and leave the matching in `scratch`.

    Each row takes the best column in which it beats the holder, who then looks again. Rows and
    columns rank cells alike, so there is one stable outcome: the greedy one.
    """
    column_weights, held, holder = scratch.column_weights, scratch.held, scratch.holder
    heaviest = np.uint8(0)
    for column in range(len(columns)):
        column_weights[column] = weights[columns[column]]
        held[column], holder[column] = 0.0, NO_ROW
        heaviest = max(heaviest, column_weights[column])

    total = 0.0
    for newcomer in range(len(rows)):
        row = np.uint32(newcomer)
        while row != NO_ROW:
            factors, allowed = mix[weights[rows[row]]], masks[rows[row]]
            best, best_column, ceiling = 0.0, np.uint16(0), factors[heaviest]
            cell, end = np.uint64(starts[row]), np.uint64(starts[row + ONE])
            while cell < end and cells.values[cell] * ceiling >= best:
                at = cells.columns[cell]
                value = cells.values[cell] * factors[column_weights[at]]
                cell += ONE
                if value < held[at] or value < best or not _has(allowed, columns[at]):
                    continue
                if (value > best or at < best_column) and (value > held[at] or row < holder[at]):
                    best, best_column = value, at
            if best == 0.0:
                break
            total += best - held[best_column]
            held[best_column] = best
            holder[best_column], row = row, holder[best_column]
    return total


@kernel(inline="always")
def _mark_decisive(
    rows: np.ndarray,
    columns: np.ndarray,
    starts: np.ndarray,
    cells: SortedCells,
    weights: np.ndarray,
    mix: np.ndarray,
    scratch: Scratch,
    decisive: np.ndarray,
) -> None:
    """Mark the pairings of the cells that are matched, or that would be if they were allowed."""
    column_weights, held, holder, taken = scratch[:4]
    for c in range(len(decisive)):
        decisive[c] = NONE
    for row in range(len(rows)):
        taken[row] = 0.0
    for column in range(len(columns)):
        if holder[column] != NO_ROW:
            taken[holder[column]] = held[column]

    for row in range(len(rows)):
        factors = mix[weights[rows[row]]]
        for cell in range(np.uint64(starts[row]), np.uint64(starts[row + 1])):
            base, at = cells.values[cell], cells.columns[cell]
            if base * factors[-1] < taken[row]:
                break
            matters = base * factors[column_weights[at]] >= max(taken[row], held[at])
            decisive[rows[row]] |= np.uint64(matters) << columns[at]


@kernel(inline="always")
def _set_of(labels: np.ndarray) -> np.uint64:
    found = NONE
    for label in labels:
        found |= ONE << label
    return found


@kernel(inline="always")
def _has(mask: np.uint64, label: np.uint32) -> bool:
    return (mask >> label) & ONE == ONE
