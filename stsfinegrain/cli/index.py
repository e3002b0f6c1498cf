"""`stsfinegrain index`."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import click

from stsfinegrain.cli.indexes import load_index
from stsfinegrain.cli.output import column_option, note, progress
from stsfinegrain.cli.scorers import open_scorer, scorer_options
from stsfinegrain.errors import InputError


@click.command("index")
@click.argument("file")
@click.option("--output", type=Path, required=True, metavar="INDEX", help="The file to write.")
@column_option
@click.option("--add", is_flag=True, help="Add the rows to that index, after its last.")
@scorer_options
def command(file: str, output: Path, column: str | None, add: bool, **chosen: Any) -> None:
    """Index a table's texts once, for `search --in` and `dedupe --against`.

    A run that is interrupted resumes. If FILE is itself an index, it is brought up to date with
    this release's scorer, or with --model.
    """
    from stsfinegrain.io.atomic import refuse_overwriting
    from stsfinegrain.io.texttables import open_table
    from stsfinegrain.search.index import Index
    from stsfinegrain.search.index_files import is_index

    is_update = is_index(file)
    if is_update and add:
        raise click.UsageError(f"{file} is an index. Give --add a table.")
    refuse_overwriting([output], [None if is_update else file, *chosen.values()])
    _check_replaceable(output)
    with _working_on(output) as checkpoints:
        if is_update:
            index, before = load_index(file, chosen, reindex=True), 0
        else:
            table = open_table(file, column)
            index = load_index(output, chosen) if add else Index(scorer=open_scorer(**chosen))
            before = len(index)
            with progress("Texts indexed") as update:
                index.add(table, progress=update, checkpoints=checkpoints)
        index.save(output)
    added = f" The new ones start at row {before + 1}." if 0 < before < len(index) else ""
    click.echo(f"{output}: {len(index):,} rows, indexed with {index.scorer.model}.{added}")


@contextmanager
def _working_on(output: Path) -> Iterator[Path]:
    """Yield a folder for checkpoints, which stay only if the work fails.

    It is locked, or else one of two runs that add rows would lose them.
    """
    from filelock import FileLock, Timeout

    folder = output.with_name(f"{output.name}.partial")
    lock = FileLock(folder / "lock", timeout=0)
    try:
        lock.acquire()
    except Timeout as error:
        raise InputError(f"Another run is writing {output}. Wait until it ends.") from error
    try:
        if any(folder.glob("*.npz")):
            note(f"Note: resuming from {folder}.")
        yield folder
        for path in folder.glob("*.npz"):
            path.unlink()
    finally:
        lock.release()
        with suppress(OSError):
            Path(lock.lock_file).unlink(missing_ok=True)
            folder.rmdir()


def _check_replaceable(output: Path) -> None:
    from stsfinegrain.search.index_files import is_index

    if output.exists() and not is_index(output) and (output.is_dir() or output.stat().st_size):
        raise InputError(f"{output} exists and is no index. Choose another name, or remove it.")
