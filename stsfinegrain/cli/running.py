"""What `evaluate` and `reproduce` share: workers, checkpoints and a progress bar."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from stsfinegrain.cli.output import progress


@contextmanager
def evaluator(
    jobs: int | None, scheduler: str | None, output: Path | None = None
) -> Iterator[Callable[..., Any]]:
    """Yield a function from (model, trial) cells to results.

    Finished folds stay in the output folder, or else in the cache until the whole run has ended.
    """
    from stsfinegrain.data.downloads import cache_dir
    from stsfinegrain.experiments.checkpoints import Checkpoints
    from stsfinegrain.experiments.cluster import dask_cluster
    from stsfinegrain.experiments.evaluation import evaluate_all

    checkpoints = Checkpoints((output or cache_dir()) / "folds")

    def evaluate(cells: Any, description: str = "Folds") -> Any:
        with progress(description) as update:
            return evaluate_all(cells, jobs, checkpoints, update)

    with ExitStack() as stack:
        if scheduler:
            stack.enter_context(dask_cluster(scheduler))
        yield evaluate
    checkpoints.clear(plugins_only=output is not None)
