"""The compiled matcher: the scores of many pairs under many settings.

It gives the result of `greedy_match`, and gains its speed in three ways. Each row's cells are
sorted once, so that matching reads only the first few. New weights seldom change which words are
matched, so one matching serves every setting under which no other cell displaces one of its own.
And a pairing is flipped only in the pairs where that could change the score.

A set of classes is a bit mask. Indices are unsigned, which spares the check for negative ones.
The kernels allocate nothing, so numba need not count references (`_nrt`), which would cost much.
"""

from typing import NamedTuple

import numpy as np

from stsfinegrain.models.paper.cells import Grid
from stsfinegrain.optimization.compiling import inlined, kernel

_NONE = np.uint16(0xFFFF)  # in place of a row or a column
_PATIENCE = 3  # with matchings that serve no other setting, as those of long texts seldom do


class Factors(NamedTuple):
    """The part-of-speech factors of some settings: `[c, d, k]` is for two classes in setting k."""

    values: np.ndarray
    if_allowed: np.ndarray
    ceilings: np.ndarray  # [c, k] is the highest with any class, and [c, -1] in any setting too
    lowest: np.ndarray  # [c, d], in any setting
    highest: np.ndarray
    cap: float  # on a score


class Work(NamedTuple):
    """The latest matching, and the other arrays that the kernels write in."""

    values: np.ndarray  # by column: the matched cell,
    held: np.ndarray  # that times its factor,
    holders: np.ndarray  # and its row
    partners: np.ndarray  # by row, the matched column
    totals: np.ndarray  # by setting, that of the shared words and that of all
    marks: np.ndarray  # by class, the later classes whose pairing with it is to be flipped

    @classmethod
    def sized(cls, n_tokens: int, n_settings: int) -> "Work":
        """Return room for texts of up to this many tokens."""
        values, held = np.empty((2, n_tokens))
        holders, partners = np.empty((2, n_tokens), np.uint16)
        return cls(values, held, holders, partners, np.empty((2, n_settings)), np.zeros(64, "i8"))


@kernel(_nrt=False)
def score_settings(
    pack: Grid, pairs: np.ndarray, factors: Factors, work: Work, scores: np.ndarray
) -> None:
    """Fill `scores[i, k]` with the score of `pairs[i]` under setting k."""
    size = scores.shape[1]
    shared, totals = work.totals[0, :size], work.totals[1, :size]
    for i, pair in enumerate(pairs):
        grid, found, scale = _grid_of(pack, pair), scores[i], pack.scales[pair]
        for k in range(size):
            found[k], shared[k] = -1.0, 0.0
        for s, value in enumerate(grid.shared_values):
            _add(shared, value, factors.values[grid.shared_short[s], grid.shared_long[s]])
        patience = _PATIENCE
        for first in range(size):
            if found[first] >= 0:
                continue
            found[first] = _score(grid, factors, first, work)
            if first + 1 < size and patience > 0:
                patience -= 1
                for k in range(size):
                    totals[k] = shared[k]
                _add_matching(grid, factors, work, totals)
                for k in range(size):
                    patience += (found[k] < 0) & (totals[k] >= 0)
                    found[k] = max(found[k], min(factors.cap, scale * totals[k]))


@kernel(_nrt=False)
def sum_flips(
    pack: Grid,
    pairs: np.ndarray,
    factors: Factors,
    work: Work,
    classes: np.ndarray,
    gold: np.ndarray,
    sums: np.ndarray,
) -> None:
    """Sum the scores under setting k in `sums[k, 0, 0]`, and what flips add in `sums[k, c, d]`.

    Only the pairings of `classes[k]` are flipped. Setting k differs from the first only in those.
    """
    values, size = factors.values, len(factors.values)
    for i, pair in enumerate(pairs):
        grid, present, first_score = _grid_of(pack, pair), 0, 0.0
        for labels in (grid.shared_short, grid.shared_long, grid.rows, grid.columns):
            for label in labels:
                present |= 1 << label
        for k in range(len(sums)):
            if k and not classes[k] & present:
                _count(sums[k, 0, 0], 0.0, first_score, gold[i])
                continue
            score = _score(grid, factors, k, work)
            first_score = first_score if k else score
            _count(sums[k, 0, 0], 0.0, score, gold[i])
            _mark_flips(grid, factors, k, work, classes[k])
            for c in range(size):
                marked, work.marks[c] = work.marks[c], 0
                for d in range(c + 1, size if marked else 0):
                    if marked >> d & 1:
                        before = values[c, d, k]
                        values[c, d, k] = values[d, c, k] = factors.if_allowed[c, d, k] - before
                        _count(sums[k, c, d], score, _score(grid, factors, k, work), gold[i])
                        values[c, d, k] = values[d, c, k] = before


@kernel()
def sum_scores(scores: np.ndarray, rows: np.ndarray, gold: np.ndarray, sums: np.ndarray) -> None:
    """Add some rows of scores to each setting's sums, from which r follows."""
    total, squares, products = sums[0], sums[1], sums[2]
    for i, row in enumerate(rows):
        wanted, found = gold[i], scores[row]
        for k in range(len(total)):
            score = np.float64(found[k])
            total[k] += score
            squares[k] += score * score
            products[k] += score * wanted


