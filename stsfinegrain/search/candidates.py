"""Finding the pairs of texts that score highly, while scoring few of the others."""

import random
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import combinations, product

import numpy as np

from stsfinegrain.errors import InputError
from stsfinegrain.preprocessing.pairs import Pair
from stsfinegrain.scoring.scorer import Scorer, in_steps
from stsfinegrain.search.neighbours import Features, Neighbours

Link = tuple[int, int]
Progress = Callable[[int, int], None]

_FEW_ENOUGH_TO_SCORE_ALL = 4950  # the pairs of 100 texts
_ENOUGH_TO_JOIN = 32
_MOST_LINKS = 500_000
_HUGE_GROUP = 700  # texts that all match each other: a quarter of a million pairs
_PROBES = 40
_MISSES_IN_ALL = 20_000
_FEWEST_MISSES, _MOST_MISSES = 2, 20


class Scores:
    """Scores each link once, and tells which reach the `threshold`.

    A link is two numbers, from which `prepare` makes a pair.
    """

    def __init__(
        self, scorer: Scorer, threshold: float, prepare: Callable[[list[Link]], list[Pair]]
    ) -> None:
        self.scorer, self.threshold, self.prepare = scorer, threshold, prepare
        self.known: dict[Link, float] = {}

    def of(self, links: Iterable[Link]) -> list[float]:
        """Return the links' scores. In sorted order, a text's pairs are scored together."""
        wanted = list(links)
        for step in in_steps(sorted({link for link in wanted if link not in self.known})):
            scores = self.scorer.on_scale(self.prepare(step)).tolist()
            self.known.update(zip(step, scores, strict=True))
        return [self.known[link] for link in wanted]

    def close(self) -> dict[Link, float]:
        """Return the links that are known to reach the threshold."""
        return {link: score for link, score in self.known.items() if score >= self.threshold}


class Work:
    """Counts texts or pairs for a progress bar, whose total grows as more work turns up."""

    def __init__(self, progress: Progress | None) -> None:
        self._progress, self._done, self._total = progress, 0, 0

    def steps(self, items: Sequence) -> Iterator[list]:
        """Cut the items into lists, and count each once it has been dealt with."""
        self._total += len(items)
        for step in in_steps(items):
            yield step
            self._done += len(step)
            if self._progress:
                self._progress(self._done, self._total)


def join_within(
    sentences: Sequence[int],
    describe: Callable[[list[int]], Features],
    scores: Scores,
    work: Work,
    groups_only: bool,
) -> bool:
    """Score the likely links (i < j) among some sentences. Return False if it stopped short.

    A few dozen neighbours are enough to join a sentence to its group, and a huge group's pairs
    would take hours.
    """
    if len(sentences) * (len(sentences) - 1) // 2 <= _FEW_ENOUGH_TO_SCORE_ALL:
        for step in work.steps(list(combinations(sentences, 2))):
            scores.of(step)
        return True

    def links(query: int, found: list[int]) -> list[Link]:
        i = sentences[query]
        return [(min(i, sentences[j]), max(i, sentences[j])) for j in found if j != query]

    features = Features.joined(list(map(describe, work.steps(sentences))))
    search = _Widening(features, Neighbours(features), links, scores, work)
    is_complete = True
    while search.widen():
        if groups_only and search.count > _ENOUGH_TO_JOIN:
            return False
        if search.count > max(_ENOUGH_TO_JOIN, _MOST_LINKS // len(search.open)):
            return False
        huge = _in_huge_groups(scores)
        is_complete &= huge.isdisjoint(sentences[query] for query in search.open)
        search.open = [query for query in search.open if sentences[query] not in huge]
    return is_complete


def join_across(queries: Features, others: Neighbours, scores: Scores, work: Work) -> bool:
    """Score the likely links from each query to the others. Return False if it stopped short."""
    if len(queries) * len(others) <= _FEW_ENOUGH_TO_SCORE_ALL:
        for step in work.steps(list(product(range(len(queries)), range(len(others))))):
            scores.of(step)
        return True
    search = _Widening(queries, others, lambda i, found: [(i, j) for j in found], scores, work)
    while search.widen():
        if search.count > _MISSES_IN_ALL // len(search.open) and search.count > _MOST_MISSES:
            return False
    return True


def connected(links: Iterable[Link]) -> list[list[int]]:
    """Return the sets that chains of links connect, in order.

    >>> connected([(4, 9), (1, 2), (2, 7)])
    [[1, 2, 7], [4, 9]]
    """
    from scipy.cluster.hierarchy import DisjointSet

    joined = DisjointSet()
    for a, b in links:
        joined.add(a)
        joined.add(b)
        joined.merge(a, b)
    return sorted(map(sorted, joined.subsets()))


def check_threshold(threshold: float, scorer: Scorer) -> float:
    """Refuse a threshold that every pair would reach, or none."""
    low, high = scorer.scale
    if not low < threshold <= high:
        raise InputError(f"The threshold is {threshold:g}. Give one above {low:g}, up to {high:g}.")
    return threshold


class _Widening:
    """Tries more of each query's neighbours for as long as they keep proving close."""

    def __init__(
        self,
        queries: Features,
        others: Neighbours,
        links: Callable[[int, list[int]], list[Link]],
        scores: Scores,
        work: Work,
    ) -> None:
        self._queries, self._others, self._links = queries, others, links
        self._scores, self._work = scores, work
        self._patience = int(np.clip(_MISSES_IN_ALL // len(queries), _FEWEST_MISSES, _MOST_MISSES))
        self.open = list(range(len(queries)))
        self.count = _FEWEST_MISSES

    def widen(self) -> bool:
        """Score `count` neighbours of each `open` query, and tell whether any stays open."""
        self.open = [query for step in self._work.steps(self.open) for query in self._try(step)]
        self.count = max(2 * self.count, self._patience)
        return bool(self.open)

    def _try(self, step: list[int]) -> Iterator[int]:
        scores = self._scores
        # One more, since a text is its own nearest neighbour.
        nearest = self._others.nearest(self._queries[step], self.count + 1)
        links = list(map(self._links, step, nearest))
        scores.of(link for own in links for link in own)
        for query, found, own in zip(step, nearest, links, strict=True):
            misses = sum(score < scores.threshold for score in scores.of(own))
            has_more = self.count < len(found) < len(self._others)
            if has_more and misses < max(self._patience, self.count // 2):
                yield query


def _in_huge_groups(scores: Scores) -> set[int]:
    """Tell a family of near copies from a long chain, by scoring a few of its pairs at random."""
    huge, rng = set(), random.Random(0)
    for group in connected(scores.close()):
        if len(group) > _HUGE_GROUP:
            probes = [sorted(rng.sample(group, 2)) for _ in range(_PROBES)]
            close = np.array(scores.of((a, b) for a, b in probes)) >= scores.threshold
            if close.mean() * len(group) ** 2 > _HUGE_GROUP**2 and close.sum() > 1:
                huge.update(group)
    return huge
