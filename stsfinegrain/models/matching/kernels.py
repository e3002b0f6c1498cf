"""The compiled matcher: the scores of many pairs under many settings.

It gives the result of `greedy_match`, and gains its speed in three ways. Pairs are the outer loop,
so that a pair's cells stay in the cache. Rows propose to columns from sorted cells, so that few
cells are read. And a setting whose change cannot touch a pair takes its parent's score.

A set of classes is a bit mask. `mix[v, w]` is the part-of-speech factor of weights v and w.
Indices are unsigned where it counts, which spares numba its check for negative ones.
"""

import numpy as np

from stsfinegrain.models.matching.packing import Labels, Layout, SortedCells
from stsfinegrain.optimization.compiling import kernel

ONE = np.uint64(1)
NONE = np.uint64(0)
NO_ROW = 1 << 30


@kernel()
def score_variants(
    layout: Layout,
    labels: Labels,
    cells: SortedCells,
    indices: np.ndarray,
    steps: np.ndarray,
    weights: np.ndarray,
    masks: np.ndarray,
    mix: np.ndarray,
    cap: float,
    scores: np.ndarray,
) -> None:
    """Fill `scores[i, k]` with the score of pair `indices[i]` under setting k."""
    n_settings, n_classes = weights.shape
    n_rows = n_columns = 0
    for pair in indices:
        n_rows = max(n_rows, layout.row_starts[pair + 1] - layout.row_starts[pair])
        n_columns = max(n_columns, layout.column_starts[pair + 1] - layout.column_starts[pair])
    held, holder = np.empty(n_columns), np.empty(n_columns, np.int64)
    taken = np.empty(n_rows)

    heaviest = np.zeros(n_settings, np.uint8)
    precedes_flip = np.zeros(n_settings, np.bool_)
    for k in range(n_settings - 1, -1, -1):
        for c in range(n_classes):
            heaviest[k] = max(heaviest[k], weights[k, c])
        if steps[k, 1] != steps[k, 2] or precedes_flip[k]:
            precedes_flip[steps[k, 0]] = True
    # For each setting: the one whose matching it shares, and the pairings that this depends on.
    origin = np.zeros(n_settings, np.uint32)
    decisive = np.empty((n_settings, n_classes), np.uint64)

    for i in range(len(indices)):
        pair = indices[i]
        shared = slice(layout.shared_starts[pair], layout.shared_starts[pair + 1])
        shared_values = layout.shared_values[shared]
        shared_short, shared_long = labels.shared_short[shared], labels.shared_long[shared]
        rows = labels.rows[layout.row_starts[pair] : layout.row_starts[pair + 1]]
        columns = labels.columns[layout.column_starts[pair] : layout.column_starts[pair + 1]]
        starts = cells.starts[layout.row_starts[pair] :]
        present = _set_of(shared_short) | _set_of(shared_long) | _set_of(rows) | _set_of(columns)

        for k in range(n_settings):
            parent = np.uint32(steps[k, 0])
            first, second = np.uint32(steps[k, 1]), np.uint32(steps[k, 2])
            if first == second:
                is_touched = k == 0 or _has(present, first)
            else:
                o = origin[parent]
                is_touched = _has(decisive[o, first], second) or _has(decisive[o, second], first)
            if not is_touched:
                scores[i, k], origin[k] = scores[i, parent], origin[parent]
                continue

            total = 0.0
            for s in range(len(shared_values)):
                c, d = shared_short[s], shared_long[s]
                if _has(masks[k, c], d):
                    total += shared_values[s] * mix[weights[k, c], weights[k, d]]
            total += _match(
                rows, columns, starts, cells, k, weights, masks, mix, heaviest[k], held, holder
            )
            scores[i, k], origin[k] = min(cap, total * layout.scales[pair]), k

            if precedes_flip[k]:
                for c in range(n_classes):
                    decisive[k, c] = NONE
                for s in range(len(shared_values)):
                    decisive[k, shared_short[s]] |= ONE << shared_long[s]
                _mark_decisive(
                    rows,
                    columns,
                    starts,
                    cells,
                    k,
                    weights,
                    mix,
                    heaviest[k],
                    held,
                    holder,
                    taken,
                    decisive,
                )


@kernel(inline="always")
def _match(
    rows: np.ndarray,
    columns: np.ndarray,
    starts: np.ndarray,
    cells: SortedCells,
    k: int,
    weights: np.ndarray,
    masks: np.ndarray,
    mix: np.ndarray,
    heaviest: int,
    held: np.ndarray,
    holder: np.ndarray,
) -> float:
    """Return the sum of the matched cells, leaving each column's cell and row in `held`, `holder`.

    Each row takes the best column in which it beats the holder, who then looks again. Rows and
    columns rank cells alike, so there is one stable outcome: the greedy one.
    """
    for column in range(len(columns)):
        held[column], holder[column] = 0.0, NO_ROW
    for newcomer in range(len(rows)):
        row = newcomer
        while row != NO_ROW:
            label = rows[np.uint32(row)]
            weight, allowed = weights[k, label], masks[k, label]
            ceiling = mix[weight, heaviest]
            best, best_column = 0.0, np.uint16(0)
            for cell in range(starts[np.uint32(row)], starts[np.uint32(row + 1)]):
                base = cells.values[np.uint32(cell)]
                if base * ceiling < best:
                    break
                at = cells.columns[np.uint32(cell)]
                value = base * mix[weight, weights[k, columns[at]]]
                if (
                    _has(allowed, columns[at])
                    & ((value > best) | ((value == best) & (at < best_column)))
                    & ((value > held[at]) | ((value == held[at]) & (row < holder[at])))
                ):
                    best, best_column = value, at
            if best == 0.0:
                break
            held[best_column] = best
            holder[best_column], row = row, holder[best_column]
    total = 0.0
    for column in range(len(columns)):
        total += held[column]
    return total


@kernel(inline="always")
def _mark_decisive(
    rows: np.ndarray,
    columns: np.ndarray,
    starts: np.ndarray,
    cells: SortedCells,
    k: int,
    weights: np.ndarray,
    mix: np.ndarray,
    heaviest: int,
    held: np.ndarray,
    holder: np.ndarray,
    taken: np.ndarray,
    decisive: np.ndarray,
) -> None:
    """Mark the pairings of the cells that are matched, or that would be if they were allowed."""
    for row in range(len(rows)):
        taken[row] = 0.0
    for column in range(len(columns)):
        if holder[column] != NO_ROW:
            taken[holder[column]] = held[column]
    for row in range(len(rows)):
        weight = weights[k, rows[row]]
        for cell in range(starts[row], starts[row + 1]):
            base, at = cells.values[np.uint32(cell)], cells.columns[np.uint32(cell)]
            if base * mix[weight, heaviest] < taken[row]:
                break
            if base * mix[weight, weights[k, columns[at]]] >= max(taken[row], held[at]):
                decisive[k, rows[row]] |= ONE << columns[at]


@kernel(inline="always")
def _set_of(labels: np.ndarray) -> np.uint64:
    found = NONE
    for label in labels:
        found |= ONE << label
    return found


@kernel(inline="always")
def _has(mask: np.uint64, label: np.uint32) -> bool:
    return (mask >> label) & ONE == ONE
