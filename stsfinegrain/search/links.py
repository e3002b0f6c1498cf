"""Finding the pairs of texts that are duplicates, while scoring few of the others."""

import random
from collections.abc import Iterable, Sequence
from itertools import product

import numpy as np

from stsfinegrain.preprocessing.pairs import Pair
from stsfinegrain.scoring.scorer import Scorer, batches
from stsfinegrain.search.neighbours import Features, Neighbours, Work, prepare_pairs
from stsfinegrain.search.sameness import could_say_the_same, says_the_same

Link = tuple[int, int]

_CLOSE = 0.8  # as a share of the scale
_WEIGHTS = 0.7, 0.3, 0  # of `Features.cosines`
_LEAST_SIMILAR, _VERY_SIMILAR = 0.55, 0.8  # by those: worth a look, and close without a score
_FEW_ENOUGH_TO_SCORE_ALL = 100 * 100
_ENOUGH_TO_JOIN = 32
_MOST_LINKS = 500_000
_HUGE_GROUP = 700  # texts that all match each other: a quarter of a million pairs
_PROBES = 40
_MISSES_IN_ALL = 20_000
_FEWEST_MISSES, _MOST_MISSES = 2, 20


class Links:
    """Judges pairs of `texts` and `others` by their numbers, each pair once.

    The `matches` reach the `threshold` or, if there is none, say the same. Within one list of
    texts, a link's lower number comes first.
    """

    def __init__(
        self, texts: Sequence[str], others: Sequence[str], scorer: Scorer, threshold: float | None
    ) -> None:
        self.texts, self.others, self.scorer, self.threshold = texts, others, scorer, threshold
        low, high = scorer.scale
        self.least = low + _CLOSE * (high - low) if threshold is None else threshold
        self.scores: dict[Link, float] = {}
        self.matches: dict[Link, float] = {}
        self.ruled_out: set[Link] = set()  # very similar, but plainly not the same, so not scored

    def judge(self, links: Iterable[Link]) -> None:
        """Score the new links. In sorted order, a text's pairs are scored together."""
        for step in batches(sorted(set(links).difference(self.scores))):
            pairs = self.pairs(step)
            scores = self.scorer.score_prepared(pairs).tolist()
            self.scores.update(zip(step, scores, strict=True))
            for link, pair, score in zip(step, pairs, scores, strict=True):
                if self._is_match(pair, score):
                    self.matches[link] = score

    def pairs(self, links: Iterable[Link]) -> list[Pair]:
        """Prepare the links' texts for the scorer."""
        return prepare_pairs([(self.texts[i], self.others[j]) for i, j in links], self.scorer)

    def search(self, queries: Features, others: Neighbours, work: Work, only_join: bool) -> bool:
        """Judge each text's nearest others, and more of them for as long as they keep matching.

        Return False if it stopped short: a few dozen neighbours are enough to join a text to its
        group, and a huge group's pairs would take hours.
        """
        if len(queries) * len(others) <= _FEW_ENOUGH_TO_SCORE_ALL:
            everything = product(range(len(queries)), [range(len(others))])
            for step in work.steps([link for both in everything for link in self._links(*both)]):
                self.judge(step)
            return True
        patience = int(np.clip(_MISSES_IN_ALL // len(queries), _FEWEST_MISSES, _MOST_MISSES))
        unfinished, count, is_complete = list(range(len(queries))), _FEWEST_MISSES, True
        while True:
            still = []
            for step in work.steps(unfinished):
                # One more, since a text is its own nearest neighbour.
                nearest = others.nearest(queries[step], count + 1, _WEIGHTS)
                links = list(map(self._links, step, nearest))
                self.judge(self._worth_scoring(step, nearest))
                for query, found, own in zip(step, nearest, links, strict=True):
                    misses = sum(link not in self.matches for link in own)
                    if count < len(found) < len(others) and misses < max(patience, count // 2):
                        still.append(query)
            count, huge = max(2 * count, patience), self._in_huge_groups()
            unfinished = [query for query in still if query not in huge]
            is_complete &= unfinished == still
            if not unfinished:
                return is_complete
            budget = _MOST_LINKS if self.texts is self.others else _MISSES_IN_ALL
            if count > max(_ENOUGH_TO_JOIN, 0 if only_join else budget // len(unfinished)):
                return False

    def close(self) -> list[Link]:
        """Return the matches, and the other links that reach the `least` score."""
        return [link for link, s in self.scores.items() if s >= self.least or link in self.matches]

    def groups(self) -> list[list[int]]:
        """Return the sets of texts that chains of matches connect, in order."""
        from scipy.cluster.hierarchy import DisjointSet

        joined = DisjointSet(number for link in self.matches for number in link)
        for link in self.matches:
            joined.merge(*link)
        return sorted(map(sorted, joined.subsets()))

    def _worth_scoring(self, queries: list[int], nearest: list[dict[int, float]]) -> list[Link]:
        """With no threshold, the texts alone rule most pairs out, far quicker than a score."""
        similarities = {
            link: similarity
            for query, found in zip(queries, nearest, strict=True)
            for other, similarity in found.items()
            for link in self._links(query, [other])
            if self.threshold is not None or similarity >= _LEAST_SIMILAR
        }
        if self.threshold is not None:
            return list(similarities)
        pairs = zip(similarities, self.pairs(similarities), strict=True)
        worth = {link for link, pair in pairs if could_say_the_same(pair)}
        self.ruled_out |= {k for k, s in similarities.items() if s >= _VERY_SIMILAR} - worth
        return list(worth)

    def _is_match(self, pair: Pair, score: float) -> bool:
        if self.threshold is None:
            return says_the_same(pair, score, self.scorer)
        return score >= self.threshold

    def _links(self, query: int, found: Iterable[int]) -> list[Link]:
        if self.texts is not self.others:
            return [(query, other) for other in found]
        return [(min(query, other), max(query, other)) for other in found if other != query]

    def _in_huge_groups(self) -> set[int]:
        """Tell a family of near copies from a long chain, by judging a few pairs at random."""
        huge, rng = set(), random.Random(0)
        for group in self.groups() if self.texts is self.others else []:
            if len(group) > _HUGE_GROUP:
                probes = [
                    (min(two), max(two)) for two in (rng.sample(group, 2) for _ in range(_PROBES))
                ]
                self.judge(probes)
                hits = sum(link in self.matches for link in probes)
                if hits > 1 and hits / _PROBES * len(group) ** 2 > _HUGE_GROUP**2:
                    huge.update(group)
        return huge
