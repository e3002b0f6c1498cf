"""Commands that prepare what the models read: `normalize`, `frequencies`, `vectors`, `fetch`."""

import sys
from collections.abc import Iterable, Iterator
from contextlib import nullcontext
from itertools import tee
from pathlib import Path
from typing import Any

import click

import stsfinegrain as sts
from stsfinegrain.cli import options
from stsfinegrain.cli.options import take
from stsfinegrain.cli.output import format_option, progress, show, stdout, stream_json
from stsfinegrain.errors import InputError, ResourceError
from stsfinegrain.io.atomic import refuse_overwriting
from stsfinegrain.io.rendering import PrintedTable, to_json

_POSITIVE = click.IntRange(min=1)
_building_options = options.together(
    click.argument(
        "files",
        type=click.Path(exists=True, dir_okay=False, allow_dash=True),
        nargs=-1,
        required=True,
    ),
    click.option(
        "--output",
        type=Path,
        required=True,
        metavar="FILE",
        help="Compressed under .gz, .bz2 or .xz.",
    ),
    options.column_option,
    options.table_options,
    click.option("--normalizer", default="none", help="The stemmer or lemmatizer, by name."),
    options.text_options,
    format_option,
)


@click.command()
@click.argument("file", default="-")
@options.column_option
@options.table_options
@click.option(
    "--output", type=Path, metavar="FILE", help="Write the rows here, with a column of tokens."
)
@click.option("--normalizer", show_default="snowball", help="The stemmer or lemmatizer, by name.")
@options.text_options
@click.option(
    "--format", type=click.Choice(["text", "json"]), default="text", help="How to print the tokens."
)
def normalize(file: str, output: Path | None, format: str, **text: Any) -> None:
    """Print a line of tokens for each line or row of FILE, or of standard input."""
    from stsfinegrain.data.texts import open_table, within_limits
    from stsfinegrain.io.cells import sampled
    from stsfinegrain.io.files import writing_text
    from stsfinegrain.io.tables import output_format, write_table

    if output and format == "json":
        raise click.UsageError("--output takes its format from its name. Leave out --format.")
    refuse_overwriting([output], [file])
    table, _, rows = open_table(file, **take(text, "column"))
    _, rows = sampled(within_limits(rows))  # so that an early error leaves no output
    is_table = output is not None and (output_format(table, output) != "lines" or table.header)
    if is_table:
        rows, kept = tee(rows)
    lines = sts.Preprocessor(**text).tokenize(row.text for row in rows)
    if output or not sys.stdout.isatty():  # on a terminal, the lines themselves show the progress
        lines = _with_progress(lines)
    if output and is_table:
        edits = ((row.row, [" ".join(tokens)]) for row, tokens in zip(kept, lines, strict=True))
        write_table(table, edits, output, ["tokens"])
    elif format == "json":
        stream_json("tokens", map(to_json, lines))
    else:
        with writing_text(output) if output else nullcontext(stdout()) as stream:
            stream.writelines(" ".join(tokens) + "\n" for tokens in lines)


def _with_progress(lines: Iterable[tuple[str, ...]]) -> Iterator[tuple[str, ...]]:
    with progress("Lines") as report:
        for done, tokens in enumerate(lines, 1):
            report(done, None)
            yield tokens


@click.group()
def frequencies() -> None:
    """Count words in your own text."""


@frequencies.command()
@_building_options
def count(files: tuple[str, ...], output: Path, format: str, **text: Any) -> None:
    """Count the words in FILES of text, or in a column of tables; - is standard input."""
    from stsfinegrain.preprocessing.resource_building import count_frequencies

    reading, preprocessor = take(text, "column"), sts.Preprocessor(**text)
    with progress("Tokens counted") as report:
        size = count_frequencies(files, output, preprocessor, progress=report, **reading)
    _show_built(format, "frequencies", output, size, text)


@click.group()
def vectors() -> None:
    """Train word vectors on your own text."""


@vectors.command()
@_building_options
@click.option("--dimensions", type=_POSITIVE, default=100, help="The size of a vector.")
@click.option("--window", type=_POSITIVE, default=10, help="Context words on each side.")
@click.option("--min-count", type=_POSITIVE, default=5, help="Rarer words get no vector.")
@click.option("--epochs", type=_POSITIVE, default=5, help="Passes over the text.")
@click.option("--seed", type=options.SEED, default=1, help="The random seed.")
@click.option("--jobs", default=-1, help="Threads; -1 is one on each core. Only 1 is repeatable.")
def train(files: tuple[str, ...], output: Path, format: str, **text: Any) -> None:
    """Train skip-gram vectors on FILES of text, or on a column of tables; - is standard input.

    The defaults are the paper's. The output is in word2vec's text format, or in its binary one
    if the name has .bin.
    """
    from stsfinegrain.preprocessing.resource_building import train_vectors

    settings = take(text, "column", "dimensions", "window", "min_count", "epochs", "seed", "jobs")
    with progress("Tokens, over all passes") as report:
        size = train_vectors(files, output, sts.Preprocessor(**text), progress=report, **settings)
    _show_built(format, "vectors", output, size, text)


def _show_built(format: str, kind: str, output: Path, size: Any, text: dict[str, Any]) -> None:
    """Print the new file's size, and the options that it is used with."""
    flags = "".join(f" --{n.replace('_', '-')}" for n in ("negation", "fold_diacritics") if text[n])
    usage = f"Use it with: --{kind} {output}"
    if text["normalizer"] != "none" or flags:
        usage += f" --keyed-by normalized --normalizer {text['normalizer']}{flags}"
    built = {"file": str(output), **size._asdict()}
    show(format, built, PrintedTable(list(built), [list(built.values())], notes=[usage]))


@click.command()
@click.argument("names", nargs=-1)
@format_option
def fetch(names: tuple[str, ...], format: str) -> None:
    """Download and check corpora, tables and benchmarks: those in NAMES, or all."""
    from stsfinegrain.data.published import STEMMER_TABLES
    from stsfinegrain.data.tasks import CORPORA
    from stsfinegrain.normalizers.lemmatizers import CST_RULES
    from stsfinegrain.senses.benchmarks import DOWNLOADS
    from stsfinegrain.senses.wiktionary import WIKTIONARY

    corpora = {name: known.downloads for name, known in CORPORA.items() if known.downloads}
    tables = {name: (download,) for name, download in STEMMER_TABLES.items()}
    offered = {**corpora, **tables, "cst": (CST_RULES,), **DOWNLOADS, "wiktionary": (WIKTIONARY,)}
    if unknown := [name for name in names if name.lower() not in offered]:
        raise InputError(f"Nothing to fetch as '{unknown[0]}'. Choose from: {', '.join(offered)}.")
    files = []
    failures: dict[str, str] = {}  # by file, since two names can share one
    for name in dict.fromkeys(map(str.lower, names or offered)):
        for download in offered[name]:
            if download.name in failures:
                continue
            try:
                path = str(download.fetch())
            except ResourceError as error:  # the others may still be had
                failures[download.name] = str(error)
            else:
                terms = {"licence": download.licence, "citation": download.citation}
                files.append({"name": name, "path": path, **terms})
    if files:
        rows = [[file["name"], file["licence"], file["path"]] for file in files]
        show(format, {"files": files}, PrintedTable(("name", "licence", "path"), rows))
    if failures:
        raise ResourceError("\n".join(failures.values()))
