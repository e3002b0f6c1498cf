"""Scoring clusterers on a benchmark beside three baselines, and choosing their settings."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import Any

import numpy as np

from stsfinegrain._typing import Progress
from stsfinegrain.io.rendering import PrintedTable
from stsfinegrain.senses.benchmarks import Benchmark
from stsfinegrain.senses.clustering import METHODS, ParaphraseSet, SenseClusterer
from stsfinegrain.senses.lexicon import Lexicon
from stsfinegrain.senses.measures import available_measures
from stsfinegrain.senses.metrics import Groups, paired_f, v_measure

ODD, EVEN = slice(0, None, 2), slice(1, None, 2)  # of the targets, counting from 1
_MIN_V = 0.2  # where classes overlap a lot, F alone picks settings that never split
_DIGITS = 9  # means that differ only by rounding error tie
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
    rows, notes = [], []
    for e in evaluations:
        name = e.benchmark
        notes += [f"{name}: {e.n_targets:,} targets, {e.n_words:,} words, {e.n_classes:,} classes."]
        for score in e.scores:
            settings: list[str | None] = [None] * 3
            if used := score.clusterer:
                settings = [used.similarity, used.distance, "yes" if used.entailment else "no"]
            rows.append([name, score.system, *settings, score.paired_f, score.v_measure])
            for half, other, used in zip(
                ("odd", "even"), ("even", "odd"), score.tuned, strict=False
            ):
                notes.append(f"{name}, {half} targets, chosen on the {other}: {used.describe()}")
    columns = ["benchmark", "system", "similarity", "distance", "entailment", "F", "V"]
    return PrintedTable(columns, rows, title="Paired F and V-measure", notes=notes)


def evaluate_senses(
    benchmark: Benchmark,
    clusterers: Iterable[SenseClusterer] = (),
    lexicon: Lexicon | None = None,
    *,
    random_state: int = 0,
    progress: Progress | None = None,
) -> Evaluation:
    """Score three baselines and each clusterer by paired F and V-measure.

    Args:
        benchmark: The paraphrase sets and their reference classes.
        clusterers: The agglomerative method's settings that are None are chosen on every other
            target and used on the rest, and then the other way round.
        lexicon: What is known about the words; by default, the bundled Serbian vectors.
        random_state: Seeds the random baseline.
        progress: Called with the targets done, and their number.

    Returns:
        The benchmark's sizes, and the `scores` with each `system`, `paired_f` and `v_measure`.
    """
    weights = class_counts(benchmark)
    scores = _baselines(benchmark, np.random.default_rng(random_state))
    if clusterers := list(dict.fromkeys(clusterers)):
        lexicon = lexicon or Lexicon()
        can_tune = len(benchmark.sets) > 1
        grids = [search_grid(c, lexicon) if can_tune else [c.settle(lexicon)] for c in clusterers]
        table = score_targets(benchmark, [c for cells in grids for c in cells], lexicon, progress)
        parts = np.split(table, np.cumsum(list(map(len, grids)))[:-1], axis=1)
        for given, cells, part in zip(clusterers, grids, parts, strict=True):
            chosen = [0, 0]
            if len(cells) > 1:
                chosen = [best_setting(part[half], weights[half]) for half in (EVEN, ODD)]
            held_out = part[np.arange(len(part)), np.resize(chosen, len(part))]
            f, v = np.average(held_out, axis=0, weights=weights).tolist()
            # The settings that were searched stay None, and are in `tuned`.
            searched = {name: getattr(given, name) for name in METHODS["agglomerative"]}
            tuned = tuple(cells[number] for number in chosen if len(cells) > 1)
            used = replace(cells[0], **searched) if tuned else cells[0]
            scores.append(Score(str(used.method), f, v, used, tuned))
    n_words = sum(map(len, benchmark.sets.values()))
    return Evaluation(benchmark.name, len(benchmark.sets), n_words, int(weights.sum()), scores)


def measure_grid(clusterer: SenseClusterer, lexicon: Lexicon) -> list[SenseClusterer]:
    """Vary each of similarity, entailment and distance left as None, as the lexicon allows."""
    if clusterer.settle(lexicon).method == "agglomerative":
        return [clusterer]
    measures, has_links = available_measures(lexicon), "links" in lexicon.resources
    weightings = [False, True] if has_links else [False]
    return _vary(clusterer, similarity=measures, entailment=weightings, distance=measures)


def search_grid(clusterer: SenseClusterer, lexicon: Lexicon) -> list[SenseClusterer]:
    """Return settled clusterers that vary the agglomerative settings that are left as None."""
    if (settled := clusterer.settle(lexicon)).method != "agglomerative":
        return [settled]
    cells = _vary(
        replace(clusterer, method=settled.method),
        threshold=[step / 50 for step in range(-10, 51)],
        centering=[0.0, 0.5],  # at 1, a positive threshold would split every set
        link_weight=[0.0, 0.25, 0.5, 1.0] if "links" in lexicon.resources else [0.0],
        frame_weight=[0.0, 0.5, 1.0] if "frames" in lexicon.resources else [0.0],
    )
    return [cell.settle(lexicon) for cell in cells]


def score_targets(
    benchmark: Benchmark,
    clusterers: Sequence[SenseClusterer],
    lexicon: Lexicon,
    progress: Progress | None = None,
) -> np.ndarray:
    """Return F and V for each target and each settled clusterer."""
    rows = []
    for target, words in benchmark.sets.items():
        solutions = list(map(ParaphraseSet(target, words, lexicon).senses, clusterers))
        scores = {senses: _score(benchmark.reference[target], senses) for senses in set(solutions)}
        rows.append([scores[senses] for senses in solutions])
        if progress:
            progress(len(rows), len(benchmark.sets))
    return np.array(rows)


def best_setting(scores: np.ndarray, weights: np.ndarray) -> int:
    """Return the setting with the highest mean F, among those that reach `_MIN_V` if any does.

    Of those that tie it takes the middle one, as the first lies at the edge of what works.
    """
    f, v = np.average(scores, axis=0, weights=weights).round(_DIGITS).T
    if (v >= _MIN_V).any():
        f = np.where(v >= _MIN_V, f, -1)
    tied = np.flatnonzero(f == f.max())
    return int(tied[len(tied) // 2])


def class_counts(benchmark: Benchmark) -> np.ndarray:
    """Return each target's weight in a mean: how many of its classes hold any of its words."""
    sets = ((benchmark.reference[target], set(words)) for target, words in benchmark.sets.items())
    return np.array([sum(not words.isdisjoint(c) for c in classes) for classes, words in sets])


def _vary(clusterer: SenseClusterer, **values: Sequence[Any]) -> list[SenseClusterer]:
    unset = {name: found for name, found in values.items() if getattr(clusterer, name) is None}
    cells = (dict(zip(unset, cell, strict=True)) for cell in product(*unset.values()))
    return [replace(clusterer, **cell) for cell in cells]


def _baselines(benchmark: Benchmark, random: np.random.Generator) -> list[Score]:
    def means(split: Callable[[list[str]], Groups]) -> tuple[float, float]:
        scores = [_score(benchmark.reference[t], split(w)) for t, w in benchmark.sets.items()]
        return np.average(scores, axis=0, weights=class_counts(benchmark)).tolist()

    def shuffle(words: list[str]) -> Groups:
        return np.array_split(random.permutation(words), _RANDOM_CLUSTERS)

    return [
        Score("one cluster", *means(lambda words: [words])),
        Score("one per word", *means(lambda words: [[word] for word in words])),
        Score("random", *np.mean([means(shuffle) for _ in range(_SHUFFLES)], axis=0).tolist()),
    ]


def _score(reference: Groups, solution: Groups) -> tuple[float, float]:
    return paired_f(reference, solution).f, v_measure(reference, solution).v
