"""From one target's paraphrases to its senses."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import compress, tee
from typing import Any

import numpy as np

from stsfinegrain.errors import InputError
from stsfinegrain.models.base import check_param, is_between
from stsfinegrain.senses import measures
from stsfinegrain.senses.agglomerative import Labels, Settings, agglomerate, with_defaults
from stsfinegrain.senses.hgfc import hgfc_candidates
from stsfinegrain.senses.lexicon import Lexicon
from stsfinegrain.senses.silhouette import choose
from stsfinegrain.senses.spectral import spectral_candidates, without_diagonal
from stsfinegrain.senses.wordsets import paraphrases_of, part_of_speech

Clusters = list[list[str]]

MAX_PARAPHRASES = 1500
METHODS = ("hgfc", "spectral", "agglomerative")
# The (similarity, distance) in the authors' released programs.
_MEASURES = {"hgfc": ("distributional", "direct"), "spectral": ("direct", "distributional")}
_RANGES = {
    "threshold": (-1, 10),
    "centering": (0, 1),
    "link_weight": (0, 10),
    "frame_weight": (0, 1),
}
_OPTIONS = {
    "links": "--ppdb or --links",
    "vectors": "--vectors or --encoder",
    "translations": "--translations",
}


@dataclass(frozen=True)
class SenseClusterer:
    """A way of splitting paraphrases into senses. docs/senses.md describes each setting.

    Measures left as None are the authors' choice for the method where the lexicon allows, and
    else one that it has. Entailment weighting left as None is on if the lexicon has links.
    The last four settings are the agglomerative method's, which takes none of the others.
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
    threshold: float | None = None
    centering: float | None = None
    link_weight: float | None = None
    frame_weight: float | None = None

    def __post_init__(self) -> None:
        if self.method not in METHODS:
            raise InputError(f"Unknown method '{self.method}'. Choose from: {', '.join(METHODS)}.")
        for name in (self.similarity, self.distance):
            if name is not None and name not in measures.MEASURES:
                choices = ", ".join(measures.MEASURES)
                raise InputError(f"Unknown measure '{name}'. Choose from: {choices}.")
        if not (0 <= self.margin <= 1 and self.tries >= 1 and self.random_state >= 0):
            raise InputError("Give a margin from 0 to 1, at least 1 try, and a seed of 0 or more.")
        for name, value in self.fixed_settings().items():
            low, high = _RANGES[name]
            check_param(name, value, is_between(value, low, high), f"a number from {low} to {high}")

    def cluster(self, target: str, paraphrases: Iterable[str], lexicon: Lexicon) -> Clusters:
        """Return the paraphrases, without the target, in one list for each sense.

        Under HGFC a word may be in several lists. The order of the paraphrases decides the
        order of the result and nothing else.
        """
        settled = self.settle(lexicon)
        if self.method == "agglomerative":
            grid = [Settings(**settled.fixed_settings())]
            return cluster_by_settings(target, paraphrases, lexicon, grid)[0][0]
        distances = [str(settled.distance)]
        return cluster_by_distances(settled, target, paraphrases, lexicon, distances)[0]

    def describe(self) -> str:
        """Name a settled clusterer's method and measures."""
        if self.method == "agglomerative":
            return f"{self.method}: {as_options(self.fixed_settings())}"
        weighting = " with entailment" if self.entailment else ""
        return f"{self.method}: {self.similarity} similarity{weighting}, {self.distance} distance"

    def settle(self, lexicon: Lexicon) -> "SenseClusterer":
        """Return a copy with none of its method's settings as None, or say what is missing."""
        if self.method == "agglomerative":
            self.check_resources(lexicon)
            settings = with_defaults(self.fixed_settings(), lexicon)
            return agglomerative_clusterer(settings._asdict())
        similarity, distance = _MEASURES[self.method]
        has_links = "links" in lexicon.resources
        if self.entailment and not has_links:
            raise InputError(f"Entailment weighting needs links. Give {_OPTIONS['links']}.")
        return replace(
            self,
            similarity=_measure(self.similarity, similarity, lexicon),
            distance=_measure(self.distance, distance, lexicon),
            entailment=has_links if self.entailment is None else self.entailment,
        )

    def fixed_settings(self) -> dict[str, float]:
        """Return those of the agglomerative method's settings that are not None."""
        values = {name: getattr(self, name) for name in Settings._fields}
        return {name: value for name, value in values.items() if value is not None}

    def check_resources(self, lexicon: Lexicon) -> None:
        """Refuse a lexicon that lacks what the agglomerative method's settings need."""
        if "vectors" not in lexicon.resources:
            raise InputError(f"The agglomerative method needs vectors. Give {_OPTIONS['vectors']}.")
        if self.link_weight and "links" not in lexicon.resources:
            raise InputError("A link weight needs links. Give --ppdb, --links or --wiktionary.")
        if self.frame_weight and not lexicon.has_frames:
            raise InputError("A frame weight needs --encoder and --language en. Give both.")


def agglomerative_clusterer(settings: dict[str, Any]) -> SenseClusterer:
    """Return the agglomerative method with these settings, and the measures that it uses."""
    return SenseClusterer("agglomerative", "distributional", None, False, **settings)


def as_options(settings: dict[str, float]) -> str:
    """Spell settings as the command line takes them."""
    return " ".join(f"--{name.replace('_', '-')} {value:g}" for name, value in settings.items())


def cluster_by_settings(
    target: str, paraphrases: Iterable[str], lexicon: Lexicon, grid: Sequence[Settings]
) -> tuple[list[Clusters], list[int]]:
    """Return the agglomerative method's distinct solutions, and which one each setting gives."""
    words = _checked_paraphrases(target, paraphrases)
    groups = stem_groups(words, lexicon)
    heads = sorted(groups)
    numbers: dict[Labels, int] = {}
    labellings = agglomerate(heads, part_of_speech(target), lexicon, grid)
    chosen = [numbers.setdefault(labels, len(numbers)) for labels in labellings]
    return [_expanded(_grouped(heads, labels), groups, words) for labels in numbers], chosen


def cluster_by_distances(
    clusterer: SenseClusterer,
    target: str,
    paraphrases: Iterable[str],
    lexicon: Lexicon,
    distances: Sequence[str],
) -> list[Clusters]:
    """Cluster once for each distance with a settled clusterer, making the candidates only once."""
    words = _checked_paraphrases(target, paraphrases)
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


def _checked_paraphrases(target: str, paraphrases: Iterable[str]) -> list[str]:
    words = paraphrases_of(target, paraphrases)
    if len(words) > MAX_PARAPHRASES:
        raise InputError(
            f"'{target}' has {len(words):,} paraphrases, and the limit is {MAX_PARAPHRASES:,}. "
            "Keep the best of them."
        )
    return words


def _grouped(words: list[str], labels: Labels) -> Clusters:
    clusters: dict[int, list[str]] = {}
    for word, label in zip(words, labels, strict=True):
        clusters.setdefault(label, []).append(word)
    return list(clusters.values())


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
