"""The compiled matcher: the scores of many pairs under many settings.

It gives the result of `greedy_match`, and gains its speed in four ways. Pairs are the outer loop,
so that a pair's cells stay in the cache. Each row's cells are sorted once, so that matching reads
only the first few. A change that cannot touch a pair leaves it its parent's score. And since new
weights seldom change which words are matched, a matching is kept with its rivals, the few cells
that could displace one of its own, and is used again for as long as none of them does.

A set of classes is a bit mask. Indices are unsigned, which spares the check for negative ones.
The kernels allocate nothing, so numba need not count references (`_nrt`), which would cost much.
"""

from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import numpy as np

from stsfinegrain.models.paper.cells import Labels, Layout, SortedCells
from stsfinegrain.optimization.compiling import inlined, kernel
from stsfinegrain.optimization.objective import CLASS_WEIGHTS, Variants

COMBINATIONS: dict[str, Callable[[np.ndarray, np.ndarray], np.ndarray]] = {
    "arithmetic": lambda v, w: (v + w) / 2,
    "geometric": lambda v, w: np.sqrt(v * w),
    "harmonic": lambda v, w: 2 * v * w / (v + w),
    "larger": np.maximum,
    "smaller": np.minimum,
}
FORBIDDEN = np.uint8(128)  # a level with this bit has the factor 0
_ROUNDING = 1e-9
ONE = np.uint64(1)
ZERO = np.uint64(0)
NOTHING = np.uint32(1 << 30)  # in place of a row or a cell
_KEPT_MATCHINGS = 16
_MAX_RIVALS = 64
_SHARED = _KEPT_MATCHINGS  # the slot of the shared words alone


@cache
def mix_table(combine: str) -> np.ndarray:
    """Return the part-of-speech factor of each two class weights, given in tenths."""
    tenths = np.arange(CLASS_WEIGHTS.stop).clip(min=1).astype(float)
    return COMBINATIONS[combine](tenths[:, None], tenths) / 10


class Factors(NamedTuple):
    """The part-of-speech factors of many settings, as the tables that the kernel reads.

    Each setting has a row, except that the flips which directly follow one go with its row.
    The pairing of classes c and d has the code `c * n_classes + d`. In row k its factor is
    `values[levels[k, code]]`: one byte for each keeps the table in the processor's cache.
    """

    numbers: np.ndarray  # of the setting, its parent, the one after its flips, and its family
    concerns: np.ndarray  # a pair with none of these classes keeps the parent's score
    levels: np.ndarray
    flips: np.ndarray  # by code, the number of that flip or 0; no columns if no row has one
    ceilings: np.ndarray  # each class's highest factor
    values: np.ndarray
    gains: np.ndarray  # [c, d] bounds factor(x, c) / factor(x, d), for any class x in any row
    top_gains: np.ndarray  # [d] bounds that for any c too

    @classmethod
    def of(cls, variants: Variants, combine: str) -> "Factors":
        """Lay the settings out. Those of one family differ in their weights alone."""
        weights, masks = variants.tables
        mix, (values, level_of) = mix_table(combine), _levels(combine)
        lowest, highest = weights.min(axis=0), weights.max(axis=0)
        used = mix[lowest.min() : highest.max() + 1]
        gains = (used[:, highest, None] / used[:, None, lowest]).max(axis=0) + _ROUNDING
        rows = _factor_rows(variants.steps, weights, masks, mix, level_of)
        return cls(*rows, values, np.ascontiguousarray(gains), gains.max(axis=0))  # type: ignore[call-arg]


@cache
def _levels(combine: str) -> tuple[np.ndarray, np.ndarray]:
    """Return each level's factor, and the level of each two weights."""
    mix = mix_table(combine)
    distinct, level_of = np.unique(mix, return_inverse=True)
    values = np.pad(distinct, (0, 2 * int(FORBIDDEN) - len(distinct)))
    return values, level_of.reshape(mix.shape).astype(np.uint8)


