"""`stsfinegrain frequencies`: word counts from your own text."""

from pathlib import Path
from typing import Any

import click

from stsfinegrain.cli.building import building_options, show_built
from stsfinegrain.cli.output import progress


@click.group()
def command() -> None:
    """Count words in your own text."""


@command.command()
@building_options
def count(files: tuple[str, ...], output: Path, format: str, **text: Any) -> None:
    """Count the words in FILES of plain or compressed text; - is standard input."""
    from stsfinegrain.preprocessing.preprocessor import Preprocessor
    from stsfinegrain.preprocessing.resource_building import count_frequencies

    with progress("Tokens counted") as report:
        size = count_frequencies(files, output, Preprocessor(**text), progress=report)
    show_built(format, "frequencies", output, size, text)
