"""What `evaluate`, `benchmark` and `reproduce` share: checkpoints, progress and output."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import Any

import click

from stsfinegrain.cli.output import note, progress, show


@contextmanager
def resumable(output: Path | None) -> Iterator[Any]:
    """Yield checkpoints, which stay in the output folder, or else in the cache until the end."""
    from stsfinegrain.experiments.checkpoints import Checkpoints
    from stsfinegrain.io.downloads import cache_dir

    checkpoints = Checkpoints((output or cache_dir()) / "folds")
    yield checkpoints
    checkpoints.clear(plugins_only=output is not None)


def protect_inputs(output: Path | None, *more_outputs: Path | None) -> None:
    """Refuse to write over a file that any other option of this command names."""
    from stsfinegrain.experiments.grid import listed
    from stsfinegrain.experiments.run_folder import files_in
    from stsfinegrain.io.atomic import refuse_overwriting

    given = click.get_current_context().params
    inputs = (listed(v) for name, v in given.items() if name not in ("output", "export_folds"))
    refuse_overwriting([*(files_in(output) if output else ()), *more_outputs], chain(*inputs))


def run_and_show(
    run: Callable[..., Any], description: str, output: Path | None, format: str
) -> None:
    """Call `run` with checkpoints and a progress bar, then print its results and keep them."""
    with resumable(output) as checkpoints:
        with progress(description) as update:
            results = run(checkpoints=checkpoints, progress=update)
        if format == "json":
            show(format, results.document())
        else:
            show(format, None, *results.tables(format))
        if output:
            results.write(output)
            note(f"Wrote {output / 'report.html'}, with the results beside it.")


@contextmanager
def evaluator(jobs: int | None, scheduler: str | None) -> Iterator[Callable[..., Any]]:
    """Yield a function from (model, trial) cells to results."""
    from stsfinegrain.experiments.entries import model_entries
    from stsfinegrain.experiments.evaluation import Runner

    def evaluate(cells: Any, description: str = "Folds") -> Any:
        with progress(description) as update:
            return Runner(jobs, scheduler, checkpoints, update).run(model_entries(cells))

    with resumable(None) as checkpoints:
        yield evaluate


def open_scorers(names: tuple[str, ...]) -> dict[str, Any]:
    """Return the ready scorers by the names or paths that were given."""
    from stsfinegrain.experiments.lookup import find_scorer

    return {name: find_scorer(name) for name in names}


def load_corpora(groups: list[tuple[str, ...]], **reading: Any) -> list[list[Any]]:
    """Load groups of corpora. Among several, the reading options are for the files."""
    from stsfinegrain.data.corpora.corpus import CORPORA, corpus_name, load_corpus
    from stsfinegrain.errors import InputError

    names = dict.fromkeys(name for group in groups for name in group)
    files = [name for name in names if len(names) == 1 or corpus_name(name) not in CORPORA]
    if reading.get("scores") and len(files) > 1:
        raise InputError("--scores holds the gold scores of one file. Run each file on its own.")
    if (reading.get("scores") or reading.get("columns")) and names and not files:
        raise InputError("--scores and --columns are for a corpus file, and none is given.")
    loaded = {name: load_corpus(name, **reading if name in files else {}) for name in names}
    return [[loaded[name] for name in group] for group in groups]
