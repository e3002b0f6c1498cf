"""What the matcher needs of a pair that no gold score can change, packed into flat arrays.

A pair has as many cells as the product of its texts' lengths, so packs are bounded by cells. Those
of the longest pairs are not kept, but computed again whenever they are needed.
"""

from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from itertools import accumulate, groupby
from threading import Lock
from typing import Any, Literal, NamedTuple

import numpy as np

from stsfinegrain.models.base import bounded_batches
from stsfinegrain.optimization.compiling import kernel
from stsfinegrain.preprocessing.pairs import Pair, Sentence, per_pair_in_batches

LabelKind = Literal["none", "groups", "classes"]

_MAX_PAIRS, _MAX_CELLS = 600, 1 << 18  # in a pack
# A kept cell takes 26 bytes, and 10 more for each further string weight or model.
_KEPT_CELLS, _KEPT_CELLS_PER_PAIR = 2_000_000, 10_000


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
        x, y = _units(self.short.vectors[self.rows]), _units(self.long.vectors[self.columns])
        # Not a matrix product, whose last digit can depend on a row's position and so break a tie.
        return string_similarities(*words), np.einsum("id,jd->ij", x, y)


def string_similarities(first: list[str], second: list[str]) -> np.ndarray:
    """Return (L² + P² + C²) / (3 · length · length) for each two words.

    L, P and C are the lengths of the longest common subsequence, prefix and substring.

    >>> string_similarities(["kiša"], ["kiše", "sneg"]).tolist()
    [[0.5625, 0.0]]
    """
    return _string_similarities(*_letters(first), *_letters(second))


def _units(vectors: np.ndarray) -> np.ndarray:
    lengths = np.sqrt(np.einsum("id,id->i", vectors, vectors, dtype=float))
    return vectors / np.where(lengths > 0, lengths, 1)[:, None]


def _letters(words: list[str]) -> tuple[np.ndarray, np.ndarray]:
    codes = np.frombuffer("".join(words).encode("utf-32-le", "surrogatepass"), np.uint32)
    return codes, np.array([0, *accumulate(map(len, words))])


class Grid(NamedTuple):
    """Pairs laid end to end, as the kernels read them.

    A row's `values` are its cells before any part-of-speech factor, the largest first, and `places`
    has their columns. The last four fields label each token with its class, or with its group.
    """

    starts: np.ndarray  # of each pair's shared words, rows, columns and cells
    scales: np.ndarray
    shared_values: np.ndarray
    values: np.ndarray
    places: np.ndarray
    shared_short: np.ndarray
    shared_long: np.ndarray
    rows: np.ndarray
    columns: np.ndarray


def _remembered(method: Callable[..., Any]) -> Callable[..., Any]:
    """Keep the results of a pack's method, if the pack is kept."""

    def remembering(pack: "Pack", *arguments: Any) -> Any:
        memo, key = pack.memo if pack.is_kept else {}, (method, *arguments)
        if key not in memo:
            memo[key] = method(pack, *arguments)
        return memo[key]

    return remembering


class Pack:
    """Some pairs of one language, which all folds and all four models share."""

    def __init__(self, cells: Sequence[Cells], is_kept: bool) -> None:
        self.cells, self.is_kept, self.lock = cells, is_kept, Lock()
        self.memo: dict[object, Any] = {}
        # What a search keeps for its other folds is large, so only the latest model's stays.
        self.scores: Callable[[object], dict[Any, np.ndarray]] = lru_cache(1)(lambda model: {})

        m, n = np.array([(len(pair.short), len(pair.long)) for pair in cells]).T
        self.longest = n.max()
        self._scales = np.divide(m + n, 2 * m * n, out=np.zeros(len(m)), where=m * n > 0)
        sizes = [(*map(len, pair[-3:]), pair.size) for pair in cells]
        self._starts = np.cumsum([(0, 0, 0, 0), *sizes], axis=0)

    def __reduce__(self) -> tuple[Any, ...]:
        return Pack, (self.cells, self.is_kept)

    def grid(self, kind: LabelKind, string_weight: float, uses_frequencies: bool) -> Grid:
        """Return the cells under a string weight, given in tenths."""
        cells = self._sorted(string_weight, uses_frequencies)
        return Grid(self._starts, self._scales, *cells, *self._picked(kind))

    @_remembered
    def _picked(self, kind: LabelKind | Literal["rarities"]) -> list[np.ndarray]:
        if kind == "none":
            return self._filled(np.uint8(0))
        if kind == "groups":
            groups = np.array(self.cells[0].short.batch.tag_set.group_indices(), np.uint8)
            return [groups[classes] for classes in self._picked("classes")]
        return _joined(pair.pick(kind) for pair in self.cells)

    @_remembered
    def _sorted(self, string_weight: float, uses_frequencies: bool) -> tuple[np.ndarray, ...]:
        short, long, *rarities = self._picked("rarities") if uses_frequencies else self._filled(1.0)
        cells = _sorted_cells(self._starts, float(string_weight), *self._similarities(), *rarities)
        return np.exp2(short * long - 1), *cells

    @_remembered
    def _similarities(self) -> list[np.ndarray]:
        return _joined(pair.similarities() for pair in self.cells)

    def _filled(self, value: Any) -> list[np.ndarray]:
        """Give each token one value, which needs no tagger and no frequencies."""
        return [np.full(size, value) for size in self._starts[-1, [0, 0, 1, 2]]]


def _joined(by_pair: Iterable[Sequence[np.ndarray]]) -> list[np.ndarray]:
    return [np.concatenate(parts, axis=None) for parts in zip(*by_pair, strict=True)]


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


@kernel()
def _sorted_cells(
    starts: np.ndarray,
    s: float,
    spelling: np.ndarray,
    meaning: np.ndarray,
    row_rarities: np.ndarray,
    column_rarities: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """Return each row's (s · Str + (1 - s) · Sem) · TF, the largest first, and their columns."""
    values, places, at = np.empty_like(spelling), np.empty(len(spelling), np.uint16), 0
    for pair in range(len(starts) - 1):
        columns = column_rarities[starts[pair, 2] : starts[pair + 1, 2]]
        for rarity in row_rarities[starts[pair, 1] : starts[pair + 1, 1]]:
            string, semantic = spelling[at : at + len(columns)], meaning[at : at + len(columns)]
            row = (s / 10 * string + (10 - s) / 10 * semantic) * np.exp2(rarity * columns - 1)
            for column in np.argsort(-row):
                values[at], places[at], at = row[column], column, at + 1
    return values, places
