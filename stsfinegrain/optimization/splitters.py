"""Splitters that spread the gold scores evenly over the folds, and keep linked pairs together."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from sklearn.model_selection import BaseCrossValidator

from stsfinegrain.data.corpus import fingerprint_of, recognize
from stsfinegrain.data.pairs import numbered
from stsfinegrain.errors import InputError, warn
from stsfinegrain.optimization.copies import copy_groups, pair_hashes, shared_numbers
from stsfinegrain.preprocessing.pairs import Pair

SIDES = ("first", "second")
_FEWEST_GROUPS = 6  # two folds of three
_JAVA_MULTIPLIER = 0x5DEECE66D

_training_groups: ContextVar[np.ndarray | None] = ContextVar("training_groups")


def linked_groups(
    hashes: np.ndarray, side: int | None = None
) -> tuple[np.ndarray | None, int | None]:
    """Group the pairs that a chain of shared texts links, given their `pair_hashes`.

    Where that leaves too few groups, or one with most of the pairs, only the texts of one `side`
    link pairs: by default, of the side with more distinct texts. Return the groups, which are None
    if no pairs are linked, and that side if it was needed.

    >>> linked_groups(pair_hashes(["ab", "cb", "cd", "ef", "gh", "ij", "kl", "mn"]))
    (array([0, 0, 0, 1, 2, 3, 4, 5]), None)
    >>> linked_groups(pair_hashes(["ax", "ay", "bx", "by", "cx"]))
    (array([0, 0, 1, 1, 2]), 0)
    """
    texts, ends = np.unique(hashes.ravel(), return_inverse=True)
    graph = coo_array((np.ones(len(hashes)), (ends[::2], ends[1::2])), shape=(len(texts),) * 2)
    groups = shared_numbers(connected_components(graph, directed=False)[1][ends[::2]].tolist())
    if groups is None or np.array_equal(groups, copy_groups(hashes)):  # type: ignore[arg-type]
        return groups, None
    sizes = np.bincount(groups)
    if len(sizes) >= _FEWEST_GROUPS and 2 * sizes.max() <= len(groups):
        return groups, None
    if side is None:
        side = int(len(np.unique(hashes[:, 1])) > len(np.unique(hashes[:, 0])))
    by_side = shared_numbers(hashes[:, side].tolist())
    return by_side, None if np.array_equal(by_side, groups) else side  # type: ignore[arg-type]


@contextmanager
def nested_in(groups: np.ndarray | None) -> Iterator[None]:
    """Give the splitters inside a `fit` the groups of its training pairs. None links no pairs.

    A scikit-learn `fit` takes no groups, and a fold's pairs do not show which corpus they are from.
    """
    token = _training_groups.set(groups)
    try:
        yield
    finally:
        _training_groups.reset(token)


def training_groups(n_pairs: int) -> np.ndarray | None:
    """Return the groups that `nested_in` has given, if they are of this many pairs."""
    groups = _training_groups.get(None)
    return groups if groups is not None and len(groups) == n_pairs else None


class _SortedSplitter(BaseCrossValidator):
    """Sorts the pairs by gold score; a subclass says which ranks each fold tests.

    Pairs of one group stay together, at their mean score.
    """

    def __init__(self, n_splits: int = 10) -> None:
        self.n_splits = n_splits

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        """Return the number of folds. The arguments are ignored."""
        return self.n_splits

    def _iter_test_indices(
        self, X: Any = None, y: Any = None, groups: Any = None
    ) -> Iterator[np.ndarray]:
        if y is None:
            raise InputError(f"{type(self).__name__} sorts by gold score: pass the scores as y.")
        if self.n_splits < 2:
            raise InputError(f"Cross-validation needs 2 folds or more, not {self.n_splits}.")
        gold = np.ravel(np.asarray(y, dtype=float))
        groups = self._default_groups(_texts(X), gold) if groups is None else groups
        units = np.arange(len(y)) if groups is None else numbered(np.asarray(groups).tolist())
        means = np.bincount(units, gold) / np.bincount(units)
        if len(means) < self.n_splits:
            what = "pairs" if len(means) == len(gold) else "groups of pairs"
            raise InputError(
                f"{len(means)} {what} cannot fill {self.n_splits} folds. "
                "Use fewer folds or more pairs."
            )
        order = np.argsort(means, kind="stable")
        for ranks in self._test_ranks(len(order)):
            yield np.flatnonzero(np.isin(units, order[ranks]))

    def _default_groups(self, texts: list[Any], gold: np.ndarray) -> np.ndarray | None:
        return copy_groups(pair_hashes(texts))

    def _test_ranks(self, n_pairs: int) -> list[np.ndarray]:
        raise NotImplementedError


class SortedStratifiedKFold(_SortedSplitter):
    """A true partition: each block of `n_splits` like-scored pairs is dealt to the folds at random.

    Pairs with the same value in `split`'s `groups` stay in one fold. Without `groups`, so do the
    pairs that shared texts link. In a published corpus only the copies of a pair do.

    Args:
        n_splits: The number of folds.
        random_state: The seed of the dealing.

    >>> scores = [0, 1, 2, 3, 4, 5]
    >>> [test.tolist() for _, test in SortedStratifiedKFold(2).split(scores, scores)]
    [[0, 2, 4], [1, 3, 5]]
    """

    def __init__(self, n_splits: int = 10, *, random_state: int = 0) -> None:
        self.n_splits = n_splits
        self.random_state = random_state

    def _default_groups(self, texts: list[Any], gold: np.ndarray) -> np.ndarray | None:
        outer = training_groups(len(gold))
        if outer is not None and len(set(outer)) >= self.n_splits:
            return outer
        is_unlinked = _training_groups.get(()) is None
        if is_unlinked or not texts or recognize(fingerprint_of(texts, gold)):
            return super()._default_groups(texts, gold)
        groups, side = linked_groups(pair_hashes(texts))
        if side is not None:
            warn(
                "Shared texts link too many pairs to keep apart, so the folds hold out only the "
                f"{SIDES[side]} texts. The figure may be far lower on wholly new pairs."
            )
        return groups

    def _test_ranks(self, n_pairs: int) -> list[np.ndarray]:
        random = np.random.default_rng(self.random_state)
        blocks = [random.permutation(self.n_splits) for _ in range(0, n_pairs, self.n_splits)]
        folds = np.concatenate(blocks)[:n_pairs]
        return [np.flatnonzero(folds == fold) for fold in range(self.n_splits)]


class PaperSplit(_SortedSplitter):
    """The draw of the authors' Java tool, for comparing with their figures and nothing else.

    Every fold picks one pair from each block afresh, so this is no partition: some pairs are
    never tested, and others several times. The copies of a pair are drawn as one.

    Args:
        n_splits: The number of folds.
    """

    def _test_ranks(self, n_pairs: int) -> list[np.ndarray]:
        starts = np.arange(n_pairs // self.n_splits) * self.n_splits
        sizes = np.diff(starts, append=n_pairs).tolist()
        return [starts + list(_java_draws(fold + 1, sizes)) for fold in range(self.n_splits)]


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


def _java_draws(seed: int, bounds: list[int]) -> Iterator[int]:
    """Yield `nextInt` of each bound, from the generator that `java.util.Random` specifies."""
    state = seed ^ _JAVA_MULTIPLIER
    for bound in bounds:
        while True:
            state = (state * _JAVA_MULTIPLIER + 0xB) % (1 << 48)
            bits = state >> 17
            if bits - bits % bound + bound <= 1 << 31:
                break
        yield bits % bound if bound & (bound - 1) else (bound * bits) >> 31
