"""What `search`, `index` and `dedupe` share: opening a table or an index."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
from click.core import ParameterSource

from stsfinegrain.cli.output import progress
from stsfinegrain.cli.scorers import mention_licence, open_scorer
from stsfinegrain.errors import InputError

if TYPE_CHECKING:
    from stsfinegrain.io.texttables import TextTable
    from stsfinegrain.search.index import Index


def load_index(path: str | Path, chosen: dict[str, Any], reindex: bool = False) -> "Index":
    """Open an index file with its own scorer, unless the options name one."""
    from stsfinegrain.search.index import Index

    is_named = click.get_current_context().get_parameter_source("model") != ParameterSource.DEFAULT
    scorer = open_scorer(**chosen) if is_named else None
    with progress("Texts indexed") as update:
        index = Index.load(path, scorer=scorer, reindex=reindex, progress=update)
    if not is_named:
        mention_licence(index.scorer)
    return index


def index_table(table: "TextTable", chosen: dict[str, Any]) -> "Index":
    """Index a table in memory."""
    from stsfinegrain.search.index import Index

    index = Index(scorer=open_scorer(**chosen))
    with progress("Texts indexed") as update:
        index.add(table, progress=update)
    return index


def second_table(path: str, column: str | None, first_column: str | None, flag: str) -> "TextTable":
    """Open a command's second table, whose `column` is given with `flag`."""
    from stsfinegrain.io.texttables import open_table
    from stsfinegrain.search.rows import as_second_table

    try:
        return open_table(path, column) if column else as_second_table(Path(path), first_column)
    except InputError as error:
        raise InputError(str(error).replace("--column (`column=` in Python)", flag)) from error


def check_one_pipe(*paths: str | None) -> None:
    """Refuse to read two tables from standard input."""
    if paths.count("-") > 1:
        raise click.UsageError("Only one of the two can be standard input. Name a file.")


def column_names(table: "TextTable", width: int) -> list[str]:
    """Return a table's header, or make one up."""
    numbered = ["text" if at == table.column else f"column{at + 1}" for at in range(width)]
    return table.header or numbered


def with_added(names: list[str], added: list[str]) -> list[str]:
    """Return a header with more columns, none of which takes a name that is in use."""
    from stsfinegrain.io.columns import new_name

    header = names[:]
    for name in added:
        header.append(new_name(name, header))
    return header


def table_format(output: Path, table: "TextTable") -> str:
    """Return the format for a table's rows with columns added."""
    from stsfinegrain.io.writers import output_format

    format = output_format(output, table.format)
    return "csv" if format == "lines" else format
