"""From folds to predictions: one function that fits and predicts, run by joblib, and its cache."""

import hashlib
import json
import pickle
import warnings
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, CancelledError
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import cloudpickle
import numpy as np
from joblib import Parallel, delayed, parallel_config
from sklearn.base import clone
from threadpoolctl import threadpool_limits

from stsfinegrain._typing import PathLike, Progress
from stsfinegrain._version import __version__
from stsfinegrain.errors import InputError, ResourceError, StsWarning, import_extra
from stsfinegrain.experiments.metrics import Fold, best_threshold
from stsfinegrain.experiments.result import grouped
from stsfinegrain.experiments.signature import Record
from stsfinegrain.io.atomic import write_text
from stsfinegrain.io.rendering import to_json
from stsfinegrain.models.adapters import code_of, model_name
from stsfinegrain.models.base import SimilarityModel, check_param, is_between
from stsfinegrain.optimization.splitters import nested_in
from stsfinegrain.plugins import blaming
from stsfinegrain.preprocessing.pairs import Pairs
from stsfinegrain.scoring.scorer import Scorer

_SECONDS_TO_CONNECT = 10


class Training(NamedTuple):
    """What one fit reads. It holds no held-out score."""

    pairs: Pairs
    scores: np.ndarray
    groups: np.ndarray | None
    chooses_threshold: bool = False


class Task(NamedTuple):
    """Predictions to make: by a model for prepared pairs, or by a scorer for texts.

    `record` has all that decides them, but for which `part` of the work this is. `to_prepare` has
    the steps in which the model's `prepare` is called first, once for the tasks of one record.
    """

    record: Record
    part: str
    system: Any
    pairs: Sequence[Any]
    training: Training | None = None
    to_prepare: Sequence[Pairs] = ()

    @property
    def key(self) -> str:
        """A hash of the record and the part."""
        return hashlib.sha256(ascii((self.record, self.part)).encode()).hexdigest()[:24]


Predictions = dict[str, Fold]  # by a task's key, with its pairs counted from 0


def fit(model: SimilarityModel, training: Training) -> SimilarityModel:
    """Fit a model, with any folds inside that fit kept to the training pairs' groups."""
    with blaming(*code_of(model)), nested_in(training.groups):
        model.fit(training.pairs, training.scores)
    return model


def fit_and_predict(tasks: Sequence[Task]) -> Predictions:
    """Run tasks that share one system and one fit."""
    system, training = tasks[0].system, tasks[0].training
    if isinstance(system, Scorer):
        return {t.key: Fold(np.arange(len(t.pairs)), system.score(t.pairs)) for t in tasks}

    def predict(pairs: Any) -> np.ndarray:
        found = np.asarray(model.predict(pairs), dtype=float)
        if found.shape != (len(pairs),):
            raise InputError(
                f"{model_name(model)} gave predictions of shape {found.shape} for {len(pairs)} "
                "pairs. Make it return one number for each pair."
            )
        return found

    with blaming(*code_of(system)):
        model, threshold = fit(clone(system), training) if training else clone(system), None
        if training and training.chooses_threshold:
            threshold = best_threshold(predict(training.pairs), training.scores)
        found = {task.key: predict(task.pairs) for task in tasks}
        learned = dict(model.learned())
        to_json(learned)  # fails here, where the model is blamed, and not when it is stored
    return {key: Fold(np.arange(len(p)), p, learned, threshold) for key, p in found.items()}