@inlined
def _grid_of(pack: Grid, pair: int) -> Grid:
    """Return one pair's part, with its cells as a matrix."""
    start, end = pack.starts[pair], pack.starts[pair + 1]
    shape = end[1] - start[1], end[2] - start[2]
    return Grid(
        pack.starts[pair:],
        pack.scales[pair:],
        pack.shared_values[start[0] : end[0]],
        pack.values[start[3] : end[3]].reshape(shape),
        pack.places[start[3] : end[3]].reshape(shape),
        pack.shared_short[start[0] : end[0]],
        pack.shared_long[start[0] : end[0]],
        pack.rows[start[1] : end[1]],
        pack.columns[start[2] : end[2]],
    )


@inlined
def _score(grid: Grid, factors: Factors, setting: int, work: Work) -> float:
    """Match a pair's words under one setting, and return its score.

    Each row takes the best column in which it beats the holder, who then looks again. Rows and
    columns rank cells alike, so there is one stable outcome: the greedy one.
    """
    total, k, held, holders = 0.0, np.uint64(setting), work.held, work.holders
    for s, value in enumerate(grid.shared_values):
        total += value * factors.values[grid.shared_short[s], grid.shared_long[s], k]
    for column in range(len(grid.columns)):
        work.values[column], held[column], holders[column] = 0.0, 0.0, _NONE

    for newcomer in range(len(grid.rows)):
        row = np.uint16(newcomer)
        while row != _NONE:
            c, best, best_value, best_column = grid.rows[row], 0.0, 0.0, _NONE
            for rank in range(len(grid.columns)):
                value, at = grid.values[row, rank], grid.places[row, rank]
                if value * factors.ceilings[c, k] < best or value <= 0:
                    break
                weighted = value * factors.values[c, grid.columns[at], k]
                if (
                    weighted >= max(held[at], best)
                    and weighted > 0
                    and (weighted > best or at < best_column)
                    and (weighted > held[at] or row < holders[at])
                ):
                    best, best_value, best_column = weighted, value, at
            work.partners[row] = best_column
            if best_column == _NONE:
                break
            total += best - held[best_column]
            work.values[best_column], held[best_column] = best_value, best
            holders[best_column], row = row, holders[best_column]
    return min(factors.cap, grid.scales[0] * total)


@inlined
def _add_matching(grid: Grid, factors: Factors, work: Work, totals: np.ndarray) -> None:
    """Add the latest matching's cells to each setting's total, or -inf if it may not hold there.

    It holds unless another cell is as large as both the matched ones in its row and its column.
    """
    by_class = factors.values
    for row, c in enumerate(grid.rows):
        own = work.partners[row]
        in_row, own_class = (0.0, c) if own == _NONE else (work.values[own], grid.columns[own])
        _add(totals, in_row, by_class[c, own_class])
        floor = in_row * factors.lowest[c, own_class]
        for rank in range(len(grid.columns)):
            value, at = grid.values[row, rank], grid.places[row, rank]
            if value * factors.ceilings[c, -1] < floor or value <= 0:
                break
            d, holder, in_column = grid.columns[at], work.holders[at], work.values[at]
            its_class = c if holder == _NONE else grid.rows[holder]
            most = value * factors.highest[c, d]
            if most == 0 or most < max(floor, in_column * factors.lowest[its_class, d]):
                continue
            if d == own_class and (value, own) <= (in_row, at):  # then one factor scales both
                continue
            if c == its_class and (value, holder) <= (in_column, row):
                continue
            x, y, z = by_class[c, d], by_class[c, own_class], by_class[its_class, d]
            for k in range(len(totals)):
                wins = (x[k] > 0) & (value * x[k] >= max(in_row * y[k], in_column * z[k]))
                totals[k] = -np.inf if wins else totals[k]


@inlined
def _mark_flips(grid: Grid, factors: Factors, k: int, work: Work, classes: int) -> None:
    """Mark the pairings of the shared words, and of the cells that are matched or would be."""
    for s, c in enumerate(grid.shared_short):
        _mark(work.marks, c, grid.shared_long[s], classes)
    for row, c in enumerate(grid.rows):
        in_row = 0.0 if work.partners[row] == _NONE else work.held[work.partners[row]]
        for rank in range(len(grid.columns)):
            value, at = grid.values[row, rank], grid.places[row, rank]
            if value * factors.ceilings[c, k] < in_row or value <= 0:
                break
            if value * factors.if_allowed[c, grid.columns[at], k] >= max(in_row, work.held[at]):
                _mark(work.marks, c, grid.columns[at], classes)


@inlined
def _mark(marks: np.ndarray, c: int, d: int, classes: int) -> None:
    if c != d and (1 << c | 1 << d) & classes:
        marks[min(c, d)] |= 1 << max(c, d)


@inlined
def _add(totals: np.ndarray, value: float, factors: np.ndarray) -> None:
    for k in range(len(totals)):
        totals[k] += value * factors[k]


@inlined
def _count(sums: np.ndarray, old: float, new: float, gold: float) -> None:
    sums[0] += new - old
    sums[1] += new * new - old * old
    sums[2] += (new - old) * gold
