"""Scoring clusterers on a benchmark, always beside the three baselines."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import cycle, product

import numpy as np

from stsfinegrain.io.rendering import PrintedTable
from stsfinegrain.senses.agglomerative import search_grid
from stsfinegrain.senses.benchmarks import Benchmark
from stsfinegrain.senses.clustering import (
    Clusters,
    SenseClusterer,
    agglomerative_clusterer,
    cluster_by_distances,
)
from stsfinegrain.senses.lexicon import Lexicon
from stsfinegrain.senses.measures import available_measures
from stsfinegrain.senses.metrics import class_count, paired_f, v_measure
from stsfinegrain.senses.tuning import EVEN, ODD, score_grid

_RANDOM_CLUSTERS = 5
_SHUFFLES = 5


@dataclass(frozen=True)
class Score:
    """A system's means over the targets, each target weighted by its number of classes.

    If settings were searched, `tuned` has the clusterer of the odd targets and that of the even.
    """

    system: str
    paired_f: float
    v_measure: float
    clusterer: SenseClusterer | None = None
    tuned: tuple[SenseClusterer, ...] = ()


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


def score_table(evaluations: Sequence[Evaluation]) -> PrintedTable:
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
    choices = [
        f"{e.benchmark}, {half} targets, chosen on the {other}: {clusterer.describe()}"
        for e in evaluations
        for s in e.scores
        for half, other, clusterer in zip(("odd", "even"), ("even", "odd"), s.tuned, strict=False)
    ]
    return PrintedTable(columns, rows, title="Paired F and V-measure", notes=sizes + choices)


def evaluate_senses(
    benchmark: Benchmark,
    clusterers: Iterable[SenseClusterer] = (),
    lexicon: Lexicon | None = None,
    *,
    random_state: int = 0,
    progress: Callable[[int, int], None] | None = None,
) -> Evaluation:
    """Score the baselines and each clusterer. `random_state` seeds the random baseline.

    The agglomerative method's settings that are None are chosen on every other target and used
    on the rest, and then the other way round.
    """
    scores = _baselines(benchmark, np.random.default_rng(random_state))
    if clusterers := list(clusterers):
        lexicon = lexicon or Lexicon()
        settled = list(dict.fromkeys(_settled(clusterer, lexicon) for clusterer in clusterers))
        by_silhouette = [clusterer for clusterer in settled if clusterer.method != "agglomerative"]
        solved = _solve(benchmark, by_silhouette, lexicon, progress) if by_silhouette else {}
        scores += [
            Score(clusterer.method, *_means(benchmark, solved[clusterer]), clusterer)
            if clusterer in solved
            else _cross_validated(benchmark, clusterer, lexicon, progress)
            for clusterer in settled
        ]
    n_words = sum(map(len, benchmark.sets.values()))
    n_classes = sum(_class_counts(benchmark))
    return Evaluation(benchmark.name, len(benchmark.sets), n_words, n_classes, scores)


def grid(clusterer: SenseClusterer, lexicon: Lexicon) -> list[SenseClusterer]:
    """Vary each of similarity, entailment and distance left as None, as the lexicon allows."""
    settled = _settled(clusterer, lexicon)  # which refuses a lexicon without resources
    if clusterer.method == "agglomerative":
        return [settled]
    measures = available_measures(lexicon)
    weightings = [False, True] if "links" in lexicon.resources else [False]
    choices = product(
        [clusterer.similarity] if clusterer.similarity else measures,
        weightings if clusterer.entailment is None else [clusterer.entailment],
        [clusterer.distance] if clusterer.distance else measures,
    )
    return [replace(clusterer, similarity=s, entailment=e, distance=d) for s, e, d in choices]


def _settled(clusterer: SenseClusterer, lexicon: Lexicon) -> SenseClusterer:
    """Settle a clusterer, but leave open the settings that are to be searched."""
    if clusterer.method != "agglomerative":
        return clusterer.settle(lexicon)
    clusterer.check_resources(lexicon)
    return agglomerative_clusterer(clusterer.fixed_settings())


def _cross_validated(
    benchmark: Benchmark,
    clusterer: SenseClusterer,
    lexicon: Lexicon,
    progress: Callable[[int, int], None] | None,
) -> Score:
    candidates = search_grid(clusterer.fixed_settings(), lexicon)
    tuned: tuple[SenseClusterer, ...] = ()
    if len(candidates) > 1 and len(benchmark.sets) > 1:
        scores = score_grid(benchmark, lexicon, candidates, progress)
        for_odd, for_even = candidates[scores.best(EVEN)], candidates[scores.best(ODD)]
        tuned = tuple(agglomerative_clusterer(each._asdict()) for each in (for_odd, for_even))
    else:
        clusterer = clusterer.settle(lexicon)
    solutions = [
        its_clusterer.cluster(target, words, lexicon)
        for (target, words), its_clusterer in zip(
            benchmark.sets.items(), cycle(tuned or [clusterer])
        )
    ]
    return Score(clusterer.method, *_means(benchmark, solutions), clusterer, tuned)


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
    return [class_count(benchmark.reference[t], words) for t, words in benchmark.sets.items()]


def _settings(clusterer: SenseClusterer | None) -> list[str | None]:
    if clusterer is None:
        return [None, None, None]
    return [clusterer.similarity, clusterer.distance, "yes" if clusterer.entailment else "no"]
