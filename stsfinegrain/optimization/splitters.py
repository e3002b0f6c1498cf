"""Splitters that spread the gold scores evenly over the folds."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from sklearn.model_selection import BaseCrossValidator

from stsfinegrain.data.corpora.choices import numbered
from stsfinegrain.errors import InputError
from stsfinegrain.optimization.copies import copy_groups
from stsfinegrain.preprocessing.pairs import Pair


class _SortedSplitter(BaseCrossValidator):
    """Sorts the pairs by gold score; a subclass says which ranks each fold tests.

    Pairs of one group stay together, at their mean score. By default those are a pair's copies.
    """

    n_splits: int

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        """Return the number of folds."""
        return self.n_splits

    def _iter_test_indices(
        self, X: Any = None, y: Any = None, groups: Any = None
    ) -> Iterator[np.ndarray]:
        if y is None:
            raise InputError(f"{type(self).__name__} sorts by gold score: pass the scores as y.")
        if self.n_splits < 2:
            raise InputError(f"Cross-validation needs 2 folds or more, not {self.n_splits}.")
        groups = copy_groups(_texts(X)) if groups is None else groups
        units = np.arange(len(y)) if groups is None else numbered(np.asarray(groups).tolist())
        means = np.bincount(units, np.ravel(np.asarray(y, dtype=float))) / np.bincount(units)
        if len(means) < self.n_splits:
            what = "pairs" if groups is None else "groups of pairs"
            raise InputError(
                f"{len(means)} {what} cannot fill {self.n_splits} folds. "
                "Use fewer folds or more pairs."
            )
        order = np.argsort(means, kind="stable")
        for ranks in self._test_ranks(len(order)):
            yield np.flatnonzero(np.isin(units, order[ranks]))

    def _test_ranks(self, n_pairs: int) -> list[np.ndarray]:
        raise NotImplementedError


class SortedStratifiedKFold(_SortedSplitter):
    """A true partition: each block of `n_splits` like-scored pairs is dealt to the folds at random.

    >>> scores = [0, 1, 2, 3, 4, 5]
    >>> [test.tolist() for _, test in SortedStratifiedKFold(2).split(scores, scores)]
    [[0, 2, 4], [1, 3, 5]]
    """

    def __init__(self, n_splits: int = 10, *, random_state: int = 0) -> None:
        self.n_splits = n_splits
        self.random_state = random_state

    def _test_ranks(self, n_pairs: int) -> list[np.ndarray]:
        random = np.random.default_rng(self.random_state)
        blocks = [random.permutation(self.n_splits) for _ in range(0, n_pairs, self.n_splits)]
        folds = np.concatenate(blocks)[:n_pairs]
        return [np.flatnonzero(folds == fold) for fold in range(self.n_splits)]


class PaperSplit(_SortedSplitter):
    """The draw of the authors' Java tool, for comparing with their figures and nothing else.

    Every fold picks one pair from each block afresh, so this is no partition: some pairs are
    never tested, and others several times.
    """

    def __init__(self, n_splits: int = 10) -> None:
        self.n_splits = n_splits

    def _test_ranks(self, n_pairs: int) -> list[np.ndarray]:
        starts = np.arange(n_pairs // self.n_splits) * self.n_splits
        sizes = np.diff(starts, append=n_pairs).tolist()
        generators = [_JavaRandom(fold + 1) for fold in range(self.n_splits)]
        return [starts + [random.next_int(size) for size in sizes] for random in generators]


def make_splitter(protocol: str, n_splits: int, seed: int) -> BaseCrossValidator:
    """Return the splitter of the protocol `cv` or `paper`. The latter has seeds of its own."""
    if protocol == "paper":
        return PaperSplit(n_splits)
    return SortedStratifiedKFold(n_splits, random_state=seed)


def _texts(given: Any) -> list[Any]:
    """Return the pairs of texts in a splitter's X, or none if it holds something else."""
    rows = given.to_numpy() if hasattr(given, "to_numpy") else given
    texts = []
    for row in () if rows is None else rows:
        pair = (row.a.given, row.b.given) if isinstance(row, Pair) else row
        is_sequence = isinstance(pair, tuple | list | np.ndarray)
        if not (is_sequence and len(pair) == 2 and all(isinstance(text, str) for text in pair)):
            return []
        texts.append(pair)
    return texts


class _JavaRandom:
    """The linear congruential generator that `java.util.Random` specifies."""

    _MULTIPLIER = 0x5DEECE66D
    _MODULUS = 1 << 48

    def __init__(self, seed: int) -> None:
        self._state = (seed ^ self._MULTIPLIER) % self._MODULUS

    def next_int(self, bound: int) -> int:
        while True:
            self._state = (self._state * self._MULTIPLIER + 0xB) % self._MODULUS
            bits = self._state >> 17
            if bound & (bound - 1) == 0:
                return (bound * bits) >> 31
            if bits - bits % bound + bound - 1 < 1 << 31:
                return bits % bound
