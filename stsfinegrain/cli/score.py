"""`stsfinegrain score`."""

import csv
import sys
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TextIO

import click

from stsfinegrain.cli.options import columns_option
from stsfinegrain.cli.output import progress
from stsfinegrain.cli.scorers import check_not_blank, open_scorer, scorer_options
from stsfinegrain.errors import InputError, StsWarning
from stsfinegrain.tables import spreadsheet_text

_QUOTED_SUFFIXES = {".csv", ".xlsx", ".jsonl", ".ndjson"}  # their cells may hold tabs and breaks


@click.command("score")
@click.argument("texts", nargs=-1, metavar="[TEXT TEXT]")
@click.option("--input", "source", metavar="FILE", help="A file of pairs, or - for standard input.")
@columns_option
@click.option("--output", type=Path, metavar="FILE", help="Write here, once all is scored.")
@scorer_options
@click.option(
    "--format",
    type=click.Choice(["table", "csv", "json"]),
    show_default="by the files' suffixes",
    help="`table` is tab-separated.",
)
def command(
    texts: tuple[str, ...],
    source: str | None,
    columns: str | None,
    output: Path | None,
    format: str | None,
    **chosen: Any,
) -> None:
    """Score two texts, or a file of pairs, from 0 to 5.

    A file's rows are written out again with the score as a last column.
    """
    from stsfinegrain.data.pairfiles import Row, read_pairs

    if len(texts) != (2 if source is None else 0):
        raise click.UsageError("Give two texts, each in quotes, or else --input FILE.")
    if source is None:
        check_not_blank(*texts)
        header, rows = None, iter([Row(1, texts[0], texts[1], None, (), [])])
    else:
        header, rows = read_pairs(source, columns=columns, scored=False)
    format = format or _format_of(output or source or "")
    scored = _scored(rows, open_scorer(**chosen))
    with _opened(output) as stream:
        if format == "json":
            _write_json(scored, stream)
        else:
            _write_rows(header, scored, stream, format, source)


def _format_of(path: str | Path) -> str:
    suffixes = Path(str(path).lower()).suffixes
    is_output = isinstance(path, Path)
    if is_output and suffixes[-1:] in ([".xlsx"], [".jsonl"], [".gz"], [".xz"], [".bz2"]):
        raise InputError(
            f"{path}: scores are written as plain text. Name a .tsv, .csv or .json file."
        )
    if is_output and suffixes[-1:] == [".json"]:
        return "json"
    return "csv" if _QUOTED_SUFFIXES.intersection(suffixes) else "table"


def _scored(rows: Iterable[Any], scorer: Any) -> Iterator[tuple[Any, float]]:
    from stsfinegrain.scoring.scorer import in_steps

    done = 0
    with progress("Pairs scored") as update:
        for step in in_steps(rows):
            yield from zip(step, scorer.score((row.a, row.b) for row in step).tolist(), strict=True)
            update(done := done + len(step), None)


@contextmanager
def _opened(output: Path | None) -> Iterator[TextIO]:
    from stsfinegrain.data.atomic import replacing

    if output is None:
        yield sys.stdout
    else:
        with replacing(output) as path, path.open("w", encoding="utf-8", newline="") as file:
            yield file


def _write_json(scored: Iterable[tuple[Any, float]], stream: TextIO) -> None:
    scores = (score for _, score in scored)
    stream.write('{"scores": [' + str(next(scores, "")))  # an early error so leaves nothing
    stream.writelines(f", {score}" for score in scores)
    stream.write("]}\n")


def _write_rows(
    header: list[str] | None,
    scored: Iterable[tuple[Any, float]],
    stream: TextIO,
    format: str,
    source: str | None,
) -> None:
    writer = csv.writer(stream, lineterminator="\n")

    def write(cells: list[str], line: int) -> None:
        if format == "csv":
            writer.writerow(written := list(map(spreadsheet_text, cells)))
            if written != cells:
                message = "An apostrophe was put before cells that a spreadsheet would run."
                warnings.warn(message, StsWarning, stacklevel=2)
        elif any(mark in cell for cell in cells for mark in "\t\r\n"):
            raise InputError(f"{source}, line {line}: a cell has a tab or break. Use --format csv.")
        else:
            stream.write("\t".join(cells) + "\n")

    if header:
        name = "similarity"
        while name in map(str.lower, header):
            name = f"new_{name}"
        write([*header, name], 1)
    for row, score in scored:
        write([*row.fields, f"{score:.2f}"], row.line)
