"""From tasks to predictions: one function that joblib runs."""

import json
import pickle
import sys
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, CancelledError
from contextlib import ExitStack, contextmanager, nullcontext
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
from stsfinegrain.errors import InputError, ResourceError, import_extra, warn
from stsfinegrain.experiments.checkpoints import Checkpoints, Done, keep, kept_in
from stsfinegrain.experiments.metrics import best_threshold
from stsfinegrain.experiments.result import grouped
from stsfinegrain.experiments.signature import Record
from stsfinegrain.io.rendering import to_json
from stsfinegrain.models.adapters import code_of, model_name, plain_value
from stsfinegrain.models.base import SimilarityModel
from stsfinegrain.models.checks import check_param, is_between
from stsfinegrain.optimization.splitters import nested_in
from stsfinegrain.optimization.tuning import HillClimbing
from stsfinegrain.plugins import blaming, foreign_code
from stsfinegrain.preprocessing.pairs import Pairs
from stsfinegrain.scoring.scorer import Scorer

_MOST_PAIRS_PER_STEP = 256  # a minute or two of the slowest scorer's work
_FEWEST_PAIRS_PER_STEP, _STEPS = 16, 16
_SECONDS_TO_CONNECT = 10


class Training(NamedTuple):
    """What one fit reads. It holds no held-out score."""

    pairs: Pairs
    scores: np.ndarray
    groups: np.ndarray | None
    chooses_threshold: bool = False


def writes(model: SimilarityModel, method: str) -> bool:
    """Tell whether a model has that method of its own."""
    return getattr(type(model), method) is not getattr(SimilarityModel, method)


def _predict(model: SimilarityModel, pairs: Any) -> list[float]:
    found = np.asarray(model.predict(pairs), dtype=float)
    if found.shape != (len(pairs),):
        raise InputError(
            f"{model_name(model)} gave predictions of shape {found.shape} for {len(pairs)} "
            "pairs. Make it return one number for each pair."
        )
    return found.tolist()


def _answers(system: Any, pairs: Any) -> Iterable[float]:
    """Ask a scorer or a model. Unless it takes a batch, each answer comes when it is given."""
    if isinstance(system, Scorer):
        return system.score(pairs)
    if writes(system, "predict"):
        return _predict(system, pairs)
    return (answer for pair in pairs for answer in _predict(system, [pair]))


class Task(NamedTuple):
    """Predictions to make: by a model for prepared pairs, or by a scorer for texts.

    With `training` it is a fold, and has one key. Otherwise the system learns nothing, and each
    pair has a key for what `ask` gives. The tasks of one `record` share a system, and a `file` that
    keeps their work. `to_prepare` has the steps in which the model's `prepare` is called first.
    """

    record: Record
    keys: list[str]
    system: Any
    pairs: Sequence[Any]
    training: Training | None = None
    to_prepare: Sequence[Pairs] = ()
    parallel: str | None = None  # in place of the model's tag
    ask: Callable[[Any, Any], Iterable[float]] = _answers
    file: Path | None = None


