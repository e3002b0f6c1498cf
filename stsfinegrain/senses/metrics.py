"""Paired F and V-measure, for clusters that may overlap.

Both count only the words that the reference and the solution have in common.
"""

import math
from collections import Counter
from collections.abc import Collection, Hashable, Sequence
from itertools import combinations, zip_longest
from typing import NamedTuple

Groups = Sequence[Collection[str]]


class PairedF(NamedTuple):
    precision: float
    recall: float
    f: float


class VMeasure(NamedTuple):
    homogeneity: float
    completeness: float
    v: float


def paired_f(reference: Groups, solution: Groups) -> PairedF:
    """Compare the pairs of words that share a cluster, as the SemEval-2010 scorer does.

    A word counts only in the first cluster of the solution that lists it, and a word alone
    is paired with itself.

    Args:
        reference: The right classes.
        solution: The clusters to score.

    Returns:
        `precision`, `recall` and `f`, which are NaN if the two have no word in common.

    >>> paired_f(["abc", "de"], ["ab", "cde"])
    PairedF(precision=0.5, recall=0.5, f=0.5)
    """
    classes, clusters = _restrict(reference, solution)
    if not classes:
        return PairedF(math.nan, math.nan, math.nan)
    hard = [cluster.difference(*clusters[:number]) for number, cluster in enumerate(clusters)]
    expected, found = _pairs(classes), _pairs(hard)
    common = len(expected & found)
    f = 2 * common / (len(expected) + len(found))
    return PairedF(common / len(found), common / len(expected), f)


def v_measure(reference: Groups, solution: Groups) -> VMeasure:
    """Measure how well clusters and classes predict each other.

    A word's classes are paired off with its clusters in order, the shorter list repeating its
    last item.

    Args:
        reference: The right classes.
        solution: The clusters to score.

    Returns:
        `homogeneity`, `completeness` and `v`, which are NaN if the two have no word in common.

    >>> v_measure(["abc", "cde"], ["abc", "cde"]).v
    1.0
    """
    classes, clusters = _restrict(reference, solution)
    if not classes:
        return VMeasure(math.nan, math.nan, math.nan)
    pairs: list[tuple[int, int]] = []
    for word in set().union(*classes):
        own = [number for number, group in enumerate(classes) if word in group]
        found = [number for number, group in enumerate(clusters) if word in group]
        pairs += zip_longest(own, found, fillvalue=min(own, found, key=len)[-1])
    # scikit-learn gives the same, but 100 times slower, and a search makes thousands of calls.
    entropies = [_entropy(labels) for labels in zip(*pairs, strict=True)]
    information = max(0.0, sum(entropies) - _entropy(pairs))
    h, c = (min(1.0, information / entropy) if entropy else 1.0 for entropy in entropies)
    return VMeasure(h, c, 2 * h * c / (h + c) if h + c else 0.0)


def _restrict(reference: Groups, solution: Groups) -> tuple[list[set[str]], list[set[str]]]:
    """Keep the words that are on both sides, and drop the groups that this empties."""
    common = set().union(*reference) & set().union(*solution)
    classes, clusters = (
        [kept for group in groups if (kept := common.intersection(group))]
        for groups in (reference, solution)
    )
    return classes, clusters


def _pairs(groups: list[set[str]]) -> set[tuple[str, str]]:
    alone = {(word, word) for group in groups if len(group) == 1 for word in group}
    return alone.union(*(combinations(sorted(group), 2) for group in groups))


def _entropy(items: Sequence[Hashable]) -> float:
    shares = [count / len(items) for count in Counter(items).values()]
    return -math.fsum(share * math.log(share) for share in shares)
