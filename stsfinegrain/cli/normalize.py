"""`stsfinegrain normalize`: text in, the tokens that the models see out."""

import sys
from collections.abc import Iterable, Iterator
from itertools import tee
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from stsfinegrain.cli.options import text_options
from stsfinegrain.cli.output import column_option, progress, stdout
from stsfinegrain.io.rendering import to_json

if TYPE_CHECKING:
    from stsfinegrain.io.texttables import TextTable
    from stsfinegrain.preprocessing.preprocessor import Preprocessor


@click.command()
@click.argument("file", default="-")
@column_option
@click.option(
    "--output", type=Path, metavar="FILE", help="Write the rows here, with a column of tokens."
)
@click.option("--normalizer", show_default="snowball", help="The stemmer or lemmatizer, by name.")
@text_options
@click.option(
    "--format", type=click.Choice(["text", "json"]), default="text", help="How to print the tokens."
)
def command(
    file: str,
    column: str | None,
    output: Path | None,
    normalizer: str | None,
    format: str,
    **text: Any,
) -> None:
    """Print a line of tokens for each line or row of FILE, or of standard input."""
    from stsfinegrain.io.atomic import refuse_overwriting
    from stsfinegrain.io.textfiles import SAMPLE_SIZE, look_ahead
    from stsfinegrain.io.texttables import open_table
    from stsfinegrain.preprocessing.preprocessor import Preprocessor

    if output and format == "json":
        raise click.UsageError("--output takes its format from its name. Leave out --format.")
    refuse_overwriting([output], [file])
    preprocessor = Preprocessor(normalizer, **text)
    table = open_table(file, column, prefer_lines=output is None)
    if output:
        _write_table(table, preprocessor, output)
        return
    _, rows = look_ahead(table.rows, SAMPLE_SIZE)  # so that an early error leaves no output
    lines = preprocessor.tokenize(row.text for row in rows)
    if not sys.stdout.isatty():  # on a terminal, the lines themselves show the progress
        lines = _with_progress(lines)
    if format == "json":
        _print_json(lines)
    else:
        stdout().writelines(" ".join(tokens) + "\n" for tokens in lines)


def _write_table(table: "TextTable", preprocessor: "Preprocessor", output: Path) -> None:
    from stsfinegrain.io.columns import new_name
    from stsfinegrain.io.writers import output_format, writing_rows

    rows, texts = tee(table.rows)
    lines = _with_progress(preprocessor.tokenize(row.text for row in texts))
    header = table.header and [*table.header, new_name("tokens", table.header)]
    format = output_format(output, table.format)
    format = "tsv" if format == "lines" and header else format
    with writing_rows(output, header, format) as write:
        for row, tokens in zip(rows, lines, strict=True):
            write([*([] if format == "lines" else row.cells), " ".join(tokens)], row.where)


def _with_progress(lines: Iterable[tuple[str, ...]]) -> Iterator[tuple[str, ...]]:
    with progress("Lines") as report:
        for done, tokens in enumerate(lines, 1):
            report(done, None)
            yield tokens


def _print_json(lines: Iterable[tuple[str, ...]]) -> None:
    sys.stdout.write('{"tokens": [')
    sys.stdout.writelines((", " if i else "") + to_json(tokens) for i, tokens in enumerate(lines))
    sys.stdout.write("]}\n")
