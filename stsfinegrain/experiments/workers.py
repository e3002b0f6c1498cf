"""Running folds side by side through joblib: on threads, in processes, or on a cluster."""

import pickle
import warnings
from collections.abc import Iterator, Sequence
from concurrent.futures import BrokenExecutor
from dataclasses import dataclass
from typing import Any

import cloudpickle
import numpy as np
from joblib import Parallel, delayed
from sklearn.base import clone
from threadpoolctl import threadpool_limits

from stsfinegrain.errors import InputError, ResourceError, StsWarning
from stsfinegrain.experiments.result import Fold
from stsfinegrain.models.base import SimilarityModel
from stsfinegrain.plugins import blaming
from stsfinegrain.preprocessing.pairs import Pairs
from stsfinegrain.tables import to_json

Key = tuple[str, int]  # a signature, and a fold's number


@dataclass(frozen=True)
class Task:
    """One fold of one model. It holds no held-out score."""

    key: Key
    model: SimilarityModel
    pairs: Pairs
    train: np.ndarray
    train_scores: np.ndarray
    test: np.ndarray

    def __reduce__(self) -> tuple[Any, ...]:
        """Travel as bytes, for `_run` to open: Dask hangs on an argument that it cannot load."""
        return bytes, (cloudpickle.dumps(vars(self)),)


def run_tasks(tasks: Sequence[Task], jobs: int | None) -> Iterator[tuple[Key, Fold]]:
    """Yield each task's key and fold as it finishes. With `jobs` None, all cores are used."""
    if jobs == 0:
        raise InputError("No work gets done with 0 jobs. Give 1 or more, or -1 for all cores.")
    for kind in ("processes", "threads", "itself"):
        if not (chosen := [task for task in tasks if task.model._parallel == kind]):
            continue
        models = {task.key[0]: task.model for task in chosen}.values()
        if jobs != 1 and not all(map(_can_travel, models)):
            with _thread_limit(kind):
                yield from map(_run, chosen)
            continue
        parallel = Parallel(
            n_jobs=jobs or (1 if kind == "itself" else -1),
            prefer="threads" if kind == "threads" else "processes",
            batch_size=1,
            max_nbytes=None,
            return_as="generator_unordered",
        )
        try:
            with _thread_limit(kind):
                yield from parallel(delayed(_run)(task) for task in chosen)
        except BrokenExecutor as error:
            raise ResourceError(
                "A worker process died, perhaps for lack of memory. Try again with --jobs 1."
            ) from error


def _thread_limit(kind: str) -> Any:
    """The folds fill the cores, and one thread sums in one order, for any number of jobs."""
    return threadpool_limits(None if kind == "itself" else 1)


def _can_travel(model: SimilarityModel) -> bool:
    try:
        cloudpickle.dumps(model)
    except (pickle.PicklingError, TypeError) as error:
        message = f"{type(model).__name__} cannot be sent to workers, so it runs here ({error})."
        warnings.warn(message, StsWarning, stacklevel=2)
        return False
    return True


def _run(task: Task | bytes) -> tuple[Key, Fold]:
    if isinstance(task, bytes):
        try:
            received = Task(**pickle.loads(task))
        except ImportError as error:
            raise ResourceError(
                f"A worker cannot load the model: {error}. Install it there."
            ) from error
        with _thread_limit(received.model._parallel):
            return _run(received)

    with blaming(type(task.model)):
        model = clone(task.model)
        if model.supervised:
            model.fit(task.pairs[task.train], task.train_scores)
        predictions = np.asarray(model.predict(task.pairs[task.test]), dtype=float)
        learned = dict(model.learned())
        to_json(learned)  # fails here, where the model is blamed, and not when the fold is stored
    if predictions.shape != task.test.shape:
        raise InputError(
            f"{type(model).__name__} gave predictions of shape {predictions.shape} for "
            f"{len(task.test)} pairs. Make it return one number for each pair."
        )
    return task.key, Fold(task.test, predictions, learned)
