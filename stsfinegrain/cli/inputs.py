"""Checking and opening what a command is given: a text, a scorer, a table or an index."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import stsfinegrain as sts
from stsfinegrain.cli.options import typed
from stsfinegrain.cli.output import progress
from stsfinegrain.errors import InputError

if TYPE_CHECKING:
    from stsfinegrain.data.texts import TextTable
    from stsfinegrain.io.tables import Table


def check_decoded(argument: str, name: str) -> None:
    # Python turns an argument's bytes that do not fit the locale into lone surrogates.
    if any("\udc80" <= character <= "\udcff" for character in argument):
        raise InputError(
            f"{name} is not in the encoding of your locale, so its letters would be misread. "
            "Set both the terminal and the locale to UTF-8, as with LC_ALL=C.UTF-8."
        )


def open_scorer(model: str, **moved: Any) -> Any:
    """Return the scorer that `scorer_options` name."""
    from stsfinegrain.scoring.finding import find_scorer

    return find_scorer(model, **moved)


def load_index(path: str | Path, chosen: dict[str, Any], reindex: bool = False) -> "sts.Index":
    """Open an index file with its own scorer, unless the options name one."""
    scorer = open_scorer(**chosen) if typed(["model"]) else None
    with progress("Texts indexed") as update:
        return sts.Index.load(path, scorer=scorer, reindex=reindex, progress=update)


def open_index(path: str, chosen: dict[str, Any], open_table: Any) -> "sts.Index":
    """Open an index file, or else index in memory the table that the function opens."""
    from stsfinegrain.search.index_files import is_index

    if is_index(path):
        return load_index(path, chosen)
    table, index = open_table(), sts.Index(scorer=open_scorer(**chosen))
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