@kernel()
def _factor_rows(
    steps: np.ndarray, weights: np.ndarray, masks: np.ndarray, mix: np.ndarray, level_of: np.ndarray
) -> tuple[np.ndarray, ...]:
    total, size = weights.shape
    has_children = np.zeros(total, np.bool_)
    for k in range(total):
        has_children[steps[k, 0]] = True

    numbers = np.empty((total, 4), np.uint32)
    families, flipped_by = np.zeros(total, np.uint32), np.full((size, size), -1)
    count = 0
    for k in range(total):
        parent, c, d = steps[k, 0], steps[k, 1], steps[k, 2]
        families[k] = k if c != d else families[parent]
        is_leaf_flip = c != d and not has_children[k]
        if is_leaf_flip and parent == numbers[count - 1, 0] and flipped_by[c, d] != parent:
            flipped_by[c, d] = flipped_by[d, c] = parent
            numbers[count - 1, 2] = k + 1
        else:
            numbers[count, 0], numbers[count, 1] = k, parent
            numbers[count, 2], numbers[count, 3] = k + 1, families[k]
            count += 1

    concerns = np.zeros(count, np.uint64)
    levels, ceilings = np.empty((count, size * size), np.uint8), np.zeros((count, size))
    flips = np.zeros((count, size * size * (count < total)), np.uint32)
    for row in range(count):
        own = numbers[row, 0]
        for k in range(own, numbers[row, 2]):
            c, d = steps[k, 1], steps[k, 2]
            concerns[row] |= np.uint64(1 << c)
            if k > own:
                flips[row, min(c, d) * size + max(c, d)] = k
        for c in range(size):
            for d in range(size):
                v, w = weights[own, c], weights[own, d]
                is_forbidden = np.int64(masks[own, c]) >> d & 1 == 0
                levels[row, c * size + d] = level_of[v, w] + FORBIDDEN * is_forbidden
                ceilings[row, c] = max(ceilings[row, c], mix[v, w])
    return numbers[:count], concerns, levels, flips, ceilings


class Grid(NamedTuple):
    """One pair: the class of each row and column, and the rows' cells."""

    rows: np.ndarray
    columns: np.ndarray
    cells: SortedCells
    n_classes: np.uint64


class Matching(NamedTuple):
    """Each column's weighted value and row, and each row's cell."""

    held: np.ndarray
    holders: np.ndarray
    partners: np.ndarray


class Kept(NamedTuple):
    """A pair's latest matchings, each in a slot, as sums of values by the code of their pairing.

    A rival is three cells: itself, and the matched ones in its row and in its column.
    """

    slots: np.ndarray  # by setting, the slot that served it
    families: np.ndarray
    n_sums: np.ndarray
    codes: np.ndarray
    sums: np.ndarray
    places: np.ndarray  # by code, where it was last put
    n_rivals: np.ndarray
    rival_codes: np.ndarray
    rival_values: np.ndarray


def work_arrays(n_tokens: int, n_settings: int, n_classes: int) -> tuple[Matching, Kept]:
    """Return the arrays that `score_variants` works in, for texts of up to this many tokens."""
    slots, codes = _KEPT_MATCHINGS + 1, n_classes**2 + 1
    return Matching(np.empty(n_tokens), *np.empty((2, n_tokens), np.uint32)), Kept(
        slots=np.zeros(n_settings, np.uint8),
        families=np.empty(slots, np.uint32),
        n_sums=np.empty(slots, np.uint64),
        codes=np.empty((slots, codes), np.uint16),
        sums=np.empty((slots, codes)),
        places=np.zeros(codes, np.uint64),
        n_rivals=np.empty(slots, np.uint32),
        rival_codes=np.empty((slots, _MAX_RIVALS, 3), np.uint16),
        rival_values=np.empty((slots, _MAX_RIVALS, 3)),
    )


