"""What one round's answers agree on, and whose answers count."""

from collections import Counter
from collections.abc import Hashable, Iterable
from fractions import Fraction
from itertools import combinations
from typing import TypeVar

from msgspec import Struct, field
from scipy.cluster.hierarchy import DisjointSet

Item = TypeVar("Item", bound=Hashable)
Node = TypeVar("Node", str, int)

_RATE = Fraction(3, 4)
_CONFIDENCE = 0.9


class Answer(Struct, forbid_unknown_fields=True):
    """One worker's answer to one round. Clusters are numbered from 1, as in the batch."""

    worker: str
    target: str
    round: int
    existing: dict[str, list[str]] = field(default_factory=dict)
    new: list[list[str]] = field(default_factory=list)
    trash: list[str] = field(default_factory=list)
    merge: list[list[int]] = field(default_factory=list)

    def binned(self) -> set[str]:
        """Return the words that are in an existing cluster or in a new bin."""
        return set().union(*self.existing.values(), *self.new)

    def sets_apart(self, word: str) -> bool:
        """Tell whether the word is in the trash, or else alone in a new bin and nowhere else."""
        joins_others = any(word in words and len(set(words)) > 1 for words in self.new)
        return not joins_others and not any(word in words for words in self.existing.values())


class Record(Struct, forbid_unknown_fields=True):
    """How a worker has fared with the bogus words."""

    passed: int = 0
    failed: int = 0

    def is_trusted(self, *, authors_rule: bool) -> bool:
        """Distrust failing 75% or more; or, by the authors' rule, surely passing under 75%."""
        checks = self.passed + self.failed
        if not checks:
            return True
        if authors_rule:
            from scipy.stats import binomtest

            return bool(binomtest(self.passed, checks).proportion_ci(_CONFIDENCE).high >= _RATE)
        return Fraction(self.failed, checks) < _RATE


def agreed(ballots: Iterable[Iterable[Item]], quorum: Fraction) -> set[Item]:
    """Return the items on at least `quorum` ballots, each ballot counting once for an item."""
    votes = Counter(item for ballot in ballots for item in set(ballot))
    return {item for item, count in votes.items() if count >= quorum}


def new_clusters(bins_by_worker: list[list[set[str]]], quorum: Fraction) -> list[list[str]]:
    """Return the blocks of the words agreed to share a bin, and the words agreed to be alone."""
    edges = agreed(map(_pairs, bins_by_worker), quorum)
    lone_bins = ([tuple(words) for words in bins if len(words) == 1] for bins in bins_by_worker)
    found = [*blocks({word for edge in edges for word in edge}, edges), *agreed(lone_bins, quorum)]
    return sorted(map(sorted, found))


def merged_clusters(
    clusters: list[list[str]], answers: list[Answer], quorum: Fraction
) -> list[list[str]]:
    """Unite the clusters that a chain of agreed pairs connects."""
    edges = agreed((_pairs(answer.merge) for answer in answers), quorum)
    return [
        sorted({word for number in numbers for word in clusters[number - 1]})
        for numbers in _components(range(1, len(clusters) + 1), edges)
    ]


def blocks(nodes: set[str], edges: set[tuple[str, str]]) -> list[set[str]]:
    """Return the biconnected components, by splitting at one cut vertex after another.

    That suits a batch of ten words, and spares the core install a graph library.
    """
    parts = _components(nodes, edges)
    if len(parts) != 1:
        return [block for part in parts for block in blocks(part, edges)]
    for node in nodes:
        parts = _components(nodes - {node}, edges)
        if len(parts) > 1:
            return [block for part in parts for block in blocks(part | {node}, edges)]
    return [nodes]


def _components(nodes: Iterable[Node], edges: set[tuple[Node, Node]]) -> list[set[Node]]:
    components = DisjointSet(nodes)
    for a, b in edges:
        if a in components and b in components:
            components.merge(a, b)
    return components.subsets()


def _pairs(groups: Iterable[Iterable[Node]]) -> set[tuple[Node, Node]]:
    return {pair for group in groups for pair in combinations(sorted(set(group)), 2)}
