"""`stsfinegrain dedupe`."""

from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from stsfinegrain.cli import indexes
from stsfinegrain.cli.dedupe_report import Report
from stsfinegrain.cli.output import column_option, format_option, progress
from stsfinegrain.cli.scorers import open_scorer, scorer_options

if TYPE_CHECKING:
    from stsfinegrain.io.texttables import TextRow, TextTable
    from stsfinegrain.search.findings import Duplicates
    from stsfinegrain.search.index import Index


@click.command("dedupe")
@click.argument("file")
@column_option
@click.option("--threshold", type=float, show_default="4 of 5", help="The least score to report.")
@click.option("--groups-only", is_flag=True, help="List the groups, and not each pair.")
@click.option("--against", metavar="FILE|INDEX", help="Compare FILE's texts with these alone.")
@click.option("--against-column", metavar="NAME|N", help="That table's column, if it is another.")
@click.option("--output", type=Path, metavar="FILE", help="Write the table without its duplicates.")
@click.option(
    "--removed", type=Path, metavar="FILE", help="Write the duplicates, with what each matched."
)
@click.option(
    "--ignore-conflicts",
    is_flag=True,
    help="Remove a row even if it differs in a number, a negation, an opposite or who did what.",
)
@scorer_options
@format_option
def command(
    file: str,
    column: str | None,
    threshold: float | None,
    groups_only: bool,
    against: str | None,
    against_column: str | None,
    output: Path | None,
    removed: Path | None,
    ignore_conflicts: bool,
    format: str,
    **chosen: Any,
) -> None:
    """Find near-duplicates in a table or a file of lines, or - for standard input.

    A row is removed only if it reaches the threshold against a row that is kept.
    """
    from stsfinegrain.io.atomic import refuse_overwriting
    from stsfinegrain.io.texttables import open_table
    from stsfinegrain.search.duplicates import dedupe
    from stsfinegrain.search.index_files import is_index
    from stsfinegrain.search.rows import numbered_rows

    if against and groups_only:
        raise click.UsageError("--against finds pairs, and no groups. Leave out --groups-only.")
    if is_index(file):
        raise click.UsageError(f"{file} is an index. Give a table, and the index to --against.")
    indexes.check_one_pipe(file, against)
    refuse_overwriting([output, removed], [file, against, *chosen.values()])
    table = open_table(file, column)
    rows = list(numbered_rows(table))
    known = _known(against, against_column, column, chosen) if against else None
    scorer = known.scorer if known is not None else open_scorer(**chosen)
    match_text = known.text_at if known is not None else lambda position: rows[position].text
    removes = bool(output or removed)

    with ExitStack() as files:  # opened first, so that a bad path does not waste the work
        writers = [
            open_writer(path, table, rows, match_text, files)
            for path, open_writer in ((output, _kept_writer), (removed, _removed_writer))
            if path
        ]
        with progress("Comparing") as update:
            found = dedupe(
                [row.text for row in rows],
                threshold,
                against=known,
                ignore_conflicts=ignore_conflicts,
                scorer=scorer,
                groups_only=groups_only or (removes and not against),
                progress=update,
            )
            for write in writers:
                write(found)

    report = Report(found, rows, match_text, "row" if table.header else "line", bool(against))
    if removes:
        report.show_removal(format)
    elif groups_only:
        report.show_groups(format)
    else:
        report.show_pairs(format)


def _known(
    against: str, column: str | None, first_column: str | None, chosen: dict[str, Any]
) -> "Index":
    from stsfinegrain.search.index_files import is_index

    if is_index(against):
        return indexes.load_index(against, chosen)
    table = indexes.second_table(against, column, first_column, "--against-column")
    return indexes.index_table(table, chosen)


def _kept_writer(
    path: Path, table: "TextTable", rows: list["TextRow"], _: object, files: ExitStack
) -> Callable[["Duplicates"], None]:
    from stsfinegrain.io.writers import output_format, writing_rows

    write = files.enter_context(writing_rows(path, table.header, output_format(path, table.format)))

    def write_kept(found: "Duplicates") -> None:
        for row in map(rows.__getitem__, found.kept):
            if row.cells:
                write(row.cells, row.where)

    return write_kept


def _removed_writer(
    path: Path,
    table: "TextTable",
    rows: list["TextRow"],
    match_text: Callable[[int], str],
    files: ExitStack,
) -> Callable[["Duplicates"], None]:
    from stsfinegrain.io.cells import as_cell, number_cell
    from stsfinegrain.io.writers import writing_rows

    names = indexes.column_names(table, len(rows[-1].cells) if rows else 1)
    header = indexes.with_added(names, ["row", "similarity", "match_row", "match_text"])
    write = files.enter_context(writing_rows(path, header, indexes.table_format(path, table)))

    def write_removed(found: "Duplicates") -> None:
        for position, match, score, _ in found.removed:
            added = [as_cell(position + 1), number_cell(score), as_cell(match + 1)]
            write([*rows[position].cells, *added, match_text(match)], rows[position].where)

    return write_removed