@kernel(_nrt=False)
def score_variants(
    layout: Layout,
    labels: Labels,
    cells: SortedCells,
    factors: Factors,
    indices: np.ndarray,
    cap: float,
    matching: Matching,
    kept: Kept,
    scores: np.ndarray,
) -> None:
    """Fill `scores[i, k]` with the score of pair `indices[i]` under setting k."""
    numbers, values, n_classes = factors.numbers, factors.values, np.uint64(len(factors.gains))
    for i, pair in enumerate(indices):
        first_row = layout.row_starts[pair]
        grid = Grid(
            labels.rows[first_row : layout.row_starts[pair + 1]],
            labels.columns[layout.column_starts[pair] : layout.column_starts[pair + 1]],
            SortedCells(cells.starts[first_row:], cells.values, cells.columns),
            n_classes,
        )
        present, kept.n_sums[_SHARED] = _set_of(grid.rows) | _set_of(grid.columns), 0
        for s in range(layout.shared_starts[pair], layout.shared_starts[pair + 1]):
            c, d = labels.shared_short[s], labels.shared_long[s]
            present |= ONE << c | ONE << d
            _add(kept, _SHARED, _unordered(c, d, n_classes), layout.shared_values[s])

        found, scale, n_made = scores[i], layout.scales[pair], 0
        for k in range(len(numbers)):
            own, parent, end = np.uint64(numbers[k, 0]), numbers[k, 1], np.uint64(numbers[k, 2])
            levels, slot = factors.levels[k], np.uint64(kept.slots[parent] if k else 0)
            if k and not factors.concerns[k] & present:
                kept.slots[own], score = slot, found[parent]
                for number in range(own, end):
                    found[number] = score
                continue

            n_kept = np.uint64(min(n_made, _KEPT_MATCHINGS))
            for _ in range(n_kept):
                if kept.families[slot] == numbers[k, 3] and _still_holds(
                    kept, slot, levels, values
                ):
                    break
                slot = slot + ONE if slot + ONE < n_kept else ZERO
            else:
                slot, n_made = np.uint64(n_made % _KEPT_MATCHINGS), n_made + 1
                _match(grid, levels, values, factors.ceilings[k], matching)
                _keep(grid, levels, factors, matching, kept, slot)
                kept.families[slot] = numbers[k, 3]
            kept.slots[own], score = slot, min(cap, scale * _total(kept, slot, levels, values))
            for number in range(own, end):
                found[number] = score

            for at in range(kept.n_sums[slot] if end > own + ONE else ZERO):
                code = kept.codes[slot, at]
                flip = factors.flips[k, code]
                if flip > 0:
                    _flip(levels, code, n_classes)
                    total = _match(grid, levels, values, factors.ceilings[k], matching)
                    found[flip] = min(cap, scale * (total + _total(kept, _SHARED, levels, values)))
                    _flip(levels, code, n_classes)


@inlined
def _match(
    grid: Grid, levels: np.ndarray, values: np.ndarray, ceilings: np.ndarray, matching: Matching
) -> float:
    """Fill `matching` in, and return the sum of the matched cells.

    Each row takes the best column in which it beats the holder, who then looks again. Rows and
    columns rank cells alike, so there is one stable outcome: the greedy one.
    """
    rows, columns, cells, n_classes = grid
    held, holders, partners = matching
    for column in range(len(columns)):
        held[column], holders[column] = 0.0, NOTHING

    total = 0.0
    for newcomer in range(len(rows)):
        row = np.uint32(newcomer)
        while row != NOTHING:
            first_code, ceiling = rows[row] * n_classes, ceilings[rows[row]]
            best, best_column, best_cell = 0.0, np.uint16(0), np.uint64(NOTHING)
            cell, end = np.uint64(cells.starts[row]), np.uint64(cells.starts[row + ONE])
            while cell < end and cells.values[cell] * ceiling >= best:
                at = cells.columns[cell]
                value = cells.values[cell] * values[levels[first_code + columns[at]]]
                if (
                    value >= max(held[at], best)
                    and (value > best or at < best_column)
                    and (value > held[at] or row < holders[at])
                ):
                    best, best_column, best_cell = value, at, cell
                cell += ONE
            partners[row] = best_cell
            if best == 0.0:
                break
            total += best - held[best_column]
            held[best_column] = best
            holders[best_column], row = row, holders[best_column]
    return total


