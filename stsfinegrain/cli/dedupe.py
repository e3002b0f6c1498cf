"""`stsfinegrain dedupe`."""

import pickle
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import SpooledTemporaryFile
from typing import TYPE_CHECKING, Any

import click

import stsfinegrain as sts
from stsfinegrain.cli import inputs
from stsfinegrain.cli.options import column_option, scorer_options, table_options, take
from stsfinegrain.cli.output import format_option, note, progress, show, stdout, stream_json
from stsfinegrain.io.atomic import refuse_overwriting
from stsfinegrain.io.rendering import PrintedTable

if TYPE_CHECKING:
    from stsfinegrain.search.findings import Duplicates, RowMatch

_MOST_PAIRS_STREAMED = 20_000_000
_MOST_PAIRS_IN_A_TABLE = 20_000
_MOST_REMARKS = 10
_MOST_BYTES_HELD = 10_000_000


@click.command("dedupe")
@click.argument("file")
@column_option
@table_options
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
    from stsfinegrain.io.cells import as_cell, number_cell
    from stsfinegrain.io.tables import output_format, write_table
    from stsfinegrain.search.index_files import is_index
    from stsfinegrain.search.rows import as_table, numbered_rows

    if against and groups_only:
        raise click.UsageError("--against finds pairs, and no groups. Leave out --groups-only.")
    if is_index(file):
        raise click.UsageError(f"{file} is an index. Give a table, and the index to --against.")
    inputs.check_one_pipe(file, against)
    reading = take(chosen)
    refuse_overwriting([output, removed], [file, against, *chosen.values()])
    source = as_table(Path(file), column, guess=False, **reading)
    for path in filter(None, (output, removed)):  # first, so that a bad name wastes no work
        output_format(source.table, path)
    # Of a large table only the texts stay in memory, and the rows wait in a nameless file.
    spool = click.get_current_context().with_resource(SpooledTemporaryFile(_MOST_BYTES_HELD))  # noqa: SIM115
    removes, texts, count, known = bool(output or removed), [], 0, None
    for at, row in enumerate(numbered_rows(source)):
        texts.append(row.text)
        if removes and row.cells:
            pickle.dump((at, row.row), spool)
            count += 1

    def edits(added: Callable[[int], Any]) -> Iterator[Any]:
        spool.seek(0)
        return ((row, added(at)) for at, row in (pickle.load(spool) for _ in range(count)))

    if against:
        second, header = (against, against_column, "against_column", column), reading["header"]
        known = inputs.open_index(
            against, chosen, lambda: inputs.second_table(*second, guess=False, header=header)
        )
    scorer = inputs.open_scorer(**chosen) if known is None else known.scorer
    match_text = texts.__getitem__ if known is None else known.rows.text_at
    is_grouping = groups_only or (removes and not against)
    with progress("Comparing") as update:
        found = sts.dedupe(
            texts,
            threshold,
            against=known,
            ignore_conflicts=ignore_conflicts,
            scorer=scorer,
            groups_only=is_grouping,
            progress=update,
        )
        gone = {verdict.position: verdict for verdict in found.removed} if removes else {}

    if removed:
        matches = {
            at: [as_cell(at + 1), number_cell(score), as_cell(match + 1), match_text(match)]
            for at, match, score, _ in gone.values()
        }
        table, names = inputs.with_header(source), ["row", "similarity", "match_row", "match_text"]
        table = replace(table, saved=None) if table.format == "xlsx" else table
        write_table(table, edits(matches.get), removed, names)
    if output:
        write_table(source.table, edits(lambda at: None if at in gone else []), output)

    report = _Report(found, texts, match_text, "row" if source.header else "line", bool(against))
    if format == "json":
        report.show_json(with_removal=removes, with_pairs=not is_grouping)
    elif removes:
        report.show_removal(format, count)
    elif groups_only:
        report.show_groups(format)
    else:
        report.show_pairs(format)


