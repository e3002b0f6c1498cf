"""`stsfinegrain dedupe`."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from stsfinegrain.cli import tables
from stsfinegrain.cli.dedupe_report import Report
from stsfinegrain.cli.output import column_option, format_option, progress
from stsfinegrain.cli.scorers import open_scorer, scorer_options


@click.command("dedupe")
@click.argument("file")
@column_option
@tables.table_options
@click.option(
    "--threshold",
    type=float,
    help="Remove and list rows by score, from this up. Without it, only rows that say the same go.",
)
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

    A row is removed only as the duplicate of a row that is kept.
    """
    from stsfinegrain.io.atomic import refuse_overwriting
    from stsfinegrain.io.cells import as_cell, number_cell
    from stsfinegrain.io.tables import output_format, write_table
    from stsfinegrain.search.duplicates import dedupe
    from stsfinegrain.search.index_files import is_index
    from stsfinegrain.search.rows import as_table, numbered_rows

    if against and groups_only:
        raise click.UsageError("--against finds pairs, and no groups. Leave out --groups-only.")
    if is_index(file):
        raise click.UsageError(f"{file} is an index. Give a table, and the index to --against.")
    tables.check_one_pipe(file, against)
    reading = tables.take(chosen)
    refuse_overwriting([output, removed], [file, against, *chosen.values()])
    texts = as_table(Path(file), column, guess=False, **reading)
    for path in filter(None, (output, removed)):  # first, so that a bad name wastes no work
        output_format(texts.table, path)
    rows, known = list(numbered_rows(texts)), None
    if against:
        second = against, against_column, "against_column", column
        known = tables.open_index(
            against,
            chosen,
            lambda: tables.second_table(*second, guess=False, header=reading["header"]),
        )
    scorer = known.scorer if known is not None else open_scorer(**chosen)
    match_text = known.rows.text_at if known is not None else lambda position: rows[position].text
    removes = bool(output or removed)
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
        verdicts = found.removed if removes else []

    if removed:
        gone: dict[int, Any] = {
            at: [as_cell(at + 1), number_cell(score), as_cell(match + 1), match_text(match)]
            for at, match, score, _ in verdicts
        }
        table = tables.with_header(texts)
        table = replace(table, saved=None) if table.format == "xlsx" else table
        edits = ((row.row, gone.get(at)) for at, row in enumerate(rows) if row.cells)
        write_table(table, edits, removed, ["row", "similarity", "match_row", "match_text"])
    if output:
        kept: dict[int, Any] = {at: [] for at in found.kept}
        edits = ((row.row, kept.get(at)) for at, row in enumerate(rows) if row.cells)
        write_table(texts.table, edits, output)

    report = Report(found, rows, match_text, "row" if texts.header else "line", bool(against))
    if removes:
        report.show_removal(format)
    elif groups_only:
        report.show_groups(format)
    else:
        report.show_pairs(format)