class Checkpoints:
    """Finished tasks in a folder, each named by its key, so that no changed input can find it."""

    def __init__(self, folder: PathLike) -> None:
        self._folder = Path(folder)
        self._records: dict[Path, Record] = {}
        self._is_writable = True

    def load(self, task: Task) -> Fold | None:
        """Return a task's predictions, if it was finished before and its file is whole."""
        self._records[path := self._folder / f"{task.key}.json"] = task.record
        with suppress(OSError, ValueError, LookupError, TypeError):
            return Fold.from_json(json.loads(path.read_bytes()))
        return None

    def save(self, finished: Predictions) -> None:
        """Keep some predictions. Where that fails, say so once and let the run go on."""
        try:
            for key, fold in finished.items() if self._is_writable else ():
                write_text(self._folder / f"{key}.json", to_json(vars(fold)))
        except ResourceError as error:
            self._is_writable = False
            message = f"If this run is interrupted it cannot resume. {error}"
            warnings.warn(message, StsWarning, stacklevel=2)

    def clear(self, plugins_only: bool = False) -> None:
        """Remove this run's files. A plug-in may read data that no record can follow."""
        for path, record in self._records.items():
            if "code" in record or not plugins_only:
                with suppress(OSError):
                    path.unlink()


@dataclass(frozen=True)
class Runner:
    """Runs tasks on `jobs` cores, or on the Dask cluster at `scheduler`."""

    jobs: int | None = 1
    scheduler: str | None = None
    checkpoints: Checkpoints | PathLike | None = None
    progress: Progress | None = None

    def run(self, tasks: Iterable[Task]) -> Predictions:
        """Return each task's predictions, from the checkpoints if it is there."""
        is_whole = self.jobs is None or is_between(self.jobs, -np.inf, np.inf, int)
        check_param("jobs", self.jobs, is_whole, "a whole number, or None for all cores")
        if self.jobs == 0:
            raise InputError("No work gets done with 0 jobs. Give 1 or more, or -1 for all cores.")
        store = self.checkpoints
        store = store if isinstance(store, Checkpoints | None) else Checkpoints(store)
        wanted = {task.key: task for task in tasks}
        done = {key: fold for key, task in wanted.items() if store and (fold := store.load(task))}
        if done:
            what = "folds" if all(task.training for task in wanted.values()) else "steps"
            message = f"Reusing {len(done)} of {len(wanted)} {what}, which an earlier run finished."
            warnings.warn(message, StsWarning, stacklevel=2)

        missing = [task for key, task in wanted.items() if key not in done]
        batches = grouped(missing, lambda task: str(task.record))
        count, total = len(done), len(wanted) + sum(len(_to_prepare(b)) for b in batches)
        progress = self.progress or (lambda done, total: None)
        progress(count, total)
        for finished in self._steps(batches):
            if store:
                store.save(finished)
            done |= finished
            progress(count := count + (len(finished) or 1), total)
        return done

    def _steps(self, batches: list[list[Task]]) -> Iterator[Predictions]:
        """Yield the predictions of each call, and none for each step of preparing."""
        pools: dict[tuple[str, int | None], list[Any]] = {}
        with ExitStack() as stack:
            cluster = self.scheduler and stack.enter_context(_cluster(self.scheduler))
            for batch in batches:
                system, learns = batch[0].system, bool(batch[0].training)
                for pairs in _to_prepare(batch):  # here, with all cores and the user's files
                    with blaming(*code_of(system)):
                        system.prepare(pairs)
                    yield {}
                calls = grouped(batch, lambda t: id(t.training.pairs) if t.training else t.key)
                backend, threads = self._placement(system, len(calls))
                work = list(map(delayed(fit_and_predict), calls))
                if backend in ("dask", "loky") and (packed := _packed(calls)):
                    # Unlike scattered data, a task's result is made again if its worker is lost.
                    shared = cluster.client.submit(bytes, packed, pure=False) if cluster else packed
                    work = [delayed(_in_worker)(shared, n, threads) for n in range(len(calls))]
                    pools.setdefault((backend, threads), []).extend(work)
                elif backend == "threading" and learns:
                    pools.setdefault((backend, threads), []).extend(work)
                else:  # now, so that it is kept before the next model is prepared
                    backend = backend if backend == "threading" else "sequential"
                    yield from self._parallel(work, backend, threads)
            for (backend, threads), work in pools.items():
                yield from self._parallel(work, cluster if backend == "dask" else backend, threads)

    def _placement(self, system: Any, n_calls: int) -> tuple[str, int | None]:
        """Return joblib's backend for a system, and its limit on the threads of one call.

        The folds fill the cores, and one thread sums in one order, for any number of jobs.
        """
        parallel = "itself" if isinstance(system, Scorer) else system.model_tags.parallel
        threads = None if parallel == "itself" else 1
        if self.scheduler:
            return "dask", threads
        is_alone = isinstance(system, Scorer) or (parallel == "itself" and self.jobs is None)
        if is_alone or 1 in (self.jobs, n_calls):
            return "sequential", threads
        return "threading" if parallel == "threads" else "loky", threads

    def _parallel(self, work: Iterable[Any], backend: Any, threads: int | None) -> Iterator[Any]:
        options = {"batch_size": 1, "max_nbytes": None, "return_as": "generator_unordered"}
        try:
            with threadpool_limits(threads):
                yield from Parallel(self.jobs or -1, backend, **options)(work)
        except BrokenExecutor as error:
            raise ResourceError(
                "A worker process died, perhaps for lack of memory. Try again with `jobs=1`."
            ) from error


