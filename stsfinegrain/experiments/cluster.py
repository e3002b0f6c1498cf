"""A Dask cluster as joblib's backend."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from joblib import parallel_config

from stsfinegrain._version import __version__
from stsfinegrain.errors import ResourceError, import_extra

_SECONDS_TO_CONNECT = 10


@contextmanager
def dask_cluster(address: str) -> Iterator[None]:
    """Send joblib's work to a running cluster."""
    distributed = import_extra("distributed", "dask")
    try:
        client = distributed.Client(address, timeout=_SECONDS_TO_CONNECT)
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
        with parallel_config(backend=_backend(client)):
            yield


def _check_versions(client: Any) -> None:
    def installed() -> str:  # a local function travels by value, so it needs no stsfinegrain
        from stsfinegrain._version import __version__ as theirs

        return theirs

    for worker, found in client.run(installed, on_error="return").items():
        if found != __version__:
            raise ResourceError(
                f"The worker {worker} lacks stsfinegrain {__version__} ({found}). Install it there."
            )


def _backend(client: Any) -> Any:
    from joblib._dask import DaskDistributedBackend

    class Backend(DaskDistributedBackend):
        def effective_n_jobs(self, n_jobs: int) -> int:
            """At 1, joblib would do the work here, and not on a cluster's only thread."""
            return max(2, super().effective_n_jobs(n_jobs))

        def submit(self, func: Any, callback: Any = None) -> Any:
            """joblib is told of no task that Dask gives up on, and would wait for ever."""

            def report(done: Any) -> None:
                if error := done.exception():
                    message = f"The cluster gave up on a fold: {error} See the workers' logs."
                    callback(ResourceError(message))

            future = super().submit(func, callback)
            future.add_done_callback(report)
            return future

    return Backend(client=client)
