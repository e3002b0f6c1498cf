"""What the commands that read tables share: the options, and opening a table or an index."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
from click.core import ParameterSource

from stsfinegrain.cli.options import together
from stsfinegrain.cli.output import progress
from stsfinegrain.cli.scorers import open_scorer
from stsfinegrain.errors import InputError

if TYPE_CHECKING:
    from stsfinegrain.data.texts import TextTable
    from stsfinegrain.io.tables import Table
    from stsfinegrain.search.index import Index

table_options = together(
    click.option("--sheet", metavar="NAME|N", help="A workbook's sheet, if it has several."),
    click.option(
        "--header/--no-header", default=None, help="Whether the first row names the columns."
    ),
)


def take(given: dict[str, Any], *names: str) -> dict[str, Any]:
    """Remove `table_options`, and options of these other names, from `given` and return them."""
    return {name: given.pop(name) for name in ("sheet", "header", *names)}


def load_index(path: str | Path, chosen: dict[str, Any], reindex: bool = False) -> "Index":
    """Open an index file with its own scorer, unless the options name one."""
    from stsfinegrain.search.index import Index

    is_named = click.get_current_context().get_parameter_source("model") != ParameterSource.DEFAULT
    scorer = open_scorer(**chosen) if is_named else None
    with progress("Texts indexed") as update:
        return Index.load(path, scorer=scorer, reindex=reindex, progress=update)


def open_index(path: str, chosen: dict[str, Any], open_table: Any) -> "Index":
    """Open an index file, or else index in memory the table that the function opens."""
    from stsfinegrain.search.index import Index
    from stsfinegrain.search.index_files import is_index

    if is_index(path):
        return load_index(path, chosen)
    table, index = open_table(), Index(scorer=open_scorer(**chosen))
    with progress("Texts indexed") as update:
        index.add(table, progress=update)
    return index


def second_table(
    path: str, column: str | None, option: str, first_column: str | None, **reading: Any
) -> "TextTable":
    """Open a command's second table, whose `column` is given with that option."""
    from stsfinegrain.search import rows

    try:
        return rows.second_table(Path(path), column, first_column, **reading)
    except InputError as error:
        raise InputError(str(error).replace("`column=", f"`{option}=")) from error


def check_one_pipe(*paths: str | None) -> None:
    """Refuse to read two tables from standard input."""
    if paths.count("-") > 1:
        raise click.UsageError("Only one of the two can be standard input. Name a file.")


def with_header(texts: "TextTable") -> "Table":
    """Return the table for a report on its rows, under a header that is made up if it has none."""
    names = ["text" if at == texts.column else f"column{at + 1}" for at in range(texts.table.width)]
    return texts.table if texts.header else replace(texts.table, header=names, saved=None)