def _to_prepare(tasks: Iterable[Task]) -> list[Pairs]:
    return list(dict.fromkeys(pairs for task in tasks for pairs in task.to_prepare))


def _packed(calls: list[list[Task]]) -> bytes | None:
    """Pickle a system's calls together, so that those in one worker share their `per_pair` work."""
    try:
        return cloudpickle.dumps(calls)
    except (pickle.PicklingError, TypeError) as error:
        name = calls[0][0].record.get("model", "A scorer")
        message = f"{name} cannot be sent to workers, so it runs here ({error})."
        warnings.warn(message, StsWarning, stacklevel=2)
        return None


_unpacked = lru_cache(maxsize=1)(pickle.loads)


def _in_worker(packed: bytes, number: int, threads: int | None) -> Predictions:
    try:
        tasks = _unpacked(packed)[number]
    except ImportError as error:
        message = f"A worker cannot load the model: {error}. Install it there."
        raise ResourceError(message) from error
    # Under Dask, a model's own use of joblib would spread over the cluster, and sum in any order.
    with threadpool_limits(threads), parallel_config("threading"):
        return fit_and_predict(tasks)


@contextmanager
def _cluster(address: str) -> Iterator[Any]:
    """Yield joblib's backend for a running Dask cluster, whose workers have this version."""
    distributed = import_extra("distributed", "dask")
    from joblib._dask import DaskDistributedBackend

    class Backend(DaskDistributedBackend):
        def effective_n_jobs(self, n_jobs: int) -> int:
            return max(2, super().effective_n_jobs(n_jobs))  # with 1, joblib would run it all here

        def submit(self, func: Any, callback: Any = None) -> Any:
            future = super().submit(func, callback)  # which never calls back if a worker dies
            future.add_done_callback(lambda f: f.exception() and callback(f.exception()))
            return future

    def installed() -> str:  # a local function travels by value, so it needs no stsfinegrain
        return __import__("stsfinegrain").__version__

    with ExitStack() as stack:
        try:
            client = distributed.Client(address, timeout=_SECONDS_TO_CONNECT, set_as_default=False)
            stack.enter_context(client).wait_for_workers(1, timeout=_SECONDS_TO_CONNECT)
        except (OSError, ValueError, distributed.TimeoutError) as error:
            raise ResourceError(
                f"No Dask cluster with a worker answers at {address} ({error}). Start one with "
                "`dask scheduler`, and give the address that it prints to `dask worker` and here."
            ) from error
        for worker, found in client.run(installed, on_error="return").items():
            if found != __version__:
                message = f"The worker {worker} lacks stsfinegrain {__version__} ({found})."
                raise ResourceError(f"{message} Install it there.")
        stack.enter_context(warnings.catch_warnings())
        warnings.filterwarnings("ignore", "Sending large graph")
        try:
            yield Backend(client=client)
        except (distributed.KilledWorker, CancelledError) as error:
            message = f"The cluster gave up on a fold: {error} See the workers' logs."
            raise ResourceError(message) from error
