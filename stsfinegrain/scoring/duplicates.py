"""Near-duplicates among many texts."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import combinations, product
from typing import NamedTuple

from stsfinegrain.data.limits import check_text
from stsfinegrain.errors import InputError
from stsfinegrain.preprocessing.pairs import Pair
from stsfinegrain.scoring.candidates import Link, search
from stsfinegrain.scoring.scorer import Scorer, in_steps, wording

_DEFAULT_SHARE_OF_SCALE = 0.8
_MOST_PAIRS = 2_000_000


class Duplicate(NamedTuple):
    """The positions of two texts, the earlier first, and their score."""

    a: int
    b: int
    score: float


@dataclass(frozen=True)
class Duplicates:
    """The `pairs` that reach the `threshold`, and the `groups` that they join, from 0."""

    threshold: float
    _top: float = field(repr=False)
    _copies: list[list[int]] = field(repr=False)  # the positions of each distinct wording
    _links: dict[Link, float] = field(repr=False)  # between the wordings

    @cached_property
    def pairs(self) -> list[Duplicate]:
        """Every pair that was found, in the texts' order."""
        sizes = [len(positions) for positions in self._copies]
        count = sum(n * (n - 1) // 2 for n in sizes) + sum(
            sizes[i] * sizes[j] for i, j in self._links
        )
        if count > _MOST_PAIRS:
            raise InputError(
                f"The duplicates make {count:,} pairs, and at most {_MOST_PAIRS:,} can be listed. "
                "Ask for the groups alone (--groups-only)."
            )
        return sorted(self._each_pair())

    @cached_property
    def groups(self) -> list[list[int]]:
        """The sets of texts that a chain of pairs connects."""
        from scipy.cluster.hierarchy import DisjointSet

        joined = DisjointSet(range(len(self._copies)))
        for link in self._links:
            joined.merge(*link)
        groups = [sorted(at for i in part for at in self._copies[i]) for part in joined.subsets()]
        return sorted(group for group in groups if len(group) > 1)

    def _each_pair(self) -> Iterator[Duplicate]:
        for positions in self._copies:
            yield from (Duplicate(a, b, self._top) for a, b in combinations(positions, 2))
        for (i, j), score in self._links.items():
            for a, b in product(self._copies[i], self._copies[j]):
                yield Duplicate(min(a, b), max(a, b), score)


def dedupe(
    texts: Iterable[str],
    threshold: float | None = None,
    *,
    scorer: Scorer | None = None,
    groups_only: bool = False,
    progress: Callable[[int, int], None] | None = None,
) -> Duplicates:
    """Find the texts that score `threshold` or more (by default 4 of 5). Blank ones match nothing.

    Only likely pairs are scored, so one that shares no telling word can be missed. With
    `groups_only`, a large group's pairs are scored only as far as is needed to join it.

    >>> dedupe(["Pao dinar", "Sneg u Nišu", "Пао динар"]).groups
    [[0, 2]]
    """
    scorer = scorer or Scorer.default()
    low, high = scorer.scale
    least = low + _DEFAULT_SHARE_OF_SCALE * (high - low) if threshold is None else threshold
    if not low < least <= high:
        raise InputError(f"The threshold is {least:g}. Give one above {low:g}, up to {high:g}.")

    sentences = scorer.preprocessor.sentences(_checked(texts))
    by_wording: dict[str, list[int]] = {}
    for position, sentence in enumerate(sentences):
        if key := wording(sentence):
            by_wording.setdefault(key, []).append(position)
    copies = list(by_wording.values())
    distinct = [sentences[positions[0]] for positions in copies]
    links: dict[Link, float] = {}
    scored = 0

    def are_close(candidates: list[Link]) -> list[bool]:
        nonlocal scored
        total = scored + len(candidates)
        for step in in_steps(candidates):
            scores = scorer.on_scale([Pair(distinct[i], distinct[j]) for i, j in step]).tolist()
            links.update((link, s) for link, s in zip(step, scores, strict=True) if s >= least)
            scored += len(step)
            if progress:
                progress(scored, total)
        return [link in links for link in candidates]

    search(distinct, are_close, groups_only)
    return Duplicates(least, float(high), copies, links)


def _checked(texts: Iterable[str]) -> Iterator[str]:
    if isinstance(texts, str):
        raise InputError("dedupe takes many texts, not one. Pass a list of them.")
    for number, text in enumerate(texts, 1):
        if not isinstance(text, str):
            raise InputError(f"Text {number} is {text!r:.40}. Give strings only.")
        check_text(text, f"Text {number}")
        yield text
