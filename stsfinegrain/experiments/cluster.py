"""Running tasks on a Dask cluster."""

import warnings
from collections.abc import Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager
from typing import Any

import cloudpickle

from stsfinegrain._version import __version__
from stsfinegrain.errors import ResourceError, import_extra
from stsfinegrain.experiments.metrics import Fold
from stsfinegrain.experiments.workers import Key, Task, by_job, pack, run_in_turn, run_packed

_SECONDS_TO_CONNECT = 10


@contextmanager
def connect(address: str) -> Iterator[Any]:
    """Yield a client of a running cluster, whose workers have this version."""
    distributed = import_extra("distributed", "dask")
    try:
        client = distributed.Client(address, timeout=_SECONDS_TO_CONNECT, set_as_default=False)
    except (OSError, ValueError) as error:
        raise ResourceError(
            f"No Dask scheduler answers at {address} ({error}). "
            "Start one with `dask scheduler`, and give the address that it prints."
        ) from error
    with client:
        try:
            client.wait_for_workers(1, timeout=_SECONDS_TO_CONNECT)
        except distributed.TimeoutError as error:
            raise ResourceError(
                f"The Dask cluster has no workers. Start some with `dask worker {address}`."
            ) from error
        _check_versions(client)
        yield client


def run_on_cluster(tasks: Sequence[Task], client: Any) -> Iterator[tuple[Key, Fold]]:
    """Yield each task's key and fold as it finishes. Tasks are prepared here, and run there."""
    finished = import_extra("distributed", "dask").as_completed(loop=client.loop)
    for job, own in by_job(tasks).items():
        job.prepare(own[0].step)
        if (packed := pack(job)) is None:
            yield from run_in_turn(own)
            continue
        # Unlike scattered data, a task's result is made again if its worker is lost.
        shared = _submit(client, bytes, packed)
        for task in own:
            job.prepare(task.step)
            finished.add(
                _submit(client, run_packed, task.key, shared, cloudpickle.dumps(task.step))
            )
            while finished.has_ready():
                yield _result(next(finished))
    yield from map(_result, finished)


def _submit(client: Any, function: Any, *arguments: Any) -> Any:
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Sending large graph")
        return client.submit(function, *arguments, pure=False)


def _result(future: Any) -> tuple[Key, Fold]:
    try:
        return future.result()
    except (import_extra("distributed", "dask").KilledWorker, CancelledError) as error:
        message = f"The cluster gave up on a fold: {error} See the workers' logs."
        raise ResourceError(message) from error


def _check_versions(client: Any) -> None:
    def installed() -> str:  # a local function travels by value, so it needs no stsfinegrain
        from stsfinegrain._version import __version__ as theirs

        return theirs

    for worker, found in client.run(installed, on_error="return").items():
        if found != __version__:
            raise ResourceError(
                f"The worker {worker} lacks stsfinegrain {__version__} ({found}). Install it there."
            )
