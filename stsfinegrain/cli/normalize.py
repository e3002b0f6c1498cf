"""`stsfinegrain normalize`: text in, the tokens that the models see out."""

import sys
from collections.abc import Iterable, Iterator
from typing import Any

import click

from stsfinegrain.cli.options import text_options
from stsfinegrain.cli.output import progress
from stsfinegrain.tables import to_json


@click.command()
@click.argument("file", default="-")
@click.option("--normalizer", show_default="snowball", help="The stemmer or lemmatizer, by name.")
@text_options
@click.option(
    "--format", type=click.Choice(["text", "json"]), default="text", help="How to print the tokens."
)
def command(file: str, normalizer: str | None, format: str, **text: Any) -> None:
    """Print a line of tokens for each line of FILE, or of standard input."""
    from stsfinegrain.preprocessing.preprocessor import Preprocessor

    lines = Preprocessor(normalizer, **text).tokenize(_checked_lines(file))
    if not sys.stdout.isatty():  # on a terminal, the lines themselves show the progress
        lines = _with_progress(lines)
    if format == "json":
        _print_json(lines)
    else:
        sys.stdout.writelines(" ".join(tokens) + "\n" for tokens in lines)


def _checked_lines(file: str) -> Iterator[str]:
    from stsfinegrain.data.limits import check_text
    from stsfinegrain.data.textfiles import read_lines

    for number, line in read_lines(file):
        check_text(line, f"{file}, line {number}")
        yield line


def _with_progress(lines: Iterable[tuple[str, ...]]) -> Iterator[tuple[str, ...]]:
    with progress("Lines") as report:
        for done, tokens in enumerate(lines, 1):
            report(done, None)
            yield tokens


def _print_json(lines: Iterable[tuple[str, ...]]) -> None:
    """Print as the lines come, but nothing before the first, in case the file cannot be read."""
    from stsfinegrain.data.textfiles import look_ahead

    _, lines = look_ahead(lines, 1)
    sys.stdout.write('{"tokens": [')
    sys.stdout.writelines((", " if i else "") + to_json(tokens) for i, tokens in enumerate(lines))
    sys.stdout.write("]}\n")
