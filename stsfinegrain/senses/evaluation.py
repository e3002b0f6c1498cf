"""Scoring clusterers on a benchmark, always beside the three baselines."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import product

import numpy as np

from stsfinegrain.senses.benchmarks import Benchmark
from stsfinegrain.senses.clustering import Clusters, SenseClusterer, cluster_by_distances
from stsfinegrain.senses.lexicon import Lexicon
from stsfinegrain.senses.measures import available_measures
from stsfinegrain.senses.metrics import paired_f, restrict, v_measure
from stsfinegrain.tables import Table

_RANDOM_CLUSTERS = 5
_SHUFFLES = 5


@dataclass(frozen=True)
class Score:
    """A system's means over the targets, each target weighted by its number of classes."""

    system: str
    paired_f: float
    v_measure: float
    clusterer: SenseClusterer | None = None


@dataclass(frozen=True)
class Evaluation:
    """The baselines' scores on one benchmark, and then the clusterers'."""

    benchmark: str
    n_targets: int
    n_words: int
    n_classes: int
    scores: list[Score]

    def __str__(self) -> str:
        return str(score_table([self]))


def score_table(evaluations: Sequence[Evaluation]) -> Table:
    """Return a row for each system on each benchmark."""
    columns = ["benchmark", "system", "similarity", "distance", "entailment", "F", "V"]
    rows = [
        [e.benchmark, s.system, *_settings(s.clusterer), s.paired_f, s.v_measure]
        for e in evaluations
        for s in e.scores
    ]
    sizes = [
        f"{e.benchmark}: {e.n_targets:,} targets, {e.n_words:,} words, {e.n_classes:,} classes."
        for e in evaluations
    ]
    return Table(columns, rows, title="Paired F and V-measure", notes=sizes)


def evaluate_senses(
    benchmark: Benchmark,
    clusterers: Iterable[SenseClusterer] = (),
    lexicon: Lexicon | None = None,
    *,
    random_state: int = 0,
    progress: Callable[[int, int], None] | None = None,
) -> Evaluation:
    """Score the baselines and each clusterer. `random_state` seeds the random baseline."""
    scores = _baselines(benchmark, np.random.default_rng(random_state))
    if clusterers := list(clusterers):
        lexicon = lexicon or Lexicon()
        settled = list(dict.fromkeys(clusterer.settle(lexicon) for clusterer in clusterers))
        for clusterer, solutions in _solve(benchmark, settled, lexicon, progress).items():
            scores.append(Score(clusterer.method, *_means(benchmark, solutions), clusterer))
    n_words = sum(map(len, benchmark.sets.values()))
    n_classes = sum(_class_counts(benchmark))
    return Evaluation(benchmark.name, len(benchmark.sets), n_words, n_classes, scores)


def grid(clusterer: SenseClusterer, lexicon: Lexicon) -> list[SenseClusterer]:
    """Vary each of similarity, entailment and distance left as None, as the lexicon allows."""
    clusterer.settle(lexicon)  # which refuses a lexicon without resources
    measures = available_measures(lexicon)
    weightings = [False, True] if "links" in lexicon.resources else [False]
    choices = product(
        [clusterer.similarity] if clusterer.similarity else measures,
        weightings if clusterer.entailment is None else [clusterer.entailment],
        [clusterer.distance] if clusterer.distance else measures,
    )
    return [replace(clusterer, similarity=s, entailment=e, distance=d) for s, e, d in choices]


def _solve(
    benchmark: Benchmark,
    clusterers: list[SenseClusterer],
    lexicon: Lexicon,
    progress: Callable[[int, int], None] | None,
) -> dict[SenseClusterer, list[Clusters]]:
    """Cluster every target. Clusterers that differ only in distance share their candidates."""
    families: dict[SenseClusterer, list[SenseClusterer]] = {}
    for clusterer in clusterers:
        families.setdefault(replace(clusterer, distance=None), []).append(clusterer)

    solutions: dict[SenseClusterer, list[Clusters]] = {clusterer: [] for clusterer in clusterers}
    for done, (target, words) in enumerate(benchmark.sets.items(), 1):
        for family, members in families.items():
            distances = [str(member.distance) for member in members]
            results = cluster_by_distances(family, target, words, lexicon, distances)
            for member, clusters in zip(members, results, strict=True):
                solutions[member].append(clusters)
        if progress:
            progress(done, len(benchmark.sets))
    return solutions


def _baselines(benchmark: Benchmark, random: np.random.Generator) -> list[Score]:
    sets = list(benchmark.sets.values())
    shuffles = [
        _means(benchmark, [_random_clusters(words, random) for words in sets])
        for _ in range(_SHUFFLES)
    ]
    return [
        Score("one cluster", *_means(benchmark, [[words] for words in sets])),
        Score("one per word", *_means(benchmark, [[[word] for word in words] for words in sets])),
        Score("random", *np.mean(shuffles, axis=0).tolist()),
    ]


def _random_clusters(words: list[str], random: np.random.Generator) -> Clusters:
    return [part.tolist() for part in np.array_split(random.permutation(words), _RANDOM_CLUSTERS)]


def _means(benchmark: Benchmark, solutions: Sequence[Clusters]) -> tuple[float, float]:
    references = (benchmark.reference[target] for target in benchmark.sets)
    scores = [
        (paired_f(reference, solution).f, v_measure(reference, solution).v)
        for reference, solution in zip(references, solutions, strict=True)
    ]
    f, v = np.average(scores, axis=0, weights=_class_counts(benchmark))
    return float(f), float(v)


def _class_counts(benchmark: Benchmark) -> list[int]:
    return [len(restrict(benchmark.reference[t], [ws])[0]) for t, ws in benchmark.sets.items()]


def _settings(clusterer: SenseClusterer | None) -> list[str | None]:
    if clusterer is None:
        return [None, None, None]
    return [clusterer.similarity, clusterer.distance, "yes" if clusterer.entailment else "no"]
