"""From one target's paraphrases to its senses."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import compress, tee

import numpy as np

from stsfinegrain.errors import InputError
from stsfinegrain.senses import measures
from stsfinegrain.senses.hgfc import hgfc_candidates
from stsfinegrain.senses.lexicon import Lexicon
from stsfinegrain.senses.silhouette import choose
from stsfinegrain.senses.spectral import spectral_candidates, without_diagonal
from stsfinegrain.senses.wordsets import paraphrases_of

Clusters = list[list[str]]

MAX_PARAPHRASES = 1500
# Each method's (similarity, distance) in the authors' released programs.
METHODS = {"hgfc": ("distributional", "direct"), "spectral": ("direct", "distributional")}
_OPTIONS = {
    "links": "--ppdb or --links",
    "vectors": "--vectors",
    "translations": "--translations",
}


@dataclass(frozen=True)
class SenseClusterer:
    """A way of splitting paraphrases into senses. docs/senses.md describes each setting.

    Measures left as None are the authors' choice for the method where the lexicon allows, and
    else one that it has. Entailment weighting left as None is on if the lexicon has links.
    """

    method: str = "spectral"
    similarity: str | None = None
    distance: str | None = None
    entailment: bool | None = None
    margin: float = 0.01
    absolute_margin: bool = False
    tries: int = 10
    authors_spectral: bool = False
    authors_silhouette: bool = False
    random_state: int = 0

    def __post_init__(self) -> None:
        if self.method not in METHODS:
            raise InputError(f"Unknown method '{self.method}'. Choose from: {', '.join(METHODS)}.")
        for name in (self.similarity, self.distance):
            if name is not None and name not in measures.MEASURES:
                choices = ", ".join(measures.MEASURES)
                raise InputError(f"Unknown measure '{name}'. Choose from: {choices}.")
        if not (0 <= self.margin <= 1 and self.tries >= 1 and self.random_state >= 0):
            raise InputError("Give a margin from 0 to 1, at least 1 try, and a seed of 0 or more.")

    def cluster(self, target: str, paraphrases: Iterable[str], lexicon: Lexicon) -> Clusters:
        """Return the paraphrases, without the target, in one list for each sense.

        Under HGFC a word may be in several lists. The order of the paraphrases decides the
        order of the result and nothing else.
        """
        settled = self.settle(lexicon)
        distances = [str(settled.distance)]
        return cluster_by_distances(settled, target, paraphrases, lexicon, distances)[0]

    def describe(self) -> str:
        """Name a settled clusterer's method and measures."""
        weighting = " with entailment" if self.entailment else ""
        return f"{self.method}: {self.similarity} similarity{weighting}, {self.distance} distance"

    def settle(self, lexicon: Lexicon) -> "SenseClusterer":
        """Return a copy with nothing left as None, or say which resource is missing."""
        similarity, distance = METHODS[self.method]
        has_links = "links" in lexicon.resources
        if self.entailment and not has_links:
            raise InputError(f"Entailment weighting needs links. Give {_OPTIONS['links']}.")
        return replace(
            self,
            similarity=_measure(self.similarity, similarity, lexicon),
            distance=_measure(self.distance, distance, lexicon),
            entailment=has_links if self.entailment is None else self.entailment,
        )


def cluster_by_distances(
    clusterer: SenseClusterer,
    target: str,
    paraphrases: Iterable[str],
    lexicon: Lexicon,
    distances: Sequence[str],
) -> list[Clusters]:
    """Cluster once for each distance with a settled clusterer, making the candidates only once."""
    words = paraphrases_of(target, paraphrases)
    if len(words) > MAX_PARAPHRASES:
        raise InputError(
            f"'{target}' has {len(words):,} paraphrases, and the limit is {MAX_PARAPHRASES:,}. "
            "Keep the best of them."
        )
    groups = stem_groups(words, lexicon)
    solutions = _cluster_representatives(clusterer, sorted(groups), lexicon, distances)
    return [_expanded(solution, groups, words) for solution in solutions]


def stem_groups(words: Iterable[str], lexicon: Lexicon) -> dict[str, list[str]]:
    """Group the words by stem, each group under its member with the most links."""
    by_stem: dict[str, list[str]] = {}
    for word in sorted(words):
        by_stem.setdefault(lexicon.stem(word), []).append(word)
    return {
        max(group, key=lambda word: len(lexicon.links_of(word).keys() - {word})): group
        for group in by_stem.values()
    }


def _cluster_representatives(
    clusterer: SenseClusterer, words: list[str], lexicon: Lexicon, distances: Sequence[str]
) -> list[Clusters]:
    if len(words) < 3:
        return [_small_set(clusterer, words, lexicon)] * len(distances)

    weights = _weights(clusterer, words, lexicon)
    is_connected = without_diagonal(weights).sum(axis=1) > 0
    singletons = [[word] for word in compress(words, ~is_connected)]
    words = list(compress(words, is_connected))
    if len(words) < 3:
        return [_small_set(clusterer, words, lexicon) + singletons] * len(distances)

    attempts = _attempts(clusterer, weights[np.ix_(is_connected, is_connected)])
    solutions = []
    for distance, same_attempts in zip(distances, tee(attempts, len(distances)), strict=True):
        matrix = measures.distances(distance, words, lexicon)
        membership = choose(same_attempts, matrix, authors_rule=clusterer.authors_silhouette)
        solutions.append([list(compress(words, sense)) for sense in membership.T] + singletons)
    return solutions


def _small_set(clusterer: SenseClusterer, words: list[str], lexicon: Lexicon) -> Clusters:
    if len(words) < 2:
        return [words]
    if "links" in lexicon.resources:
        are_linked = words[1] in lexicon.links_of(words[0])
    else:
        are_linked = _weights(clusterer, words, lexicon)[0, 1] > 0
    return [words] if are_linked else [[word] for word in words]


def _weights(clusterer: SenseClusterer, words: list[str], lexicon: Lexicon) -> np.ndarray:
    weights = measures.MEASURES[str(clusterer.similarity)].matrix(words, lexicon)
    if clusterer.entailment:
        return weights * measures.entailment_weights(words, lexicon)
    return weights


def _attempts(clusterer: SenseClusterer, weights: np.ndarray) -> Iterator[list[np.ndarray]]:
    # A fresh generator for each target, so that its senses do not depend on the other targets.
    random = np.random.default_rng(clusterer.random_state)
    if clusterer.method == "spectral":
        yield list(spectral_candidates(weights, random, authors_rules=clusterer.authors_spectral))
        return
    margin, absolute = clusterer.margin, clusterer.absolute_margin
    for _ in range(clusterer.tries):
        yield list(hgfc_candidates(weights, random, margin=margin, absolute=absolute))


def _expanded(clusters: Clusters, groups: dict[str, list[str]], words: list[str]) -> Clusters:
    """Put each stem group in its representative's place, and all in the order of `words`."""
    position = {word: number for number, word in enumerate(words)}
    senses = {
        tuple(sorted(position[word] for head in cluster for word in groups[head]))
        for cluster in clusters
    }
    return [[words[number] for number in sense] for sense in sorted(senses) if sense]


def _measure(chosen: str | None, preferred: str, lexicon: Lexicon) -> str:
    available = measures.available_measures(lexicon)
    if chosen is None and available:
        return next(name for name in (preferred, "distributional", *available) if name in available)
    name = chosen or "distributional"
    if name not in available:
        resource = measures.MEASURES[name].resource
        raise InputError(f"The {name} measure needs {resource}. Give {_OPTIONS[resource]}.")
    return name
