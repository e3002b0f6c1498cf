"""From one target's paraphrases to its senses: the settings, their defaults, and the steps."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, fields, replace
from functools import cache
from itertools import compress, tee
from typing import Any

import numpy as np

from stsfinegrain.errors import InputError
from stsfinegrain.models.checks import check_choice, check_range, check_seed
from stsfinegrain.models.neural.hub import LABSE, MINILM
from stsfinegrain.senses import algorithms, measures
from stsfinegrain.senses.lexicon import BUNDLED, Lexicon
from stsfinegrain.senses.wordsets import paraphrases_of, part_of_speech

Senses = tuple[tuple[str, ...], ...]

MAX_PARAPHRASES = 1500
_MEASURE_SETTINGS = ("similarity", "distance", "entailment", "authors_silhouette")
# The settings that each method reads. The first method that can be used is the default.
METHODS = {
    "agglomerative": ("threshold", "centering", "link_weight", "frame_weight"),
    "spectral": (*_MEASURE_SETTINGS, "authors_spectral"),
    "hgfc": (*_MEASURE_SETTINGS, "margin", "absolute_margin", "tries"),
}
_RANGES = ((-1, 10), (0, 1), (0, 10), (0, 1))  # of the agglomerative method's settings
_NEEDS = {"entailment": "links", "link_weight": "links", "frame_weight": "frames"}
_MPNET = "sentence-transformers/all-mpnet-base-v2"
# The agglomerative settings without links, and with them. benchmarks/senses_defaults.py chooses.
DEFAULTS = {
    ("sr", BUNDLED): ((0.0, 0.5, 0.0, 0.0), (0.12, 0.5, 1.0, 0.0)),
    ("sr", LABSE): ((0.3, 0.5, 0.0, 0.0), (0.4, 0.5, 1.0, 0.0)),
    ("sr", MINILM): ((0.34, 0.5, 0.0, 0.0), (0.44, 0.5, 1.0, 0.0)),
    ("en", _MPNET): ((0.36, 0.0, 0.0, 0.5), (0.18, 0.5, 1.0, 0.5)),
}
# The (similarity, distance) in the authors' released programs, which need PPDB's scores.
_AUTHORS = {"hgfc": ("distributional", "direct"), "spectral": ("direct", "distributional")}


@dataclass(frozen=True)
class SenseClusterer:
    """A way of splitting paraphrases into senses. A setting left as None suits the lexicon.

    Args:
        method: `agglomerative`, `spectral` or `hgfc`. By default, the first of them that reads
            all the given settings. A lexicon with translations or no vectors gets `spectral`.
        similarity: The measure that spectral clustering or HGFC clusters by.
        distance: The measure under which the silhouette picks the number of senses.
        entailment: Weight the similarity by PPDB's entailments, and cut unlinked pairs.
        margin: HGFC puts a word in each sense that is within this share of its likeliest one.
        absolute_margin: Subtract the margin, and do not take it as a share.
        tries: The most starts that HGFC makes while no silhouette is positive.
        authors_spectral: Use the scales and cluster counts of the authors' program.
        authors_silhouette: Score two senses as 0, as the authors' program does.
        random_state: Seeds every random step.
        threshold: The agglomerative method merges groups down to this mean similarity.
        centering: The share of the whole set's mean similarity that is added to the threshold.
        link_weight: How much links add to the cosine.
        frame_weight: The share of `to WORD` or `the WORD` in an encoded English word.
    """

    method: str | None = None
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
        check_choice("method", self.method, *METHODS, None)
        check_choice("similarity", self.similarity, *measures.MEASURES, None)
        check_choice("distance", self.distance, *measures.MEASURES, None)
        check_range("margin", self.margin, 0, 1)
        check_range("tries", self.tries, 1, kind=int)
        check_seed("random_state", self.random_state)
        for name, limits in zip(METHODS["agglomerative"], _RANGES, strict=True):
            check_range(name, getattr(self, name) or 0, *limits)

    def cluster(self, target: str, paraphrases: Iterable[str], lexicon: Lexicon) -> list[list[str]]:
        """Split one target's paraphrases into senses.

        Args:
            target: A word, perhaps with its part of speech, as in `list.n`.
            paraphrases: Up to 1,500 words. Their order decides only the order of the result.
            lexicon: What is known about them.

        Returns:
            A list of words for each sense, without the target. Under HGFC the lists may overlap.
        """
        senses = ParaphraseSet(target, paraphrases, lexicon).senses(self.settle(lexicon))
        return list(map(list, senses))

    def describe(self) -> str:
        """Name a settled clusterer's method and settings."""
        if self.method == "agglomerative":
            settings = (f"{name}={getattr(self, name):g}" for name in METHODS[self.method])
            return f"{self.method}: {' '.join(settings)}"
        weighting = " with entailment" if self.entailment else ""
        return f"{self.method}: {self.similarity} similarity{weighting}, {self.distance} distance"

    def settle(self, lexicon: Lexicon) -> "SenseClusterer":
        """Return a copy with a method and all its settings, or say what the lexicon lacks."""
        method, has = self.method or self._default_method(lexicon), lexicon.resources
        defaults: dict[str, Any]
        if method == "agglomerative":
            # With other vectors, a cut at the set's own mean suits any scale of cosines.
            uses_links = "links" in has and self.link_weight != 0
            centering = 1.0 if self.threshold is None else 0.5
            others = (0.0, centering, float(uses_links), 0.5 * ("frames" in has))
            tuned = DEFAULTS.get((lexicon.language, lexicon.vector_source), (others, others))
            defaults = dict(zip(METHODS[method], tuned[uses_links], strict=True))
            defaults |= {"similarity": "distributional", "entailment": False}
        else:
            # Unscored links are too sparse to cluster by: each unlinked word would be a sense.
            is_sparse = "ppdb" not in has and "vectors" in has
            wanted = ("distributional", "second-order") if is_sparse else _AUTHORS[method]
            usable = measures.available_measures(lexicon) or ["distributional"]
            other = "distributional" if "vectors" in has else usable[0]
            similarity, distance = (name if name in usable else other for name in wanted)
            defaults = {"similarity": similarity, "distance": distance, "entailment": "ppdb" in has}
        unset = {name: value for name, value in defaults.items() if getattr(self, name) is None}
        settled = replace(self, method=method, **unset)
        for name in filter(None, (settled.similarity, settled.distance)):
            lexicon.require(measures.MEASURES[name], f"The {name} measure")
        for name, resource in _NEEDS.items():
            if getattr(settled, name):
                lexicon.require(resource, f"`{name}=`")
        return settled

    def _default_method(self, lexicon: Lexicon) -> str:
        given = {f.name for f in fields(self) if getattr(self, f.name) != f.default}
        given.discard("random_state")
        if not given and ("vectors" not in lexicon.resources or lexicon.translations):
            return "spectral"
        for method, settings in METHODS.items():
            if given.issubset(settings):
                return method
        names = " and ".join(f"`{name}=`" for name in sorted(given))
        raise InputError(f"No one method takes {names}. Leave one out.")


