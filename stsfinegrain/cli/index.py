"""`stsfinegrain index` and `stsfinegrain threshold`."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

import click

import stsfinegrain as sts
from stsfinegrain.cli.inputs import check_one_pipe, load_index, open_index, open_scorer
from stsfinegrain.cli.options import column_option, scorer_options, table_options, take
from stsfinegrain.cli.output import format_option, note, progress, show
from stsfinegrain.errors import InputError
from stsfinegrain.io.atomic import refuse_overwriting
from stsfinegrain.io.rendering import PrintedTable


@click.command("index")
@click.argument("inputs", nargs=-1, required=True, metavar="FILE|KEY...")
@click.option("--output", type=Path, required=True, metavar="INDEX", help="The file to write.")
@column_option
@click.option("--key", metavar="NAME", help="The column that tells the rows apart, such as an id.")
@table_options
@click.option(
    "--add", is_flag=True, help="Add the rows to that index, and update those of known keys."
)
@click.option("--replace", is_flag=True, help="Write over an index of other rows.")
@click.option("--remove", is_flag=True, help="Remove the rows with these keys from that index.")
@scorer_options
def command(
    inputs: tuple[str, ...],
    output: Path,
    column: str | None,
    key: str | None,
    add: bool,
    replace: bool,
    remove: bool,
    **chosen: Any,
) -> None:
    """Index a table's texts once, for `search --in` and `dedupe --against`.

    Run it again on a newer copy of the table, and only the new texts are encoded. A run that is
    interrupted resumes. If FILE is itself an index, it is brought up to date with this release's
    scorer, or with --model.
    """
    from stsfinegrain.search.index_files import is_index, working_on

    file, reading = inputs[0], take(chosen)
    if add + replace + remove > 1 or (len(inputs) > 1 and not remove):
        raise click.UsageError("Give one FILE, with --add or --replace; or else --remove KEY...")
    is_update = not remove and is_index(file)
    if is_update and add:
        raise click.UsageError(f"{file} is an index. Give --add a table.")
    refuse_overwriting([output], [None if is_update or remove else file, *chosen.values()])
    if output.exists() and not is_index(output) and (output.is_dir() or output.stat().st_size):
        raise InputError(f"{output} exists and is no index. Choose another name, or remove it.")
    with working_on(output) as checkpoints, progress("Texts indexed") as update:
        if any(checkpoints.glob("*.npz")):
            note(f"Note: resuming from {checkpoints}.")
        if add or remove or is_update:
            index = load_index(file if is_update else output, chosen, reindex=is_update)
        else:
            index = sts.Index(scorer=open_scorer(**chosen))
        before = len(index) * add
        if remove:
            if not (key or index.rows.key):
                raise InputError(
                    f"{output} has no key. Name the column that holds these with `key=`."
                )
            index.remove(inputs, key=key)
        elif add:
            table = index.open_table(Path(file), column, **reading)
            index.add(table, key=key, progress=update, checkpoints=checkpoints)
        else:
            texts, over = None if is_update else Path(file), None if replace else output
            rows = index.rows_to_save(texts, over, key, column=column, **reading)
            index.set_rows(rows, update, checkpoints)
        index.save(output)
    added = f" The new ones start at row {before + 1}." if 0 < before < len(index) else ""
    click.echo(f"{output}: {len(index):,} rows, indexed with {index.scorer.model}.{added}")


@click.command("threshold")
@click.argument("file")
@click.option(
    "--precision", type=float, default=0.9, help="The share of matches that must be right."
)
@click.option("--in", "source", metavar="FILE|INDEX", help="The texts that FILE's queries are for.")
@click.option("--columns", metavar="A,B[,LABEL]", help="FILE's columns, by name or number from 1.")
@column_option
@click.option(
    "--key", metavar="NAME", help="The column of --in by which FILE names the right rows."
)
@table_options
@scorer_options
@format_option
def threshold(
    file: str,
    precision: float,
    source: str | None,
    columns: str | None,
    column: str | None,
    key: str | None,
    format: str,
    **chosen: Any,
) -> None:
    """Choose a --threshold from labelled pairs, or a --min-relevance from queries.

    FILE has pairs of texts, labelled 1 for a match and 0 otherwise. With --in it has queries, each
    with its right row by key, text or number, or with a blank if it has none.
    """
    from stsfinegrain.data.texts import open_table

    check_one_pipe(file, source)
    reading, index, scorer = take(chosen), None, None
    if source:
        header = reading["header"]
        index = open_index(source, chosen, lambda: open_table(source, column, header=header))
        index.add([], key=key)
    else:
        scorer = open_scorer(**chosen)
    found = sts.choose_threshold(
        file, precision, index=index, scorer=scorer, columns=columns, **reading
    )
    flag, kinds = ("--min-relevance", "queries") if source else ("--threshold", "pairs")
    remark = (
        f"Precision and recall are cross-validated on {found.n_examples:,} {kinds}, of which "
        f"{found.n_positive:,} have a match. They hold for {kinds} like these."
    )
    rows = [[f"{flag} {found.value}", found.precision, found.recall]]
    table = PrintedTable(["option", "precision", "recall"], rows, notes=[remark], digits=2)
    show(format, asdict(found), table)
