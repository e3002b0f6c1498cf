"""All that `stsfinegrain benchmark` does: scorers and models against the tasks."""

import warnings
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from stsfinegrain._typing import PathLike, Progress
from stsfinegrain.data.corpora.corpus import Corpus, load_corpus
from stsfinegrain.data.corpora.known import CORPORA
from stsfinegrain.errors import InputError, ResourceError, StsWarning
from stsfinegrain.experiments import grid
from stsfinegrain.experiments.checkpoints import Checkpoints
from stsfinegrain.experiments.entries import Done, Entry, model_entries
from stsfinegrain.experiments.evaluation import Runner
from stsfinegrain.experiments.experiment import Prepared, run_entries
from stsfinegrain.experiments.metrics import PEARSON, Fold
from stsfinegrain.experiments.protocols import plan_for, plan_for_testing
from stsfinegrain.experiments.result import Result
from stsfinegrain.experiments.results import BenchmarkResults, Results
from stsfinegrain.experiments.trials import Target
from stsfinegrain.models.correlation import varies

TASKS = tuple(name for name in CORPORA if name != "sample")
_FOLDS = 10


def run_benchmark(
    scorers: Any = (),
    models: Any = (),
    *,
    tasks: Any = (),
    corpus: Corpus | PathLike | None = None,
    params: Mapping[str, Any] | None = None,
    preprocessors: Any = (),
    seed: int | None = None,
    baseline: str | None = None,
    jobs: int | None = 1,
    scheduler: str | None = None,
    checkpoints: Checkpoints | PathLike | None = None,
    progress: Progress | None = None,
) -> Results:
    """Test scorers and models on the `tasks`: by default, on all that can be had.

    A model that learns is fitted to a task's training part, or else to `corpus`, by default
    STS.news.sr. On that corpus itself it is cross-validated.
    """
    ready, variants = grid.named_scorers(scorers), grid.model_grid(models, params, seed)
    if not (ready or variants):
        raise InputError("There is nothing to test. Give a scorer or a model.")
    chosen = grid.loaded(tasks) or _available_tasks()
    training = None
    if any(model.supervised for model in variants) and not all(task.n_test for task in chosen):
        training = grid.default_corpus() if corpus is None else grid.loaded([corpus])[0]
    preparing = [Prepared(given) for given in grid.preprocessors_of(preprocessors)]

    entries, cells = [], []
    for task in chosen:
        plan = plan_for_testing(task, None, _folds(task), seed or 0, None)
        entries += [scorer.entry(Target.of(task, plan)) for scorer in ready]
        for prepared in preparing:
            for model in variants:
                if task.n_test or not (model.supervised and training):
                    trial = prepared.trial(task, plan)
                elif task.fingerprint == training.fingerprint:
                    trial = prepared.trial(task, plan_for(task, "cv", _folds(task), seed or 0))
                else:
                    trial = prepared.trial(task, plan, training)
                cells.append((model, trial, trial.plan.protocol != plan.protocol))
    planned = model_entries([(model, trial) for model, trial, _ in cells])
    for entry, (model, _, pools) in zip(planned, cells, strict=True):
        entries.append(_pooled(entry, model.model_tags.on_gold_scale) if pools else entry)

    order = [task.fingerprint for task in chosen]
    entries.sort(key=lambda entry: order.index(entry.blank.corpus_fingerprint))
    runner = Runner(jobs, scheduler, checkpoints, progress)
    return run_entries(BenchmarkResults(baseline=baseline), entries, runner, chosen)


def _available_tasks() -> list[Corpus]:
    tasks, missing = [], {}
    for name in TASKS:
        try:
            tasks.append(load_corpus(name))
        except ResourceError as error:
            missing[name] = error
    if missing:
        message = f"Left out {', '.join(missing)}. {next(iter(missing.values()))}"
        warnings.warn(message, StsWarning, stacklevel=3)
    return tasks


def _folds(task: Corpus) -> int:
    """The command has no --folds, so a small file gets as many as it can fill."""
    n_groups = len(task) if task.groups is None else len(np.unique(task.groups))
    return max(2, min(_FOLDS, n_groups // PEARSON.least_in_a_fold))


def _pooled(entry: Entry, on_gold_scale: bool) -> Entry:
    """Judge all the held-out predictions as one fold, as the other systems on that task are.

    Raw scores have another scale in each fold, which would lower r, so those are standardized.
    """

    def finish(done: Done) -> Result:
        result = entry.finish(done)
        indices, predictions = result.pooled()
        if not on_gold_scale and all(varies(fold.predictions) for fold in result.folds):
            raw = [fold.predictions for fold in result.folds]
            predictions = np.concatenate([(found - found.mean()) / found.std() for found in raw])
        order = np.argsort(indices)
        return replace(result, protocol="pooled", folds=[Fold(indices[order], predictions[order])])

    return replace(entry, finish=finish)
