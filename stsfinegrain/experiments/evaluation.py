"""Evaluating one model, a grid of systems and corpora, or the benchmark's tasks."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import product
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from stsfinegrain._typing import PathLike, Progress
from stsfinegrain.data.corpus import Corpus, fingerprint_of, recognize
from stsfinegrain.data.pairs import numbered
from stsfinegrain.errors import InputError
from stsfinegrain.experiments import benchmark, grid
from stsfinegrain.experiments.checkpoints import Checkpoints
from stsfinegrain.experiments.comparison import Standings
from stsfinegrain.experiments.predictions import read_predictions
from stsfinegrain.experiments.protocols import make_plan, testing_plan, training_plan
from stsfinegrain.experiments.result import Result
from stsfinegrain.experiments.results import Results, withheld_by
from stsfinegrain.experiments.runner import Runner
from stsfinegrain.experiments.systems import ModelSystem, Pending, Prepared
from stsfinegrain.io.atomic import OWNER_ONLY, withholding
from stsfinegrain.models.adapters import as_model
from stsfinegrain.models.base import gold_scores
from stsfinegrain.models.catalog import PAPER_MODELS
from stsfinegrain.preprocessing.pairs import Pair, Pairs
from stsfinegrain.preprocessing.preprocessor import Preprocessor

_FOLDS = 10


def evaluate(
    pending: Iterable[Pending], runner: Runner, baseline: str | None = None
) -> list[Result]:
    """Run the tasks in one pool, and finish the results. One that repeats another is dropped."""
    distinct = {(p.result.signature, p.result.seed): p for p in pending}.values()
    Standings([p.result for p in distinct], baseline)  # refuses a wrong baseline before the work
    with withholding(withheld_by(p.result for p in distinct)):
        done = runner.run(task for p in distinct for task in p.tasks)
    return [p.finish(done) for p in distinct]


def evaluate_model(
    model: Any,
    pairs: Sequence[Pair] | Sequence[tuple[str, str]],
    scores: ArrayLike,
    *,
    protocol: str = "cv",
    folds: int = _FOLDS,
    seed: int = 0,
    cv: Any = None,
    metric: str = "pearson",
    groups: ArrayLike | None = None,
    jobs: int | None = 1,
    checkpoints: PathLike | None = None,
    discard_answers: bool = False,
) -> Result:
    """Evaluate a model on pairs in memory. The model itself is not fitted.

    Args:
        model: A model, its name, a function of two texts, an object with `encode(texts)`, or a
            scikit-learn `Pipeline` or search.
        pairs: Prepared pairs, or pairs of texts, which get the default preprocessing.
        scores: A gold score for each pair.
        protocol: `cv`, `paper` or `full`.
        folds: The number of folds.
        seed: The seed of the folds of `cv`.
        cv: A scikit-learn splitter, or a list of (training, test) indices, in place of a protocol.
        metric: `pearson`, `spearman`, `accuracy` or `top1`.
        groups: A value for each pair. Those with the same one stay in one fold, and are resampled
            as one. By default, so are the pairs that shared texts link.
        jobs: How many folds run at once, or None for all cores.
        checkpoints: A folder where finished folds and answers are kept, and reused.
        discard_answers: Ask a model that learns nothing for every pair again.

    Returns:
        The held-out predictions, with their figures.
    """
    prepared = Prepared(_as_pairs(pairs))
    corpus = _as_corpus(prepared.pairs, scores, groups)
    system = ModelSystem(as_model(model), lambda _: prepared)
    pending = system.schedule(make_plan(corpus, protocol, folds, seed, metric, cv))
    return evaluate([pending], Runner(jobs, None, checkpoints, None, discard_answers))[0]


def run_experiment(
    models: Any = (),
    corpora: Any = (),
    *,
    scorers: Any = (),
    predictions: Any = (),
    tests: Any = (),
    params: Mapping[str, Any] | None = None,
    preprocessors: Any = (),
    seeds: Iterable[int] | int = (),
    protocol: str | None = None,
    folds: int = _FOLDS,
    metric: str | None = None,
    baseline: str | None = None,
    jobs: int | None = 1,
    scheduler: str | None = None,
    checkpoints: Checkpoints | PathLike | None = None,
    progress: Progress | None = None,
    discard_answers: bool = False,
) -> Results:
    """Evaluate every system on every corpus, with every seed. A plural takes one item or a list.

    Args:
        models: As in `evaluate_model`. With no system at all, the paper's models.
        corpora: `Corpus` objects, or what `load_corpus` takes; by default, STS.news.sr.
        scorers: `Scorer` objects, names or files, or a dict of them by label. They are only tested.
        predictions: Scores that were made elsewhere: files or arrays, or a dict of them by label.
        tests: Corpora to test on, after fitting to the whole of each of `corpora`.
        params: Parameters for each model that has them. A list is the values to try.
        preprocessors: `Preprocessor` objects, or the names of normalizers.
        seeds: Each draws the folds, and is the models' `random_state`.
        protocol: `cv`, `paper`, `full` or `split`; by default a corpus's fixed split, or `cv`.
        folds, metric, jobs, checkpoints, discard_answers: As in `evaluate_model`, but the kind of
            corpus chooses the default metric.
        baseline: The label of the system to test the others against.
        scheduler: The address of a Dask cluster to run the folds on.
        progress: Called with the number of steps done, and their total.

    Returns:
        A result for each combination.
    """
    files, ready = grid.labelled(predictions), grid.scorer_systems(scorers)
    models = grid.listed(models)
    if not (models or ready or files):
        models = PAPER_MODELS[:3] if protocol == "full" else PAPER_MODELS
    by_seed = grid.model_grid(models, params, seeds)
    sources, tested = grid.load_corpora(corpora, tests)
    if not sources and (models or not tested):
        sources = [grid.default_corpus()]
    if tested and protocol is not None:
        raise InputError("With `tests=`, a model is fitted to all of `corpora=`. Omit `protocol=`.")
    if files and len(tested or sources) > 1:
        raise InputError("Predictions cover one corpus. Run each corpus on its own.")
    preparers = grid.preparers(preprocessors, len(sources + tested))
    trainings: list[Any] = [training_plan(corpus) for corpus in sources if tested] or [None]

    pending = []
    for corpus, training, seed in product(tested or sources, trainings, by_seed):
        if tested:
            plan = testing_plan(corpus, training and training.corpus, folds, seed or 0, metric)
        else:
            plan = make_plan(corpus, protocol, folds, seed or 0, metric)
        systems = [ModelSystem(model, prepare) for prepare in preparers for model in by_seed[seed]]
        pending += [system.schedule(plan, training) for system in systems + ready]
        pending += [read_predictions(*file, plan) for file in files]
    runner = Runner(jobs, scheduler, checkpoints, progress, discard_answers)
    return Results(evaluate(pending, runner, baseline), baseline=baseline)


def run_benchmark(
    scorers: Any = (),
    models: Any = (),
    *,
    tasks: Any = (),
    corpus: Any = None,
    params: Mapping[str, Any] | None = None,
    preprocessors: Any = (),
    seed: int | None = None,
    baseline: str | None = None,
    jobs: int | None = 1,
    scheduler: str | None = None,
    checkpoints: Checkpoints | PathLike | None = None,
    progress: Progress | None = None,
    discard_answers: bool = False,
) -> Results:
    """Test scorers and models on the benchmark's tasks.

    Args:
        scorers, models, params, preprocessors, seed, baseline, jobs, scheduler, checkpoints,
            progress, discard_answers: As in `run_experiment`.
        tasks: Corpora, or the names of search tasks; by default, all named ones that can be had.
        corpus: What a model is fitted to where a task has no training part; by default,
            STS.news.sr. On that corpus itself it is cross-validated.

    Returns:
        A result for each system and each task that it can do, which print as one table.
    """
    ready = grid.scorer_systems(scorers)
    (variants,) = grid.model_grid(models, params, seed).values()
    if not (ready or variants):
        raise InputError("There is nothing to test. Give a scorer or a model.")
    (chosen, sources), training = benchmark.load_tasks(tasks, corpus), None
    is_split = all(task.n_test or isinstance(task, benchmark.SearchTask) for task in chosen)
    if any(model.model_tags.supervised for model in variants) and not is_split:
        training = training_plan(sources[0] if sources else grid.default_corpus())
    preparers = grid.preparers(preprocessors, len(chosen + sources))
    systems = [*ready, *(ModelSystem(model, p) for p in preparers for model in variants)]
    scheduled = (
        benchmark.schedule(s, task, training, seed or 0) for task in chosen for s in systems
    )
    pending = list(filter(None, scheduled))
    if not pending:
        raise InputError("No system can do these tasks. A scorer can search, but few models can.")
    runner = Runner(jobs, scheduler, checkpoints, progress, discard_answers)
    return benchmark.BenchmarkResults(evaluate(pending, runner, baseline), baseline=baseline)


def _as_pairs(pairs: Any) -> Pairs:
    if not isinstance(pairs, Iterable):
        raise InputError(f"{pairs!r:.80} is no list of pairs. Give a corpus's `texts`.")
    given = pairs if hasattr(pairs, "to_numpy") else list(pairs)
    is_prepared = all(isinstance(pair, Pair) for pair in given)
    return Pairs(given) if is_prepared else Preprocessor().transform(given)


def _as_corpus(pairs: Pairs, scores: ArrayLike, groups: ArrayLike | None) -> Corpus:
    texts, gold = [(pair.a.given, pair.b.given) for pair in pairs], gold_scores(pairs, scores)
    numbers = None if groups is None else numbered(np.ravel(groups).tolist())
    if numbers is not None and len(numbers) != len(gold):
        raise InputError(f"{len(gold)} pairs but {len(numbers)} groups. Give one for each pair.")
    known_as = recognize(fingerprint := fingerprint_of(texts, gold))
    about = list(range(1, len(gold) + 1)), (gold.min(), gold.max()), None, fingerprint, known_as
    corpus = Corpus(known_as or "unnamed", texts, gold, None, *about, groups=numbers)
    return replace(corpus, withhold=0 if known_as else OWNER_ONLY)  # they may be private
