"""`stsfinegrain vectors`: word vectors from your own text."""

from pathlib import Path
from typing import Any

import click

from stsfinegrain.cli.building import building_options, show_built
from stsfinegrain.cli.output import column_option, progress

_POSITIVE = click.IntRange(min=1)
_SETTINGS = ("column", "dimensions", "window", "min_count", "epochs", "seed", "jobs")


@click.group()
def command() -> None:
    """Train word vectors on your own text."""


@command.command()
@building_options
@column_option
@click.option("--dimensions", type=_POSITIVE, default=100, help="The size of a vector.")
@click.option("--window", type=_POSITIVE, default=10, help="Context words on each side.")
@click.option("--min-count", type=_POSITIVE, default=5, help="Rarer words get no vector.")
@click.option("--epochs", type=_POSITIVE, default=5, help="Passes over the text.")
@click.option("--seed", type=click.IntRange(0, 2**32 - 1), default=1, help="The random seed.")
@click.option("--jobs", default=-1, help="Threads; -1 is one on each core. Only 1 is repeatable.")
def train(files: tuple[str, ...], output: Path, format: str, **text: Any) -> None:
    """Train skip-gram vectors on FILES of text, or on a column of tables; - is standard input.

    The defaults are the paper's. The output is in word2vec's text format, or in its binary one
    if the name has .bin.
    """
    from stsfinegrain.preprocessing.preprocessor import Preprocessor
    from stsfinegrain.preprocessing.resource_building import train_vectors

    settings = {name: text.pop(name) for name in _SETTINGS}
    with progress("Tokens, over all passes") as report:
        size = train_vectors(files, output, Preprocessor(**text), progress=report, **settings)
    show_built(format, "vectors", output, size, text)
