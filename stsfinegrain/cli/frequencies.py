"""`stsfinegrain frequencies`: word counts from your own text."""

from pathlib import Path
from typing import Any

import click

from stsfinegrain.cli.building import building_options, show_built
from stsfinegrain.cli.output import column_option, progress


@click.group()
def command() -> None:
    """Count words in your own text."""


@command.command()
@building_options
@column_option
def count(
    files: tuple[str, ...], output: Path, column: str | None, format: str, **text: Any
) -> None:
    """Count the words in FILES of text, or in a column of tables; - is standard input."""
    from stsfinegrain.preprocessing.preprocessor import Preprocessor
    from stsfinegrain.preprocessing.resource_building import count_frequencies

    with progress("Tokens counted") as report:
        size = count_frequencies(
            files, output, Preprocessor(**text), column=column, progress=report
        )
    show_built(format, "frequencies", output, size, text)