def slices(n_pairs: int, record: Record) -> list[slice]:
    """Cut the work of what may be slow into steps, which show progress and share the cores."""
    size = min(max(-(-n_pairs // _STEPS), _FEWEST_PAIRS_PER_STEP), _MOST_PAIRS_PER_STEP)
    size = size if record.keys() & {"files", "code", "scorer"} else max(n_pairs, 1)
    return [slice(start, start + size) for start in range(0, n_pairs, size)]


def fit(model: SimilarityModel, training: Training) -> SimilarityModel:
    """Fit a model, tuned if it has a grid. Any folds inside keep the training pairs' groups."""
    with blaming(*code_of(model)), nested_in(training.groups):
        if grid := model.model_tags.param_grid:
            return HillClimbing(model, grid).fit(training.pairs, training.scores).best_estimator_
        model.fit(training.pairs, training.scores)
    return model


def fit_and_predict(tasks: Sequence[Task]) -> Done:
    """Run tasks that share one system and one fit, and keep each answer or fold as it comes."""
    (first, *_), done = tasks, {}
    with blaming(*code_of(first.system)):
        found: Any = _folds(tasks, first.training) if first.training else None
        found = found or map(float, first.ask(first.system, first.pairs))
        for key, value in zip((key for task in tasks for key in task.keys), found, strict=True):
            done[key] = value
            keep(first.file, {key: value})
    return done


def _folds(tasks: Sequence[Task], training: Training) -> Iterator[dict[str, Any]]:
    model, threshold = fit(clone(tasks[0].system), training), None
    if training.chooses_threshold:
        threshold = best_threshold(np.array(_predict(model, training.pairs)), training.scores)
    chosen = {k: plain_value(model.get_params()[k]) for k in tasks[0].system.model_tags.param_grid}
    for task in tasks:
        fold = {"predictions": _predict(model, task.pairs), "params": {**model.learned(), **chosen}}
        yield json.loads(to_json(fold | {"threshold": threshold}))  # as it would be read back


def _still_hold(task: Task, pairs: dict[str, Any], kept: Done) -> bool:
    """Ask a plug-in again, since it may read data that has changed: old, new, low and high."""
    model = getattr(task.system, "predictor", task.system)
    declares = foreign_code(type(model).external_resources) or not model.model_tags.deterministic
    keys = [key for key in kept if key in pairs]
    if "code" not in task.record or declares or not keys:
        return True
    by_value = sorted(keys, key=kept.__getitem__)
    few = list(dict.fromkeys([keys[0], keys[len(keys) // 2], keys[-1], by_value[0], by_value[-1]]))
    found = list(fit_and_predict([_of_keys(task, few, pairs)]).values())
    name = task.record["model"]
    if not np.isfinite(found).all():
        raise InputError(f"{name} gave NaN, so its kept answers cannot be checked. Try again.")
    if not (is_same := np.allclose(found, [kept[key] for key in few], rtol=1e-4)):
        warn(
            f"{name} now gives other answers, so its {len(kept):,} kept ones are discarded. "
            "A model whose answers vary says so with `ModelTags(deterministic=False)`."
        )
    return is_same


def _pairs_left(tasks: list[Task], done: Done) -> bool:
    """Note how many pairs a plug-in has not answered, after a failure or a NaN."""
    first = tasks[0]
    if first.training or not first.file or "code" not in first.record:
        return False
    known = kept_in(first.file) | done
    if left := sum(not np.isfinite(known.get(key, np.nan)) for t in tasks for key in t.keys):
        warn(f"Pairs left for {first.record['model']}: {left:,}. Run it again to go on with those.")
    return left > 0


def _of_keys(task: Task, keys: list[str], pairs: dict[str, Any]) -> Task:
    part: Any = (list if isinstance(task.system, Scorer) else Pairs)(pairs[key] for key in keys)
    return task._replace(keys=keys, pairs=part, to_prepare=[part] * len(task.to_prepare))


@dataclass(frozen=True)
class Runner:
    """Runs tasks on `jobs` cores, or on the Dask cluster at `scheduler`."""

    jobs: int | None = 1
    scheduler: str | None = None
    checkpoints: Checkpoints | PathLike | None = None
    progress: Progress | None = None
    discard_answers: bool = False

    def run(self, tasks: Iterable[Task]) -> Done:
        """Return what all the tasks give, from the checkpoints if it is there."""
        is_whole = self.jobs is None or is_between(self.jobs, -np.inf, np.inf, int)
        check_param("jobs", self.jobs, is_whole, "a whole number, or None for all cores")
        if self.jobs == 0:
            raise InputError("No work gets done with 0 jobs. Give 1 or more, or -1 for all cores.")
        given: Any = self.checkpoints
        is_open = isinstance(given, Checkpoints)
        with nullcontext(given) if is_open else Checkpoints(given, not given) as store:
            return self._run(list(tasks), store)

    def _run(self, tasks: list[Task], store: Checkpoints) -> Done:
        done, missing = {}, []
        for same in grouped(tasks, lambda task: str(task.record)):
            kept, rest = self._resume(same, store.file_of(same[0].record, bool(same[0].training)))
            done.update(kept)
            missing += rest
        for what, learns in ("folds", True), ("answers", False):
            keys = {key for task in tasks if bool(task.training) == learns for key in task.keys}
            if reused := len(keys & done.keys()):
                warn(f"Reusing {reused:,} of {len(keys):,} {what}, which an earlier run kept.")

        files, batches = {task.keys[0]: task.file for task in missing}, self._batches(missing)
        total = sum(len(_calls(batch)) + len(_to_prepare(batch)) for batch in batches)
        progress = self.progress or (lambda done, total: None)
        progress(0, total)
        try:
            for count, finished in enumerate(self._steps(batches), 1):
                if finished and self.scheduler:
                    keep(files[next(iter(finished))], finished)
                done.update(finished)
                progress(count, total)
        finally:
            if sum(_pairs_left(same, done) for same in grouped(missing, lambda task: task.file)):
                store.temporary.clear()
        return done

    def _resume(self, tasks: list[Task], file: Path | None) -> tuple[Done, list[Task]]:
        """Return what is kept for the tasks of one record, and tasks for the rest."""
        first, kept = tasks[0], kept_in(file)
        if first.training:
            missing = list({t.keys[0]: t for t in tasks if t.keys[0] not in kept}.values())
        else:
            pairs = {k: pair for t in tasks for k, pair in zip(t.keys, t.pairs, strict=True)}
            kept = {} if self.discard_answers or not _still_hold(first, pairs, kept) else kept
            keys = [key for key in pairs if key not in kept]
            missing = [_of_keys(first, keys[at], pairs) for at in slices(len(keys), first.record)]
        file = keep(file, kept, anew=True) if missing else file
        return kept, [task._replace(file=file) for task in missing]

    def _batches(self, tasks: list[Task]) -> list[list[Task]]:
        """Group the tasks that are prepared together: a record's, or one slice of answers."""
        if self.scheduler:  # whose workers have no folder of ours
            return grouped((task._replace(file=None) for task in tasks), lambda t: str(t.record))
        return grouped(tasks, lambda t: id(t) if t.to_prepare and not t.training else str(t.record))

    def _steps(self, batches: list[list[Task]]) -> Iterator[Done]:
        """Yield what each call gives, and nothing for each step of preparing."""
        pools: dict[tuple[str, int | None], list[Any]] = {}
        with ExitStack() as stack:
            cluster = self.scheduler and stack.enter_context(_cluster(self.scheduler))
            for batch in batches:
                system, calls = batch[0].system, _calls(batch)
                for pairs in _to_prepare(batch):  # here, with all cores and the user's files
                    with blaming(*code_of(system)):
                        system.prepare(pairs)
                    yield {}
                backend, threads = self._placement(batch[0], len(calls))
                work = list(map(delayed(fit_and_predict), calls))
                if backend in ("dask", "loky") and (packed := _packed(calls)):
                    # Unlike scattered data, a task's result is made again if its worker is lost.
                    shared = cluster.client.submit(bytes, packed, pure=False) if cluster else packed
                    how = threads, [] if cluster else sys.path
                    work = [delayed(_in_worker)(shared, n, *how) for n in range(len(calls))]
                elif backend != "threading":  # now, before the next model is prepared
                    yield from self._parallel(work, "sequential", threads)
                    continue
                pools.setdefault((backend, threads), []).extend(work)
            for (backend, threads), work in pools.items():
                yield from self._parallel(work, cluster if backend == "dask" else backend, threads)

    def _placement(self, task: Task, n_calls: int) -> tuple[str, int | None]:
        """Return joblib's backend for a system, and its limit on the threads of one call.

        The folds fill the cores, and one thread sums in one order, for any number of jobs.
        """
        parallel = task.parallel or task.system.model_tags.parallel
        threads = None if parallel == "itself" else 1
        if self.scheduler:
            return "dask", threads
        is_alone = parallel == "itself" and not (self.jobs and task.training)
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


def _calls(tasks: Iterable[Task]) -> list[list[Task]]:
    return grouped(tasks, lambda task: id(task.training.pairs if task.training else task))


def _to_prepare(tasks: Iterable[Task]) -> list[Pairs]:
    return list({tuple(pairs): pairs for task in tasks for pairs in task.to_prepare}.values())


def _packed(calls: list[list[Task]]) -> bytes | None:
    """Pickle a system's calls together, so that those in one worker share their `per_pair` work."""
    try:
        return cloudpickle.dumps(calls)
    except (pickle.PicklingError, TypeError) as error:
        warn(f"{calls[0][0].record['model']} cannot be sent to workers, so it runs here ({error}).")
        return None


_unpacked = lru_cache(maxsize=1)(pickle.loads)


def _in_worker(packed: bytes, number: int, threads: int | None, folders: list[str]) -> Done:
    # A worker that is reused may have started before a plug-in added its folder.
    sys.path.extend(folder for folder in folders if folder not in sys.path)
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
