"""`stsfinegrain search`."""

import os
from collections.abc import Iterable, Iterator
from itertools import tee
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from stsfinegrain.cli import inputs
from stsfinegrain.cli.options import column_option, scorer_options, table_options, take
from stsfinegrain.cli.output import format_option, note, progress, show, stream_json
from stsfinegrain.errors import InputError
from stsfinegrain.io.atomic import refuse_overwriting
from stsfinegrain.io.rendering import PrintedTable, to_json

if TYPE_CHECKING:
    from stsfinegrain.data.texts import TextRow, TextTable
    from stsfinegrain.search.index import Hit, Index

Record = dict[str, Any]  # a hit, as the JSON has it
Results = Iterable[tuple["TextRow", list[Record]]]

_NO_HIT: Record = {"row": None, "text": None, "score": None, "relevance": None, "fields": {}}


@click.command("search")
@click.argument("query", required=False)
@click.option("--queries", metavar="FILE", help="A table of queries, or - for standard input.")
@click.option("--in", "source", required=True, metavar="FILE|INDEX", help="The texts to search.")
@column_option
@table_options
@click.option("--query-column", metavar="NAME|N", help="The column of queries, if it is another.")
@click.option("--top", type=click.IntRange(1), default=5, help="The most hits for a query.")
@click.option("--threshold", type=float, help="The least score of a hit.")
@click.option(
    "--min-relevance",
    type=click.FloatRange(0, 1),
    help="The least relevance of a hit, from 0 to 1.",
)
@click.option(
    "--output",
    type=Path,
    metavar="FILE",
    help="Write each hit with both tables' columns: .csv, .tsv, .jsonl, .xlsx or .parquet.",
)
@scorer_options
@format_option
def command(
    query: str | None,
    queries: str | None,
    source: str,
    column: str | None,
    query_column: str | None,
    top: int,
    threshold: float | None,
    min_relevance: float | None,
    output: Path | None,
    format: str,
    **chosen: Any,
) -> None:
    """Find the texts of a table or an index that best answer a QUERY, or each of many."""
    from stsfinegrain.data.texts import open_table
    from stsfinegrain.io.tables import named_format
    from stsfinegrain.search.index_files import is_index

    if (query is None) == (queries is None):
        raise click.UsageError("Give one query, in quotes, or else --queries FILE.")
    if output and (format != "table" or named_format(output) == "json"):
        raise click.UsageError(
            "--output writes a table, in the format that its name gives. "
            "For JSON, give --format json alone and redirect it."
        )
    if queries and is_index(queries):
        raise click.UsageError(f"{queries} is an index. Give a table, and the index to --in.")
    inputs.check_one_pipe(queries, source)
    reading = take(chosen)
    refuse_overwriting([output], [queries, source, *chosen.values()])
    if queries is None:
        asked = open_table([_checked(query or "")])
    else:
        asked = inputs.second_table(
            queries, query_column, "query_column", column, header=reading["header"]
        )
    index = inputs.open_index(source, chosen, lambda: open_table(source, column, **reading))

    results = _results(index, asked, top=top, threshold=threshold, min_relevance=min_relevance)
    if output:
        _write(results, asked, index.rows.field_names, output, top)
    elif format == "json":
        found = ({"query": row.text, "row": row.number, "hits": hits} for row, hits in results)
        stream_json("results", map(to_json, found))
    else:
        show(format, None, _table(results, index.rows.field_names, queries is not None, format))


def _checked(query: str) -> str:
    from stsfinegrain.io.cells import is_blank

    if is_blank(query):
        raise InputError("The query is empty. Give a text, in quotes.")
    inputs.check_decoded(query, "The query")
    if os.path.isfile(query):  # noqa: PTH113 (unlike Path, it takes a text of any length)
        note(f"Note: it is the name that is sought. For the file's texts, give --queries {query}.")
    return query


def _results(index: "Index", asked: "TextTable", **limits: Any) -> Results:
    from stsfinegrain.search.neighbours import comparable
    from stsfinegrain.search.rows import numbered_rows

    rows, texts = tee(row for row in numbered_rows(asked) if row.cells)
    found = index.query_all((comparable(row.text) for row in texts), **limits)
    with progress("Queries") as update:
        for done, (row, hits) in enumerate(zip(rows, found, strict=True), 1):
            update(done, None)
            yield row, list(map(_record, hits))


def _record(hit: "Hit") -> Record:
    return {
        "row": hit.position + 1,
        "text": hit.text,
        "score": hit.score,
        "relevance": hit.relevance,
        "conflicts": [conflict.kind for conflict in hit.conflicts],
        "fields": hit.fields,
    }


def _conflicts(hit: Record) -> str | None:
    return ", ".join(hit["conflicts"]) if hit["row"] else None


def _table(results: Results, fields: list[str], has_queries: bool, format: str) -> PrintedTable:
    from stsfinegrain.io.cells import as_cell
    from stsfinegrain.io.columns import added_names

    own = ["query"] * has_queries + ["row", "relevance", "score", "text", "conflicts"]
    no_hit = _NO_HIT | {"text": None if format == "csv" else "(no match)"}
    rows = []
    for row, hits in results:
        for hit in hits or [no_hit] * bool(row.text):
            shown = hit | {"query": row.text, "conflicts": _conflicts(hit)}
            rows.append([*map(shown.get, own), *(as_cell(hit["fields"].get(f)) for f in fields)])
    return PrintedTable(own + added_names(own, fields), rows, digits=2)


def _write(results: Results, asked: "TextTable", fields: list[str], output: Path, top: int) -> None:
    from stsfinegrain.io.cells import as_cell, number_cell
    from stsfinegrain.io.tables import write_table

    added = ["similarity", *(f"match_{name}" for name in ("row", "text", *fields))]
    table, matched = inputs.with_header(asked), []
    if table.format == "xlsx" and top > 1:  # a row may be repeated, so this is a new workbook
        table.saved = None

    def edits() -> Iterator[Any]:
        for row, hits in results:
            matched.append(bool(hits))
            for hit in hits or [_NO_HIT]:
                match = map(as_cell, [hit["row"], hit["text"], *map(hit["fields"].get, fields)])
                score, relevance = number_cell(hit["score"]), number_cell(hit["relevance"])
                yield row.row, [score, *match, relevance, as_cell(_conflicts(hit))]

    write_table(table, edits(), output, [*added, "relevance", "conflicts"])
    click.echo(f"{output}: {sum(matched):,} of {len(matched):,} queries have a match.")
