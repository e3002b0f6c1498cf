"""What `dedupe` finds: pairs, groups, and the rows that can go."""

import heapq
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import repeat
from typing import Any, NamedTuple

from stsfinegrain.errors import InputError
from stsfinegrain.search.links import Link

_MOST_PAIRS = 2_000_000


class Duplicate(NamedTuple):
    """The positions of two texts, and their score. In one table, `a` is the earlier."""

    a: int
    b: int
    score: float


class RowMatch(NamedTuple):
    """The row at `position` is close to the one at `match`, but stays if there are `conflicts`."""

    position: int
    match: int
    score: float
    conflicts: tuple[str, ...] = ()


@dataclass(frozen=True)
class Duplicates:
    """The `pairs` of duplicates, the `groups` that they join, and the rows that can go.

    Rows are positions from 0, and `labels` has each one's index label. A chain of pairs makes a
    group, so its texts need not all match: `weakest` has the lowest pair found in each. A row is
    `removed` only if it matches one that is `kept`. If the search is not `complete`, huge groups
    are whole but some of their pairs are left out. With no `threshold`, `n_close` counts the pairs
    of texts that were found to score `least` (4 of 5) or more, but not to say the same.
    """

    threshold: float | None
    least: float
    complete: bool
    n_close: int
    labels: list[Any] = field(repr=False)
    groups: list[list[int]] = field(repr=False)
    weakest: list[Duplicate] = field(repr=False)
    _judge: Callable[[], Iterable[RowMatch]] = field(repr=False, compare=False)
    _pairs: "RowPairs" = field(repr=False)

    @cached_property
    def pairs(self) -> list[Duplicate]:
        """Every pair that was found, in the texts' order."""
        return list(self.iter_pairs(_MOST_PAIRS))

    def iter_pairs(
        self, most: int | None = None, rows: Iterable[int] | None = None
    ) -> Iterator[Duplicate]:
        """Stream the `pairs`, or refuse at once if there are more than `most`.

        With `rows`, they are those whose `a` is one of these, in this order.
        """
        if most is not None and self.n_pairs > most:
            raise InputError(
                f"The duplicates make {self.n_pairs:,} pairs, and at most {most:,} can be listed. "
                "Ask for the groups alone (`groups_only=True`), or for the rows that are kept."
            )
        return self._pairs.starting_at(range(len(self.labels)) if rows is None else rows)

    @property
    def n_pairs(self) -> int:
        """The number of `pairs`."""
        return self._pairs.count

    @cached_property
    def removed(self) -> list[RowMatch]:
        """The rows that can go, each with the row that it duplicates."""
        return [verdict for verdict in self._verdicts if not verdict.conflicts]

    @cached_property
    def conflicting(self) -> list[RowMatch]:
        """The rows that are close to one that is kept, but conflict with it, and so stay."""
        return [verdict for verdict in self._verdicts if verdict.conflicts]

    @cached_property
    def kept(self) -> list[int]:
        """All rows but the removed."""
        gone = {verdict.position for verdict in self.removed}
        return [position for position in range(len(self.labels)) if position not in gone]

    @cached_property
    def _verdicts(self) -> list[RowMatch]:
        """Worked out only if asked for, since checking a pair for conflicts costs as much again."""
        return sorted(self._judge())

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_verdicts": self._verdicts, "_judge": None}


@dataclass(frozen=True)
class RowPairs:
    """Pairs of rows, held as the far fewer `links` between sets of copies.

    In one table, each link is there in both directions.
    """

    first: dict[int, list[int]]
    second: dict[int, list[int]]
    links: dict[Link, float]
    is_one_table: bool

    @cached_property
    def count(self) -> int:
        count = sum(len(self.first[i]) * len(self.second[j]) for i, j in self.links)
        if self.is_one_table:
            return (count - sum(len(self.first[i]) for i, j in self.links if i == j)) // 2
        return count

    def starting_at(self, rows: Iterable[int]) -> Iterator[Duplicate]:
        partners: dict[int, list[tuple[list[int], float]]] = {}
        for (i, j), score in self.links.items():
            partners.setdefault(i, []).append((self.second[j], score))
        by_row = {a: partners[i] for i in partners for a in self.first[i]}
        for a in filter(by_row.__contains__, rows):
            after = a if self.is_one_table else -1
            runs = (zip(bs[bisect_right(bs, after) :], repeat(s)) for bs, s in by_row[a])
            yield from (Duplicate(a, b, score) for b, score in heapq.merge(*runs))