@dataclass(frozen=True)
class _Report:
    """Prints what was `found` among the `texts`, whose numbers count a `unit`: rows or lines."""

    found: "Duplicates"
    texts: list[str]
    match_text: Callable[[int], str]
    unit: str
    is_against: bool

    def show_json(self, *, with_removal: bool, with_pairs: bool) -> None:
        """Print the document, with any pairs as its last field."""
        found = self.found
        document: dict[str, Any] = {}
        if not self.is_against:
            document["groups"] = [[at + 1 for at in group] for group in found.groups]
            document["lowest_scores"] = [pair.score for pair in found.weakest]
        document |= {"complete": found.complete, "close_pairs": found.n_close}
        if with_removal:
            document["removed"] = list(map(_record, found.removed))
            document["conflicting"] = list(map(_record, found.conflicting))
        if with_pairs:
            pairs = found.iter_pairs(_MOST_PAIRS_STREAMED)
            texts = (f'{{"a": {a + 1}, "b": {b + 1}, "score": {score}}}' for a, b, score in pairs)
            stream_json("pairs", texts, **document)
        else:
            show("json", document)

    def show_pairs(self, format: str) -> None:
        """Print each pair, or the groups if a table of the pairs would be too long to read."""
        found = self.found
        if format == "csv" or self.is_against or found.n_pairs <= _MOST_PAIRS_IN_A_TABLE:
            numbers = {at: [n] for n, group in enumerate(found.groups, 1) for at in group}
            pairs = found.iter_pairs(_MOST_PAIRS_STREAMED, None if self.is_against else numbers)
            rows: Any = (
                [*numbers.get(a, []), a + 1, b + 1, score, self.texts[a], self.match_text(b)]
                for a, b, score in pairs
            )
            columns = ["group"] * (not self.is_against) + ["a", "b", "score", "text a", "text b"]
            show(format, None, self._table(columns, rows if format == "csv" else list(rows)))
        else:
            note(
                f"Note: {found.n_pairs:,} pairs are too many for a table, so the groups are shown. "
                "For the pairs, give --format csv or json."
            )
            self.show_groups(format)

    def show_groups(self, format: str) -> None:
        """Print each group's texts."""
        groups = enumerate(self.found.groups, 1)
        rows = [[n, at + 1, self.texts[at]] for n, group in groups for at in group]
        show(format, None, self._table(["group", self.unit, "text"], rows))

    def show_removal(self, format: str, count: int) -> None:
        """Print how many of `count` rows went, and the first of those that a conflict saved."""
        found = self.found
        summary = f"Removed {len(found.removed):,} of {count:,} {self.unit}s, {self._rule()}."
        if found.conflicting:
            summary += f" Kept for a conflict: {len(found.conflicting):,}."
        shown = found.conflicting if format == "csv" else found.conflicting[:_MOST_REMARKS]
        rows = [
            [at + 1, match + 1, score, ", ".join(kinds), self.texts[at], self.match_text(match)]
            for at, match, score, kinds in shown
        ]
        columns = [self.unit, "match", "score", "conflict", "text", "match text"]
        more = len(found.conflicting) - len(shown)
        notes = [f"And {more:,} more, which --format csv or json lists."] if more else []
        notes += self._close()
        if rows or format == "csv":
            show(format, None, PrintedTable(columns, rows, summary, notes, digits=2))
        else:
            stdout().write("\n".join([summary, *notes]) + "\n")

    def _rule(self) -> str:
        least = self.found.threshold
        return "as saying the same" if least is None else f"at {least:g} or more"

    def _table(self, columns: list[str], rows: Any) -> PrintedTable:
        """Count the pairs or groups above the rows, and name the groups that are chains below."""
        found = self.found
        what, count = ("Pairs", found.n_pairs) if self.is_against else ("Groups", len(found.groups))
        chains = [
            f"Group {n} is a chain: {self.unit}s {a + 1} and {b + 1} score only {score:.2f}."
            for n, (a, b, score) in enumerate(found.weakest, 1)
            if score < found.least
        ]
        if (more := len(chains) - _MOST_REMARKS) > 0:
            chains[_MOST_REMARKS:] = [f"So are {more:,} more groups."]
        title = f"{what} of duplicates, {self._rule()}: {count:,}"
        return PrintedTable(columns, rows, title, chains + self._close(), digits=2)

    def _close(self) -> list[str]:
        if not (count := self.found.n_close):
            return []
        return [
            f"Close pairs that may say something else, and are kept: {count:,}. "
            f"To list them, give --threshold {self.found.least:g}, with no --output or --removed."
        ]


def _record(verdict: "RowMatch") -> dict[str, Any]:
    record = {"row": verdict.position + 1, "match": verdict.match + 1, "score": verdict.score}
    return record | ({"conflicts": verdict.conflicts} if verdict.conflicts else {})
