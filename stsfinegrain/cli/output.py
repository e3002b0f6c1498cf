"""Results to standard output; notes and progress to standard error."""

import io
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TextIO, cast

import click

from stsfinegrain.io.rendering import PrintedTable, printable, to_json

_SECONDS_BETWEEN_LOG_LINES = 5

format_option = click.option(
    "--format",
    type=click.Choice(["table", "json", "csv", "markdown", "latex"]),
    default="table",
    help="How to print the result.",
)


def show(format: str, document: Any, *tables: PrintedTable) -> None:
    """Print a command's result: the document as JSON, or else the tables."""
    if format == "json":
        click.echo(to_json(document))
        return
    stream = stdout()
    for at, table in enumerate(tables):
        lines = table.csv_lines() if format == "csv" else [table.render(format)]
        stream.write("\n" * bool(at))
        stream.writelines(line + "\n" for line in lines)
    sys.stdout.flush()
    if format == "csv":  # which has no room for them
        for remark in filter(None, (text for t in tables for text in (t.title, *t.notes))):
            note(remark)


def stream_json(key: str, items: Iterator[str], **before: Any) -> None:
    """Print an object whose last field lists these pieces of JSON, as they come.

    Nothing is printed before the first, in case of an early error.
    """
    stream = stdout()
    stream.write(to_json(before | {key: []}).removesuffix("]}") + next(items, ""))
    stream.writelines(f", {item}" for item in items)
    stream.write("]}\n")


def note(message: str) -> None:
    """Tell the user something that is not part of the result."""
    click.echo(printable(message), err=True)


def stdout() -> TextIO:
    """Return standard output, for users' text: a terminal gets no control characters."""
    return cast(TextIO, _Terminal()) if sys.stdout.isatty() else sys.stdout


class _Terminal(io.TextIOBase):
    def write(self, text: str) -> int:
        sys.stdout.write(printable(text))
        return len(text)


@contextmanager
def progress(description: str) -> Iterator[Callable[[int, int | None], None]]:
    """Yield a function of (done, total or None) that draws a bar, or logs a few lines."""
    last = time.monotonic()

    def log(done: int, total: int | None) -> None:
        nonlocal last
        if time.monotonic() - last >= _SECONDS_BETWEEN_LOG_LINES:
            last = time.monotonic()
            note(f"{description}: {done:,}" + (f" of {total:,}" if total else ""))

    if not sys.stderr.isatty():
        yield log
        return

    from rich import progress as bars
    from rich.console import Console

    columns = (
        bars.TextColumn("{task.description}", markup=False),
        bars.BarColumn(),
        bars.MofNCompleteColumn(),
        bars.TimeElapsedColumn(),
    )
    console = Console(stderr=True)
    with bars.Progress(*columns, console=console, transient=True, redirect_stdout=False) as bar:
        task = bar.add_task(description, total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)
