"""The matcher as the search sees it: settings and pairs in, scores out."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from threading import Lock
from weakref import WeakKeyDictionary

import numpy as np

from stsfinegrain.models.paper.cells import LabelKind, Pack, packs_of
from stsfinegrain.models.paper.kernels import Factors, score_variants, work_arrays
from stsfinegrain.optimization.objective import Scores, Setting, Variants
from stsfinegrain.preprocessing.pairs import Pair

_SCORES_PER_BLOCK = 1 << 17  # stays in the processor's cache
_UNIT = np.iinfo(np.int32).max


class _ScoreCache:
    """A pack's scores that other folds will need too, under one way of weighting."""

    def __init__(self, weighting: object) -> None:
        self.weighting = weighting
        self.tables: dict[object, np.ndarray] = {}
        self.lock = Lock()


# Most of an evaluation's memory is here, so a pack has only the latest model's.
_caches: WeakKeyDictionary[Pack, _ScoreCache] = WeakKeyDictionary()
_caches_lock = Lock()


class Matcher:
    """Scores a fixed list of pairs. With part-of-speech labels, a score is at most 1."""

    def __init__(
        self, pairs: Sequence[Pair], kind: LabelKind, uses_frequencies: bool, combine: str
    ) -> None:
        places = packs_of(pairs)
        numbers = {pack: n for n, pack in enumerate(dict.fromkeys(pack for pack, _ in places))}
        self.packs = list(numbers)
        self._numbers = np.array([numbers[pack] for pack, _ in places], int)
        self._rows = np.array([row for _, row in places], int)
        self._arrays = {p: (p.layout(uses_frequencies), p.labels(kind)) for p in self.packs}
        self._uses_frequencies = uses_frequencies
        self._combine = combine
        self._cap = np.inf if kind == "none" else 1.0

    def __call__(self, variants: Variants, indices: np.ndarray) -> Iterator[Scores]:
        if variants.key is None:
            factors = Factors.of(variants, self._combine)
        else:
            self._fill_caches(variants)
        order = np.argsort(self._numbers[indices], kind="stable")
        ends = np.bincount(self._numbers[indices], minlength=len(self.packs)).cumsum()
        for pack, positions in zip(self.packs, np.split(order, ends)[:-1], strict=True):
            rows = self._rows[indices[positions]]
            if variants.key is not None:
                yield Scores(self._own_caches[pack].tables[variants.key], rows, positions)
            elif len(rows):
                for span, table in self._blocks(pack, variants, factors, rows):
                    yield Scores(table, np.arange(len(table)), positions[span])

    def scores(self, setting: Setting) -> np.ndarray:
        """Return each pair's score under one setting."""
        found = np.empty(len(self._rows))
        for table, rows, positions in self(Variants.of(setting), np.arange(len(found))):
            found[positions] = table[rows, 0]
        return found

    def _blocks(
        self, pack: Pack, variants: Variants, factors: Factors, rows: np.ndarray
    ) -> Iterator[tuple[slice, np.ndarray]]:
        work = work_arrays(pack.longest, len(variants), len(variants.root.weights))
        size = max(1, _SCORES_PER_BLOCK // len(variants))
        with pack.sorted_cells(variants.root.string_weight, self._uses_frequencies) as cells:
            for start in range(0, len(rows), size):
                block = rows[span := slice(start, start + size)]
                table = np.empty((len(block), len(variants)))
                score_variants(*self._arrays[pack], cells, factors, block, self._cap, *work, table)
                yield span, table

    @cached_property
    def _own_caches(self) -> dict[Pack, _ScoreCache]:
        weighting = (self._uses_frequencies, self._combine)
        with _caches_lock:
            for pack in self.packs:
                if pack not in _caches or _caches[pack].weighting != weighting:
                    _caches[pack] = _ScoreCache(weighting)
            return {pack: _caches[pack] for pack in self.packs}

    def _fill_caches(self, variants: Variants) -> None:
        """Compute what no other fold has. Threads share the work: they wait only at the end."""
        for waits in (False, True):
            for pack, cache in self._own_caches.items():
                if variants.key not in cache.tables and cache.lock.acquire(waits):
                    try:
                        if variants.key not in cache.tables:
                            cache.tables[variants.key] = self._rounded(pack, variants)
                    finally:
                        cache.lock.release()

    def _rounded(self, pack: Pack, variants: Variants) -> np.ndarray:
        """Return all a pack's scores as whole numbers, which take half the memory."""
        rounded = np.empty((len(pack), len(variants)), np.int32)
        factors = Factors.of(variants, self._combine)
        for span, table in self._blocks(pack, variants, factors, np.arange(len(pack))):
            rounded[span] = np.rint(np.multiply(table, _UNIT, out=table), out=table)
        return rounded
