"""Running tasks on this machine, through joblib: in turn, on threads, or in processes."""

import pickle
import warnings
from collections.abc import Iterator, Sequence
from concurrent.futures import BrokenExecutor
from functools import lru_cache
from math import inf
from typing import Any, NamedTuple

import cloudpickle
from joblib import Parallel, delayed
from threadpoolctl import threadpool_limits

from stsfinegrain.errors import InputError, ResourceError, StsWarning
from stsfinegrain.experiments.jobs import Job
from stsfinegrain.experiments.metrics import Fold
from stsfinegrain.models.base import check_param, is_between

Key = tuple[str, int]  # a signature, and the number of a fold or of a part of the corpus


class Task(NamedTuple):
    """One step of a job."""

    key: Key
    job: Job
    step: Any


def by_job(tasks: Sequence[Task]) -> dict[Job, list[Task]]:
    """Group tasks by their job, in order."""
    grouped: dict[Job, list[Task]] = {}
    for task in tasks:
        grouped.setdefault(task.job, []).append(task)
    return grouped


def run_tasks(tasks: Sequence[Task], jobs: int | None) -> Iterator[tuple[Key, Fold]]:
    """Yield each task's key and fold as it finishes. With `jobs` None, all cores are used."""
    is_whole = jobs is None or is_between(jobs, -inf, inf, int)
    check_param("jobs", jobs, is_whole, "a whole number, or None for all cores")
    if jobs == 0:
        raise InputError("No work gets done with 0 jobs. Give 1 or more, or -1 for all cores.")
    calls: dict[str, list[Any]] = {"processes": [], "threads": [], "itself": []}
    for job, own in by_job(tasks).items():
        if jobs == 1 or job.in_turn or (job.parallel == "itself" and jobs is None):
            yield from run_in_turn(own)
            continue
        for task in own:
            job.prepare(task.step)
        if job.parallel == "threads":
            calls["threads"] += [delayed(_run)(task) for task in own]
        elif packed := pack(job):
            steps = ((task.key, cloudpickle.dumps(task.step)) for task in own)
            calls[job.parallel] += [delayed(run_packed)(key, packed, step) for key, step in steps]
        else:
            yield from run_in_turn(own)

    for kind, chosen in calls.items():
        if not chosen:
            continue
        parallel = Parallel(
            n_jobs=jobs or -1,
            prefer="threads" if kind == "threads" else "processes",
            batch_size=1,
            max_nbytes=None,
            return_as="generator_unordered",
        )
        try:
            with _thread_limit(kind):
                yield from parallel(chosen)
        except BrokenExecutor as error:
            raise ResourceError(
                "A worker process died, perhaps for lack of memory. Try again with --jobs 1."
            ) from error


def run_in_turn(tasks: Sequence[Task]) -> Iterator[tuple[Key, Fold]]:
    """Run tasks in this process. Each is prepared when its turn comes, with all cores."""
    for task in tasks:
        task.job.prepare(task.step)
        with _thread_limit(task.job.parallel):
            finished = _run(task)
        yield finished


def pack(job: Job) -> bytes | None:
    """Pickle a job once for all its steps, or say that it cannot be sent."""
    try:
        return cloudpickle.dumps(job)
    except (pickle.PicklingError, TypeError) as error:
        message = f"{job.name} cannot be sent to workers, so it runs here ({error})."
        warnings.warn(message, StsWarning, stacklevel=2)
        return None


def run_packed(key: Key, job: bytes, step: bytes) -> tuple[Key, Fold]:
    """Run a task in a worker. It comes as bytes, so that failing to load it is a task's error."""
    try:
        task = Task(key, _unpack(job), pickle.loads(step))
    except ImportError as error:
        message = f"A worker cannot load the model: {error}. Install it there."
        raise ResourceError(message) from error
    with _thread_limit(task.job.parallel):
        return _run(task)


@lru_cache(maxsize=1)
def _unpack(job: bytes) -> Job:
    """Keep the last job, so that a worker opens a scorer, or fits a model, once for its steps."""
    return pickle.loads(job)


def _run(task: Task) -> tuple[Key, Fold]:
    return task.key, task.job.run(task.step)


def _thread_limit(kind: str) -> Any:
    """The folds fill the cores, and one thread sums in one order, for any number of jobs."""
    return threadpool_limits(None if kind == "itself" else 1)
