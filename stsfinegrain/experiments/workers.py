"""Running folds side by side: on threads, in processes or on a Dask cluster, all through joblib."""

import inspect
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import numpy as np
from joblib import Parallel, delayed, parallel_config
from sklearn.base import clone
from threadpoolctl import threadpool_limits

from stsfinegrain.errors import InputError, ResourceError, StsError, import_extra
from stsfinegrain.experiments.result import Fold
from stsfinegrain.models.base import SimilarityModel
from stsfinegrain.plugins import describe_failure
from stsfinegrain.preprocessing.pairs import Pairs

_SECONDS_TO_CONNECT = 10


class Task(NamedTuple):
    """One fold of one model. It holds no held-out score."""

    key: tuple[str, int]
    model: SimilarityModel
    pairs: Pairs
    train: np.ndarray
    train_scores: np.ndarray
    test: np.ndarray


def run_tasks(tasks: Sequence[Task], jobs: int | None) -> Iterator[tuple[tuple[str, int], Fold]]:
    """Yield each task's key and fold as it finishes. With `jobs` None, all cores are used."""
    if jobs == 0:
        raise InputError("No work gets done with 0 jobs. Give 1 or more, or -1 for all cores.")
    for kind in ("processes", "threads", "itself"):
        if chosen := [task for task in tasks if task.model._parallel == kind]:
            parallel = Parallel(
                n_jobs=jobs or (1 if kind == "itself" else -1),
                prefer="threads" if kind == "threads" else "processes",
                batch_size=1,
                max_nbytes=None,
                return_as="generator_unordered",
            )
            # The folds fill the cores, and one thread sums in one order, for any number of jobs.
            with threadpool_limits(None if kind == "itself" else 1):
                yield from parallel(delayed(_run)(task) for task in chosen)


@contextmanager
def dask_cluster(address: str) -> Iterator[int]:
    """Send joblib's work to a running cluster, and yield how many folds it can take at once."""
    distributed = import_extra("distributed", "dask")
    try:
        client = distributed.Client(address, timeout=_SECONDS_TO_CONNECT)
    except (OSError, ValueError) as error:
        raise ResourceError(
            f"No Dask scheduler answers at {address} ({error}). "
            "Start one with `dask scheduler`, and give the address that it prints."
        ) from error
    with client, parallel_config(backend="dask"):
        try:
            client.wait_for_workers(1, timeout=_SECONDS_TO_CONNECT)
        except distributed.TimeoutError as error:
            raise ResourceError(
                f"The Dask cluster has no workers. Start some with `dask worker {address}`."
            ) from error
        yield max(2, sum(client.nthreads().values()))  # with one job, joblib would stay here


@contextmanager
def blaming_plugin(model: SimilarityModel) -> Iterator[None]:
    """Turn a failure in a user's model into an error that points at its line."""
    try:
        yield
    except StsError:
        raise
    except Exception as error:
        methods = filter(inspect.isfunction, vars(type(model)).values())
        if type(model).__module__.startswith("stsfinegrain.") or not (
            method := next(methods, None)
        ):
            raise
        where = describe_failure(error, Path(inspect.unwrap(method).__code__.co_filename))
        raise InputError(f"{where}. Mend the model {type(model).__name__}.") from error


def _run(task: Task) -> tuple[tuple[str, int], Fold]:
    with blaming_plugin(task.model):
        model = clone(task.model)
        if model.supervised:
            model.fit(task.pairs[task.train], task.train_scores)
        predictions = np.asarray(model.predict(task.pairs[task.test]), dtype=float)
        learned = model.learned()
    if predictions.shape != task.test.shape:
        raise InputError(
            f"{type(model).__name__} gave predictions of shape {predictions.shape} for "
            f"{len(task.test)} pairs. Make it return one number for each pair."
        )
    return task.key, Fold(task.test, predictions, learned)