@inlined
def _keep(
    grid: Grid, levels: np.ndarray, factors: Factors, matching: Matching, kept: Kept, slot: int
) -> None:
    """Store a matching. A forbidden rival is listed with the sum 0, so that its flip is tried."""
    rows, columns, cells, n_classes = grid
    kept.n_sums[slot] = n_rivals = 0
    for at in range(kept.n_sums[_SHARED]):
        _add(kept, slot, kept.codes[_SHARED, at], kept.sums[_SHARED, at])

    for row in range(len(rows)):
        c, own = rows[row], matching.partners[row]
        in_row, own_class = 0.0, np.uint8(0)
        if own != NOTHING:
            in_row, own_class = cells.values[own], columns[cells.columns[own]]
            _add(kept, slot, _unordered(c, own_class, n_classes), in_row)

        for cell in range(np.uint64(cells.starts[row]), np.uint64(cells.starts[row + 1])):
            value, column = cells.values[cell], cells.columns[cell]
            if value * factors.top_gains[own_class] < in_row:
                break
            d, holder = columns[column], matching.holders[column]
            if value * factors.gains[d, own_class] < in_row or (d == own_class and cell >= own):
                continue
            in_column, its_class = 0.0, np.uint8(0)
            if holder != NOTHING:
                in_column, its_class = cells.values[matching.partners[holder]], rows[holder]
                is_behind = value < in_column or (value == in_column and row > holder)
                if is_behind if c == its_class else value * factors.gains[c, its_class] < in_column:
                    continue

            if levels[c * n_classes + d] & FORBIDDEN:
                if factors.flips.size:
                    _add(kept, slot, _unordered(c, d, n_classes), 0.0)
            elif n_rivals < _MAX_RIVALS:
                codes, values = kept.rival_codes[slot, n_rivals], kept.rival_values[slot, n_rivals]
                codes[0], values[0] = c * n_classes + d, value
                codes[1], values[1] = c * n_classes + own_class, in_row
                codes[2], values[2] = its_class * n_classes + d, in_column
                n_rivals += 1
    kept.n_rivals[slot] = n_rivals


@inlined
def _still_holds(kept: Kept, slot: int, levels: np.ndarray, factors: np.ndarray) -> bool:
    """Tell whether each rival of a matching loses under these levels, in its row or its column."""
    if kept.n_rivals[slot] == _MAX_RIVALS:  # there may be more
        return False
    codes, values = kept.rival_codes[slot], kept.rival_values[slot]
    for at in range(kept.n_rivals[slot]):
        in_row = values[at, 1] * factors[levels[codes[at, 1]]]
        in_column = values[at, 2] * factors[levels[codes[at, 2]]]
        if values[at, 0] * factors[levels[codes[at, 0]]] >= max(in_row, in_column):
            return False
    return True


@inlined
def _total(kept: Kept, slot: int, levels: np.ndarray, values: np.ndarray) -> float:
    total = 0.0
    for at in range(kept.n_sums[slot]):
        total += kept.sums[slot, at] * values[levels[kept.codes[slot, at]]]
    return total


@inlined
def _add(kept: Kept, slot: int, code: int, value: float) -> None:
    """Add a value to the sum of its code, which is appended if it is new."""
    at, count = kept.places[code], kept.n_sums[slot]
    is_new = (at >= count) | (kept.codes[slot, at] != code)
    at = count if is_new else at
    kept.sums[slot, count] = 0.0
    kept.sums[slot, at] += value
    kept.places[code], kept.codes[slot, at], kept.n_sums[slot] = at, code, count + np.uint64(is_new)


@inlined
def _flip(levels: np.ndarray, code: int, n_classes: np.uint64) -> None:
    levels[code] ^= FORBIDDEN
    levels[code % n_classes * n_classes + code // n_classes] ^= FORBIDDEN


@inlined
def _unordered(c: np.uint8, d: np.uint8, n_classes: np.uint64) -> np.uint64:
    return min(c, d) * n_classes + max(c, d)


@inlined
def _set_of(labels: np.ndarray) -> np.uint64:
    found = ZERO
    for label in labels:
        found |= ONE << label
    return found
