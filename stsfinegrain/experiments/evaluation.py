"""Evaluating: run what each entry still lacks, and keep the held-out predictions."""

import warnings
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from stsfinegrain._typing import PathLike, Progress
from stsfinegrain.data.corpora.choices import numbered
from stsfinegrain.errors import InputError, StsWarning
from stsfinegrain.experiments.checkpoints import Checkpoints
from stsfinegrain.experiments.cluster import connect, run_on_cluster
from stsfinegrain.experiments.entries import Entry, model_entries
from stsfinegrain.experiments.jobs import FitEachFold
from stsfinegrain.experiments.metrics import Fold, get_metric
from stsfinegrain.experiments.protocols import make_plan
from stsfinegrain.experiments.result import Result
from stsfinegrain.experiments.trials import Trial
from stsfinegrain.experiments.workers import Key, Task, run_tasks
from stsfinegrain.models.adapters import as_model
from stsfinegrain.models.base import gold_scores
from stsfinegrain.preprocessing.pairs import Pair, Pairs
from stsfinegrain.preprocessing.preprocessor import Preprocessor


def evaluate_model(
    model: Any,
    pairs: Sequence[Pair] | Sequence[tuple[str, str]],
    scores: ArrayLike,
    *,
    protocol: str = "cv",
    folds: int = 10,
    seed: int = 0,
    cv: Any = None,
    metric: str = "pearson",
    groups: ArrayLike | None = None,
    jobs: int | None = 1,
    checkpoints: PathLike | None = None,
) -> Result:
    """Evaluate a model under the protocol `cv`, `paper` or `full`. The model itself is not fitted.

    It may also be a name, a function of two texts, or a scikit-learn `Pipeline` or search. Raw
    `pairs` get the default preprocessing. The argument `cv` takes any scikit-learn splitter, or a
    list of (training, test) indices, in place of a protocol. Pairs with the same value in `groups`
    stay in one fold. With a `checkpoints` folder, finished folds are kept there and reused.
    """
    model, prepared = as_model(model), _prepared(pairs)
    gold = gold_scores(prepared, scores)
    numbers = None if groups is None else numbered(np.asarray(groups).ravel().tolist())
    if numbers is not None and len(numbers) != len(gold):
        raise InputError(f"{len(gold)} pairs but {len(numbers)} groups. Give one for each pair.")
    texts = [(pair.a.given, pair.b.given) for pair in prepared]
    plan = make_plan(
        gold, protocol, folds, seed, cv, metric=get_metric(metric), texts=texts, groups=numbers
    )
    entries = model_entries([(model, Trial(prepared, gold, plan))])
    return Runner(jobs, checkpoints=checkpoints).run(entries)[0]


@dataclass(frozen=True)
class Runner:
    """Where entries are run: on `jobs` cores, or on the Dask cluster at `scheduler`."""

    jobs: int | None = 1
    scheduler: str | None = None
    checkpoints: Checkpoints | PathLike | None = None
    progress: Progress | None = None

    def run(self, entries: Sequence[Entry]) -> list[Result]:
        """Return the entries' results. Their tasks all share one pool of workers."""
        store, progress = self.checkpoints, self.progress or (lambda done, total: None)
        if not isinstance(store, Checkpoints | None):
            store = Checkpoints(store)
        tasks = {task.key: task for entry in entries for task in entry.tasks}
        done = {key: fold for key in tasks if store and (fold := store.load(*key))}
        if done:
            are_folds = all(isinstance(task.job, FitEachFold) for task in tasks.values())
            what = "folds" if are_folds else "steps"
            message = f"Reusing {len(done)} of {len(tasks)} {what}, which an earlier run finished."
            warnings.warn(message, StsWarning, stacklevel=2)
        progress(len(done), len(tasks))

        for key, fold in self._run([task for key, task in tasks.items() if key not in done]):
            done[key] = fold
            if store:
                store.save(*key, fold)
            progress(len(done), len(tasks))
        return [entry.finish(done) for entry in entries]

    def _run(self, tasks: Sequence[Task]) -> Iterator[tuple[Key, Fold]]:
        # One model after another, so that none opens its encoder twice.
        tasks = sorted(tasks, key=lambda task: task.key[0])
        if self.scheduler:
            with connect(self.scheduler) as client:
                yield from run_on_cluster(tasks, client)
        else:
            yield from run_tasks(tasks, self.jobs)


def _prepared(pairs: Any) -> Pairs:
    if isinstance(pairs, Pairs):
        return pairs
    if not isinstance(pairs, Iterable):
        raise InputError(f"{pairs!r:.80} is no list of pairs. Give a corpus's `texts`.")
    given = pairs if hasattr(pairs, "to_numpy") else list(pairs)
    if all(isinstance(pair, Pair) for pair in given):
        return Pairs(given)
    return Preprocessor().transform(given)