class ParaphraseSet:
    """One target's paraphrases. Clusterers that are compared on it share what work they can."""

    def __init__(self, target: str, paraphrases: Iterable[str], lexicon: Lexicon) -> None:
        words = paraphrases_of(target, paraphrases)
        if len(words) > MAX_PARAPHRASES:
            raise InputError(
                f"'{target}' has {len(words):,} paraphrases, and the limit is {MAX_PARAPHRASES:,}. "
                "Keep the best of them."
            )
        self._words, self._lexicon = words, lexicon
        self._groups = stem_groups(words, lexicon)
        self._heads = heads = sorted(self._groups)
        self._dendrogram = cache(
            lambda *weights: algorithms.Dendrogram(
                measures.linked_cosines(heads, part_of_speech(target), lexicon, *weights)
            )
        )
        self._cuts: dict[algorithms.Labels, Senses] = {}
        self._attempts: dict[SenseClusterer, Iterator[list[np.ndarray]]] = {}

    def senses(self, clusterer: SenseClusterer) -> Senses:
        """Cluster the stems' representatives with a settled clusterer, and add their groups."""
        if len(self._heads) < 2:
            return self._expand([self._heads])
        if clusterer.method != "agglomerative":
            return self._expand(self._by_silhouette(clusterer))
        tree = self._dendrogram(clusterer.link_weight, clusterer.frame_weight)
        labels = tree.cut((clusterer.threshold or 0) + (clusterer.centering or 0) * tree.mean)
        if labels not in self._cuts:
            clusters = (compress(self._heads, np.equal(labels, label)) for label in set(labels))
            self._cuts[labels] = self._expand(clusters)
        return self._cuts[labels]

    def _by_silhouette(self, clusterer: SenseClusterer) -> list[list[str]]:
        heads, lexicon, has_links = self._heads, self._lexicon, "links" in self._lexicon.resources
        weights = measures.similarities(str(clusterer.similarity), heads, lexicon)
        if clusterer.entailment:
            weights = weights * measures.entailment_weights(heads, lexicon)
        is_connected = algorithms.without_diagonal(weights).sum(axis=1) > 0
        is_connected |= has_links and len(heads) == 2  # the link alone decides
        words = list(compress(heads, is_connected))
        singletons = [[word] for word in compress(heads, ~is_connected)]
        if len(words) < 3:
            is_apart = has_links and len(words) == 2 and words[1] not in lexicon.links_of(words[0])
            return [[word] for word in heads] if is_apart else [words, *singletons]

        key = replace(clusterer, distance=None)  # the candidates are the same for any distance
        fresh = _attempts(clusterer, weights[np.ix_(is_connected, is_connected)])
        self._attempts[key], attempts = tee(self._attempts.get(key, fresh))
        distances = measures.distances(str(clusterer.distance), words, lexicon)
        best = algorithms.choose(attempts, distances, authors_rule=clusterer.authors_silhouette)
        return [list(compress(words, sense)) for sense in best.T] + singletons

    def _expand(self, clusters: Iterable[Iterable[str]]) -> Senses:
        """Put each stem group in its representative's place, and all in the words' own order."""
        position = {word: number for number, word in enumerate(self._words)}
        senses = {
            tuple(sorted(position[word] for head in cluster for word in self._groups[head]))
            for cluster in clusters
        }
        return tuple(tuple(self._words[n] for n in sense) for sense in sorted(senses) if sense)


def stem_groups(words: Iterable[str], lexicon: Lexicon) -> dict[str, list[str]]:
    """Group the words by stem, each group under its member with the most links."""
    by_stem: dict[str, list[str]] = {}
    for word in sorted(words):
        by_stem.setdefault(lexicon.stem(word), []).append(word)
    return {
        max(group, key=lambda word: len(lexicon.links_of(word).keys() - {word})): group
        for group in by_stem.values()
    }


def _attempts(clusterer: SenseClusterer, weights: np.ndarray) -> Iterator[list[np.ndarray]]:
    # A fresh generator for each target, so that its senses do not depend on the other targets.
    random = np.random.default_rng(clusterer.random_state)
    if clusterer.method == "spectral":
        rules = clusterer.authors_spectral
        yield list(algorithms.spectral_candidates(weights, random, authors_rules=rules))
        return
    margin, absolute = clusterer.margin, clusterer.absolute_margin
    for _ in range(clusterer.tries):
        yield list(algorithms.hgfc_candidates(weights, random, margin=margin, absolute=absolute))
